"""The pandas lines that turn a column of text or dates into numbers."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}([ T].*)?|\d{{4}}[-/]\d\d|(\d\d?[ -])?{MONTH}[ -][\d, ]+",
    re.IGNORECASE,
)
CLOCK = re.compile(r"\d+:\d\d:\d\d(\.\d+)?")
NUMBER = re.compile(r"[-+]?\d*\.?\d+")
# What stands before the digits, the digits with their separators, and what stands after them.
AMOUNT = re.compile(r"[-−+(]?([^\d.,]*?)[-−+]?((?:\d[\d.,'\s]*)?\.?\d+(?:[eE][-+]?\d+)?)(\D*?)\)?")


def cure_for(cells: Iterable[Any], label: Any, name: str) -> str:
    """Say what a column holds, and give the code that mends it, a statement to a line."""
    target = name if label is None else f"df[{label!r}]"
    source = f"pd.Series({name})" if label is None else target
    present = [cell for cell in cells if str(cell) not in ("nan", "None", "<NA>", "NaT")]
    texts = [str(cell).strip() for cell in present]

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(text)) for text in texts) > len(texts)

    for separator in ";\t":
        if separator in str(label) and separator in texts[0]:
            return f"The file's columns were not split: give pd.read_csv sep={separator!r}."
    if isinstance(present[0], datetime.timedelta) or mostly(CLOCK):
        about = "These are lengths of time. Count them in seconds:"
        lines = [f"{target} = pd.to_timedelta({source}).dt.total_seconds()"]
    elif mostly(DATE):
        about, lines = _dates(texts, source, target)
    elif mostly(AMOUNT) or any(map(NUMBER.fullmatch, texts)) and len(set(texts)) > 2:
        about, lines = _amounts(texts, source, target)
        if label is not None and not all(map(AMOUNT.fullmatch, texts)):
            lines.append(f"df = df.dropna(subset=[{label!r}])")
    elif len(set(present)) == 2:
        about = "It has two categories. Turn them into 0 and 1, as pd.get_dummies would:"
        codes = {category: code for code, category in enumerate(sorted(set(present), key=str))}
        lines = [f"{target} = {source}.map({codes})"]
    else:
        about = "Leave the column out, or turn its categories into columns of 0 and 1:"
        lines = [f"{name} = pd.get_dummies({name}, drop_first=True, dtype=float)"]
    return "\n    ".join([about, *lines])


def _dates(texts: list[str], source: str, target: str) -> tuple[str, list[str]]:
    about, options = "These are dates. Count the days since the first one:", ""
    pairs = [found for text in texts if (found := re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", text))]
    if any(int(pair[1]) > 12 or "." in pair[0] for pair in pairs):
        options = ", dayfirst=True"
    elif pairs and all(int(pair[2]) <= 12 for pair in pairs):
        about = "These are dates. If the day comes before the month, change False to True:"
        options = ", dayfirst=False"
    if not all(map(DATE.fullmatch, texts)):
        options += ', errors="coerce"'
    return about, [
        f"dates = pd.to_datetime({source}{options})",
        f"{target} = (dates - dates.min()) / pd.Timedelta(days=1)",
    ]


def _amounts(texts: list[str], source: str, target: str) -> tuple[str, list[str]]:
    amounts = [found for text in texts if (found := AMOUNT.fullmatch(text))]
    units = {(found[1].strip(), found[3].strip()) for found in amounts}
    signs = sorted({sign for unit in units for sign in unit if sign}, key=len, reverse=True)
    if len(units - {("", "")}) > 1 or (len(units) > 1 and any(map(str.isalpha, signs))):
        return (
            f"Its cells carry different marks or units ({', '.join(signs[:4])}). Convert them to "
            "one unit, or use pd.get_dummies if they are categories."
        ), []
    swaps = dict.fromkeys(signs, "")
    digits = [found[2] for found in amounts]
    swaps |= {gap: "" for number in digits for gap in re.findall(r"['\s]", number)}
    about = "Keep the numbers alone:"
    # A comma that three digits do not follow is a decimal one, and then points mark thousands.
    if any(re.search(r",(\d\d?|\d{4,})$|^0,|\..*[.,]", number) for number in digits):
        about = 'Its commas are decimal ones. Give pd.read_csv decimal=",", or:'
        if not any("," in number for number in digits):
            about = "Its points mark thousands. Keep the numbers alone:"
        swaps |= {".": "", ",": "."}
    elif any("," in number for number in digits):
        about = 'Keep the numbers alone. If a comma is a decimal one, replace it with ".":'
        swaps[","] = ""
    for old, new in (("−", "-"), ("(", "-"), (")", "")):  # accounts write -5 as (5)
        if any(old in found[0] for found in amounts):
            swaps[old] = new
    cleaned = source + "".join(f".str.replace({old!r}, {new!r})" for old, new in swaps.items())
    if lost := len(texts) - len(amounts):
        about = f"{lost:,} of its {len(texts):,} cells cannot be read, and must go. {about}"
        cleaned += ', errors="coerce"'
    return about, [f"{target} = pd.to_numeric({cleaned})"]
