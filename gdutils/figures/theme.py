"""How pictures look: colours for runs and parameters, and labels that stay legible."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.text import Text

from gdutils.support.style import BLUE, GREEN, ORANGE, PINK, SKY
from gdutils.support.text import literal

# A colour and a line style for each run after the first, so that either tells them apart.
RUN_STYLES = [(ORANGE, "--"), (GREEN, "-."), (PINK, ":"), ("black", (0, (6, 2))), (SKY, "--")]
LONGEST_NAME = 26  # letters that an axis has room for


@contextmanager
def lesson_style() -> Iterator[None]:
    """Draw in the lessons' style, whatever the user's own settings are."""
    with matplotlib.style.context(["default", "gdutils.lesson"]):
        yield


@contextmanager
def missing_glyphs_allowed() -> Iterator[None]:
    """Draw a box for a letter that no installed font has, and keep quiet about it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def parameter_colours(count: int) -> list[str]:
    """Return a colour for each parameter that gets a trace."""
    distinct = [BLUE, ORANGE, GREEN, PINK, SKY]
    if count <= len(distinct):
        return distinct[:count]
    return [
        mpl.colors.to_hex(shade) for shade in mpl.colormaps["viridis"](np.linspace(0, 0.9, count))
    ]


def shortened(names: Sequence[str]) -> list[str]:
    """Cut long names in the middle. If that makes two alike, number them."""
    half = LONGEST_NAME // 2
    cut = [n if len(n) <= LONGEST_NAME else f"{n[: half - 1]}…{n[-half:]}" for n in names]
    return [name if cut.count(name) == 1 else f"{name} [{j}]" for j, name in enumerate(cut)]


def tick(value: float, _position: object = None) -> str:
    """Label a tick in full, so that no factor has to stand apart from the axis."""
    text = literal(value, 9)
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        # Years and the like keep their four digits.
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            text = literal(value / size, 9) + suffix
    if 0 < abs(value) < 1e-3:
        text = np.format_float_scientific(float(text), trim="-", exp_digits=1)
    return text.replace("-", "−")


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
