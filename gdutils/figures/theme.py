"""How pictures look: their colours, and words that stay legible."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain

import numpy as np
from matplotlib import font_manager
from matplotlib.text import Text

from gdutils.support.style import BLUE, GREEN, PINK, SKY
from gdutils.support.text import literal

# Each colour on a light page and on a dark one.
PALETTE = {
    "blue": (BLUE, SKY),
    "orange": ("#B87300", "#F0B43C"),
    "green": ("#00805D", GREEN),
    "pink": ("#B5568C", PINK),
    "violet": ("#6A51A3", "#B3A2E0"),
    "red": ("#C4162A", "#FF6B7A"),
    "ink": ("#222222", "#EEEEEE"),
    "grey": ("#626A78", "#A5ADBA"),
    "paper": ("#FFFFFF", "#111111"),
}
# A colour and dashes for each run after the first, so that either tells them apart.
STYLES = [
    ("orange", (7, 4)), ("green", (9, 3, 2, 3)), ("pink", (2, 3)), ("violet", (13, 4)),
    ("ink", (4, 4)),
]  # fmt: skip
TYPE_SIZE = 12  # pixels
HINTING = 1.05  # letters grow by up to this much when they are fitted to whole pixels


def width_of(text: str) -> float:
    """Return some words' width in pixels, in matplotlib's font. A browser's is seldom wider."""
    return HINTING * sum(map(_width_of_letter, text))


@cache
def _width_of_letter(letter: str) -> float:
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    font.set_size(TYPE_SIZE, 72)
    glyph = font.get_char_index(ord(letter))
    return font.load_glyph(glyph).linearHoriAdvance / 2**16 if glyph else TYPE_SIZE


def shortened(text: str, room: float) -> str:
    """Cut words in the middle, until they fit in `room` pixels."""
    cuts = (
        f"{text[:half]}…{text[-half:]}" for half in range(min(len(text), int(room)) // 2, 0, -1)
    )
    return next((cut for cut in chain([text], cuts) if width_of(cut) <= room), "…")


def tick(value: float) -> str:
    """Label a tick in full, so that no factor has to stand apart from the axis."""
    text = literal(value, 9)
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        # Years and the like keep their four digits.
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            text = literal(value / size, 9) + suffix
    if 0 < abs(value) < 1e-3:
        text = np.format_float_scientific(float(text), trim="-", exp_digits=1)
    return text.replace("-", "−")


@contextmanager
def missing_glyphs_allowed() -> Iterator[None]:
    """Draw a box for a letter that no installed font has, and keep quiet about it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_typed(text: Text) -> Text:
    """Make a label show a user's words as typed, in installed fonts that have the letters."""
    text.set_parse_math(False)
    families = [_family_with(letter) for letter in sorted(set(text.get_text())) if letter > "~"]
    text.set_fontfamily(list(dict.fromkeys(["DejaVu Sans", *families])))
    return text


@cache
def _family_with(letter: str) -> str:
    fonts = [f for f in font_manager.fontManager.ttflist if f.style == "normal" and f.weight == 400]
    for font in sorted(
        fonts, key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name)
    ):
        if "Last Resort" in font.name:  # it has a placeholder for every letter
            continue
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                return str(font.name)
        except OSError:  # removed since matplotlib listed it
            continue
    return "DejaVu Sans"
