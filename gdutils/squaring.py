"""Many plain steps at once, on a least-squares problem.

There a step multiplies the row (theta, 1) by a matrix. So its k-th power carries k known rows to
the next k, and squaring it doubles k.
"""

import numpy as np

from gdutils.support.arrays import Array
from gdutils.update import steps

CACHED_NUMBERS = 2**15  # in a block of rows that stays in the processor's cache
SHORTEST_BLOCK = 64  # rows, below which a product with a large matrix is no quicker than steps
CHEAP_MATRIX = 64  # parameters, up to which the matrix costs less than a few plain steps
WIDEST_DATA = 8  # parameters for each row of data, beyond which plain steps on the rows are cheaper
NEGLIGIBLE = 1e-250  # a matrix entry that would soon make slow denormal numbers


def squaring_pays(residuals: Array, n_iters: int) -> bool:
    """Tell whether the matrix is worth its price: not for wide data or few steps."""
    height, width = residuals.shape
    return bool(width <= CHEAP_MATRIX or (n_iters > width and width < WIDEST_DATA * height))


class Squaring:
    """Fills in a history, where the loss is |residuals @ (theta, 1)|²."""

    def __init__(self, residuals: Array, eta: Array) -> None:
        self._residuals, width = residuals, residuals.shape[1]
        hessian, rates = 2 * residuals.T @ residuals, np.zeros(width)
        rates[:-1] = eta  # the trailing 1 stays as it is
        self._power = next(steps(lambda rows: rows @ hessian, np.eye(width), rates)).T
        self._stride = 1
        self.block = max(SHORTEST_BLOCK, CACHED_NUMBERS // width)

    def fill(self, rows: Array, losses: Array, first: int, stop: int) -> None:
        """Work out the rows from `first` up to `stop`, and their losses, from those before."""
        columns, row = rows.T, first
        while row < stop:
            if 2 * self._stride <= min(row, self.block):
                self._power, self._stride = self._power.dot(self._power), 2 * self._stride
                if self._stride > SHORTEST_BLOCK:
                    self._power[np.abs(self._power) < NEGLIGIBLE] = 0
            end = min(row + self._stride, stop)
            known = columns[:, row - self._stride : end - self._stride]
            np.matmul(self._power, known, out=columns[:, row:end])
            row = end
        residuals = self._residuals @ columns[:, first:stop]
        np.einsum("ij,ij->j", residuals, residuals, out=losses[first:stop])
