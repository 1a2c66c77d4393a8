"""A figure that redraws in a millisecond: a still PNG, with the moving artists as SVG on top."""

import textwrap
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from gdutils.figures.svg import ShortSVG, png_bytes
from gdutils.figures.theme import as_typed, missing_glyphs_allowed

BACKGROUND_DPI = 160  # sharp on a dense screen
STILL_DPI = 80  # of a picture that is stored in a notebook or a GIF
CAPTION_SIZE = 11  # points
LETTERS_PER_INCH, LINE_HEIGHT = 11, 0.2  # of a caption at that size, in inches
MARGIN = 0.15  # inches, to the left of a caption
LAST_LINE = 1.25 * LINE_HEIGHT  # with the margin below it
NO_LAYOUT: Any = {"figure.constrained_layout.use": False, "figure.autolayout": False}


class Canvas:
    """The moving artists are those made with `animated=True`."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._agg = FigureCanvasAgg(figure)
        figure.set_dpi(BACKGROUND_DPI)
        self._still: list[Artist] = []
        self._background, self._pixels = b"", Image.Image()

    def layers(self) -> tuple[bytes, str]:
        """Return the PNG and the SVG. The PNG is the same object until something in it changes."""
        figure, moving = self.figure, self._update_background()
        renderer = ShortSVG(figure.bbox.width, figure.bbox.height, figure.dpi)
        _draw(moving, renderer)
        figure.stale = False
        return self._background, renderer.markup()

    def _update_background(self) -> list[Artist]:
        """Draw the still artists if they have changed. Return the others, from back to front."""
        figure = self.figure
        artists = [a for parent in (figure, *figure.axes) for a in parent.get_children()]
        still = [artist for artist in artists if not artist.get_animated()]
        if figure.stale or still != self._still:  # only still artists make a figure stale
            with missing_glyphs_allowed():
                self._agg.draw()
            self._pixels, self._still = _image_of(self._agg), still
            is_opaque = figure.get_frameon() and to_rgba(figure.get_facecolor())[3] == 1
            # Three channels are quicker to compress than four.
            self._background = png_bytes(self._pixels.convert("RGB" if is_opaque else "RGBA"))
        return sorted(filter(Artist.get_animated, artists), key=Artist.get_zorder)

    def picture(self, caption: str, lines: int = 0) -> Image.Image:
        """Return both layers at STILL_DPI, above a caption with room for at least `lines` lines.

        It reuses the background, and so takes under half the time that `save` does.
        """
        artists = self._update_background()
        background = self._pixels
        texts, depth = self._caption(caption, lines)
        moving = RendererAgg(*background.size, BACKGROUND_DPI)
        words = RendererAgg(background.width, round(depth * BACKGROUND_DPI), BACKGROUND_DPI)
        for text in texts:
            text.set_y(text.get_position()[1] + depth)
        _draw(artists, moving)
        _draw(texts, words)
        self.figure.stale = False
        whole = Image.new("RGB", (background.width, background.height + int(words.height)), "white")
        layers = (background, 0), (_image_of(moving), 0), (_image_of(words), background.height)
        for layer, top in layers:
            whole.paste(layer, (0, top), mask=layer)
        return whole.reduce(BACKGROUND_DPI // STILL_DPI)

    def save(self, path: Path, caption: str) -> None:
        """Draw the whole figure afresh into a file, with a caption below it."""
        figure = self.figure
        texts, depth = self._caption(caption)
        box = Bbox.from_extents(0, -depth, *figure.get_size_inches())
        with ExitStack() as undo, mpl.rc_context(NO_LAYOUT), missing_glyphs_allowed():
            # A new background would be laid out afresh, and shift the plots on screen.
            undo.callback(setattr, figure, "stale", figure.stale)
            for text in texts:
                undo.callback(figure.add_artist(text).remove)
            for legend in figure.legends:
                if legend.get_bbox_to_anchor() is figure.bbox:  # it would follow the edge down
                    legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
                    undo.callback(legend.set_bbox_to_anchor, None)
            undo.callback(figure.set_layout_engine, figure.get_layout_engine() or "none")
            figure.set_layout_engine(None)  # the axes must stay where the background has them
            figure.savefig(path, bbox_inches=box, dpi=BACKGROUND_DPI)

    def _caption(self, caption: str, lines: int = 0) -> tuple[list[Text], float]:
        """Return a caption's lines, placed below the figure, and the inches that they take."""
        letters = int(LETTERS_PER_INCH * self.figure.get_figwidth())
        wrapped = [part for line in caption.splitlines() for part in textwrap.wrap(line, letters)]
        # Unlike dpi_scale_trans, this follows the figure when savefig moves its corner.
        inches = Affine2D().scale(*1 / self.figure.get_size_inches()) + self.figure.transFigure
        style: Any = {"size": CAPTION_SIZE, "figure": self.figure, "transform": inches}
        texts = [
            as_typed(Text(MARGIN, -LINE_HEIGHT * row, line, **style))
            for row, line in enumerate(wrapped, start=1)
        ]
        return texts, LINE_HEIGHT * (max(len(wrapped), lines) + 0.5)


def _draw(artists: Sequence[Artist], renderer: RendererBase) -> None:
    with missing_glyphs_allowed():
        for artist in artists:
            artist.draw(renderer)


def _image_of(agg: Any) -> Image.Image:
    return Image.fromarray(np.asarray(agg.buffer_rgba()))
