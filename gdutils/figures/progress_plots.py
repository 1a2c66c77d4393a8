"""The plots against the step: the loss, and the parameters."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from gdutils.descent.run import Run
from gdutils.figures.drawing import MOST_TRACES, Pen, Plot, drawable, padded
from gdutils.figures.extent import Extent
from gdutils.figures.theme import as_typed, parameter_colours, tick
from gdutils.support.style import GREY

EVERY_STEP, PAIRS = 40, 45  # the first steps are all drawn, and then this many pairs
DEEPEST = 1e-10  # of the first loss: the log axis goes no lower
OFF_THE_CHART = 1000  # times the first loss
UNLIKE = 50  # times: parameters that differ by more need a log-like axis for all to show


@lru_cache(maxsize=256)
def thinned(steps: int) -> Any:
    """Pick rows to draw on a logarithmic axis, in neighbouring pairs so that a zigzag shows."""
    if steps <= EVERY_STEP + 2 * PAIRS:
        return np.arange(steps + 1)
    spaced = np.geomspace(EVERY_STEP, steps - 1, PAIRS).round().astype(int)
    return np.unique(np.concatenate([np.arange(EVERY_STEP), spaced, spaced + 1]))


def rows_to_draw(run: Run) -> Any:
    """Thin a run, and drop the part of a diverging one that is far beyond every frame."""
    losses = run.outcome.losses
    rows = thinned(len(losses) - 1)
    if run.status == "diverged":
        near = np.abs(losses[rows]) <= OFF_THE_CHART * abs(losses[0])
        return rows[: len(rows) - near[::-1].argmax() + 1]
    return rows


class LossPlot(Plot):
    """The loss against the step."""

    def __init__(self, axes: Axes, extent: Extent, most: int) -> None:
        super().__init__(axes, "The loss", "step", "loss")
        first, least = extent.first_loss, extent.least_loss
        self._floor = -math.inf
        if first > 0 and 0 <= least < first / 10:
            self.y = max(least, DEEPEST * first) / (3 if extent.reached_bottom else 10), 30 * first
            self._floor = self.y[0] / OFF_THE_CHART
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(numticks=6))
            axes.yaxis.set_major_formatter(tick)
            axes.yaxis.set_minor_locator(NullLocator())
        else:
            low, high = padded([least, first], 0.6)
            if extent.reached_bottom:
                low = padded([least, first], 0.1)[0]
            self.y = max(low, 0) if least > 0 else low, high
        if extent.exact and least > self.y[0]:
            self.keys.append(
                axes.axhline(least, ls="--", color=GREY, lw=1.2, label="least possible loss")
            )
        self.count_steps(most)

    def show(self, run: Run, pen: Pen) -> None:
        rows = rows_to_draw(run)
        losses = np.maximum(run.outcome.losses[rows], self._floor)
        self.stroke(run, pen, "loss", rows, losses)
        self.mark_end(run, pen, "last loss", rows, losses)


class TracePlot(Plot):
    """Each parameter against the step, with a star at its exact value."""

    def __init__(self, axes: Axes, extent: Extent, most: int, labels: list[str]) -> None:
        which = f"The first {MOST_TRACES}" if len(labels) > MOST_TRACES else "The"
        super().__init__(axes, f"{which} parameters", "step", "value")
        labels = labels[:MOST_TRACES]
        self._colours = parameter_colours(len(labels))
        ends, visited = extent.places[0][:MOST_TRACES], extent.visited[:, :MOST_TRACES]
        self.y = padded([*ends, *visited.ravel()], 0.2 if extent.reached_bottom else 0.6)
        sizes = np.abs(ends[ends != 0])
        if extent.reached_bottom and len(sizes) and sizes.max() > UNLIKE * sizes.min():
            unit, top = 10.0 ** math.floor(math.log10(sizes.min())), np.abs(self.y).max()
            self.y = 3 * min(visited.min(), ends.min(), -unit), 3 * top
            axes.set_yscale("asinh", linear_width=unit / 2)
            decades = math.ceil(math.log10(self.y[1] / unit))
            ticks = unit * 10.0 ** np.arange(0, decades, math.ceil(decades / 4))
            axes.set_yticks([*-ticks, *([0] if decades <= 4 else []), *ticks])
            axes.yaxis.set_major_formatter(tick)
            axes.yaxis.set_minor_locator(NullLocator())
        if extent.exact and extent.exact.curved_axes is None:
            at_the_edge: Any = {"transform": axes.get_yaxis_transform(), "clip_on": False}
            axes.scatter(np.ones(len(ends)), ends, 110, self._colours, marker="*", **at_the_edge)
            self.key("exact", ls="", marker="*", ms=11, color=GREY)
        legend = axes.legend(
            [Line2D([], [], color=colour) for colour in self._colours], labels, loc="center left",
            bbox_to_anchor=(1.08, 0.5), fontsize=10, handlelength=1, labelspacing=0.15,
            frameon=False,
        )  # fmt: skip
        for text in legend.get_texts():
            as_typed(text)
        self.count_steps(most)

    def show(self, run: Run, pen: Pen) -> None:
        rows, width = rows_to_draw(run), 1.8 if pen.dashes == "-" else 1.2
        traces = drawable(run.outcome.thetas[rows, :MOST_TRACES].T, self.y)
        for j, colour in enumerate(self._colours):
            pen.line(self.axes, f"trace {j}", rows, traces[j], color=colour, lw=width)
