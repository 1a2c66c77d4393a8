"""A matplotlib renderer that writes very short SVG, since a frame costs time for every byte."""

import base64
import io
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.path import Path
from matplotlib.transforms import Transform
from PIL import Image

from gdutils.support.arrays import Array

GRID = 2  # whole numbers for each pixel of the background: finer than any screen shows
COMMANDS = {Path.MOVETO: "M%d %d", Path.LINETO: " %d %d", Path.CLOSEPOLY: "Z", Path.STOP: ""}
CLIP = '<svg x="{0}" y="{1}" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}">'
CAPS = {"butt": "butt", "projecting": "square", "round": "round"}


class ShortSVG(RendererBase):
    """Collects what artists draw. matplotlib reduces text and collections to paths for it."""

    def __init__(self, width: float, height: float, dpi: float) -> None:
        super().__init__()
        self.width, self.height, self.dpi = width, height, dpi
        self._parts: list[str] = []
        self._clip = ""

    def markup(self) -> str:
        """Return the drawing, which scales with its container."""
        self._set_clip(None)
        width, height = round(GRID * self.width), round(GRID * self.height)
        return (
            f'<svg viewBox="0 {-height} {width} {height}" aria-hidden="true" fill="none" '
            f'stroke-linejoin="round" style="display:block;width:100%">{"".join(self._parts)}</svg>'
        )

    def flipy(self) -> bool:
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def points_to_pixels(self, points: Any) -> Any:
        return points * self.dpi / 72

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        is_line = rgbFace is None  # cutting a filled shape at the edge would open it
        edge = (0, 0, self.width, self.height) if is_line else None
        cleaned = path.cleaned(transform, remove_nans=True, clip=edge, simplify=is_line)
        self._add(gc, *_outline(cleaned), rgbFace)

    def draw_markers(
        self, gc: GraphicsContextBase, marker_path: Path, marker_trans: Transform, path: Path,
        trans: Transform, rgbFace: Any = None,
    ) -> None:  # fmt: skip
        centres = trans.transform(path.vertices)
        centres = centres[((centres >= 0) & (centres <= (self.width, self.height))).all(axis=1)]
        commands, corners = _outline(marker_path.cleaned(marker_trans))
        self._add(gc, commands * len(centres), (centres[:, None] + corners).reshape(-1, 2), rgbFace)

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None
    ) -> None:
        height, width = GRID * np.array(im.shape[:2])
        self._set_clip(gc.get_clip_rectangle())
        place = f'x="{GRID * x:.0f}" y="{-GRID * y - height:.0f}" width="{width}" height="{height}"'
        data = base64.b64encode(png_bytes(Image.fromarray(im[::-1]))).decode()
        self._parts.append(f'<image {place} href="data:image/png;base64,{data}"/>')

    def _add(self, gc: GraphicsContextBase, commands: str, points: Array, fill: Any) -> None:
        if not len(points):
            return
        whole = np.rint(points * (GRID, -GRID)).astype(int).ravel().tolist()
        alpha = gc.get_alpha() if gc.get_forced_alpha() else None
        style = "" if fill is None else f' fill="{_hex(tuple(fill), alpha)}"'
        if width := gc.get_linewidth():
            unit = GRID * self.dpi / 72
            style += f' stroke="{_hex(gc.get_rgb(), alpha)}" stroke-width="{unit * width:.1f}"'
            if gc.get_capstyle() != "butt":
                style += f' stroke-linecap="{CAPS[gc.get_capstyle()]}"'
            if (dashes := gc.get_dashes()[1]) is not None:
                lengths = " ".join(f"{unit * dash:.0f}" for dash in np.ravel(dashes))
                style += f' stroke-dasharray="{lengths}"'
        self._set_clip(gc.get_clip_rectangle())
        self._parts.append(f'<path d="{commands % tuple(whole)}"{style}/>')

    def _set_clip(self, box: Any) -> None:
        """Clip with an inner <svg>, which needs no id that another panel's could clash with."""
        clip = ""
        if box is not None:
            left, bottom, right, top = (round(GRID * edge) for edge in box.extents.tolist())
            clip = CLIP.format(left, -top, right - left, top - bottom)
        if clip != self._clip:
            self._parts += ["</svg>" if self._clip else "", clip]
            self._clip = clip


def png_bytes(image: Image.Image, **options: Any) -> bytes:
    """Return an image as a PNG file. Harder compression would take twice as long."""
    file = io.BytesIO()
    image.save(file, format="png", compress_level=3, **options)
    return file.getvalue()


def _outline(cleaned: Path) -> tuple[str, Array]:
    """Return a path of straight pieces as a template, and the points that fill it in."""
    codes, vertices = np.asarray(cleaned.codes), np.asarray(cleaned.vertices)
    template = codes.tobytes().decode()  # a letter for each code, which replace handles in bulk
    for code, command in COMMANDS.items():
        template = template.replace(chr(code), command)
    return template, vertices.compress((codes == Path.MOVETO) | (codes == Path.LINETO), axis=0)


@lru_cache
def _hex(colour: tuple[float, ...], alpha: float | None) -> str:
    red, green, blue, opacity = (*colour, 1)[:4]
    channels = red, green, blue, opacity if alpha is None else alpha
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
