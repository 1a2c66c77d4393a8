"""Where runs go, found once, so that the plots can keep their axes while the sliders move."""

import itertools
import math
from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from gdutils.descent import newton
from gdutils.descent.convergence import FOUR_DIGITS
from gdutils.descent.run import Run
from gdutils.support.arrays import Array, InputError, as_numbers
from gdutils.support.progress import Progress, within

BUDGET = 0.15  # seconds for each of: the nearest minimum, other valleys, the contours
SAMPLES = 100  # of each run
FURTHEST = 3  # times the parameters' own size: a valley beyond that is another story
ROOM = 1.5  # the window reaches this many times as far as the runs do
MOST_STRETCH = 5  # of one axis, to make the scales equal: more would shrink the path to a line
PLUNGED = 1e6  # times the first loss, below zero
FINEST, COARSEST = 5000, 9  # points in a whole map at most, and along its side at least


class Extent:
    """The thetas and the losses that the plots should hold. `window` overrides the first."""

    def __init__(self, runs: Sequence[Run], window: Any = None) -> None:
        study = runs[0].study
        self._setup, size = study.setup, study.setup.start.size
        self.exact = self._setup.problem.exact_minimum
        terrain = within(BUDGET, study.terrain())
        thetas, losses = map(np.concatenate, zip(*map(_sane_part, runs), strict=True))
        self.first_loss = max(run.outcome.losses[0] for run in runs)
        self.least_loss, self.reached_bottom = float(losses.min()), False
        self.visited, self.places = thetas, [thetas[losses.argmin()]]
        if terrain and terrain.minimum:
            self.least_loss, self.reached_bottom = min(self.least_loss, terrain.minimum.loss), True
            if terrain.minimum.curved_axes is None:
                self.places = [terrain.minimum.theta]
        elif terrain and not terrain.bottomless and (size <= 2 or len(thetas) == 1):
            self.places = [terrain.path[-1]]
            loss_there = self._setup.objective.probe_loss(terrain.path[-1])
            self.least_loss = min(self.least_loss, loss_there)
        if size <= 2 and terrain and not self.exact:
            self._look_around(terrain.bottomless, [run.outcome.thetas[0] for run in runs])
        self.window = None if window is None else _as_window(window, size)

    def cover_losses(self, runs: Sequence[Run]) -> None:
        """Widen the range of losses for runs on other problems."""
        self.first_loss = max(run.outcome.losses[0] for run in runs)
        self.least_loss = min(_sane_part(run)[1].min() for run in runs)
        self.exact = None

    def _look_around(self, bottomless: bool, starts: list[Array]) -> None:
        """Add the other valleys close by, or centre on the saddle that runs slide off."""
        objective, start = self._setup.objective, self._setup.start
        size = np.abs([start] if bottomless else [start, *self.places]).max() or 1
        if bottomless:
            flat = newton.nearest_flat_place(objective, start)
            if flat is not None and np.abs(flat - start).max() <= FURTHEST * size:
                self.visited, self.places = np.array(starts), [flat]
                height = objective.probe_loss(flat)
                self.least_loss = height - ROOM**2 * (abs(self.first_loss - height) or 1)
            return
        deadline = perf_counter() + BUDGET
        for corner in itertools.product((-size, size), repeat=start.size):
            path = within(deadline - perf_counter(), newton.search(objective, np.array(corner)))
            if path is None or np.abs(path[-1]).max() > FURTHEST * size:
                continue
            end = path[-1]
            is_new = not any(newton.slopes_down(objective, end, place) for place in self.places)
            if is_new and newton.could_be_near_rest(objective, end):
                self.places.append(end)
                self.least_loss = min(self.least_loss, objective.probe_loss(end))

    def limits(self) -> Array:
        """Return the low and the high end for each parameter of a map."""
        if self.window is not None:
            return self.window
        centre = (np.min(self.places, axis=0) + np.max(self.places, axis=0)) / 2
        reach = np.abs([*self.visited, *self.places] - centre).max(axis=0)
        # A parameter that hardly moves takes its range from its own size, or from the other one.
        reach = np.where(reach > FOUR_DIGITS * np.abs(centre), reach, np.abs(centre))
        reach = ROOM * np.where(reach > 0, reach, reach.max() or 1)
        if reach.max() <= MOST_STRETCH * reach.min() or self._is_round(centre, reach.max()):
            reach[:] = reach.max()
        return np.column_stack([centre - reach, centre + reach])

    def _is_round(self, centre: Array, reach: float) -> bool:
        """Tell whether the loss changes about as much along each axis, so that equal scales fit."""
        loss, moves = self._setup.objective.probe_loss, reach * np.eye(len(centre))
        changes = [
            abs(loss(centre + move) + loss(centre - move) - 2 * loss(centre)) for move in moves
        ]
        return bool(np.max(changes) <= MOST_STRETCH**4 * np.min(changes))

    def heights(self) -> tuple[list[Array], Array]:
        """Return a grid over the limits and the loss on it. A slow loss gets a coarse grid."""
        limits, objective = self.limits(), self._setup.objective
        if self.exact:
            grid = [np.linspace(low, high, 150) for low, high in limits]
            moves = np.stack(np.meshgrid(*grid), axis=-1) - self.exact.theta
            return grid, self.exact.loss + np.sum((moves @ self.exact.root.T) ** 2, axis=-1)
        began = perf_counter()
        for _ in range(COARSEST):
            objective.probe_loss(self._setup.start)
        affordable = min(FINEST, COARSEST * BUDGET / max(perf_counter() - began, 1e-9))
        side = int(np.clip(affordable ** (1 / len(limits)), COARSEST, FINEST / 10))
        grid = [np.linspace(low, high, side) for low, high in limits]
        heights = np.empty([side] * len(grid))
        with Progress() as progress:
            for i, point in enumerate(itertools.product(*grid)):
                height = objective.probe_loss(np.array(point))
                heights.flat[i] = height if math.isfinite(height) else math.nan
                progress(f"Map point {i:,} of {heights.size:,}.")
        return grid, heights.T


def _sane_part(run: Run) -> tuple[Array, Array]:
    """Return samples of a run that are no higher than its start, and have not plunged."""
    _, thetas, losses, _ = run.outcome
    rows = np.unique(np.geomspace(1, len(losses), SAMPLES).astype(int) - 1)
    sane = (losses[rows] <= losses[0]) & (losses[rows] >= -PLUNGED * (abs(losses[0]) + 1))
    return thetas[rows[sane]], losses[rows[sane]]


def _as_window(window: Any, size: int) -> Array:
    limits = np.atleast_2d(as_numbers(window, "window"))
    if size > 2:
        raise InputError(f"window is for the map of one or two parameters, and here are {size:,}.")
    if limits.shape != (size, 2) or (limits[:, 0] >= limits[:, 1]).any():
        raise InputError(f"window needs a (low, high) pair for each parameter: {[(-2, 2)] * size}.")
    return limits
