"""A scene as a matplotlib figure: for `plot`, and for a panel's still picture and files."""

from collections.abc import Mapping, Sequence
from itertools import chain, cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import NullLocator

from gdutils.figures import layout
from gdutils.figures.drawing import Mark, Plot, Trace
from gdutils.figures.scene import Scene
from gdutils.figures.theme import PALETTE, STYLES, TYPE_SIZE, as_typed, tick
from gdutils.run import Run
from gdutils.support.arrays import InputError

DPI = 90
POINTS = 72 / DPI  # in a pixel
MARKERS = {"dots": "o", "spot": "o", "squares": "s", "star": "*"}
LOOK = {
    "font.size": TYPE_SIZE * POINTS,
    "axes.edgecolor": "#C9CED6",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": "#ECEEF1",
    "xtick.color": "#C9CED6",
    "xtick.labelcolor": PALETTE["grey"][0],
    "ytick.labelcolor": PALETTE["grey"][0],
    "ytick.major.size": 0,
}


def figure_of(scene: Scene) -> Figure:
    """Draw a scene in the plots' own style, whatever the user's settings are."""
    areas, height = scene.areas(layout.WIDTH)
    size = np.array([layout.WIDTH, height])
    with matplotlib.style.context(["default", LOOK]):
        figure = Figure(tuple(size / DPI), DPI)
        for plot, box in areas:
            corner = box.left, height - box.top - box.height
            _draw(plot, box, figure.add_axes((*corner / size, *box[2:] / size)))
    return figure


def _draw(plot: Plot, box: layout.Box, axes: Axes) -> None:
    if plot.x.scale == "steps":
        axes.set_xscale("function", functions=(np.arcsinh, np.sinh))
    if plot.y.scale == "log":
        axes.set_yscale("log")
    for upwards, (own, axis) in enumerate(((plot.x, axes.xaxis), (plot.y, axes.yaxis))):
        values = layout.ticks(own, box, upwards)
        axis.set_minor_locator(NullLocator())
        axis.set_ticks(values, [tick(value) for value in values])
    axes.set(xlim=plot.x[:2], ylim=plot.y[:2])
    axes.grid(plot.ruled, axis="y")
    axes.set_title(plot.title, x=0, y=1, ha="left", weight="bold", size=13 * POINTS, pad=7)
    for part in chain(plot.backdrop, *plot.drawings.values(), plot.stars):
        if isinstance(part, Mark):
            axes.add_artist(_artist(part))
    halo = {"facecolor": "white", "alpha": 0.8, "pad": 0.5, "linewidth": 0}
    for x, y, side, text, colour in (*layout.axis_names(plot, box), *layout.placed(plot, box)):
        place = (x - box.left) / box.width, 1 - (y - box.top) / box.height
        style: Any = {"ha": "left" if side > 0 else "right", "va": "center", "bbox": halo}
        as_typed(axes.text(*place, text, c=PALETTE[colour][0], transform=axes.transAxes, **style))


def _artist(mark: Mark) -> Line2D | PathPatch:
    style: Any = {"color": PALETTE[mark.colour][0], "alpha": mark.opacity, "zorder": 2}
    if mark.kind == "fill":
        after_a_gap = np.append(True, np.isnan(mark.x[:-1]))[: len(mark.x)]
        codes, real = np.where(after_a_gap, Path.MOVETO, Path.LINETO), ~np.isnan(mark.x)
        return PathPatch(Path(np.column_stack(mark[1:3])[real], codes[real]), lw=0, **style)
    size = mark.size * POINTS
    if mark.kind == "line":
        dashes = (0, np.divide(mark.dashes, mark.size)) if mark.dashes else "-"
        return Line2D(mark.x, mark.y, lw=size, ls=dashes, **style)
    style |= {"marker": MARKERS[mark.kind], "ms": size, "mew": 0, "clip_on": not mark.overhangs}
    return Line2D(mark.x, mark.y, ls="", **style)


def plot(
    runs: Run | Mapping[str, Run] | Sequence[Run], *, plots: Any = None, window: Any = None
) -> Figure:
    """Draw one run, or a dict of labelled runs on the same axes, as a matplotlib figure.

    `plots` picks from "fit", "path", "loss" and "parameters", the large one first. `window` sets
    the limits of the path.

    >>> import gdutils as gd
    >>> line = gd.LeastSquares([1, 2, 3], [3, 5, 7])
    >>> figure = plot({f"eta {eta}": gd.descend(line, [0, 0], eta, 50) for eta in (0.01, 0.1)})
    >>> [axes.get_title() for axes in figure.axes]
    ['The path', 'The fit', 'The loss']
    """
    from matplotlib import pyplot  # its first figure is what teaches a notebook to show them

    pyplot.close(pyplot.figure())
    if isinstance(runs, list | tuple):
        runs = {f"run {j + 1}": run for j, run in enumerate(runs)}
    named: Any = runs if isinstance(runs, Mapping) else {"": runs}
    if not named or not all(isinstance(run, Run) for run in named.values()):
        raise InputError("plot needs a run from gd.descend, or a dict of runs.")
    styles = chain([("blue", ())], cycle(STYLES))
    traces = [Trace(run, str(label), *next(styles)) for label, run in named.items()]
    with np.errstate(all="ignore"):
        scene = Scene(traces, plots, window)
        scene.show(traces)
        return figure_of(scene)
