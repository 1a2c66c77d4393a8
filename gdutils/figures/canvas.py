"""A figure that redraws in a millisecond: a still PNG, with the moving artists as SVG on top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from PIL import Image

from gdutils.figures.svg import ShortSVG, png_bytes
from gdutils.figures.theme import missing_glyphs_allowed

BACKGROUND_DPI = 160  # sharp on a dense screen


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

    def pixels(self) -> tuple[Image.Image, Image.Image]:
        """Return both layers as images."""
        moving = rendered(self._update_background(), *self._pixels.size)
        self.figure.stale = False
        return self._pixels, moving


def rendered(artists: Sequence[Artist], width: int, height: int) -> Image.Image:
    """Return some artists on a clear ground, at the background's resolution."""
    renderer = RendererAgg(width, height, BACKGROUND_DPI)
    _draw(artists, renderer)
    return _image_of(renderer)


def _draw(artists: Sequence[Artist], renderer: RendererBase) -> None:
    with missing_glyphs_allowed():
        for artist in artists:
            artist.draw(renderer)


def _image_of(agg: Any) -> Image.Image:
    return Image.fromarray(np.asarray(agg.buffer_rgba()))
