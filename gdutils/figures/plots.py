"""The three linked plots of a run. Each fixes its axes once, and then only moves its lines."""

import math
from functools import lru_cache
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.textpath import TextPath
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D, ScaledTranslation

from gdutils.descent.run import Run
from gdutils.figures.canvas import plain
from gdutils.figures.extent import Landscape
from gdutils.problem import LeastSquares
from gdutils.support.arrays import Array

BLUE, RED, GREY = "#0072B2", "#D55E00", "#666666"
MOST_TRACES = 12
GHOST_STEPS = np.array([0, 1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000])


@lru_cache(maxsize=256)
def thinned(steps: int) -> Any:
    """Pick rows to draw on a logarithmic axis, in neighbouring pairs so that a zigzag shows."""
    if steps <= 150:
        return np.arange(steps + 1)
    spaced = (40 * ((steps - 1) / 40) ** np.linspace(0, 1, 55)).round().astype(int)
    return np.unique(np.concatenate([np.arange(40), spaced, spaced + 1, [steps]]))


def rows_to_draw(run: Run) -> Any:
    """Thin a run, and drop the part of a diverging one that is far beyond every frame."""
    rows = thinned(len(run.losses) - 1)
    if run.status == "diverged":
        near = np.abs(run.losses[rows]) <= 1000 * abs(run.losses[0])
        return rows[: len(rows) - near[::-1].argmax() + 1]
    return rows


def trace_colours(count: int) -> list[str]:
    """Return a colour for each parameter that gets a trace."""
    if count <= 5:
        return [BLUE, "#E69F00", "#009E73", "#CC79A7", "#56B4E9"][:count]
    shades = mpl.colormaps["viridis"](np.linspace(0, 0.9, min(count, MOST_TRACES)))
    return [mpl.colors.to_hex(shade) for shade in shades]


def short(name: str) -> str:
    """Cut a name to what an axis has room for."""
    return name if len(name) <= 24 else name[:23] + "…"


