"""The path over the loss: a curve for one parameter, a contour map for two."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gdutils.figures.drawing import FAR, Axis, Drawing, Label, Mark, Plot, Trace, outlines, padded
from gdutils.support.arrays import Array, InputError, as_numbers
from gdutils.support.progress import Progress

LEVELS = np.linspace(0.07, 0.93, 9) ** 2  # shares of the map below each contour
EXACT_SIDE, PROBED_SIDE = 150, 50  # of the grid: where a formula gives the loss, and where calls do
MOST_STRETCH = 5  # of one axis, to make the scales equal: more would shrink the path to a line
DOTTED_STEPS = 20
MOST_JOINED, MOST_INK = 2000, 25  # steps, and widths of the plot: after either, steps are sampled
LEAP = 0.01  # of the plot: a step that is longer is seen as a line of its own


class PathPlot(Plot):
    """The window holds the runs and any exact solution, and changes when they no longer suit it."""

    title = "The path"
    ruled = False

    def __init__(self, opening: Sequence[Trace], large: bool, window: Any, aspect: float) -> None:
        super().__init__(opening, large)
        self._names, self._aspect = self.problem.labels or opening[0].run.names, aspect
        self._on_curve, self._is_fixed = len(self._names) == 1, window is not None
        exact = self.problem.exact_minimum
        self._goal = exact if exact and exact.curved_axes is None else None
        self._held = _points_of(opening) + ([self._goal.theta[None]] if self._goal else [])
        self.limits = _as_window(window, len(self._names)) if self._is_fixed else self._around([])
        self._survey()

    def frame(self, traces: Sequence[Trace]) -> object:
        if not self._is_fixed:
            points = np.vstack(self._held + _points_of(traces))
            ranges = list(zip((self.x, self.y), points.min(0), points.max(0), strict=False))
            is_held = all(axis.low <= low and high <= axis.high for axis, low, high in ranges)
            suits = is_held and any(axis.suits(low, high) for axis, low, high in ranges)
            if not suits and (limits := self._around(traces)) != self.limits:
                self.limits = limits
                self._survey()
        return self.x, self.y

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        x = trace.run.path[:, 0]
        y = trace.run.heights if self._on_curve else trace.run.path[:, 1]
        across, up = self._visible_steps(trace, x, y)
        drawing: Drawing = [
            trace.line(across, up, 1.5),
            Mark("dots", x[:DOTTED_STEPS], y[:DOTTED_STEPS], trace.colour, 5 if self.large else 3),
        ]
        if self.holds(x[-1], y[-1]):
            drawing.append(Mark("spot", x[-1:], y[-1:], trace.colour, 11 if self.large else 8))
            drawing.append(Label(x[-1], y[-1], trace.label, trace.colour, "above"))
        else:
            left = max(int(self.holds(x[:MOST_JOINED], y[:MOST_JOINED]).argmin()), 1) % len(x)
            drawing.append(Label(x[left], y[left], trace.noting("off the map"), trace.colour))
        if self.holds(x[0], y[0]) and not trace.dashes:
            drawing.append(Label(x[0], y[0], "start", "ink", "below"))
        return drawing

    def _visible_steps(self, trace: Trace, x: Array, y: Array) -> Array:
        """Return a path that is quick to draw, and has no long line that the run did not take."""
        across, up = self.x.high - self.x.low, self.y.high - self.y.low
        lengths = np.hypot(np.diff(x[:MOST_JOINED]) / across, np.diff(y[:MOST_JOINED]) / up)
        joined = int(np.searchsorted(np.minimum(lengths, 1).cumsum(), MOST_INK)) + 1
        steps = trace.steps(joined)
        points = np.minimum(np.maximum([x[steps], y[steps]], -FAR), FAR)
        skips = np.flatnonzero(np.diff(steps) > 1)
        before = points[:, skips] - points[:, skips - 1]
        gaps = skips[np.hypot(before[0] / across, before[1] / up) > LEAP]
        return np.insert(points, gaps + 1, np.nan, axis=1) if len(gaps) else points

    def _around(self, traces: Sequence[Trace]) -> list[tuple[float, float]]:
        """Return a window for these runs. With no goal in sight, it leaves them room to go on."""
        points = np.vstack(self._held + _points_of(traces))
        limits = np.array([padded(column, 0.3 if self._goal else 0.75) for column in points.T])
        scales = np.ptp(limits, axis=1) / (self._aspect, 1)
        if not self._on_curve and scales.max() <= MOST_STRETCH * scales.min():
            reach = scales.max() * np.array([self._aspect, 1]) / 2
            limits = limits.mean(axis=1, keepdims=True) + np.outer(reach, [-1, 1])
        return [(low, high) for low, high in limits.tolist()]

    def _survey(self) -> None:
        """Draw the loss all over the window."""
        side = EXACT_SIDE if self._on_curve or self.problem.exact_minimum else PROBED_SIDE
        grid = [np.linspace(*padded(limits, 0.01), side) for limits in self.limits]
        heights = self._heights(np.stack(np.meshgrid(*grid), axis=-1))
        first = self.opening[0].run.heights[0]
        known = np.append(heights[np.abs(heights) < FAR], first)
        self.x = Axis(*self.limits[0], self._names[0])
        if self._on_curve:
            # Show the start and the humps, but not all of the walls around them.
            top = max(np.quantile(known, 0.7), first)
            self.y = Axis(*padded([known.min(), top], 0.15), "loss")
            self.backdrop = [Mark("line", grid[0], heights.clip(-FAR, FAR), "grey", 3, 0.4)]
        else:
            self.y = Axis(*self.limits[1], self._names[1])
            rings = outlines(grid, -heights, [*-np.unique(np.quantile(known, LEVELS))])
            self.backdrop = [Mark("fill", x, y, "blue", 0, 0.035) for x, y in rings]
            self.backdrop += [Mark("line", x, y, "blue", 0.7, 0.25) for x, y in rings]
        self.stars = []
        if self._goal and self.holds(*(star := [*self._goal.theta, self._goal.loss][:2])):
            self.stars = [Mark("star", np.array(star[:1]), np.array(star[1:]), "ink", 15)]
            self.backdrop.append(Label(star[0], star[1], "exact", "ink", "below"))

    def _heights(self, points: Array) -> Array:
        if exact := self.problem.exact_minimum:
            return np.asarray(exact.loss + np.sum(((points - exact.theta) @ exact.root.T) ** 2, -1))
        loss, heights = self.opening[0].run.setup.objective.probe_loss, np.empty(points.shape[:-1])
        with Progress() as progress:
            for j, point in enumerate(points.reshape(heights.size, -1)):
                heights.flat[j] = loss(point)
                progress(f"Map point {j:,} of {heights.size:,}.")
        return heights


def _points_of(traces: Sequence[Trace]) -> list[Array]:
    return [trace.run.path[trace.sane] for trace in traces]


def _as_window(window: Any, size: int) -> list[tuple[float, float]]:
    limits = np.atleast_2d(as_numbers(window, "window"))
    if limits.shape != (size, 2) or (limits[:, 0] >= limits[:, 1]).any():
        raise InputError(f"window needs a (low, high) pair for each parameter: {[(-2, 2)] * size}.")
    return [(low, high) for low, high in limits.tolist()]
