"""The path over the loss: a curve for one parameter, a contour map for two."""

import numpy as np
from matplotlib.axes import Axes

from gdutils.descent.run import Run
from gdutils.figures.drawing import Pen, Plot, drawable, padded
from gdutils.figures.extent import MOST_STRETCH, Extent
from gdutils.support.arrays import Array
from gdutils.support.style import GREY, LIGHT_GREY, ORANGE

PIXELS = 250  # across the plot, about
FEW_LEAPS, MOST_LEAPS = 30, 300  # long steps: so many are all drawn, and never more than these
LEAP = 5  # pixels: a step that is longer is seen as a line of its own
DOTTED_STEPS = 12
HEAD = 0.045  # an arrowhead's length, as a share of the plot
LEVELS = np.linspace(0.08, 0.97, 11) ** 2  # shares of the map below each contour


class PathPlot(Plot):
    """The path, and an arrow for the next step."""

    def __init__(self, axes: Axes, extent: Extent, labels: list[str]) -> None:
        super().__init__(axes, "The path", *[*labels, "loss"][:2])
        self._on_curve = len(labels) == 1
        grid, heights = extent.heights()
        x, y = [(side[0], side[-1]) for side in (grid[0], grid[-1])]
        if self._on_curve:
            axes.plot(grid[0], heights, color=GREY, linewidth=1.5)
            lowest = np.nanmin([*heights, extent.first_loss])
            # Any hump between two valleys must show, but not all of the walls around them.
            humps = heights[1:-1][(heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:])]
            highest = max([extent.first_loss, *humps])
            if highest <= np.nanmin([*heights, np.inf]):  # the run starts at the bottom
                highest = np.nanmedian([*heights, highest])
            y = padded([lowest, highest + 0.8 * (highest - lowest)], 0.08)
        else:
            self._draw_contours(grid, heights)
            if 1 / MOST_STRETCH * 2 <= np.ptp(x) / np.ptp(y) <= MOST_STRETCH / 2:
                axes.set_aspect("equal")
        if extent.exact and extent.exact.curved_axes is None:
            point = [*extent.exact.theta, extent.exact.loss][:2]
            self.keys += axes.plot(
                *point, "*", color=ORANGE, ms=16, mec="black", mew=0.6, label="exact"
            )
        self.frame(x, y)
        self._spans = np.array([np.ptp(x), np.ptp(y)])

    def _draw_contours(self, grid: list[Array], heights: Array) -> None:
        known = heights[np.isfinite(heights)]
        if len(known) and len(levels := np.unique(np.quantile(known, LEVELS))) > 1:
            self.axes.contour(
                *grid, heights, levels, colors=LIGHT_GREY, linewidths=0.8, linestyles="-"
            )
            shades = [str(grey) for grey in np.linspace(1, 0.85, len(levels) + 1)]
            self.axes.contourf(*grid, heights, levels, colors=shades, extend="both", zorder=0)
            self.key("darker is higher", ls="", marker="s", ms=10, color=shades[-1], mec=LIGHT_GREY)

    def show(self, run: Run, pen: Pen) -> None:
        _, thetas, losses, _ = run.outcome
        x = drawable(thetas[:, 0], self.x)
        y = drawable(losses if self._on_curve else thetas[:, 1], self.y)
        path = _visible_steps(x, y, self._spans / PIXELS)
        self.stroke(run, pen, "path", *path.T, linewidth=1.2)
        self.stroke(
            run, pen, "steps", x[:DOTTED_STEPS], y[:DOTTED_STEPS], ls="", marker="o", ms=5, mew=0
        )
        self.mark_end(run, pen, "last theta", x, y)
        if pen.live:
            tail = np.array([x[-1], y[-1]])
            tip = tail if pen.following is None else pen.following[[0, -1 if self._on_curve else 1]]
            pen.line(self.axes, "arrow", *self._arrow(tail, tip).T, color="black", lw=1.6, zorder=5)

    def _arrow(self, tail: Array, tip: Array) -> Array:
        """Return an arrow as one line."""
        way = (tip - tail) / self._spans
        if not 0 < (length := np.hypot(*way)) < PIXELS:
            return np.empty((0, 2))
        back = -min(HEAD / length, 1 / 2) * way
        side = 0.45 * np.array([back[1], -back[0]])
        barbs = tip + np.array([back + side, back - side]) * self._spans
        return np.array([tail, tip, barbs[0], tip, barbs[1]])


def _visible_steps(x: Array, y: Array, pixel: Array) -> Array:
    """Return the path to within a pixel. Long steps that would lie on top of others become gaps.

    Two points are never joined unless the run went straight from one to the other.
    """
    if len(x) <= DOTTED_STEPS:
        return np.column_stack([x, y])
    cells = _cells(x, y, pixel)
    kept = np.zeros(len(x), dtype=bool)
    kept[:-1] = cells[1:] != cells[:-1]
    kept[1:] |= kept[:-1]
    kept[[0, -2, -1]] = True
    x, y = x[kept], y[kept]
    long = np.flatnonzero(np.maximum(abs(np.diff(x)) / pixel[0], abs(np.diff(y)) / pixel[1]) > LEAP)
    middles = _cells(x[long] + x[long + 1], y[long] + y[long + 1], 2 * LEAP * pixel)
    apart = np.sort(np.unique(middles, return_index=True)[1])
    drawn = np.ones(len(x), dtype=bool)  # the step from each point to the next
    if len(long) > FEW_LEAPS:
        drawn[long[2:-1]] = False
        drawn[long[apart[:: len(apart) // MOST_LEAPS + 1]]] = True
    used = drawn | np.append(True, drawn[:-1])
    points = np.column_stack([x[used], y[used]])
    return np.insert(points, np.flatnonzero(~drawn[used]) + 1, np.nan, axis=0)


def _cells(x: Array, y: Array, size: Array) -> Array:
    """Return a number that is the same for points in the same square of a grid."""
    return np.asarray(np.floor(x / size[0]) + np.pi * PIXELS * np.floor(y / size[1]))