class Plot:
    """What the plots share: labels, moving lines, and a marker that never leaves the frame."""

    def __init__(self, axes: Axes, title: str, xlabel: str, ylabel: str) -> None:
        self.axes = axes
        axes.set_title(title, y=1)  # a fixed y spares a slow search for a free place
        plain(axes.set_xlabel(short(xlabel)))
        plain(axes.set_ylabel(short(ylabel)))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(scilimits=(-3, 5))

    def line(self, **style: Any) -> Line2D:
        return self.axes.plot([], [], animated=True, snap=False, **style)[0]

    def frame(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        self.axes.set(xlim=x, ylim=y)
        self._x, self._y = x, y

    def count_steps(self, most: int) -> tuple[float, float]:
        # Logarithmic but for step 0, and several times quicker than matplotlib's symlog.
        self.axes.set_xscale("function", functions=(np.arcsinh, np.sinh))
        ticks = [0] + [10**power for power in range(int(math.log10(most)) + 1)]
        labels = [
            f"{n // 10**6}M" if n >= 10**6 else f"{n // 1000}k" if n >= 1000 else f"{n}"
            for n in ticks
        ]
        self.axes.set_xticks(ticks, labels)
        self.axes.xaxis.set_minor_locator(NullLocator())
        return 0, 1.3 * most

    def move(self, line: Line2D, x: Any, y: Any, run: Run) -> None:
        """Set a line's points, reined in far outside the frame. Divergence turns it red."""
        line.set_data(_reined(x, self._x), _reined(y, self._y))
        line.set_color(_colour(run))

    def pin(self, dot: Line2D, x: Array, y: Array, run: Run) -> None:
        """Mark the last point, or else where the line first left the frame."""
        outside = (x < self._x[0]) | (x > self._x[1]) | (y < self._y[0]) | (y > self._y[1])
        at = int(outside.argmax()) if outside[-1] else -1
        dot.set_data(
            [min(max(x[at], self._x[0]), self._x[1])], [min(max(y[at], self._y[0]), self._y[1])]
        )
        dot.set_color(_colour(run))
        marker = "o" if at == -1 else "X" if run.status == "diverged" else "D"
        if dot.get_marker() != marker:
            dot.set_marker(marker)

    def dot(self) -> Line2D:
        return self.line(marker="o", markersize=10, markeredgecolor="white", clip_on=False)

    def show(self, run: Run, rows: Any) -> None:
        raise NotImplementedError


def _colour(run: Run) -> str:
    return RED if run.status == "diverged" else BLUE


def _reined(values: Any, limits: tuple[float, float]) -> Any:
    far = 1e4 * (limits[1] - limits[0])
    return np.minimum(np.maximum(values, limits[0] - far), limits[1] + far)


def padded(values: Any, share: float) -> tuple[float, float]:
    """Return limits that hold the values with a share of their range to spare."""
    low, high = float(np.min(values)), float(np.max(values))
    room = share * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return low - room, high + room


def _power_of_ten(value: float, _position: float) -> str:
    """Label a tick without mathtext, which is slow to start."""
    power = round(math.log10(value))
    return f"{value:g}" if abs(power) <= 3 else f"{value / 10.0**power:.2g}e{power}"


def _sample(count: int, most: int) -> Any:
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def _strokes(x: Array, ys: Array) -> tuple[Array, Array]:
    """Join rows into one line with gaps, which draws far faster than many lines."""
    joined = np.full((2, len(ys), ys.shape[1] + 1), np.nan)
    joined[0, :, :-1], joined[1, :, :-1] = x, ys
    return joined[0].ravel(), joined[1].ravel()


class FitPlot(Plot):
    """A picture of the predictions, which says so when they have left it."""

    def __init__(self, axes: Axes, xlabel: str, ylabel: str) -> None:
        super().__init__(axes, "The fit", xlabel, ylabel)
        # As an outline, the words draw in a fifth of the time that text would take.
        words = TextPath((-85, 0), "diverged: off the chart", 13, FontProperties(weight="bold"))
        points = Affine2D().scale(1 / 72) + axes.figure.dpi_scale_trans
        place = points + ScaledTranslation(0.5, 0.2, cast(Affine2D, axes.transAxes))
        self.warning = PathPatch(words, transform=place, color=RED, linewidth=0, animated=True)
        axes.add_artist(self.warning)

    def warn(self, run: Run, predicted: Array) -> None:
        inside = (predicted > self._y[0]) & (predicted < self._y[1])
        self.warning.set_visible(run.status == "diverged" and inside.mean() < 0.2)


class CurvePlot(FitPlot):
    """The data, the fitted curve, and faint curves from earlier steps."""

    def __init__(self, axes: Axes, problem: LeastSquares, start: Array) -> None:
        assert problem.curve is not None
        x, name, powers = problem.curve
        super().__init__(axes, name, problem.y_name)
        self._problem = problem
        self._grid = np.linspace(*padded(x, 0.03), 2 if powers == [1] else 12 * min(len(powers), 8))
        self._basis = self._grid ** np.array([0] * problem.intercept + powers)[:, None]
        shown = _sample(len(x), 1000)
        axes.plot(x[shown], problem.y[shown], "o", color="#333333", alpha=0.6, mew=0,
                  markersize=7 if len(x) < 30 else 4, label="data")  # fmt: skip
        self._ghosts = self.line(color=BLUE, linewidth=1, alpha=0.3, label="earlier")
        self.curve = self.line(color=BLUE, label="now")
        low, high = padded(problem.y, 0.1)
        first = np.clip(problem.to_original(start) @ self._basis, 3 * low - 2 * high, high)
        self.frame(padded(x, 0.03), padded([low, high + 0.15 * (high - low), first.min()], 0.04))
        axes.legend(loc="upper left", ncols=3, columnspacing=0.7, handlelength=1, handletextpad=0.4,
                    borderaxespad=0.1, frameon=False)  # fmt: skip

    def show(self, run: Run, rows: Any) -> None:
        steps = [*GHOST_STEPS[min(rows[-1], len(run.losses) - 2) >= GHOST_STEPS], -1]
        curves = self._problem.to_original(run.thetas[steps]) @ self._basis
        self.move(self._ghosts, *_strokes(self._grid, curves[:-1]), run)
        self.move(self.curve, self._grid, curves[-1], run)
        self.warn(run, curves[-1])


class PredictionPlot(FitPlot):
    """Predicted against actual values, for several features."""

    def __init__(self, axes: Axes, problem: LeastSquares, start: Array) -> None:
        super().__init__(axes, f"actual {problem.y_name}", "predicted")
        shown = _sample(len(problem.y), 120)
        self._X, actual = problem.X[shown], problem.y[shown]
        limits = low, high = padded(actual, 0.08)
        self._actual = actual[:, None] + np.array([0, 1e-3 * (high - low)])
        axes.plot(limits, limits, "--", color=GREY, linewidth=1.2, label="perfect")
        # Each dot is a very short stroke with round ends: markers would take 3 ms a frame.
        self.dots = self.line(linewidth=5, solid_capstyle="round", alpha=0.7)
        first = np.clip(self._X @ start, 3 * low - 2 * high, high)
        self.frame(limits, padded([low, high, first.min()], 0.04))
        axes.legend(loc="upper left", frameon=False)

    def show(self, run: Run, rows: Any) -> None:
        predicted = self._X @ run.theta
        self.warn(run, predicted)
        predicted = np.clip(predicted, *self._y)  # lost points gather on the edge
        self.move(self.dots, *_strokes(self._actual, np.column_stack([predicted] * 2)), run)


class LossPlot(Plot):
    """The loss against the step."""

    def __init__(self, axes: Axes, land: Landscape, most: int) -> None:
        super().__init__(axes, "The loss", "step", "loss")
        first, least = land.first_loss, land.least_loss
        self._floor = -math.inf
        if first > 0 and 0 <= least < first / 10:
            limits = max(least, 1e-10 * first) / (3 if land.reached_bottom else 100), 50 * first
            self._floor = limits[0] / 1e3
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(numticks=6))
            axes.yaxis.set_major_formatter(_power_of_ten)
            axes.yaxis.set_minor_locator(NullLocator())
        else:
            limits = padded([least, first], 0.1)[0], padded([least, first], 0.8)[1]
        if land.exact is not None and least > limits[0]:
            axes.axhline(least, linestyle="--", color=GREY, linewidth=1.2, label="least possible")
            axes.legend(loc="upper right", frameon=False)
        self.curve, self._dot = self.line(), self.dot()
        self.frame(self.count_steps(most), limits)

    def show(self, run: Run, rows: Any) -> None:
        losses = np.maximum(run.losses[rows], self._floor)
        self.move(self.curve, rows, losses, run)
        self.pin(self._dot, rows, losses, run)


