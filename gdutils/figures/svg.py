"""A scene as short SVG, in two layers: what stands still, and what follows the sliders."""

from html import escape

import numpy as np
from matplotlib.figure import Figure
from matplotlib.path import Path
from PIL import Image

from gdutils.figures import layout
from gdutils.figures.drawing import Drawing, Mark, Plot
from gdutils.figures.layout import Box, Words
from gdutils.figures.paint import figure_of
from gdutils.figures.pictures import STILL_DPI, rendered
from gdutils.figures.scene import Scene
from gdutils.figures.theme import tick

FINE = 2  # whole numbers for each pixel, which are shorter than decimals
COMMANDS = {Path.MOVETO: "M%d %d", Path.LINETO: " %d %d", Path.STOP: ""}
STAR = np.asarray(Path.unit_regular_star(5, 0.42).vertices) * (1, -1)


class Layers:
    """The last run moves. The still layer is the same string until something in it changes."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self._still = scene, ""
        self._drawn_for: object = None

    @property
    def figure(self) -> Figure:
        """The scene as a new matplotlib figure."""
        return figure_of(self.scene)

    def image(self) -> Image.Image:
        """Return both layers as one picture."""
        figure = self.figure
        return rendered(figure, [figure], STILL_DPI)

    def at(self, width: float) -> tuple[str, str]:
        """Return both layers, for a picture of this width."""
        plots = self.scene.plots
        drawn_for = width, [(plot.view, list(plot.drawings)[:-1]) for plot in plots]
        if drawn_for != self._drawn_for:
            self._areas, height = self.scene.areas(width)
            self._opening = f'<svg viewBox="0 0 {width} {height:.0f}" class="gd-layer"'
            name = escape(", ".join(plot.title for plot in plots))
            body = "".join(_still(plot, box) for plot, box in self._areas)
            self._still = f'{self._opening} role="img" aria-label="{name}">{body}</svg>'
            self._drawn_for = drawn_for
        body = "".join(_moving(plot, box) for plot, box in self._areas)
        return self._still, f"{self._opening}>{body}</svg>"


def _still(plot: Plot, box: Box) -> str:
    left, right, bottom = (round(n) for n in (box.left, box.left + box.width, box.top + box.height))
    parts = [f'<text x="{left}" y="{box.top - layout.LINE:.0f}" class="title">{plot.title}</text>']
    axis = f"M{left} {bottom}H{right}"
    for value in layout.ticks(plot.x, box, 0):
        x = box.place(plot, value, plot.y.low)[0]
        axis += f"M{x:.0f} {bottom}v4"
        parts.append(f'<text x="{x:.0f}" y="{bottom + 13}" class="tick">{tick(value)}</text>')
    for value in layout.ticks(plot.y, box, 1):
        y = box.place(plot, plot.x.low, value)[1]
        parts.append(_words(Words(left - 6, y, -1, tick(value), "grey")))
        parts.append(f'<path d="M{left} {y:.0f}H{right}" class="ruled"/>' * plot.ruled)
    parts += [f'<path d="{axis}" class="axis"/>', *map(_words, layout.axis_names(plot, box))]
    kept = [part for drawing in list(plot.drawings.values())[:-1] for part in drawing]
    return "".join(parts) + _marks([*plot.backdrop, *kept], plot, box)


def _moving(plot: Plot, box: Box) -> str:
    drawing = [*next(reversed(plot.drawings.values())), *plot.stars]
    return _marks(drawing, plot, box) + "".join(map(_words, layout.placed(plot, box)))


def _words(words: Words) -> str:
    end = " end" if words.side < 0 else ""
    place = f'x="{words.x:.0f}" y="{words.y:.0f}"'
    return f'<text {place} class="{words.colour}{end}">{escape(words.text)}</text>'


def _marks(drawing: Drawing, plot: Plot, box: Box) -> str:
    """Clip with an inner <svg>, which needs no id that another panel's could clash with."""
    marks = [part for part in drawing if isinstance(part, Mark)]
    inside = "".join(_path(mark, plot, box) for mark in marks if not mark.overhangs)
    over = "".join(_path(mark, plot, box) for mark in marks if mark.overhangs)
    frame = 'x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}"'.format(*box)
    view = " ".join(str(FINE * round(number)) for number in box)
    unclipped = f'<g transform="scale({1 / FINE})">{over}</g>' if over else ""
    return f'<svg {frame} viewBox="{view}">{inside}</svg>{unclipped}'


def _path(mark: Mark, plot: Plot, box: Box) -> str:
    points = np.multiply(FINE, box.place(plot, mark.x, mark.y)).T
    left, top, width, height = (FINE * number for number in box)
    if mark.kind == "star":
        points = points + FINE * mark.size * 0.6 * STAR
    if mark.kind in ("dots", "squares", "spot"):  # a dot is a stroke of no length, with round ends
        points = points[(np.abs(points - (left, top)) < width + height).all(axis=1)]
        commands = "M%d %dh0" * len(points)
    else:
        path = Path(points)
        path.simplify_threshold = 0.3 * FINE
        # Cutting a filled shape at the edge would open it.
        edge = (left, top, left + width, top + height) if mark.kind == "line" else None
        cleaned = path.cleaned(remove_nans=True, clip=edge, simplify=True)
        commands = np.asarray(cleaned.codes).tobytes().decode()  # a letter for each, to replace
        for code, command in COMMANDS.items():
            commands = commands.replace(chr(code), command)
        points = np.asarray(cleaned.vertices)[:-1]
    style = f' stroke-width="{FINE * mark.size:g}"' if mark.kind not in ("fill", "star") else ""
    if mark.opacity < 1:
        style += f' {"fill" if mark.kind == "fill" else "stroke"}-opacity="{mark.opacity}"'
    if mark.dashes:
        style += f' stroke-dasharray="{" ".join(str(FINE * dash) for dash in mark.dashes)}"'
    numbers = tuple((points.ravel() + 0.5).tolist())
    return f'<path d="{commands % numbers}" class="{mark.kind} {mark.colour}"{style}/>'
