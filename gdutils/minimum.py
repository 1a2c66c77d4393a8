"""The bottom of a bowl. Close to a minimum, every smooth loss is one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdutils.support.arrays import Array

# A long run's rounding errors reach about 1e-12 of the largest term, which is 5 digits of a term
# this much smaller. So no more is asked of terms that are smaller still.
SMALLEST_TERM = 1e-7


@dataclass
class Minimum:
    """Near `theta`, a move d raises the loss by |root @ d|², so the Hessian is 2 root'root."""

    theta: Array
    loss: float
    root: Array
    rank: int  # the number of directions in which the loss curves
    # Where many thetas are equally good: the directions that matter, in units of `lengths`.
    curved_axes: Array | None = None
    # For a standardised problem: the same minimum in the data's units, and the way there.
    original: "tuple[Minimum, Callable[[Array], Array]] | None" = None

    @cached_property
    def lengths(self) -> Array:
        """Each feature's size. Times its parameter, it gives a term in the units of y."""
        return column_lengths(self.root)

    @cached_property
    def _curvatures(self) -> Array:
        return curvatures_of(self.root, self.rank)

    def curvatures(self, eta: Array | float = 1.0) -> Array:
        """Return eta times each curvature, largest first. Plain descent needs them all below 2."""
        if np.size(eta) == 1:
            return np.asarray(eta * self._curvatures)
        return curvatures_of(self.root * np.sqrt(eta), self.rank)

    def eta_limit(self, eta: Array | float = 1.0) -> float:
        """Return the largest stable rate, for rates in the proportions of `eta`."""
        steepest = float(self.curvatures(eta / np.max(eta)).max(initial=0))
        return 2 / steepest if steepest else np.inf

    def limits(self, eta: Array, groups: Sequence[list[int]]) -> tuple[float, ...]:
        """Return each group's largest stable rate while the others keep theirs, or 0 if none is."""
        if len(groups) == 1:
            return (self.eta_limit(eta),)
        return tuple(self._limit(eta, members) for members in groups)

    def _limit(self, eta: Array, members: list[int]) -> float:
        # Plain descent is stable while root diag(eta) root' has all its eigenvalues below 1.
        others = np.delete(self.root * np.sqrt(eta), members, axis=1)
        try:
            room = np.linalg.cholesky(np.eye(len(others)) - others @ others.T)
        except np.linalg.LinAlgError:
            return 0.0
        return float(1 / np.linalg.norm(np.linalg.solve(room, self.root[:, members]), 2) ** 2)

    def error(self, thetas: Array, start: Array) -> Array:
        """Return the worst parameter's distance from here, as a share of its own size."""
        gaps = thetas - self.theta
        if self.curved_axes is not None:
            gaps = (gaps * self.lengths) @ self.curved_axes.T @ self.curved_axes / self.lengths
        sizes = self.sizes if np.count_nonzero(self.theta) else min(np.abs(start).max() or 1, 1)
        error: Array = np.abs(gaps / sizes).max(axis=-1)
        if self.original is None:
            return error
        original, convert = self.original
        return np.maximum(error, original.error(convert(thetas), convert(start)))

    def has_digits(self, theta: Array, digits: int) -> bool:
        """Tell whether every parameter that is not zero is right to so many digits."""
        close = (np.abs(theta - self.theta) * 10**digits <= np.abs(self.theta)) | (self.theta == 0)
        if self.original is None or not close.all():
            return bool(close.all())
        return self.original[0].has_digits(self.original[1](theta), digits)

    @cached_property
    def sizes(self) -> Array:
        """Each parameter's size. A zero has none: it borrows the largest term's, but at most 1."""
        largest = np.abs(self.theta * self.lengths).max() / self.lengths
        sizes = np.where(self.theta != 0, np.abs(self.theta), np.minimum(largest, 1))
        return np.asarray(np.maximum(sizes, SMALLEST_TERM * largest))


def column_lengths(matrix: Array) -> Array:
    """Return each column's length, with 1 for a column of zeros."""
    lengths = np.hypot.reduce(matrix, axis=0, initial=0)
    return np.where(lengths > 0, lengths, 1)


def curvatures_of(root: Array, rank: int) -> Array:
    """Return the largest `rank` eigenvalues of the Hessian 2 root'root."""
    singular_values = np.linalg.svd(root, compute_uv=False)
    return np.asarray(2 * singular_values[:rank] ** 2)
