"""A figure with its caption, as a picture to keep: in a notebook, a GIF or a file."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from gdutils.figures.theme import as_typed, missing_glyphs_allowed

SHARP_DPI, STILL_DPI = 180, 90  # for a dense screen, and for a notebook or a GIF
CAPTION_SIZE = 10.5  # points
LETTER_WIDTH, LINE_HEIGHT = 1 / 12, 0.2  # of a caption at that size, in inches
GIF_LINES, GIF_PAUSE = 3, 2000
INDENT = 0.1  # inches, to the left of a caption


def draw(artists: Sequence[Artist], renderer: RendererBase) -> None:
    """Draw some artists, in order."""
    with missing_glyphs_allowed():
        for artist in artists:
            artist.draw(renderer)


def rendered(figure: Figure, artists: Sequence[Artist], dpi: float = SHARP_DPI) -> Image.Image:
    """Return some of a figure's artists, or the figure itself, on a clear ground."""
    own_dpi = figure.dpi
    figure.dpi = dpi
    renderer: Any = RendererAgg(round(figure.bbox.width), round(figure.bbox.height), dpi)
    try:
        draw(artists, renderer)
    finally:
        figure.dpi = own_dpi
    size = int(renderer.width), int(renderer.height)
    return Image.frombuffer("RGBA", size, renderer.buffer_rgba())


def _captioned(image: Image.Image, caption: str, lines: int = 0) -> Image.Image:
    """Put a caption under a picture at STILL_DPI, with room for at least `lines` lines."""
    inches = image.width / STILL_DPI
    wrapped = _wrapped(caption, inches)
    height = LINE_HEIGHT * (max(len(wrapped), lines) + 0.5)
    strip = Figure((inches, height))
    place = INDENT / inches, 1 - LINE_HEIGHT / 4 / height
    style: Any = {"size": CAPTION_SIZE, "va": "top", "linespacing": 1.3}
    texts = [as_typed(strip.text(*place, "\n".join(wrapped), **style))]
    words = rendered(strip, texts, STILL_DPI)
    whole = Image.new("RGB", (image.width, image.height + words.height), "white")
    for layer, top in ((image, 0), (words, image.height)):
        whole.paste(layer, (0, top), mask=layer)
    return whole


def still_png(image: Image.Image, caption: str, hint: str) -> bytes:
    """Return the picture for a notebook. It notes the hint's height, for handouts to crop it."""
    notes = PngImagePlugin.PngInfo()
    notes.add_text("gdutils_hint_height", str(round(1.25 * LINE_HEIGHT * STILL_DPI)))
    return png_bytes(_captioned(image, f"{caption}\n{hint}"), pnginfo=notes)


def gif_frame(image: Image.Image, caption: str) -> Image.Image:
    """Return a frame for `save_gif`. All have one size, whatever their captions."""
    return _captioned(image, caption, GIF_LINES).quantize()


def save_gif(frames: Sequence[Image.Image], path: Path, interval: int) -> None:
    """Write an animation that lingers on its last frame. Times are in milliseconds."""
    durations = [interval] * (len(frames) - 1) + [GIF_PAUSE]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


def png_bytes(image: Image.Image, **options: Any) -> bytes:
    """Return an image as a PNG file. Harder compression would take twice as long."""
    file = io.BytesIO()
    image.save(file, format="png", compress_level=3, **options)
    return file.getvalue()


def save_figure(figure: Figure, path: Path, caption: str) -> None:
    """Draw the whole figure afresh into a file, with a caption below it."""
    text = "\n".join(_wrapped(caption, figure.get_figwidth()))
    words = as_typed(figure.text(0.01, -0.01, text, size=CAPTION_SIZE, va="top"))
    try:
        with missing_glyphs_allowed():
            figure.savefig(path, bbox_inches="tight", dpi=SHARP_DPI)
    finally:
        words.remove()


def _wrapped(caption: str, inches: float) -> list[str]:
    letters = int(inches / LETTER_WIDTH)
    return [part for line in caption.splitlines() for part in textwrap.wrap(line, letters)]
