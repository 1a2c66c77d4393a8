"""Set a gradient beside measured slopes at one point."""

import math
from functools import cached_property

import numpy as np

from gdutils.support.arrays import EPS, Array
from gdutils.support.functions import Objective
from gdutils.support.progress import Progress
from gdutils.tutor.ladder import FLOAT32_EPS, MARGIN, SOUND, SUPPORT, Ladder
from gdutils.tutor.mistakes import Row

ONE_BY_ONE = 100  # the most parameters that are all measured singly
SAMPLE = 24  # beyond that: this many groups, and this many single components
MOST_CALLS = 4800  # of a large model's loss, so that a check ends within 5,000
CULPRITS = 3  # wrong components to find in a large model: enough to show a pattern
NUDGES = 6  # random roundings of theta to float32, which a function may do where we cannot see
WORST_NUDGE = 1.5  # times the largest of their effects: about the largest possible
FLOAT32_SUMS = 100  # times one rounding: the error of a float32 sum over 100,000 rows
TYPICAL_ROUNDING = FLOAT32_EPS / 4  # of one number: half of the worst, which is half a step
BORDERLINE = 2.5  # times the rounding allowed for: too much to pass, too little to call wrong
LEAST_SHARE = 0.5  # of a random direction's largest part, so that no component hides in it


def random_shares(random: np.random.Generator, count: int) -> Array:
    """Return numbers of either sign and of like sizes, of which no two cancel."""
    return np.asarray(random.uniform(LEAST_SHARE, 1, count) * random.choice([-1, 1], count))


class Comparison:
    """The student's gradient at theta, and a row for each slope measured there."""

    def __init__(self, objective: Objective, theta: Array, float32: bool) -> None:
        self._objective, self.theta, self._float32 = objective, theta, float32
        self._last_call = objective.loss_calls + MOST_CALLS // 2  # a check compares at two points
        self._random = np.random.default_rng(0)
        self.loss, self.yours = objective.both(theta)
        self.kinks: dict[tuple[int, ...], tuple[float, float]] = {}
        self.level: set[tuple[int, ...]] = set()  # the loss did not change along these
        self.borderline: set[tuple[int, ...]] = set()
        self.reach = np.zeros(theta.size)  # how far each parameter must move to matter
        self.groups: list[Row] = []
        if theta.size <= ONE_BY_ONE:
            self.singles = self._measure_all([[j] for j in range(theta.size)])
            return
        # Like is grouped with like, so that no large component drowns a small one.
        order = np.argsort(np.abs(self.yours))
        sample = self._random.choice(theta.size, SAMPLE, replace=False)
        self.groups = self._measure_all([list(part) for part in np.array_split(order, SAMPLE)])
        self.singles = self._measure_all([[j] for j in sorted(sample)])
        found = {row.members[0] for row in self.singles if row.wrong}
        suspects = [g for g in self.groups if g.wrong and found.isdisjoint(g.members)]
        for group in suspects[: max(CULPRITS - len(found), 0)]:
            self.singles += self._narrow_down(group)

    @property
    def rows(self) -> list[Row]:
        """Every slope: the single components, then the groups."""
        return self.singles + self.groups

    @property
    def wrong(self) -> bool:
        return any(row.wrong for row in self.rows)

    @cached_property
    def _rounding(self) -> Array:
        """How much rounding to float32, of theta or the data, could move the gradient."""
        change = np.zeros(self.theta.size)
        for shares in np.random.default_rng(0).uniform(-1, 1, (NUDGES, self.theta.size)):
            nudged = self._objective.probe_gradient(self.theta * (1 + FLOAT32_EPS * shares))
            change = np.fmax(change, np.abs(nudged - self.yours))
        once = np.nan_to_num(WORST_NUDGE * change + FLOAT32_EPS * np.abs(self.yours), posinf=0)
        return once * (FLOAT32_SUMS if self._float32 else 1)

    def _measure_all(self, parts: list[list[int]]) -> list[Row]:
        rows: list[Row] = []
        with Progress() as progress:
            for members in parts:
                if self.theta.size > ONE_BY_ONE and self._objective.loss_calls > self._last_call:
                    break
                rows.append(self._measure(members))
                progress(f"Slope {len(rows)} of {len(parts)}.")
        return rows

    def _measure(self, members: list[int]) -> Row:
        key, sizes = tuple(map(int, members)), np.abs(self.theta[members])
        weights, size = np.ones(1), float(sizes[0])
        if len(members) > 1:
            sizes = np.maximum(sizes, np.median(sizes) or 1)
            weights, size = sizes * random_shares(self._random, len(members)), 1.0
        direction = np.zeros(self.theta.size)
        direction[members] = weights

        def along(step: float) -> float:
            return self._objective.probe_loss(self.theta + step * direction)

        def slack() -> float:
            return float(self._rounding[members] @ np.abs(weights))

        yours = float(self.yours[members] @ weights)
        ladder = Ladder(along, self.loss, size)
        slope = ladder.measure(yours, slack)
        curvature = ladder.curvature()
        # A small slope is what is left of terms this large, which have been rounded too.
        cancelled = math.sqrt(curvature * abs(self.loss))
        rounding = 0.0 if slope.allows(yours) else slack() + TYPICAL_ROUNDING * cancelled
        rounding += MARGIN * EPS * ladder.size * curvature  # each step has been rounded as well
        allowance, gap = MARGIN * slope.error + rounding, abs(yours - slope.value)

        slight = gap < SOUND * abs(slope.value) or abs(slope.value) < MARGIN * allowance
        if slight and gap < MARGIN * slope.error + BORDERLINE * rounding:
            self.borderline.add(key)
        if slope.kink:
            self.kinks[key] = slope.kink
        if ladder.level:
            self.level.add(key)
        if self.theta.size <= ONE_BY_ONE and (steepness := max(abs(slope.value), cancelled)) > 0:
            self.reach[members] = abs(self.loss) / steepness
        is_zero = abs(slope.value) <= SUPPORT * slope.error and gap > allowance
        return Row(key, yours, 0.0 if is_zero else slope.value, allowance)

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
