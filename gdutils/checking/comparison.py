"""Set a gradient beside measured slopes at one point."""

import math
from typing import NamedTuple

import numpy as np

from gdutils.checking.ladder import MARGIN, SINGLE, Ladder
from gdutils.support.arrays import Array, Function, gradient_at, loss_at
from gdutils.support.progress import Progress
from gdutils.timing import Counted

ONE_BY_ONE = 100  # the most parameters that are all measured singly
SAMPLE = 24  # beyond that: this many groups, and this many single components
MOST_CALLS = 4800
TIGHT = 3e-3  # an allowance under this share of the slope would expose a 1% mistake


class Row(NamedTuple):
    """One component, or one group of them along a random direction."""

    members: tuple[int, ...]
    yours: float
    slope: float
    error: float  # of the slope
    allowance: float  # the largest difference that measuring and rounding could explain
    kink: tuple[float, float] | None

    @property
    def wrong(self) -> bool:
        if math.isfinite(self.yours):
            return abs(self.yours - self.slope) > self.allowance
        return self.tight

    @property
    def borderline(self) -> bool:
        """Whether a few roundings to float32, rather than one, could explain the difference."""
        gap, rounding = abs(self.yours - self.slope), self.allowance - MARGIN * self.error
        minor = gap < 0.01 * abs(self.slope) or abs(self.slope) < MARGIN * self.allowance
        return minor and gap < self.allowance + 1.5 * rounding

    @property
    def tight(self) -> bool:
        return self.allowance < TIGHT * abs(self.slope)


def probe(loss: Function, theta: Array) -> float:
    """Return the loss at a point of our choosing, which may be outside its domain."""
    try:
        return loss_at(loss, theta)
    except Exception:
        return math.nan


class Survey:
    """The student's gradient at theta, and a row for each slope measured there."""

    def __init__(self, loss: Counted, gradient: Function, theta: Array, coarse: bool) -> None:
        self._loss, self.theta = loss, theta
        self._random = np.random.default_rng(0)
        self._here = loss_at(loss, theta)
        self.yours = gradient_at(gradient, theta).ravel()
        self._slack = self._rounding_in(gradient) * (30 if coarse else 1)
        self.rows: list[Row] = []
        self.groups: list[Row] = []
        if theta.size <= ONE_BY_ONE:
            self.rows = self._measure_all([[j] for j in range(theta.size)])
            return
        # Like is grouped with like, so that no large component drowns a small one.
        order = np.argsort(np.abs(self.yours))
        sample = self._random.choice(theta.size, SAMPLE, replace=False)
        self.groups = self._measure_all([list(part) for part in np.array_split(order, SAMPLE)])
        self.rows = self._measure_all([[j] for j in sorted(sample)])
        explained = {row.members[0] for row in self.rows if row.wrong}
        suspects = [g for g in self.groups if g.wrong and explained.isdisjoint(g.members)]
        for group in suspects[: 0 if len(explained) > 2 else 3]:
            self.rows += self._narrow_down(group)

    def _rounding_in(self, gradient: Function) -> Array:
        """Return how much single precision, in theta or the data, could move the gradient."""
        slack = np.zeros(self.theta.size)
        for _ in range(6):
            nudge = SINGLE * self._random.uniform(-1, 1, self.theta.shape)
            nudged = gradient_at(gradient, np.asarray(self.theta * (1 + nudge)))
            slack = np.fmax(slack, np.abs(nudged.ravel() - self.yours))
        return np.nan_to_num(1.5 * slack + SINGLE * np.abs(self.yours), posinf=0)

    def _measure_all(self, parts: list[list[int]]) -> list[Row]:
        rows: list[Row] = []
        with Progress("Slope", len(parts)) as progress:
            for members in parts:
                if self.theta.size > ONE_BY_ONE and self._loss.calls > MOST_CALLS:
                    break
                rows.append(self._measure(members))
                progress(len(rows))
        return rows

    def _measure(self, members: list[int]) -> Row:
        sizes = np.abs(self.theta.ravel()[members])
        weights, size = np.ones(1), float(sizes[0])
        if len(members) > 1:
            sizes = np.maximum(sizes, np.median(sizes) or 1)
            signs = self._random.choice([-1, 1], len(members))
            weights, size = sizes * signs * self._random.uniform(0.5, 1, len(members)), 1.0
        direction = np.zeros(self.theta.shape)
        direction.flat[members] = weights

        def along(step: float) -> float:
            return probe(self._loss, np.asarray(self.theta + step * direction))

        yours = float(self.yours[members] @ weights)
        slack = float(self._slack[members] @ np.abs(weights))
        ladder = Ladder(along, self._here, size)
        slope = ladder.measure(yours, slack)
        allowance = MARGIN * slope.error
        if not slope.allows(yours):  # single precision gets the benefit of the doubt
            allowance += slack + SINGLE / 4 * ladder.natural_slope()
        return Row(tuple(map(int, members)), yours, slope.value, slope.error, allowance, slope.kink)

    def _narrow_down(self, group: Row) -> list[Row]:
        """Halve a group that disagrees until one component is left."""
        while len(group.members) > 1:
            members, middle = list(group.members), len(group.members) // 2
            halves = (members[:middle], members[middle:])
            wrong = (row for half in halves for row in self._measure_all([half]) if row.wrong)
            if (found := next(wrong, None)) is None:
                return []
            group = found
        return [group]

    @property
    def measured(self) -> list[Row]:
        """Every slope: the single components, then the groups."""
        return self.rows + self.groups

    @property
    def wrong(self) -> bool:
        return any(row.wrong for row in self.measured)

    @property
    def tight(self) -> bool:
        """Whether every slope was measured well enough to vouch for it."""
        return bool(self.rows) and all(row.tight for row in self.measured)

    @property
    def convincing(self) -> bool:
        """Whether the slopes that were not are at least negligible beside those that were."""
        rows = self.groups or self.rows
        steepest = max((abs(row.slope) for row in rows if row.tight), default=0)
        return bool(self.rows) and all(row.allowance < TIGHT * steepest for row in rows)
