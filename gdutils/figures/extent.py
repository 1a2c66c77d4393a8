"""Scout a problem once, so that its plots can keep the same axes for every run."""

import itertools
import math
from time import perf_counter

import numpy as np

from gdutils.checking.comparison import probe
from gdutils.descent.history import TOL, Trail
from gdutils.descent.wording import steepest_curvature
from gdutils.problem import LeastSquares
from gdutils.support.arrays import Array
from gdutils.support.progress import Progress
from gdutils.update import steps

SCOUT_STEPS = 1000
BUDGET = 0.1  # seconds for the scout, and again for the contours


class Landscape:
    """Where runs from this start go: `centre` is the best place known."""

    def __init__(self, opening: Trail) -> None:
        problem = self._problem = opening.problem
        self._shape = opening.start.shape
        self.first_loss = float(opening.losses(0)[0])
        if isinstance(problem, LeastSquares):
            self.steepest = float(opening.curvatures(problem).max(initial=0))
        else:
            self.steepest = steepest_curvature(opening)
        # The scout's rate is safe, whatever the opening run's is.
        scout = Trail(
            problem, opening.start, opening.eta / (self.steepest or 1), SCOUT_STEPS, TOL, steps
        )
        scout.advance(SCOUT_STEPS, deadline=perf_counter() + BUDGET)
        picks = [(t, np.geomspace(1, t.taken + 1, 100).astype(int) - 1) for t in (scout, opening)]
        losses = np.concatenate([trail.losses(trail.taken)[rows] for trail, rows in picks])
        thetas = np.concatenate([trail.thetas(trail.taken)[rows] for trail, rows in picks])
        sane = (losses <= self.first_loss) & (losses >= -1e6 * (abs(self.first_loss) + 1))
        sane[0] = True
        self.visited = thetas[sane].reshape(sane.sum(), -1)
        self.centre: Array = self.visited[losses[sane].argmin()]
        self.least_loss = float(losses[sane].min())
        self.reached_bottom = scout.ended or isinstance(problem, LeastSquares)
        self.exact: Array | None = None
        if isinstance(problem, LeastSquares):
            self.least_loss = problem.loss(problem.solution)
            if problem.rank == len(self.centre):
                self.centre = self.exact = problem.solution

    def heights(self) -> tuple[list[Array], Array]:
        """Return a grid around the centre and the loss on it. A slow loss gets a coarse grid."""
        reach = np.abs(self.visited - self.centre).max(axis=0)
        reach = np.where(reach > 1e-6 * np.abs(self.centre), reach, np.abs(self.centre))
        reach = 1.5 * np.where(reach > 0, reach, reach.max() or 1)
        problem, loss = self._problem, self._problem.functions[0]
        if isinstance(problem, LeastSquares):
            grid = list(np.linspace(self.centre - reach, self.centre + reach, 150).T)
            points = np.stack(np.meshgrid(*grid), axis=-1)
            return grid, np.sum((points @ problem.R.T - problem.z) ** 2, axis=-1)
        began = perf_counter()
        for _ in range(3):
            probe(loss, self.centre.reshape(self._shape))
        affordable = 3 * BUDGET / (perf_counter() - began + 1e-9)
        side = int(np.clip(affordable ** (1 / len(reach)), 9, 200 / len(reach) ** 1.5))
        grid = list(np.linspace(self.centre - reach, self.centre + reach, side).T)
        heights = np.empty([side] * len(reach))
        with Progress("Map point", heights.size) as progress:
            for i, point in enumerate(itertools.product(*grid)):
                height = probe(loss, np.reshape(point, self._shape))
                heights.flat[i] = height if math.isfinite(height) else math.nan
                progress(i)
        return grid, heights.T
