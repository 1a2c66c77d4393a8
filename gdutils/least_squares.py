"""The mean squared error of a linear model: the problem whose answers are known exactly."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from gdutils.minimum import Minimum, column_lengths, curvatures_of
from gdutils.problem import Model, Problem
from gdutils.support.arrays import EPS, Array, InputError, as_count, as_numbers
from gdutils.support.functions import Function, Objective
from gdutils.support.tables import (
    LARGEST_VALUE,
    Table,
    as_column,
    as_samples,
    refuse_reordered_rows,
)
from gdutils.support.text import SUPERSCRIPTS

HIGHEST_DEGREE = 100
NOISE = 10 * EPS  # what a few roundings leave of a true zero
MOST_NOISE = 1e-9  # of the largest term: however hard the data, a larger term is not taken for 0
PRINTED_AS_ZERO = 1e-7  # of a coefficient's size, where the exact one is 0: under the last digit
BLOCK_ROWS = 4096  # so that a block of the data fits in the processor's cache
BLOCK_SHAPE = 8  # rows for each column, at least: a block must be much taller than the R it joins


class LeastSquares(Problem):
    """The mean squared error of a linear model. With an intercept, it is theta[0].

    >>> problem = LeastSquares([1, 2, 3], [3, 5, 7])
    >>> problem.solution.round(6), round(problem.eta_limit, 4)
    (array([1., 2.]), 0.1803)
    """

    def __init__(self, X: Any, y: Any, intercept: bool = True) -> None:
        features, target = as_samples(X, y)
        self.features, self.y = features.values, target.values[:, 0]
        self.intercept = bool(intercept)
        # The loss is |R @ theta - z|², and R has at most one row more than theta has numbers.
        factor = _triangular_factor(self.features, self.y, self.intercept) / np.sqrt(len(self.y))
        self.R, self.z = factor[:, :-1].copy(), factor[:, -1].copy()
        factor[:, -1] = -self.z
        self.residual_matrix = factor
        # Not methods: a problem that refers to itself keeps its data after it has been dropped.
        self.functions = partial(_loss, self.R, self.z), partial(_gradient, self.R, self.z)
        self.names = (["intercept"] if intercept else []) + features.names
        self._convert: Callable[[Array], Array] = np.asarray  # a theta to the data's own units
        predict = partial(_predict, self.intercept, 1)
        self.model: Model = Model(features, target, predict, is_linear=True)

    @cached_property
    def X(self) -> Array:
        """The features, after a column of ones if there is an intercept."""
        ones = np.ones((len(self.y), int(self.intercept)))
        return np.column_stack([ones, self.features])

    @classmethod
    def polynomial(cls, x: Any, y: Any, degree: int = 2, intercept: bool = True) -> "LeastSquares":
        """Fit rising powers of x.

        >>> LeastSquares.polynomial([0, 1, 2], [1, 2, 5]).names
        ['intercept', 'x', 'x²']
        """
        values, (name,) = as_column(x, "x")
        degree = as_count(degree, "degree", least=1)
        if degree > HIGHEST_DEGREE or np.abs(values).max() > LARGEST_VALUE ** (1 / degree):
            raise InputError(f"degree {degree} is too high: at most 100, and powers under 1e100.")
        target = as_samples(values, y, x_name="x")[1]
        refuse_reordered_rows(x, y, "x")
        names = [name] + [f"{name}{str(k).translate(SUPERSCRIPTS)}" for k in range(2, degree + 1)]
        problem = cls(Table(_powers(values, degree), names), target, intercept)
        predict = partial(_predict, problem.intercept, degree)
        problem.model = problem.model._replace(inputs=Table(values, [name]), predict=predict)
        return problem

    def prepare(self, theta: Any, name: str = "theta") -> tuple[Objective, Array]:
        return super().prepare(as_numbers(theta, name).ravel(), name)

    @cached_property
    def _svd(self) -> tuple[Array, Array, Array]:
        # On columns of unit length, so that units cannot decide the rank.
        left, sizes, right = np.linalg.svd(self.R / column_lengths(self.R), full_matrices=False)
        real = sizes > sizes[0] * NOISE * np.sqrt(max(len(self.y), len(self.names)))
        return left[:, real], sizes[real], right[real]

    @property
    def rank(self) -> int:
        """The number of independent columns. With fewer than all, solutions are many."""
        return len(self._svd[1])

    @property
    def solution(self) -> Array:
        """An exact minimiser of the loss."""
        left, sizes, right = self._svd
        solution: Array = (self.z @ left / sizes) @ right / column_lengths(self.R)
        return solution

    @property
    def curvatures(self) -> Array:
        """The Hessian's eigenvalues, largest first, without the zeros of singular data."""
        return self.exact_minimum.curvatures()

    @property
    def eta_limit(self) -> float:
        """Plain descent converges for every eta below this one: 2 / largest curvature."""
        return self.exact_minimum.eta_limit()

    @cached_property
    def exact_minimum(self) -> Minimum:
        """The solution, with zeros in place of its rounding noise."""
        solution = self.solution
        _, sizes, axes = self._svd
        terms = np.abs(solution * column_lengths(self.R))
        noise = min(NOISE * sizes.max(initial=1) / sizes.min(initial=1), MOST_NOISE)
        theta = np.where(terms > noise * max(terms.max(), np.linalg.norm(self.z)), solution, 0)
        curved_axes = axes if self.rank < len(theta) else None
        least = float(_loss(self.R, self.z, solution))
        return Minimum(theta, least, self.R, self.rank, curved_axes)

    @property
    def labels(self) -> list[str]:
        first = int(self.intercept)
        return self.names[:first] + [f"weight of {name}" for name in self.names[first:]]

    def coefficients(self, theta: Array) -> dict[str, Array]:
        exact = self.exact_minimum
        at_zero = (exact.theta == 0) & (np.abs(theta) < PRINTED_AS_ZERO * exact.sizes)
        table = {"theta": np.where(at_zero, 0, theta)}
        return table | {"exact": exact.theta} if exact.curved_axes is None else table

    def standardized(self) -> "LeastSquares":
        """Return the same problem with each feature at mean 0 and standard deviation 1.

        Without an intercept a shift would change the model, so features are only scaled.

        >>> scaled = LeastSquares([1, 2, 3], [3, 5, 7]).standardized()
        >>> scaled.solution.round(3), scaled.to_original(scaled.solution).round(3)
        (array([5.   , 1.633]), array([1., 2.]))
        """
        return Standardized(self)

    @cached_property
    def spreads(self) -> Array:
        """Each feature's standard deviation; exactly zero for a constant one."""
        first = int(self.intercept)  # dropping R's first row takes the means out
        spreads: Array = np.hypot.reduce(self.R[first:, first:], axis=0, initial=0)
        noise = NOISE * np.sqrt(len(self.y)) * column_lengths(self.R)[first:]
        return np.where(spreads > noise, spreads, 0)

    def rescaled_curvatures(self, minimum: Minimum) -> Array:
        return self.standardized_curvatures

    @cached_property
    def standardized_curvatures(self) -> Array:
        """The curvatures that `standardized()` would have, found without reading the data."""
        first, varies = int(self.intercept), self.spreads > 0
        columns = self.R[first:, first:][:, varies] / self.spreads[varies]
        return np.sort(np.append(curvatures_of(columns, self.rank - first), [2.0] * first))[::-1]

    def to_original(self, theta: Any) -> Array:
        """Return theta, or each row of a history, in the units of the original data."""
        thetas = as_numbers(theta, "theta")
        is_history = thetas.ndim == 2 and thetas.shape[1] == len(self.names)
        with np.errstate(all="ignore"):
            return self._convert(thetas if is_history else self.prepare(theta)[1])


