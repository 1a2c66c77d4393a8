"""A figure that redraws in a millisecond: a still PNG, with the moving artists as SVG on top."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from matplotlib import font_manager
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

POINTS_PER_INCH = 72  # SVG's unit, so that both layers share their coordinates
PNG_OPTIONS = {"compress_level": 3}


class Canvas:
    """The moving artists are those made with `animated=True`."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        figure.set_dpi(POINTS_PER_INCH)
        moving = [a for axes in figure.axes for a in axes.get_children() if a.get_animated()]
        self._moving = sorted(moving, key=lambda artist: artist.get_zorder())
        visible = [artist for artist in moving if artist.get_visible()]
        for artist in visible:
            artist.set_visible(False)
        self.background = self._png(dpi=180)
        for artist in visible:
            artist.set_visible(True)
        figure.set_layout_engine("none")  # the layers must stay in register

    def overlay(self) -> str:
        """Return the moving artists as SVG that scales with its container."""
        width, height = self.figure.bbox.size
        file = io.StringIO()
        renderer = RendererSVG(width, height, file, metadata=dict.fromkeys(_METADATA))
        for artist in self._moving:
            artist.draw(renderer)
        renderer.finalize()
        # The header goes: its <style> rule would restyle the whole page on every frame.
        drawing = file.getvalue().partition("</defs>")[2]
        return (
            f'<svg viewBox="0 0 {width} {height}" aria-hidden="true" '
            f'style="display: block; width: 100%; stroke-linejoin: round">{drawing}'
        )

    def picture(self, caption: str) -> bytes:
        """Return the whole figure as a PNG, with a caption below it."""
        width, height = self.figure.get_size_inches()
        lines = [
            part for line in caption.splitlines() for part in textwrap.wrap(line, int(11 * width))
        ]
        text = plain(self.figure.text(0.015, -0.02, "\n".join(lines), va="top", fontsize=11))
        try:
            return self._png(80, Bbox.from_extents(0, -0.2 * len(lines) - 0.15, width, height))
        finally:
            text.remove()

    def _png(self, dpi: int, box: Bbox | None = None) -> bytes:
        file = io.BytesIO()
        whole = box or self.figure.bbox_inches  # whatever the user's savefig settings say
        with _missing_glyphs_allowed():
            self.figure.savefig(
                file, format="png", dpi=dpi, bbox_inches=whole, pil_kwargs=PNG_OPTIONS
            )
        return file.getvalue()


_METADATA = ("Creator", "Date", "Format", "Type")


@contextmanager
def _missing_glyphs_allowed() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def plain(text: Text) -> Text:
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
