"""What a plot is made of. It lists its marks and labels, which svg.py or paint.py then draws."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from contourpy import contour_generator

from gdutils.run import Run
from gdutils.support.text import rounded

# The step axis is logarithmic but for step 0.
STRETCHES: dict[str, Callable[[Any], Any]] = {"log": np.log10, "steps": np.arcsinh}
EVERY_STEP, PAIRS = 30, 30  # on that axis, the first steps are all drawn, and then this many pairs
FIRST_STEPS = 4  # of a diverging run, which are all that the axes make room for
LEAST_USED = 0.2  # of an axis: where the runs take up less, it closes in on them
FAR = 1e30  # larger numbers are cut, so that they can still be drawn


class Axis(NamedTuple):
    """One direction of a plot. The scale "rows" has no ticks."""

    low: float
    high: float
    name: str = ""
    scale: Literal["linear", "log", "steps", "rows"] = "linear"

    def share(self, values: Any) -> Any:
        """Return how far along the axis some values lie, from 0 to 1."""
        low, high = self.low, self.high
        if stretch := STRETCHES.get(self.scale):
            low, high, values = stretch(low), stretch(high), stretch(values)
        return (values - low) / (high - low)

    def suits(self, low: float, high: float) -> bool:
        """Tell whether the axis can stay as it is, for values from `low` to `high`."""
        is_used = high - low >= LEAST_USED * (self.high - self.low)
        return bool(self.low <= low and high <= self.high and is_used)

    def ticks(self, most: int) -> list[float]:
        """Return round values along the axis, at most about `most` of them."""
        if self.scale == "rows":
            return []
        if self.scale == "linear":
            least = (self.high - self.low) / most
            unit = 10.0 ** math.floor(math.log10(least))
            gap = next(first * unit for first in (1, 2, 5, 10) if first * unit >= least)
            counts = range(math.ceil(self.low / gap), math.floor(self.high / gap) + 1)
            return [rounded(count * gap, 12) for count in counts]
        first = math.ceil(math.log10(self.low)) if self.scale == "log" else 1
        powers = range(math.floor(math.log10(self.high)), first - 1, -1)
        ticks = [10.0**power for power in powers[:: math.ceil(len(powers) / most) or 1]]
        return ticks if self.scale == "log" else [0, *[1][: len(ticks) < most], *ticks]


class Mark(NamedTuple):
    """Something drawn through points, which NaN parts into pieces."""

    kind: Literal["line", "fill", "dots", "squares", "spot", "star"]
    x: Any
    y: Any
    colour: str
    size: float = 2  # pixels across
    opacity: float = 1
    dashes: tuple[int, ...] = ()

    @property
    def overhangs(self) -> bool:
        return self.kind in ("spot", "star")


class Label(NamedTuple):
    """Words beside a point. They stand on the given side if that is free."""

    x: float
    y: float
    text: str
    colour: str
    side: Literal["right", "above", "below"] = "right"


Drawing = list[Mark | Label]


class Trace(NamedTuple):
    """A run, and how it is drawn."""

    run: Run
    label: str = ""
    colour: str = "blue"
    dashes: tuple[int, ...] = ()

    def line(self, x: Any, y: Any, size: float = 2.2, opacity: float = 1) -> Mark:
        """Return a line in this style."""
        heights = np.minimum(np.maximum(y, -FAR), FAR)
        return Mark("line", x, heights, self.colour, size, opacity, self.dashes)

    def noting(self, words: str) -> str:
        """Return the label, followed by some words."""
        return f"{self.label}: {words}" if self.label else words

    def steps(self, every: int = EVERY_STEP) -> Any:
        """Pick `every` first steps, and after them neighbouring pairs, so that a zigzag shows."""
        return _thinned(self.run.steps, every)

    @property
    def sane(self) -> Any:
        """The steps that deserve room on the axes: those that are no worse than the start."""
        steps = self.steps()[: FIRST_STEPS if self.run.status == "diverged" else None]
        heights = self.run.heights[steps]
        return steps[(heights <= heights[0]) & (heights >= min(heights[0], -FAR))]


class Plot:
    """Axes that hold the `opening` runs and those on show. `large` ones have room for detail."""

    title = ""
    margin: float = 14  # pixels on the right
    ruled = True  # with a faint line at each tick
    x: Axis
    y: Axis

    def __init__(self, opening: Sequence[Trace], large: bool) -> None:
        self.opening, self.large = opening, large
        self.problem = opening[0].run.setup.problem
        self.backdrop: Drawing = []
        self.stars: list[Mark] = []  # these stand above all else
        self.drawings: dict[Trace, Drawing] = {}
        self.view: object = None  # it changes whenever the backdrop does

    def frame(self, traces: Sequence[Trace]) -> object:
        """Fit the axes and the backdrop to these runs. Return all that a drawing depends on."""
        return self.x, self.y

    def draw(self, trace: Trace, alone: bool) -> Drawing:
        """Return one run's marks and labels. If it is `alone`, it may add detail."""
        raise NotImplementedError

    def show(self, traces: Sequence[Trace]) -> None:
        """Replace the runs on the plot. Those that stay are not worked out again."""
        view = self.frame(traces), len(traces) == 1
        known = self.drawings if view == self.view else {}
        self.drawings = {t: known.get(t) or self.draw(t, len(traces) == 1) for t in traces}
        self.view = view

    def holds(self, x: Any, y: Any) -> Any:
        """Tell which points are on the plot."""
        return (x >= self.x.low) & (x <= self.x.high) & (y >= self.y.low) & (y <= self.y.high)


def padded(values: Any, share: float) -> tuple[float, float]:
    """Return limits that hold the values, with a share of their range to spare."""
    low, high = float(np.min(values)), float(np.max(values))
    room = share * (high - low if not math.isclose(high, low) else abs(high) or 1)
    return low - room, high + room


@lru_cache(maxsize=256)
def _thinned(steps: int, every: int) -> Any:
    if steps <= every + 2 * PAIRS:
        return np.arange(steps + 1)
    spaced = (every * ((steps - 1) / every) ** np.linspace(0, 1, PAIRS)).round().astype(int)
    return np.unique(np.concatenate([np.arange(every), spaced, spaced + 1]))


def outlines(grid: Sequence[Any], heights: Any, levels: Sequence[float]) -> list[Any]:
    """Return the x and the y of closed lines around all that is higher than each level."""
    # A low border, beyond the plot, closes the lines that would run off it.
    x, y = (np.concatenate([[2 * a[0] - a[-1]], a, [2 * a[-1] - a[0]]]) for a in grid)
    bordered = np.full((len(y), len(x)), -FAR)
    bordered[1:-1, 1:-1] = np.fmin(np.fmax(heights, -FAR), FAR)
    contours: Any = contour_generator(x, y, bordered, line_type="ChunkCombinedNan")
    found = (contours.lines(level)[0][0] for level in levels)
    return [np.empty((2, 0)) if points is None else points.T for points in found]
