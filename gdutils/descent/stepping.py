"""Two ways to fill in a history: the real loop, and a shortcut for least squares.

A history has a row per step: theta, flattened, and then a 1.
"""

import math
from time import perf_counter
from typing import Literal

import numpy as np

from gdutils.descent.setup import Setup
from gdutils.support.arrays import Array
from gdutils.update import steps

SHORTEST_BLOCK = 64  # steps, so that the few calls of a look for convergence cost little
OVERSTEP = 8  # a run that has arrived takes at most an eighth more steps before that is noticed
CACHED_NUMBERS = 32_768  # in a block of rows that stays in the processor's cache
CHEAP_MATRIX = 64  # parameters, up to which the step's matrix costs less than a few plain steps
WIDEST_DATA = 8  # parameters for each row of data, beyond which plain steps on the rows are cheaper
BLOCKS_UNSEEN = 4  # between two looks for convergence, each of which costs a thousand fast steps
NEGLIGIBLE = 1e-250  # a matrix entry that would soon make slow denormal numbers


class Loop:
    """Takes the steps one by one, with any method on any problem."""

    order: Literal["C", "F"] = "C"

    def __init__(self, setup: Setup, eta: Array) -> None:
        self._objective = setup.objective
        self._objective.loss(setup.start)
        self._calls_seen = self._objective.loss_calls
        self._thetas = setup.walk(eta)
        self._error: Exception | None = None
        self.exhausted = False

    def block_size(self, first: int) -> int:
        """Return how many steps to take at once."""
        return max(SHORTEST_BLOCK, first // OVERSTEP)

    def fill(self, rows: Array, losses: Array, first: int, stop: int, deadline: float) -> int:
        """Fill rows from `first` up to `stop`, and return the row after the last one filled."""
        if self._error:  # a generator that has raised would only seem to have ended
            raise self._error
        try:
            return self._fill(rows, losses, first, stop, deadline)
        except Exception as error:
            self._error = error
            raise

    def _fill(self, rows: Array, losses: Array, first: int, stop: int, deadline: float) -> int:
        objective, flat, filled = self._objective, rows[:, :-1], first
        if objective.loss_calls != self._calls_seen:
            objective.loss(flat[first - 1])  # the gradient may reuse what the loss last worked out
        for row, theta in zip(range(first, stop), self._thetas, strict=False):
            flat[row], filled = theta, row + 1
            losses[row] = loss = objective.loss(theta)
            if not math.isfinite(loss) or perf_counter() > deadline:
                break
        else:
            self.exhausted = filled < stop
        self._calls_seen = objective.loss_calls
        return filled


class Doubling:
    """Takes many plain steps at once on a least-squares problem.

    There one step multiplies a row by a matrix, so its k-th power carries k known rows to the
    next k. The stride doubles until a block of rows fills the processor's cache.
    """

    order: Literal["C", "F"] = "F"
    exhausted = False

    def __init__(self, residuals: Array, eta: Array) -> None:
        self._residuals, width = residuals, residuals.shape[1]
        gradient, rates = 2 * residuals.T @ residuals, np.zeros(width)
        rates[:-1] = eta  # the trailing 1 stays as it is
        self._power = next(steps(lambda rows: rows @ gradient, np.eye(width), rates))
        self._stride = 1
        self._longest = max(SHORTEST_BLOCK, CACHED_NUMBERS // width)

    @staticmethod
    def pays(residuals: Array, n_iters: int) -> bool:
        """Tell whether the matrix is worth its price: not for wide data or few steps."""
        height, width = residuals.shape
        return bool(width <= CHEAP_MATRIX or (n_iters > width and width < WIDEST_DATA * height))

    def block_size(self, first: int) -> int:
        """Return how many steps to take at once."""
        return self._longest if first == 1 else BLOCKS_UNSEEN * self._longest

    def fill(self, rows: Array, losses: Array, first: int, stop: int, deadline: float) -> int:
        """Fill rows from `first` up to `stop`, and return the row after the last one filled."""
        measured = row = first
        columns = rows.T
        while row < stop:
            if 2 * self._stride <= min(row, self._longest):
                self._double()
            end = min(row + self._stride, stop)
            known = columns[:, row - self._stride : end - self._stride]
            np.matmul(self._power.T, known, out=columns[:, row:end])
            row = end
            if row == stop or 2 * (row - measured) > self._longest:
                residuals = self._residuals @ columns[:, measured:row]
                np.einsum("ij,ij->j", residuals, residuals, out=losses[measured:row])
                measured = row
                if not math.isfinite(losses[row - 1]) or perf_counter() > deadline:
                    break
        return row

    def _double(self) -> None:
        self._power = self._power.dot(self._power)
        self._stride *= 2
        if 2 * self._stride > self._longest:  # this one is used many times
            self._power[np.abs(self._power) < NEGLIGIBLE] = 0
