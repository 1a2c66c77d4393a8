"""The steps of one descent, taken on demand and kept."""

import math
from time import perf_counter

import numpy as np

from gdutils.descent.setup import Setup
from gdutils.descent.stepping import Doubling, Loop
from gdutils.support.arrays import Array

PAUSE_EVERY = 0.05  # seconds, so that slow functions leave room for progress and for Stop
FIRST_NUMBERS = 2**18  # room is made for these at once, and then grows
GROWTH = 8  # times over: few copies, and a run that stops early never pays for the rest


class History:
    """Every theta, flattened, and every loss so far. About `n_iters` steps are expected."""

    def __init__(self, setup: Setup, eta: Array, n_iters: int) -> None:
        setup.check_count(n_iters)
        self.setup, self.eta, self.taken = setup, eta, 0
        self.ended = False  # True once no more steps will come
        self.broke_at: Array | None = None  # the theta that was not finite, or whose loss was not
        self._rows = np.concatenate([setup.start, [1.0]])[None]
        self._losses = np.array([setup.first_loss])
        residuals = setup.problem.residual_matrix
        self._stepper: Loop | Doubling
        if setup.plain and residuals is not None and Doubling.pays(residuals, n_iters):
            self._stepper = Doubling(residuals, eta)
        else:
            self._stepper = Loop(setup, eta)

    def thetas(self, step: int) -> Array:
        """Return the start and each theta up to `step`."""
        return self._rows[: min(step, self.taken) + 1, :-1]

    def losses(self, step: int) -> Array:
        """Return the loss at each of those thetas."""
        return self._losses[: min(step, self.taken) + 1]

    def extend(self, n_iters: int) -> None:
        """Take one block of steps towards `n_iters`."""
        first = self.taken + 1
        stop = min(first + self._stepper.block_size(first), n_iters + 1)
        self._make_room(stop, n_iters + 1)
        deadline = perf_counter() + PAUSE_EVERY
        self.taken = self._stepper.fill(self._rows, self._losses, first, stop, deadline) - 1
        self.ended = self._stepper.exhausted
        rows, losses = self.thetas(stop)[first:], self.losses(stop)[first:]
        # Infinity and NaN never heal, so the last row speaks for the block.
        if len(rows) and not (math.isfinite(losses[-1]) and np.isfinite(rows[-1]).all()):
            broken = int(np.argmin(np.isfinite(losses) & np.isfinite(rows).all(axis=1)))
            self.broke_at = rows[broken].copy()
            self.end_at(first + broken - 1)

    def end_at(self, step: int) -> None:
        """Make `step` the last one."""
        self.taken, self.ended = step, True

    def _make_room(self, needed: int, most: int) -> None:
        if needed > len(self._rows):
            width, kept = self._rows.shape[1], self.taken + 1
            length = min(max(GROWTH * needed, FIRST_NUMBERS // width), max(most, 2 * kept))
            rows, losses = np.empty((length, width), order=self._stepper.order), np.empty(length)
            rows[:kept], losses[:kept] = self._rows[:kept], self._losses[:kept]
            self._rows, self._losses = rows, losses
