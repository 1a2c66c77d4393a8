"""What descent works on: a loss together with its gradient."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gdutils.support import arrays as inputs
from gdutils.support.arrays import Array, Function, InputError

EPS = float(np.finfo(float).eps)
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Problem:
    """Any loss and its gradient, both functions of theta. `names` label the parameters.

    >>> bowl = Problem(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))
    >>> bowl.loss(1)
    4.0
    """

    def __init__(self, loss: Function, gradient: Function, names: Sequence[str] = ()) -> None:
        self.functions = inputs.as_function(loss, "loss"), inputs.as_function(gradient, "gradient")
        self.names = [str(name) for name in ([names] if isinstance(names, str) else names)]

    def loss(self, theta: Any) -> float:
        """Return the loss at theta."""
        with np.errstate(all="ignore"):
            return inputs.loss_at(self.functions[0], self.as_theta(theta))

    def gradient(self, theta: Any) -> Array:
        """Return the gradient at theta."""
        with np.errstate(all="ignore"):
            return inputs.gradient_at(self.functions[1], self.as_theta(theta))

    def as_theta(self, values: Any, name: str = "theta") -> Array:
        """Return `values` as clean parameters for this problem."""
        theta = inputs.as_numbers(values, name)
        if self.names and theta.size != len(self.names):
            raise InputError(
                f"{name} has length {theta.size}, but needs {len(self.names)}: one number for "
                f"each of {', '.join(self.names[:6])}{', ...' * (len(self.names) > 6)}."
            )
        return theta


class LeastSquares(Problem):
    """The mean squared error of a linear model. With an intercept, it is theta[0].

    >>> problem = LeastSquares([1, 2, 3], [3, 5, 7])
    >>> problem.solution.round(6), round(problem.eta_limit, 4)
    (array([1., 2.]), 0.1803)
    """

    def __init__(self, X: Any, y: Any, intercept: bool = True) -> None:
        features, names = inputs.as_table(X, "X")
        self.y, self.y_name = inputs.as_column(y, "y")
        rows = len(self.y)
        if len(features) != rows:
            hint = " Try X.T." if features.shape[1] == rows else ""
            raise InputError(f"X has {len(features)} rows but y has {rows}.{hint}")
        self.intercept = bool(intercept)
        self.X = np.column_stack([np.ones(rows), features]) if intercept else features
        self.original: LeastSquares | None = None
        # With one input variable, the model is a curve: its values, name and powers.
        self.curve = (self.X[:, -1], names[0], [1]) if len(names) == 1 else None
        # |R @ theta - z|^2 is the loss, and R has at most one row more than theta has numbers.
        packed = _triangular_factor(self.X, self.y) / np.sqrt(rows)
        R, z = self.R, self.z = packed[:, :-1].copy(), packed[:, -1].copy()
        super().__init__(
            lambda theta: np.sum((R @ theta - z) ** 2),
            lambda theta: 2 * ((R @ theta - z) @ R),
            ["intercept"] * self.intercept + names,
        )

    @classmethod
    def polynomial(cls, x: Any, y: Any, degree: int = 2, intercept: bool = True) -> "LeastSquares":
        """Fit rising powers of x.

        >>> LeastSquares.polynomial([0, 1, 2], [1, 2, 5]).names
        ['intercept', 'x', 'x²']
        """
        values, name = inputs.as_column(x, "x")
        degree = inputs.as_count(degree, "degree", least=1)
        if degree > 100 or np.abs(values).max() > inputs.LARGEST_VALUE ** (1 / degree):
            raise InputError(f"degree {degree} is too high: at most 100, and powers under 1e100.")
        problem = cls(np.vander(values, degree + 1, increasing=True)[:, 1:], y, intercept)
        problem.names[-degree:] = [name] + [
            name + str(power).translate(SUPERSCRIPTS) for power in range(2, degree + 1)
        ]
        problem.curve = values, name, list(range(1, degree + 1))
        return problem

    def as_theta(self, values: Any, name: str = "theta") -> Array:
        return super().as_theta(values, name).ravel()

    @cached_property
    def _lengths(self) -> Array:
        lengths: Array = np.hypot.reduce(self.R, axis=0, initial=0)
        return np.where(lengths > 0, lengths, 1)

    @cached_property
    def _svd(self) -> tuple[Array, Array, Array]:
        # On columns of unit length, so that units cannot decide the rank.
        left, sizes, right = np.linalg.svd(self.R / self._lengths, full_matrices=False)
        real = sizes > sizes[0] * EPS * 10 * np.sqrt(max(self.X.shape))
        return left[:, real], sizes[real], right[real]

    @property
    def rank(self) -> int:
        """The number of independent columns. With fewer than all, solutions are many."""
        return len(self._svd[1])

    @property
    def solution(self) -> Array:
        """An exact minimiser of the loss."""
        left, sizes, right = self._svd
        solution: Array = (self.z @ left / sizes) @ right / self._lengths
        return solution

    @cached_property
    def curvatures(self) -> Array:
        """The Hessian's eigenvalues, largest first, without the zeros of singular data."""
        sizes: Array = np.linalg.svd(self.R, compute_uv=False)
        return 2 * sizes[: self.rank] ** 2

    @property
    def eta_limit(self) -> float:
        """Plain descent converges for every eta below this one: 2 / largest curvature."""
        steepest = float(self.curvatures.max(initial=0))
        return 2 / steepest if steepest else np.inf

    def error(self, thetas: Array, start: Array) -> Array:
        """Return how far each theta is from the nearest exact solution, in no units.

        A term is a coefficient times its column's length. The error is the worst term's, as a
        share of the solution's largest term; a standardised problem answers in both its units.
        """
        solution, size = self._target
        size = size or float(np.abs(start * self._lengths).max()) or 1.0
        gaps = (thetas - solution) * self._lengths
        if self.rank < len(solution):
            gaps = gaps @ self._svd[2].T @ self._svd[2]
        error: Array = np.abs(gaps).max(axis=-1) / size
        if self.original is None or self.original.rank != self.rank:
            return error
        return np.maximum(error, self.original.error(self._undo(thetas), self._undo(start)))

    @cached_property
    def _target(self) -> tuple[Array, float]:
        """The solution, with zeros for its rounding noise, and the size to judge errors by."""
        solution, sizes = self.solution, self._svd[1]
        terms, size_of_y = np.abs(solution * self._lengths), np.hypot.reduce(self.z, initial=0)
        noise = min(10 * EPS * sizes.max(initial=1) / sizes.min(initial=1), 1e-9)
        terms[terms <= noise * max(terms.max(), size_of_y)] = 0
        # A large intercept must not excuse wrong weights, as far as rounding allows.
        weights = terms[self.intercept :].max()
        size = max(weights, 1e-7 * terms.max()) if weights else terms.max() or size_of_y
        return np.where(terms > 0, solution, 0), float(size)

    def tidy(self, theta: Array) -> Array:
        """Return theta for printing: a coefficient that has arrived at an exact zero shows 0."""
        solution, size = self._target
        return np.where((solution == 0) & (np.abs(theta * self._lengths) < 1e-7 * size), 0, theta)

    def standardized(self) -> "LeastSquares":
        """Return the same problem with each feature at mean 0 and standard deviation 1.

        Without an intercept a shift would change the model, so features are only scaled.

        >>> scaled = LeastSquares([1, 2, 3], [3, 5, 7]).standardized()
        >>> scaled.solution.round(3), scaled.to_original(scaled.solution).round(3)
        (array([5.   , 1.633]), array([1., 2.]))
        """
        if self.original is not None:
            return self
        features = self.X[:, self.intercept :]
        centre = features.mean(axis=0) * self.intercept
        spread = self._spreads
        columns = np.where(spread > 0, features - centre, 0)
        spread = np.where(spread > 0, spread, 1)
        columns /= spread
        scaled = LeastSquares(columns, self.y, self.intercept)
        scaled.names, scaled.y_name, scaled.curve = self.names, self.y_name, self.curve
        scaled.original, scaled._centre, scaled._spread = self, centre, spread
        return scaled

    @cached_property
    def standardized_curvatures(self) -> Array:
        """The curvatures that `standardized()` would have, found without reading the data."""
        first, varies = int(self.intercept), self._spreads > 0
        columns = self.R[first:, first:][:, varies] / self._spreads[varies]
        sizes = np.linalg.svd(columns, compute_uv=False)[: self.rank - first]
        return np.sort(np.append(2 * sizes**2, [2.0] * first))[::-1]

    @property
    def _spreads(self) -> Array:
        """What standardising divides each feature by; zero for a constant one."""
        first = int(self.intercept)  # dropping R's first row takes the means out
        spreads: Array = np.hypot.reduce(self.R[first:, first:], axis=0, initial=0)
        noise = 10 * EPS * np.sqrt(len(self.y)) * self._lengths[first:]
        return np.where(spreads > noise, spreads, 0)

    def to_original(self, theta: Any) -> Array:
        """Return theta, or each row of a history, in the units of the original data."""
        thetas = inputs.as_numbers(theta, "theta")
        is_history = thetas.ndim == 2 and thetas.shape[1] == len(self.names)
        with np.errstate(all="ignore"):
            return self._undo(thetas if is_history else self.as_theta(theta))

    _centre: Array
    _spread: Array

    def _undo(self, thetas: Array) -> Array:
        if self.original is None:
            return thetas
        undone = thetas.copy()
        undone[..., self.intercept :] /= self._spread
        if self.intercept:
            undone[..., 0] -= undone[..., 1:] @ self._centre
        return undone


def _triangular_factor(X: Array, y: Array) -> Array:
    """Return R from the QR factorisation of [X y], a cache-sized block of rows at a time."""
    block = max(4096, 8 * X.shape[1])
    R = np.empty((0, X.shape[1] + 1))
    for first in range(0, len(y), block):
        rows = np.column_stack([X[first : first + block], y[first : first + block]])
        R = np.asarray(np.linalg.qr(np.vstack([R, rows]), mode="r"))
    return R
