"""What the plots share: a pen for each run, and axes that stay put."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator, NullLocator

from gdutils.descent.run import Run
from gdutils.figures.theme import as_typed, shortened, tick
from gdutils.support.arrays import Array
from gdutils.support.style import BLUE, RED

FEW, MOST_TRACES = 6, 12  # parameters: so many have room for detail, and so many are drawn
FAR = 1e4  # frames away: further out a point's place makes no visible difference
Limits = tuple[float, float]


class QuickLine(Line2D):
    """A solid line of plain numbers, which skips a general line's units, markers and caches."""

    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        gc = renderer.new_gc()
        gc.set_foreground(self.get_color())
        gc.set_alpha(self.get_alpha() or 1)
        gc.set_linewidth(self.get_linewidth())
        gc.set_capstyle(self.get_solid_capstyle())
        gc.set_clip_rectangle(self.get_clip_box())
        gc.set_snap(False)
        transform = self.get_transform()
        points = transform.transform_non_affine(np.column_stack(self.get_data()))
        renderer.draw_path(gc, Path(points), transform.get_affine())
        gc.restore()


class Pen:
    """The artists that draw one run. A live pen's artists are moved, frame after frame."""

    def __init__(self, colour: str = BLUE, dashes: Any = "-", live: bool = False) -> None:
        self.colour, self.dashes, self.live = colour, dashes, live
        self.artists: dict[str, Any] = {}
        self.alone = True  # with no other run beside it, it may add detail
        self.following: Array | None = None  # the theta after the run's last one

    def colour_for(self, run: Run) -> str:
        """A live run turns red when it diverges."""
        return RED if self.live and run.status == "diverged" else self.colour

    def line(self, axes: Axes, name: str, x: Any, y: Any, **style: Any) -> Line2D:
        """Put the line called `name` through these points. `style` counts when it is first made."""
        if name not in self.artists:
            style = {"linestyle": self.dashes, "color": self.colour, "zorder": 3, **style}
            kind = QuickLine if self.live and "marker" not in style else Line2D
            self.add(axes, name, kind([], [], snap=False, **style))
        line: Line2D = self.artists[name]
        line.set_data(x, y)
        return line

    def add(self, axes: Axes, name: str, artist: Artist) -> None:
        """Put an artist on the axes, where it has no say in the limits or the layout."""
        artist.set(animated=self.live, in_layout=False, zorder=artist.get_zorder() + self.live)
        self.artists[name] = axes.add_artist(artist)

    def erase(self) -> None:
        """Take the run off the plots."""
        for artist in self.artists.values():
            artist.remove()


class Plot:
    """Labelled axes with fixed limits. `keys` are its entries for the legend."""

    def __init__(self, axes: Axes, title: str, xlabel: str, ylabel: str) -> None:
        self.axes = axes
        self.keys: list[Line2D] = []
        axes.set_title(title, y=1)  # a fixed y spares a slow search for a free place
        axes.spines[:].set_in_layout(False)  # they lie within the ticks, and are slow to measure
        for axis, label in ((axes.xaxis, xlabel), (axes.yaxis, ylabel)):
            as_typed(axis.set_label_text(shortened([label])[0]))
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(tick)

    def show(self, run: Run, pen: Pen) -> None:
        """Draw a run."""
        raise NotImplementedError

    def key(self, label: str, **style: Any) -> None:
        """Add a legend entry for something that only a pen draws."""
        self.keys.append(Line2D([], [], label=label, **style))

    def frame(self, x: Limits, y: Limits) -> None:
        """Fix the limits."""
        self.axes.set(xlim=x, ylim=y)
        self.x, self.y = x, y

    def count_steps(self, most: int) -> None:
        """Make the x axis count up to `most` steps."""
        # Logarithmic but for step 0, and several times quicker than matplotlib's symlog.
        self.axes.set_xscale("function", functions=(np.arcsinh, np.sinh))
        ticks = [0] + [10**power for power in range(int(math.log10(max(most, 1))) + 1)]
        self.axes.set_xticks(ticks, ["1k" if count == 1000 else tick(count) for count in ticks])
        self.axes.xaxis.set_minor_locator(NullLocator())
        self.frame((0, 1.3 * max(most, 1)), self.y)

    def stroke(self, run: Run, pen: Pen, name: str, x: Any, y: Any, **style: Any) -> Line2D:
        """Draw a line in the run's colour."""
        line = pen.line(self.axes, name, drawable(x, self.x), drawable(y, self.y), **style)
        if line.get_color() != pen.colour_for(run):
            line.set_color(pen.colour_for(run))
        return line

    def mark_end(self, run: Run, pen: Pen, name: str, x: Array, y: Array) -> None:
        """Mark the last point. If it is off the plot, mark the edge with another shape."""
        (left, right), (bottom, top) = self.x, self.y
        at, marker = -1, "o"
        if not (left <= x[-1] <= right and bottom <= y[-1] <= top):
            marker = "D"
            if run.status == "diverged":  # the place where it left says more than where it is
                outside = (x < left) | (x > right) | (y < bottom) | (y > top)
                at, marker = int(outside.argmax()), "X"
        place = np.array([[min(max(x[at], left), right)], [min(max(y[at], bottom), top)]])
        size = 10 if pen.alone or pen.live else 8
        style: Any = {"marker": marker, "ms": size, "mec": "white", "clip_on": False, "zorder": 4}
        dot = self.stroke(run, pen, name, *place, ls="", **style)
        if dot.get_marker() != marker:
            dot.set_marker(marker)


def labels_for(run: Run) -> list[str]:
    """Return the parameters' full labels if there is room for them, and else their bare names."""
    labels = run.setup.problem.labels
    if labels and len(labels) <= FEW and labels == shortened(labels):
        return labels
    return shortened(run.names[:MOST_TRACES]) + run.names[MOST_TRACES:]


def drawable(values: Any, limits: Limits) -> Any:
    """Keep a diverging run's numbers within what can be drawn."""
    far = FAR * (limits[1] - limits[0])
    return np.minimum(np.maximum(values, limits[0] - far), limits[1] + far)


def padded(values: Any, share: float) -> Limits:
    """Return limits that hold the values with a share of their range to spare."""
    low, high = float(np.min(values)), float(np.max(values))
    room = share * (high - low if not math.isclose(high, low) else abs(high) or 1)
    return low - room, high + room


def joined(x: Array, ys: Array) -> tuple[Array, Array]:
    """Join rows into one line with gaps, which draws far faster than many lines."""
    points = np.full((2, len(ys), ys.shape[1] + 1), np.nan)
    points[0, :, :-1], points[1, :, :-1] = x, ys
    return points[0].ravel(), points[1].ravel()
