"""Measure how a loss curves, from differences of its gradient."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gdutils.minimum import Minimum
from gdutils.support.arrays import EPS, Array
from gdutils.support.functions import Objective

ROUNDING = 1e-12  # of the largest term: what a long calculation can leave of a true zero
NUDGES = (1e-4, 1e-7, 1e-10)  # of a parameter's size, or of 1: the later ones suit small units
STRAIGHT = 1e-3  # how much the gradient may bend over a nudge; the difference errs by its square
EVERY_AXIS = 100  # parameters, up to which each one is nudged. That costs two gradients apiece
# A larger model is nudged along some directions only:
FEWEST_AXES = 20  # which bring out its sharpest bends, up and down
MOST_AXES = 500  # enough for a valley in which plain descent takes 30,000 steps
NOISE = 100 * EPS  # of a gradient's terms: the part of it that no direction has to account for


class Hessian:
    """A loss's axes at a point, and its curvature along each. No unit counts for more than another.

    `complete` is false if the axes of a large model leave some of the gradient unaccounted for.
    """

    def __init__(self, objective: Objective, theta: Array, gradient: Array) -> None:
        times = partial(_hessian_times, objective, theta, gradient)
        if theta.size <= EVERY_AXIS:
            ways, self.complete = np.eye(theta.size), True
            products = np.array([times(way) for way in ways])
        else:
            ways, products, self.complete = _main_directions(times, theta, gradient)
        matrix = np.nan_to_num(ways @ products.T, posinf=0, neginf=0)
        units = np.sqrt(np.abs(np.diag(matrix)))
        units[units == 0] = 1
        curvatures, turns = np.linalg.eigh((matrix + matrix.T) / 2 / np.outer(units, units))
        self.axes = turns.T / units @ ways  # a row each, in theta's own units
        self.curved = np.abs(curvatures) > ROUNDING
        self._curvatures = np.where(self.curved, curvatures, ROUNDING)
        self._root = (np.sqrt(np.abs(curvatures) / 2) * turns).T * units @ ways

    def newton_step(self, gradient: Array) -> Array:
        """Return the move to where the gradient vanishes, along the axes that curve."""
        return np.asarray(-(self.curved * (self.axes @ gradient) / self._curvatures) @ self.axes)

    def downhill_step(self, gradient: Array) -> Array:
        """Return Newton's step in a bowl, and elsewhere one that leads down instead of up."""
        return np.asarray(-(self.axes @ gradient / np.abs(self._curvatures)) @ self.axes)

    def bowl(self, theta: Array, loss: float) -> Minimum:
        """Return the bowl with these curvatures and its bottom at theta."""
        return Minimum(theta, loss, self._root[self.curved], rank=int(self.curved.sum()))


def _hessian_times(objective: Objective, theta: Array, gradient: Array, way: Array) -> Array:
    """Difference the gradient along `way`, over the longest nudge on which it is straight."""
    products: list[Array] = []
    for share in NUDGES:
        nudge = share * max(float(np.abs(theta) @ way**2), 1)
        ahead = objective.probe_gradient(theta + nudge * way) - gradient
        behind = gradient - objective.probe_gradient(theta - nudge * way)
        products.append((ahead + behind) / (2 * nudge))
        if abs((ahead - behind) @ way) < STRAIGHT * abs((ahead + behind) @ way):
            return products[-1]
    return products[0]


def _main_directions(
    times: Callable[[Array], Array], theta: Array, gradient: Array
) -> tuple[Array, Array, bool]:
    """Return some directions, the Hessian times each, and whether those make up the gradient.

    The first ones follow a random direction through the Hessian, as Lanczos did. Each later one
    is the part of the gradient that is left, as in the method of conjugate residuals.
    """
    random = np.random.default_rng(0)
    ways, products, spanned = np.zeros((3, min(MOST_AXES, theta.size), theta.size))
    way, left = np.zeros(theta.size), gradient
    for j in range(len(ways)):
        # A trace of chance gives a new direction, even where the Hessian leads back to an old one.
        way = way + ROUNDING * (np.abs(way).max() or 1) * random.normal(size=theta.size)
        ways[j] = _new_part(way, ways[:j])
        products[j] = times(ways[j])
        spanned[j] = _new_part(products[j], spanned[:j])
        left = left - (left @ spanned[j]) * spanned[j]
        terms = np.linalg.norm(products[: j + 1], axis=1).max() * np.abs(theta).max()
        if j >= FEWEST_AXES and np.abs(left).max() <= NOISE * terms:
            return ways[: j + 1], products[: j + 1], True
        way = products[j] if j < FEWEST_AXES else left
    return ways, products, len(ways) == theta.size


def _new_part(vector: Array, rows: Array) -> Array:
    """Return the unit vector along the part of `vector` that is at right angles to all the rows."""
    for _ in range(2):  # one pass leaves rounding errors along the rows
        vector = vector - rows @ vector @ rows
    return np.asarray(vector / (np.linalg.norm(vector) or 1))
