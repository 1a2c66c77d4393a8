"""A canvas with its caption, as a picture to keep: in a notebook, a GIF or a file."""

import textwrap
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image, PngImagePlugin

from gdutils.figures.canvas import BACKGROUND_DPI, Canvas, rendered
from gdutils.figures.svg import png_bytes
from gdutils.figures.theme import as_typed, missing_glyphs_allowed

STILL_DPI = 80  # of a picture that is stored in a notebook or a GIF
CAPTION_SIZE = 11  # points
LETTER_WIDTH, LINE_HEIGHT = 1 / 11, 0.2  # of a caption at that size, in inches
INDENT = 0.15  # inches, to the left of a caption
LAST_LINE = 1.25 * LINE_HEIGHT  # with the margin below it
NO_LAYOUT: Any = {"figure.constrained_layout.use": False, "figure.autolayout": False}


def picture(canvas: Canvas, caption: str, lines: int = 0) -> Image.Image:
    """Return both layers above a caption, which has room for at least `lines` lines.

    It reuses the background, and so takes under half the time that `save_figure` does.
    """
    background, moving = canvas.pixels()
    texts, depth = _caption(canvas.figure, caption, lines)
    for text in texts:
        text.set_y(text.get_position()[1] + depth)
    words = rendered(texts, background.width, round(depth * BACKGROUND_DPI))
    whole = Image.new("RGB", (background.width, background.height + words.height), "white")
    for layer, top in ((background, 0), (moving, 0), (words, background.height)):
        whole.paste(layer, (0, top), mask=layer)
    return whole.reduce(BACKGROUND_DPI // STILL_DPI)


def still_png(canvas: Canvas, caption: str, hint: str) -> bytes:
    """Return the picture for a notebook. It notes the hint's height, for handouts to crop it."""
    notes = PngImagePlugin.PngInfo()
    notes.add_text("gdutils_hint_height", str(round(LAST_LINE * STILL_DPI)))
    return png_bytes(picture(canvas, f"{caption}\n{hint}"), pnginfo=notes)


def save_figure(figure: Figure, path: Path, caption: str) -> None:
    """Draw the whole figure afresh into a file, with a caption below it."""
    texts, depth = _caption(figure, caption)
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


def _caption(figure: Figure, caption: str, lines: int = 0) -> tuple[list[Text], float]:
    """Return a caption's lines, placed below the figure, and the inches that they take."""
    letters = int(figure.get_figwidth() / LETTER_WIDTH)
    wrapped = [part for line in caption.splitlines() for part in textwrap.wrap(line, letters)]
    # Unlike dpi_scale_trans, this follows the figure when savefig moves its corner.
    inches = Affine2D().scale(*1 / figure.get_size_inches()) + figure.transFigure
    style: Any = {"size": CAPTION_SIZE, "figure": figure, "transform": inches}
    texts = [
        as_typed(Text(INDENT, -LINE_HEIGHT * row, line, **style))
        for row, line in enumerate(wrapped, start=1)
    ]
    return texts, LINE_HEIGHT * (max(len(wrapped), lines) + 0.5)
