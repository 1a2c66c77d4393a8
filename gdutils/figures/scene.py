"""Runs in, picture out: one large plot, with smaller ones beside it."""

from collections.abc import Sequence
from typing import Any

from gdutils.figures import layout
from gdutils.figures.drawing import Plot, Trace, padded
from gdutils.figures.fits import fit_plot_for
from gdutils.figures.path import PathPlot
from gdutils.figures.progress import MOST_ROWS, LossPlot, ParameterPlot
from gdutils.run import Run
from gdutils.support.arrays import InputError

MOST_PLOTS = 4


class Scene:
    """The plots with these `names`, or else those that suit the runs."""

    def __init__(self, traces: Sequence[Trace], names: Any, window: Any) -> None:
        first = traces[0].run
        self.plots: list[Plot] = []
        self.starts: list[tuple[float, float]] = []  # where a map lets the start be moved
        with first.setup.probing(first.path[-1]):
            names = _chosen([trace.run for trace in traces], names)
            if window is not None and "path" not in names:
                raise InputError('window is for the plot "path", of one or two parameters.')
            for name, cell in zip(names, layout.cells(len(names), layout.WIDTH), strict=True):
                large, aspect = not self.plots, (cell.width - Plot.margin) / cell.height
                if name == "path":
                    self.plots.append(path := PathPlot(traces, large, window, aspect))
                    self.starts = [padded(ends, 1 if window is None else 0) for ends in path.limits]
                elif name == "fit":
                    self.plots.append(fit_plot_for(first.setup.problem)(traces, large))
                else:
                    kind = LossPlot if name == "loss" else ParameterPlot
                    self.plots.append(kind(traces, large))

    def show(self, traces: Sequence[Trace]) -> None:
        """Draw these runs. Only the large plot names them, and the rest go by colour."""
        last, unnamed = traces[-1].run, [trace._replace(label="") for trace in traces]
        with last.setup.probing(last.path[-1]):
            for plot in self.plots:
                plot.show(traces if plot.large else unnamed)

    def areas(self, width: float) -> tuple[list[tuple[Plot, layout.Box]], float]:
        """Return each plot with its area on a picture of this width, and the picture's height."""
        cells = layout.cells(len(self.plots), width, isinstance(self.plots[0], PathPlot))
        pairs = [(p, layout.area(p, cell)) for p, cell in zip(self.plots, cells, strict=True)]
        return pairs, cells[-1].top + cells[-1].height + layout.BELOW


def _chosen(runs: Sequence[Run], names: Any) -> list[str]:
    """Return the plots' names, the large one first."""
    setup = runs[0].setup
    size, has_fit = setup.start.size, setup.problem.model is not None
    offered = ["loss"]
    if all(_same_loss(run, runs[0]) for run in runs[1:]):
        offered += ["parameters"] + ["path"] * (size <= 2) + ["fit"] * has_fit
    if names is None:
        wanted = ["path", "fit", "loss"] if size == 2 or not has_fit else ["fit", "path", "loss"]
        wanted += ["parameters"] * (2 < size <= MOST_ROWS or (size > 2 and not has_fit))
        return [name for name in wanted if name in offered]
    names = list(names) if isinstance(names, list | tuple) else [names]
    if not 1 <= len(names) <= MOST_PLOTS or not all(name in offered for name in names):
        raise InputError(
            f"plots can hold {', '.join(map(repr, offered))} here, the large one first, not "
            f'{names}. "path" needs one or two parameters, and "fit" a problem with data.'
        )
    return list(names)


def _same_loss(run: Run, other: Run) -> bool:
    """Tell whether two runs descend one loss, even if its cell was run again between them."""
    mine, theirs = run.setup.objective, other.setup.objective
    if mine.form.size != theirs.form.size:
        return False
    points = run.path[-1], run.setup.start + 1
    same_function = mine.functions[0] == theirs.functions[0]
    return same_function or all(mine.probe_loss(at) == theirs.probe_loss(at) for at in points)
