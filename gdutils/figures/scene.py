"""Runs in, picture out. `plot`, the panel, its still picture and its saved files all use this."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gdutils.descent.run import Run
from gdutils.figures.drawing import Pen, Plot, labels_for
from gdutils.figures.extent import Extent
from gdutils.figures.fit_plots import fit_plot
from gdutils.figures.path_plot import PathPlot
from gdutils.figures.progress_plots import LossPlot, TracePlot
from gdutils.figures.theme import RUN_STYLES, as_typed, lesson_style
from gdutils.support.arrays import Array, InputError
from gdutils.support.style import BLUE

HEIGHT, WIDTHS = 3.8, {1: 8, 2: 10, 3: 12}  # inches, for each number of plots
LETTERS_PER_INCH, KEY_LETTERS = 12, 8  # in the legend, where a key takes the room of some letters
LEGEND: Any = {"columnspacing": 1.2, "frameon": False, "borderpad": 0}


class Scene:
    """The plots that suit some runs, with axes that hold them and up to `most` steps."""

    def __init__(self, figure: Figure, runs: Sequence[Run], most: int, window: Any = None) -> None:
        self.figure, first = figure, runs[0]
        size = first.setup.start.size
        # Runs on different losses share no map and no parameters, but their losses still compare.
        related = [run for run in runs if _same_loss(run, first)]
        self.extent = Extent(related, window)
        shares_map = len(related) == len(runs)
        has_fit = shares_map and all(run.setup.problem.model for run in runs)
        if not shares_map:
            self.extent.cover_losses(runs)
        self.plots: list[Plot] = []
        self.live = Pen(live=True)
        self.kept: dict[str, Pen] = {}
        with lesson_style():
            count = 1 + has_fit + shares_map
            figure.set(size_inches=(WIDTHS[count], HEIGHT), facecolor="white")
            axes = iter(figure.subplots(1, count, squeeze=False)[0])
            if has_fit:
                self.plots.append(fit_plot(next(axes), first))
            self.plots.append(LossPlot(next(axes), self.extent, most))
            labels = labels_for(first)
            if shares_map and size <= 2:
                self.plots.append(PathPlot(next(axes), self.extent, labels))
            elif shares_map:
                self.plots.append(TracePlot(next(axes), self.extent, most, labels))

    def follow(self, run: Run, following: Array | None = None) -> None:
        """Move the live lines to a run. `following` is the next theta, and then the loss there."""
        self.live.following, self.live.alone = following, not self.kept
        if not self.live.artists:
            with lesson_style():
                self._draw(run, self.live)
            self._legend()
        else:
            self._draw(run, self.live)

    def keep(self, label: str, run: Run, pen: Pen) -> None:
        """Draw a run that stays."""
        self.kept[label] = pen
        with lesson_style():
            self._draw(run, pen)
        self._legend()

    def drop(self, labels: Sequence[str]) -> None:
        """Take kept runs away."""
        for label in labels:
            self.kept.pop(label).erase()
        self._legend()

    def count_steps(self, most: int) -> None:
        """Make room for more steps."""
        with lesson_style():
            for plot in self.plots:
                if isinstance(plot, LossPlot | TracePlot):
                    plot.count_steps(most)

    def _draw(self, run: Run, pen: Pen) -> None:
        for plot in self.plots:
            plot.show(run, pen)

    def _legend(self) -> None:
        """Put one legend under the plots, where no line can run through it."""
        pens = {"now": self.live} if self.kept and self.live.artists else {}
        pens |= {label: pen for label, pen in self.kept.items() if label}
        keys = [
            Line2D([], [], color=p.colour, ls=p.dashes, lw=2.2, label=n) for n, p in pens.items()
        ]
        keys += [key for plot in self.plots for key in plot.keys]
        if "earlier" in self.live.artists and not self.kept:
            keys.insert(1, Line2D([], [], color=BLUE, lw=1, alpha=0.4, label="earlier fits"))
        if "arrow" in self.live.artists:
            keys.append(Line2D([], [], color="black", lw=1.6, marker=">", ms=6, label="next step"))
        self.figure.legends.clear()
        if not keys:
            return
        labels = [str(key.get_label()) for key in keys]
        room = LETTERS_PER_INCH * self.figure.get_figwidth()
        widest_first = sorted((len(label) + KEY_LETTERS for label in labels), reverse=True)
        columns = max(int(np.sum(np.cumsum(widest_first) <= room)), 1)
        with lesson_style():
            legend = self.figure.legend(
                keys, labels, loc="outside lower center", ncols=columns, **LEGEND
            )
        for text in legend.get_texts():
            as_typed(text)


def _same_loss(run: Run, other: Run) -> bool:
    """Tell whether two runs descend one loss, even if its cell was run again between them."""
    mine, theirs = run.setup.objective, other.setup.objective
    if mine.form.size != theirs.form.size:
        return False
    points = run.outcome.thetas[-1], run.setup.start + 1
    same_function = mine.functions[0] == theirs.functions[0]
    return same_function or all(mine.probe_loss(at) == theirs.probe_loss(at) for at in points)


def plot(runs: Run | Mapping[str, Run] | Sequence[Run], *, window: Any = None) -> Figure:
    """Draw one run, or several side by side on the same axes, as a matplotlib figure.

    A dict's keys label its runs. `window` sets the limits of the path plot.

    >>> import gdutils as gd
    >>> line = gd.LeastSquares([1, 2, 3], [3, 5, 7])
    >>> figure = plot({f"eta {eta}": gd.descend(line, [0, 0], eta, 50) for eta in (0.01, 0.1)})
    >>> [axes.get_title() for axes in figure.axes]
    ['The fit', 'The loss', 'The path']
    """
    from matplotlib import pyplot  # it is what teaches a notebook to show a figure

    if isinstance(runs, list | tuple):
        runs = {f"run {j + 1}": run for j, run in enumerate(runs)}
    named = {str(k): run for k, run in runs.items()} if isinstance(runs, Mapping) else {"": runs}
    if not named or not all(isinstance(run, Run) for run in named.values()):
        raise InputError("plot needs a run from gd.descend, or a dict of runs.")
    checked: dict[str, Any] = named
    figure = pyplot.figure(layout="constrained")
    pyplot.close(figure)  # or the notebook would show it a second time
    with np.errstate(all="ignore"):
        most = max(len(run.outcome.losses) - 1 for run in checked.values())
        scene = Scene(figure, list(checked.values()), most, window)
        styles = cycle([(BLUE, "-"), *RUN_STYLES])
        for label, run in checked.items():
            pen = Pen(*next(styles))
            pen.alone = len(named) == 1
            scene.keep(label, run, pen)
    return figure
