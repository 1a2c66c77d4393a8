"""A figure that redraws in a millisecond: a still PNG, with the moving artists as SVG on top."""

import io
import textwrap
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from gdutils.figures.svg import ShortSVG
from gdutils.figures.theme import missing_glyphs_allowed, plain

BACKGROUND_DPI = 160  # sharp on a dense screen
CAPTION_SIZE = 11  # points
LETTERS_PER_INCH, LINE_HEIGHT = 11, 0.2  # of a caption at that size, in inches
LAST_LINE = 1.25 * LINE_HEIGHT  # with the margin below it
NO_LAYOUT: Any = {"figure.constrained_layout.use": False, "figure.autolayout": False}


class Canvas:
    """The moving artists are those made with `animated=True`."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._agg = FigureCanvasAgg(figure)
        figure.set_dpi(BACKGROUND_DPI)
        self._still: list[Artist] = []
        self._background = b""

    def layers(self) -> tuple[bytes, str]:
        """Return the PNG and the SVG. The PNG is the same object until something in it changes."""
        figure = self.figure
        artists = [a for parent in (figure, *figure.axes) for a in parent.get_children()]
        still = [artist for artist in artists if not artist.get_animated()]
        with missing_glyphs_allowed():
            if figure.stale or still != self._still:  # only still artists make a figure stale
                self._agg.draw()
                file = io.BytesIO()
                Image.frombuffer(
                    "RGBA", self._agg.get_width_height(), self._agg.buffer_rgba()
                ).save(file, format="png", compress_level=3)
                self._background, self._still = file.getvalue(), still
            renderer = ShortSVG(figure.bbox.width, figure.bbox.height, figure.dpi)
            for artist in sorted(filter(Artist.get_animated, artists), key=Artist.get_zorder):
                artist.draw(renderer)
        figure.stale = False
        return self._background, renderer.markup()

    def save(self, file: Any, caption: str, lines: int = 0, **options: Any) -> None:
        """Write the whole figure with a caption below it, and room for at least `lines` lines."""
        figure, (width, height) = self.figure, self.figure.get_size_inches()
        wrapped = [
            part
            for line in caption.splitlines()
            for part in textwrap.wrap(line, int(LETTERS_PER_INCH * width))
        ]
        box = Bbox.from_extents(0, -LINE_HEIGHT * (max(len(wrapped), lines) + 0.5), width, height)
        texts = [
            plain(figure.text(0.015, -LINE_HEIGHT * row / height, line, size=CAPTION_SIZE))
            for row, line in enumerate(wrapped, start=1)
        ]
        engine, stale = figure.get_layout_engine(), not self._background
        # These would follow the picture's lower edge down, past the caption.
        legends = [
            legend for legend in figure.legends if legend.get_bbox_to_anchor() is figure.bbox
        ]
        for legend in legends:
            legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
        try:
            with mpl.rc_context(NO_LAYOUT), missing_glyphs_allowed():
                figure.set_layout_engine(None)  # the axes must stay where the background has them
                figure.savefig(file, bbox_inches=box, **options)
                figure.set_layout_engine(engine)
        finally:
            for legend in legends:
                legend.set_bbox_to_anchor(None)
            for text in texts:
                text.remove()
            figure.stale = stale
