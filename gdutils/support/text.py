"""Numbers and names as a reader wants them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
PLAIN_SIZES = 1e-6, 1e9  # beyond these, zeros are too many to count
MOST_LISTED = 6
DIGITS, MORE_DIGITS = 4, 9  # what a reader takes in, and what float64 slopes can tell apart
FULL_DIGITS = 6  # of a parameter or a setting, which a student may want to type back in


def rounded(value: float, digits: int) -> float:
    """Round to significant digits."""
    return float(f"{value:.{digits}g}")


def round_numbers(low: float, high: float, firsts: Sequence[int]) -> list[float]:
    """Return the numbers from `low` to `high` that begin with one of these pairs of digits."""
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)))
    numbers = (float(f"{first}e{power}") for power in powers for first in firsts)
    return [number for number in numbers if low <= number <= high]


def number(value: float, digits: int = DIGITS) -> str:
    """Write a number for reading.

    >>> number(325393), number(0.00005), number(3.94e14, digits=2)
    ('325,400', '0.00005', '3.9 × 10¹⁴')
    """
    text = literal(value, digits)
    if "e" in text:
        factor, power = text.split("e")
        return f"{factor} × 10{power.translate(SUPERSCRIPTS)}".removeprefix("1 × ")
    return f"{int(text):,}" if text.lstrip("-").isdigit() else text


def literal(value: float, digits: int = DIGITS) -> str:
    """Write a number for typing into Python.

    >>> literal(750, digits=2), literal(2e-19)
    ('750', '2e-19')
    """
    text = f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0
    if "e" not in text:
        return text
    value = float(text)
    if PLAIN_SIZES[0] <= abs(value) < PLAIN_SIZES[1]:
        return np.format_float_positional(value, trim="-")
    return np.format_float_scientific(value, trim="-", exp_digits=1).replace("+", "")


def digits_to_tell(one: float, other: float) -> int:
    """Return more digits than usual if the usual ones would hide a difference."""
    return MORE_DIGITS if literal(one) == literal(other) else DIGITS


def vector(values: Iterable[float], digits: int = DIGITS) -> str:
    """Write one number, or the first few of several in brackets."""
    texts = [literal(value, digits) for value in values]
    return texts[0] if len(texts) == 1 else f"[{listed(texts)}]"


def listed(names: Sequence[str]) -> str:
    """Join the first few names."""
    return ", ".join([*names[:MOST_LISTED], "..."] if len(names) > MOST_LISTED else names)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: "1 step", "2,000 steps"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def sketch(value: Any) -> str:
    """Write any value in a line: the start of an array, or a function's name."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.ndim:
        if value.ndim == 1:
            cells = [literal(cell, FULL_DIGITS) for cell in value[: 2 * MOST_LISTED + 1]]
            return f"[{', '.join(cells) if len(value) <= 2 * MOST_LISTED else listed(cells)}]"
        if value.size <= 2 * MOST_LISTED:
            return f"[{', '.join(map(sketch, value))}]"
        return f"[{sketch(value[0])}, ... shape {value.shape}]"
    if isinstance(value, float | np.floating | np.ndarray) and np.asarray(value).dtype.kind == "f":
        return literal(float(value), FULL_DIGITS)
    if isinstance(value, tuple | list):
        return f"({listed([sketch(part) for part in value])})"
    if isinstance(value, dict):
        return f"{{{listed([f'{key!r}: ...' for key in value])}}}"
    return getattr(value, "__name__", "<function>") if callable(value) else f"{value!r:.60}"


def columns_of(table: Sequence[Sequence[str]]) -> list[str]:
    """Line a table up as text: names on the left, and numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in table
    ]
