"""The measurements that all runs from one setup share, each made once and only when asked for."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gdutils.descent import newton
from gdutils.descent.convergence import Descent
from gdutils.descent.setup import Setup
from gdutils.descent.trials import Findings, Race, foresee
from gdutils.minimum import Minimum
from gdutils.support.arrays import Array
from gdutils.support.progress import Once, Work
from gdutils.support.text import rounded
from gdutils.tutor.report import Check

KEY_DIGITS = 9  # rates whose proportions agree this far share one race
MATTERS = 0.01  # of the steepest slope: a smaller error in a gradient hardly turns a step


class Terrain(NamedTuple):
    """What Newton's method met on its way down."""

    path: Array
    minimum: Minimum | None
    bottomless: bool


class Study:
    """Newton's way down, a check of the gradient, and the race between rates."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._terrain: Once[Terrain] = Once()
        self._check: Once[Check | None] = Once()
        self._arrival: tuple[Array, float] | None = None
        self._race: tuple[list[float], Once[Findings]] | None = None

    def terrain(self) -> Work[Terrain]:
        """Return what lies below the start."""
        return self._terrain.get(partial(self._walk_down, self.setup.start))

    def check(self) -> Work[Check | None]:
        """Return a check that shows a fault large enough to spoil a run, if there is one."""
        return self._check.get(self._check_gradient)

    def findings(self, eta: Array) -> Work[Findings]:
        """Return what trials say of rates in the proportions of `eta`."""
        values = self.setup.rates.values(eta)
        proportions = [rounded(value / eta.max(), KEY_DIGITS) for value in values]
        if self._race is None or self._race[0] != proportions:
            self._race = proportions, Once()
        return self._race[1].get(partial(self._try_rates, eta))

    def terrain_below(self, theta: Array) -> Work[Terrain]:
        """Return what lies ahead of a run that has got to theta. It may be another valley."""
        terrain = yield from self.terrain()
        found_something = terrain.minimum or terrain.bottomless
        if self.setup.problem.exact_minimum or not found_something:
            return terrain
        if newton.slopes_down(self.setup.objective, theta, terrain.path[-1]):
            return terrain
        return (yield from self._walk_down(theta))

    def arrival(self, eta: Array, most: int) -> Work[float]:
        """Return the step at which a run at `eta` settles, or infinity if `most` are too few."""
        if self._arrival is None or not np.array_equal(self._arrival[0], eta):
            trial = Descent(self.setup, eta, most)
            yield from trial.advance(most)
            self._arrival = eta, trial.arrival()
        return self._arrival[1]

    def _walk_down(self, start: Array) -> Work[Terrain]:
        objective = self.setup.objective
        if exact := self.setup.problem.exact_minimum:
            return Terrain(np.array([start, exact.theta]), exact, bottomless=False)
        path = yield from newton.search(objective, start)
        rest = None
        if newton.could_be_near_rest(objective, path[-1]):
            rest = self.setup.find_rest(path[-1], start)
        if rest and rest.kind != "level":
            return Terrain(path, rest.sole_minimum, bottomless=False)
        # From halfway, the parameters that do have a best value have reached it.
        origins = (start, path[len(path) // 2])
        bottomless = any(newton.falls_for_ever(objective, origin, path[-1]) for origin in origins)
        return Terrain(path, None, bottomless)

    def _check_gradient(self) -> Work[Check | None]:
        if self.setup.problem.exact_minimum:
            return None
        terrain = yield from self.terrain()
        points = [terrain.path[0]]
        if not (terrain.minimum or terrain.bottomless):
            points.append(terrain.path[-1])  # a wrong gradient stops Newton just where it is wrong
        for point in points:
            yield "Checking the gradient."
            check = newton.check_at(self.setup.objective, point)
            if check.mistake and _matters(check):
                return check
        checks = (rest.check for rest in self.setup.rests if rest.kind == "wrong_gradient")
        return next(checks, None)

    def _try_rates(self, eta: Array) -> Work[Findings]:
        _, minimum, bottomless = yield from self.terrain()
        if bottomless:  # every rate only gets further from the start
            return Findings(tried=False)
        if self.setup.by_formula and minimum:
            return foresee(self.setup, eta, minimum)
        return (yield from Race(self.setup, eta, minimum).findings())


def _matters(check: Check) -> bool:
    if not check.rows:  # the fault is in the shape, or no slopes could be compared
        return True
    yours, right = np.nan_to_num([(row.yours, row.right) for row in check.rows]).T
    return bool(np.abs(yours - right).max() >= MATTERS * np.abs(right).max())
