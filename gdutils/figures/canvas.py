"""Any figure in two layers: a still PNG, and the artists made with `animated=True` as SVG."""

import base64
import io

from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec, SubplotSpec
from PIL import Image

from gdutils.figures.layout import NARROW
from gdutils.figures.pictures import SHARP_DPI, STILL_DPI, draw, png_bytes, rendered

SVG_DPI = 72  # matplotlib's SVG counts in points, and a point must not shrink under a pixel
STACKED_HEIGHT, KEY_HEIGHT = 2.9, 0.26  # inches, for each plot and each line of a legend below them
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Canvas:
    """The still layer is the same string until something in it changes."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._size, self._specs = figure.get_size_inches().copy(), _row_of(figure)
        self._beside = [key for key in figure.legends if vars(key)["_outside_loc"] == "right"]
        self._width, self._background, self._pixels = 0.0, "", Image.Image()
        self._still: list[Artist] = []

    def at(self, width: float) -> tuple[str, str]:
        """Return both layers, for a picture of at most this width."""
        self._fit_into(min(width, SVG_DPI * self._size[0]))
        figure, moving, file = self.figure, self._update_background(), io.StringIO()
        renderer = RendererSVG(*figure.bbox.size, file, image_dpi=SVG_DPI, metadata=NO_METADATA)
        header = file.tell()  # it has a style sheet, which would apply to the whole page
        draw(moving, renderer)
        renderer.finalize()
        figure.stale = False
        view = 'viewBox="0 0 {:g} {:g}"'.format(*figure.bbox.size)
        return self._background, f"<svg {view} {self._style()}>{file.getvalue()[header:]}"

    def image(self) -> Image.Image:
        """Return both layers as one picture. It reuses the background."""
        moving = rendered(self.figure, self._update_background())
        self.figure.stale = False
        return Image.alpha_composite(self._pixels, moving).reduce(SHARP_DPI // STILL_DPI)

    def _style(self) -> str:
        return f'class="gd-figure" style="--inches:{self.figure.get_figwidth():.2f}"'

    def _update_background(self) -> list[Artist]:
        """Draw the still artists if they have changed. Return the others, from back to front."""
        figure = self.figure
        artists = [a for parent in (figure, *figure.axes) for a in parent.get_children()]
        still = [artist for artist in artists if not artist.get_animated()]
        if figure.stale or still != self._still:  # only still artists make a figure stale
            figure.set_dpi(SVG_DPI)
            self._pixels, self._still = rendered(figure, [figure]), still
            source = f"data:image/png;base64,{base64.b64encode(png_bytes(self._pixels)).decode()}"
            self._background = f'<img alt="A figure" src="{source}" {self._style()}>'
        return sorted(filter(Artist.get_animated, artists), key=Artist.get_zorder)

    def _fit_into(self, width: float) -> None:
        """Lay the figure out afresh rather than shrink it, so that its type stays legible."""
        if width == (self._width or SVG_DPI * self._size[0]):
            return
        figure, self._width = self.figure, width
        stacks, height = width < min(NARROW, SVG_DPI * self._size[0]), self._size[1]
        column = GridSpec(len(self._specs) or 1, 1, figure)
        for j, (axes, spec) in enumerate(zip(figure.axes, self._specs, strict=False)):
            axes.set_subplotspec(column[j] if stacks else spec)
        if stacks and len(self._specs) > 1:
            height = STACKED_HEIGHT * len(self._specs)
        for legend in self._beside:
            legend.set_loc("outside lower center" if stacks else "outside right center")
            height += stacks * KEY_HEIGHT * len(legend.get_texts())
        if self._specs:
            figure.set_layout_engine("constrained")
        figure.set_size_inches(width / SVG_DPI, height, forward=False)


def _row_of(figure: Figure) -> list[SubplotSpec]:
    """Return the places of a figure's axes if they stand in one row, and else nothing."""
    specs = [spec for axes in figure.axes if (spec := axes.get_subplotspec())]
    is_a_row = all(spec.get_geometry()[:2] == (1, len(figure.axes)) for spec in specs)
    return specs if is_a_row else []
