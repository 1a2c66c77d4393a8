"""The plots against the step: the loss, and a small line for each parameter."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gdutils.figures.drawing import Axis, Drawing, Label, Mark, Plot, Trace, padded
from gdutils.figures.theme import shortened, tick, width_of
from gdutils.support.text import rounded

SHORTEST = 10  # steps on the axis
DEPTHS = 2, 4, 6, 9, 12  # decades on a log axis: few, so that it seldom changes
STEEP_FALL = 10  # times over, from which the loss gets a log axis
WILD = 10  # times the first loss
ROOM, WIDEST_MARGIN = 10, 125  # pixels: beside a name, and for a name at most
MOST_ROWS, MOST_ROWS_IF_LARGE = 5, 12  # parameters


class StepPlot(Plot):
    """The step axis ends with the opening runs, and beyond them grows by whole decades."""

    margin: float = 72

    def count_steps(self, traces: Sequence[Trace]) -> None:
        """Fit the step axis to these runs."""
        end = max(SHORTEST, *(trace.run.steps for trace in self.opening))
        if (longest := max(trace.run.steps for trace in traces)) > end:
            end = 10 ** math.ceil(math.log10(longest))
        self.x = Axis(0, end, "step", "steps")


class LossPlot(StepPlot):
    """The loss. Where its least value is known, the axis reaches down to that."""

    title = "The loss"
    y = Axis(1, 0)  # which suits nothing

    def frame(self, traces: Sequence[Trace]) -> object:
        self.count_steps(traces)
        runs = [trace.run for trace in (*self.opening, *traces)]
        first = max(run.heights[0] for run in runs)
        least = min(trace.run.heights[trace.sane].min() for trace in (*self.opening, *traces))
        exact, self.backdrop = self.problem.exact_minimum, []
        shared = all(run.setup.problem is self.problem for run in runs)
        if exact and shared and exact.loss > first / 10 ** DEPTHS[-1]:
            least, ends = exact.loss, np.array(self.x[:2])
            self.backdrop.append(Mark("line", ends, np.full(2, least), "grey", 1, dashes=(2, 3)))
            self.backdrop.append(Label(0, least, "least possible", "grey", "above"))
        if 0 <= least < first / STEEP_FALL:
            depth = next((d for d in DEPTHS if least > first / 10**d), DEPTHS[-1])
            bottom = least if self.backdrop else first / 10**depth
            self.y = Axis(bottom / 2, 4 * first, "", "log")
        elif self.y.scale == "log" or not self.y.suits(least, first):
            low, high = padded([least, first], 0.25)
            self.y = Axis(max(low, 0) if least >= 0 else low, high)
        return self.x, self.y, len(self.backdrop)

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        steps = trace.steps()
        losses = np.maximum(trace.run.heights[steps], self.y.low)
        drawing: Drawing = [trace.line(steps, losses)]
        if losses[-1] > self.y.high:
            left = steps[np.argmax(losses > self.y.high)]
            return [*drawing, Label(left, self.y.high, trace.noting("off the chart"), trace.colour)]
        value = tick(rounded(trace.run.heights[-1], 3))
        spot = Mark("spot", steps[-1:], losses[-1:], trace.colour, 8)
        side: Any = "right" if steps[-1] == self.x.high else "above"  # other runs may go on
        return [
            *drawing,
            spot,
            Label(steps[-1], losses[-1], trace.noting(value), trace.colour, side),
        ]


class ParameterPlot(StepPlot):
    """A row for each parameter, on a scale of its own. Its distance from exact is shaded."""

    title = "The parameters"
    ruled = False

    def __init__(self, opening: Sequence[Trace], large: bool) -> None:
        super().__init__(opening, large)
        names = opening[0].run.names
        count = min(len(names), MOST_ROWS_IF_LARGE if large else MOST_ROWS)
        if count < len(names):
            self.title = f"{count} of {len(names):,} parameters"
        self.y, self._names = Axis(0, count, "", "rows"), names[:count]
        self.margin = min(
            max(self.margin, *(width_of(n) + ROOM for n in self._names)), WIDEST_MARGIN
        )
        self._rows = [Axis(1, 0)] * count
        exact = self.problem.exact_minimum
        self._goal = exact.theta[:count] if exact and exact.curved_axes is None else np.empty(0)

    def frame(self, traces: Sequence[Trace]) -> object:
        self.count_steps(traces)
        count = len(self._names)
        held = [trace.run.path[trace.sane, :count] for trace in (*self.opening, *traces)]
        values = np.vstack([*held, self._goal.reshape(-1, count)])
        ranges = zip(self._rows, values.min(axis=0), values.max(axis=0), strict=True)
        self._rows = [row if row.suits(*at) else Axis(*padded(at, 0.3)) for row, *at in ranges]
        self.backdrop = [
            Label(self.x.high, count - j - 0.5, shortened(name, self.margin - ROOM + 1), "grey")
            for j, name in enumerate(self._names)
        ]
        for j, exact in enumerate(self._goal):
            level = self._heights(j, np.full(2, exact))
            self.backdrop.append(Mark("line", np.array(self.x[:2]), level, "grey", 1, 1, (2, 3)))
        return self.x, self._rows

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        steps, drawing = trace.steps(), Drawing()
        if trace.run.status == "diverged":  # its later swings would only fill the rows
            steps = steps[
                : 2
                + np.flatnonzero(trace.run.heights[steps] <= WILD * abs(trace.run.heights[0]))[-1]
            ]
        for j in range(len(self._names)):
            heights = self._heights(j, trace.run.path[steps, j])
            if alone and len(self._goal):
                level = self._heights(j, self._goal[j : j + 1])
                x, y = np.concatenate([[0], steps, steps[-1:]]), np.hstack([level, heights, level])
                drawing.append(Mark("fill", x, y, trace.colour, 0, 0.15))
            drawing.append(trace.line(steps, heights, 1.6))
            if j == 0:
                drawing.append(Label(steps[-1], heights[-1], trace.label, trace.colour, "above"))
        return drawing

    def _heights(self, j: int, values: np.ndarray) -> np.ndarray:
        """Put a parameter's values into its row, the first on top."""
        bottom = len(self._names) - j - 1
        return np.asarray(np.interp(values, self._rows[j][:2], (bottom + 0.05, bottom + 0.95)))
