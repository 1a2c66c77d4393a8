"""What does not depend on the rate or the count: worked out once, and only when somebody asks."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from gdutils.checking.report import Check
from gdutils.descent import newton
from gdutils.descent.convergence import Descent
from gdutils.descent.setup import Setup
from gdutils.descent.trials import Findings, Race, foresee
from gdutils.minimum import Minimum
from gdutils.support.arrays import Array
from gdutils.support.progress import Once, Work

MATTERS = 0.01  # of the steepest slope: a smaller error in a gradient hardly turns a step


class Terrain(NamedTuple):
    """What Newton's method met on its way down."""

    path: Array
    minimum: Minimum | None
    bottomless: bool


class Study:
    """The measurements behind the advice on every run from one setup."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.terrain = Once(partial(self._walk_down, setup.start))
        self.check = Once(self._check_gradient)
        self._arrival: tuple[Array, float] | None = None
        self._race: tuple[list[float], Once[Findings]] | None = None

    def findings(self, eta: Array) -> Work[Findings]:
        """Return what trials say of rates in the proportions of `eta`."""
        proportions = [
            round(np.log(value / eta.max()), 9) for value in self.setup.rates.values(eta)
        ]
        if self._race is None or self._race[0] != proportions:
            self._race = proportions, Once(partial(self._try_rates, eta))
        return self._race[1].get()

    def terrain_below(self, theta: Array) -> Work[Terrain]:
        """Return what lies ahead of a run that has got to theta. It may be another valley."""
        terrain = yield from self.terrain.get()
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
            step = trial.history.taken
            self._arrival = eta, step if trial.rest_at(step, search=False) else math.inf
        return self._arrival[1]

    def _walk_down(self, start: Array) -> Work[Terrain]:
        objective = self.setup.objective
        if exact := self.setup.problem.exact_minimum:
            return Terrain(np.array([start, exact.theta]), exact, bottomless=False)
        path = yield from newton.search(objective, start)
        rest = None
        if newton.could_be_near_rest(objective, path[-1]):
            rest = newton.rest_near(objective, path[-1], start)
            self.setup.remember(rest)
        if rest and rest.kind != "level":
            return Terrain(path, rest.sole_minimum, bottomless=False)
        # From halfway, the parameters that do have a best value have reached it.
        origins = (start, path[len(path) // 2])
        return Terrain(
            path, None, any(newton.falls_for_ever(objective, o, path[-1]) for o in origins)
        )

    def _check_gradient(self) -> Work[Check | None]:
        """Return a check that shows a fault large enough to spoil a run, if there is one."""
        if self.setup.problem.exact_minimum:
            return None
        terrain = yield from self.terrain.get()
        # A wrong gradient stops Newton's method just where it is wrong.
        for point in terrain.path[[0] if terrain.minimum or terrain.bottomless else [0, -1]]:
            yield "Checking the gradient."
            check = newton.check_at(self.setup.objective, point)
            if check.mistake:
                yours, right = np.nan_to_num([(r.yours, r.right) for r in check.rows] or [(1, 0)]).T
                if np.abs(yours - right).max() >= MATTERS * np.abs(right).max():
                    return check
        return next(
            (rest.check for rest in self.setup.rests if rest.kind == "wrong_gradient"), None
        )

    def _try_rates(self, eta: Array) -> Work[Findings]:
        _, minimum, bottomless = yield from self.terrain.get()
        if bottomless:  # every rate only gets further from the start
            return Findings(tried=False)
        if self.setup.foreseeable and minimum:
            return foresee(self.setup, eta, minimum)
        return (yield from Race(self.setup, eta, minimum).findings())