class Standardized(LeastSquares):
    """A least-squares problem on standardised features, which remembers the original one."""

    def __init__(self, original: LeastSquares) -> None:
        first, varies = int(original.intercept), original.spreads > 0
        features = original.features
        self.original = original
        means = features.mean(axis=0) if first else np.zeros(len(varies))
        divisors = np.where(varies, original.spreads, 1)
        columns = np.where(varies, features - means, 0) / divisors
        target = original.model.target
        super().__init__(Table(columns, original.names[first:]), target, original.intercept)
        self._convert = partial(_unscale, self.intercept, means, divisors)
        predict = partial(_predict_unscaled, original.model, self._convert)
        self.model = original.model._replace(predict=predict)
        if self.rank == original.rank:  # a run has to be right in both units
            self.exact_minimum.original = original.exact_minimum, self._convert

    def standardized(self) -> LeastSquares:
        return self

    def coefficients(self, theta: Array) -> dict[str, Array]:
        converted = self.original.coefficients(self._convert(theta))
        own = super().coefficients(theta)["theta"]
        return {"theta": own, "in original units": converted.pop("theta"), **converted}


def _loss(R: Array, z: Array, theta: Array) -> Any:
    residuals = R @ theta - z
    return residuals @ residuals


def _gradient(R: Array, z: Array, theta: Array) -> Array:
    return np.asarray(2 * ((R @ theta - z) @ R))


def _unscale(intercept: bool, means: Array, divisors: Array, thetas: Array) -> Array:
    converted = thetas.copy()
    converted[..., intercept:] /= divisors
    if intercept:
        converted[..., 0] -= converted[..., 1:] @ means
    return converted


def _predict_unscaled(model: Model, convert: Function, theta: Array, inputs: Array) -> Any:
    return model.predict(convert(theta), inputs)


def _powers(column: Array, degree: int) -> Array:
    return np.vander(column[:, 0], degree + 1, increasing=True)[:, 1:].astype(float, copy=False)


def _predict(intercept: bool, degree: int, theta: Array, inputs: Array) -> Any:
    features = _powers(inputs, degree) if degree > 1 else inputs
    return theta[0] + features @ theta[1:] if intercept else features @ theta


def _triangular_factor(features: Array, y: Array, intercept: bool) -> Array:
    """Return R from the QR factorisation of [X y], a block of rows at a time."""
    width = intercept + features.shape[1] + 1
    block = max(BLOCK_ROWS, BLOCK_SHAPE * width)
    R = np.empty((0, width))
    for first in range(0, len(y), block):
        part, known = slice(first, first + block), len(R)
        rows = np.empty((known + len(y[part]), width), order="F")  # as LAPACK wants it
        rows[:known], rows[known:, :intercept] = R, 1
        rows[known:, intercept:-1], rows[known:, -1] = features[part], y[part]
        R = np.asarray(np.linalg.qr(rows, mode="r"))
    return R
