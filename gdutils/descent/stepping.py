"""Two ways to fill in a history: the real loop, and a shortcut for least squares.

A history has a row per step: theta, flattened, and then a 1.
"""

import math
from time import perf_counter

import numpy as np

from gdutils.problem import LeastSquares, Problem
from gdutils.support.arrays import Array, InputError, gradient_at, like_theta, loss_at
from gdutils.update import Method, steps


class Loop:
    """Takes the steps one by one, with any method on any problem."""

    def __init__(self, problem: Problem, start: Array, eta: Array, method: Method) -> None:
        self._start = start
        self._loss, gradient = problem.functions
        self.exhausted = False

        def checked(theta: Array) -> Array:
            return gradient_at(gradient, like_theta(theta, start, "The method"))

        if method is steps:  # it changes nothing in place, so needs fewer copies
            thetas = method(lambda theta: gradient_at(gradient, theta), start, eta[()])
        else:
            thetas = method(checked, start.copy()[()], eta.copy()[()])
        if not hasattr(thetas, "__next__"):
            raise InputError("method must be a generator: it should yield each theta.")
        self._thetas = thetas

    def block_size(self, first: int) -> int:
        """Return how many steps to take before the next look for convergence."""
        return max(16, first // 16)

    def fill(self, rows: Array, losses: Array, first: int, stop: int, deadline: float) -> int:
        """Fill rows from `first` up to `stop`, and return the row after the last one filled."""
        start, loss, thetas = self._start, self._loss, self._thetas
        flat = rows[:, :-1]
        for row in range(first, stop):
            try:
                theta = next(thetas)
            except StopIteration:
                self.exhausted = True
                return row
            if type(theta) is not np.ndarray or theta.shape != start.shape:
                theta = like_theta(theta, start, "The method")
            flat[row] = theta.ravel()
            losses[row] = value = loss_at(loss, theta)
            if not math.isfinite(value) or perf_counter() > deadline:
                return row + 1
        return stop


class Doubling:
    """Takes many plain steps at once on a least-squares problem.

    There one step multiplies a row by a matrix, so its k-th power carries k known rows to the
    next k. The stride doubles until a block of rows fills the processor's cache.
    """

    exhausted = False

    def __init__(self, problem: LeastSquares, eta: Array) -> None:
        size = problem.R.shape[1]
        self._residuals = np.column_stack([problem.R, -problem.z])
        gradient = np.zeros((size + 1, size + 1))
        gradient[:, :-1] = 2 * self._residuals.T @ problem.R
        rates = np.zeros(size + 1)
        rates[:-1] = eta
        self._power = next(steps(lambda rows: rows @ gradient, np.eye(size + 1), rates))
        self._stride = 1
        self._longest = max(32, 16_384 // (size + 1))

    @staticmethod
    def pays(problem: LeastSquares, n_iters: int) -> bool:
        """Tell whether the matrix is worth its price: not for wide data or few steps."""
        height, size = problem.R.shape
        return bool(size <= 64 or (n_iters > size and size < 8 * height))

    def block_size(self, first: int) -> int:
        """Return how many steps to take before the next look for convergence."""
        return max(self._longest, min(first, 8 * self._longest))

    def fill(self, rows: Array, losses: Array, first: int, stop: int, deadline: float) -> int:
        """Fill rows from `first` up to `stop`, and return the row after the last one filled."""
        measured = row = first
        while row < stop:
            if 2 * self._stride <= min(row, self._longest):
                self._double()
            end = min(row + self._stride, stop)
            known = rows[row - self._stride : end - self._stride]
            np.matmul(self._power.T, known.T, out=rows[row:end].T)
            row = end
            if row == stop or 2 * (row - measured) > self._longest:
                residuals = self._residuals @ rows[measured:row].T
                np.einsum("ij,ij->j", residuals, residuals, out=losses[measured:row])
                measured = row
                if not math.isfinite(losses[row - 1]) or perf_counter() > deadline:
                    break
        return row

    def _double(self) -> None:
        self._power = self._power @ self._power
        self._stride *= 2
        if 2 * self._stride > self._longest:  # this one is used many times: no slow denormals
            self._power[np.abs(self._power) < 1e-250] = 0