class PathPlot(Plot):
    """The path over the loss: a curve for one parameter, a contour map for two."""

    def __init__(self, axes: Axes, land: Landscape, names: list[str]) -> None:
        super().__init__(
            axes, "The path" + " (★ is exact)" * (land.exact is not None), *[*names, "loss"][:2]
        )
        grid, heights = land.heights()
        self._on_curve = len(names) == 1
        if self._on_curve:
            axes.plot(grid[0], heights, color=GREY, linewidth=1.5)
            lowest = np.nanmin([*heights, land.least_loss])
            y = padded([lowest, land.first_loss + 0.8 * (land.first_loss - lowest)], 0.08)
        else:
            y = grid[1][0], grid[1][-1]
            if (
                len(levels := np.unique(np.nanquantile(heights, np.linspace(0.1, 0.95, 9) ** 2)))
                > 1
            ):
                axes.contour(*grid, heights, levels, colors="#AAAAAA", linewidths=1, linestyles="-")
        if land.exact is not None:
            point = [*land.exact, land.least_loss][:2]
            axes.plot(*point, "*", color="#E69F00", markersize=19, mec="black", mew=0.6)
        self.path = self.line(linewidth=1.6, marker="o", markersize=5, markevery=slice(12))
        self._dot = self.dot()
        self.frame((grid[0][0], grid[0][-1]), y)

    def show(self, run: Run, rows: Any) -> None:
        thetas = run.thetas[rows].reshape(len(rows), -1)
        x, y = thetas[:, 0], run.losses[rows] if self._on_curve else thetas[:, 1]
        self.move(self.path, x, y, run)
        self.pin(self._dot, x, y, run)


class TracePlot(Plot):
    """Each parameter against the step, with its exact value dashed."""

    def __init__(self, axes: Axes, land: Landscape, most: int) -> None:
        count = len(land.centre)
        title = f"The first {MOST_TRACES}" if count > MOST_TRACES else "The parameters"
        super().__init__(
            axes, title + " (exact: dashed)" * (land.exact is not None), "step", "value"
        )
        colours = trace_colours(count)
        ends, visited = land.centre[:MOST_TRACES], land.visited[:, :MOST_TRACES]
        limits = padded([*ends, *visited.ravel()], 0.2)
        sizes = np.abs(ends[np.abs(ends) > 1e-7 * np.abs(ends).max()])
        if len(sizes) and sizes.max() > 50 * sizes.min():  # small ones would merge with the axis
            unit, top = 10.0 ** math.floor(math.log10(sizes.min())), np.abs(limits).max()
            limits = 3 * min(visited.min(), ends.min(), -unit), 3 * top
            axes.set_yscale("asinh", linear_width=unit / 2)
            decades = math.ceil(math.log10(limits[1] / unit))
            ticks = unit * 10.0 ** np.arange(0, decades, math.ceil(decades / 5))
            axes.set_yticks([*-ticks, 0, *ticks])
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_locator(NullLocator())
        if land.exact is not None:
            for end, colour in zip(ends, colours, strict=True):
                axes.axhline(end, linestyle="--", color=colour, linewidth=1.1)
        self.traces = LineCollection([], colors=colours, linewidths=1.8, animated=True, snap=False)
        axes.add_collection(self.traces, autolim=False)
        self.frame(self.count_steps(most), limits)

    def show(self, run: Run, rows: Any) -> None:
        values = _reined(run.thetas[rows].reshape(len(rows), -1)[:, :MOST_TRACES], self._y)
        self.traces.set_segments([np.column_stack([rows, trace]) for trace in values.T])
