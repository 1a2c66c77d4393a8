"""What kind of ground is theta on? A small step proves nothing, so measure the loss around it."""

from typing import Literal, NamedTuple

import numpy as np

from gdutils.hessian import ROUNDING, Hessian
from gdutils.minimum import Minimum
from gdutils.support.arrays import EPS, Array
from gdutils.support.functions import Objective

FOUR_DIGITS = 1e-5  # the largest error that counts as converged: 4 digits, with one to spare
REFINEMENTS = 4  # Newton steps with one Hessian, each of which gains about 4 digits
DISTANCES = 2 * 10.0 ** np.arange(-4, 1)  # of a parameter's size, from just beyond the 4 digits
NOISE_DISTANCE = 1e-6  # far below those, yet enough to change how float32 rounds
ABOVE_NOISE = 10  # a change in the loss must be this many times its noise to count
BOTH = 2  # sides of a point, along one line
BLENDS = 8  # of the flat axes: a product of several weights that are 0 changes along none alone
FADED = 1e-9  # of a loss's whole fall: what is left has died away, and is still clear of rounding


class Place(NamedTuple):
    """The ground at a point. On all but a slope, the gradient vanishes within 4 digits of it."""

    kind: Literal["slope", "minimum", "summit", "saddle", "ledge", "level"]
    bowl: Minimum | None = None  # at a minimum: exactly where it is, and how it curves
    clean: bool = False  # the loss rises as the bowl does, with no kink and no level direction


def place_of(objective: Objective, theta: Array, start: Array) -> Place | None:
    """Say what ground theta is on, or None if that cannot be measured."""
    gradient = objective.probe_gradient(theta)
    if not is_repeatable(objective, theta, gradient):
        return None
    if _slope_goes_on(objective, theta, gradient):
        return Place("slope")
    hessian = Hessian(objective, theta, gradient)
    if not hessian.complete:
        return None
    bowl = _flat_point_nearby(objective, hessian, theta, start)
    if bowl is None:
        return Place("slope")

    # Where nothing curves, the bowl's sizes are vast, and a probe that long would leap a valley.
    sizes = np.minimum(bowl.sizes if bowl.theta.any() else 1, np.maximum(np.abs(bowl.theta), 1))
    flat = hessian.axes[~hessian.curved]
    blends = np.random.default_rng(0).normal(size=(BLENDS * (len(flat) > 1), len(flat))) @ flat
    ways = [way / np.abs(way / sizes).max() for way in (*hessian.axes, *blends)]
    # For each way: on how many sides the loss is lower, and on how many higher.
    lower, higher, as_foretold = zip(*(_sides(objective, bowl, way) for way in ways), strict=True)
    if min(lower) == BOTH:
        return Place("summit")
    if any(lower):
        return Place("saddle" if BOTH in lower else "ledge")
    if BOTH in higher or _is_a_floor(objective, bowl, start):
        return Place("minimum", bowl, clean=all(as_foretold))
    return Place("level")


def is_repeatable(objective: Objective, theta: Array, gradient: Array) -> bool:
    """Tell whether the gradient gives the same finite answer again. A random one does not."""
    return bool((objective.probe_gradient(theta) - gradient == 0).all())


def _slope_goes_on(objective: Objective, theta: Array, gradient: Array) -> bool:
    """Rule out a flat point cheaply: close to one, a tiny move changes the whole gradient."""
    steepness = np.linalg.norm(gradient)
    if not steepness:
        return False
    move = 2 * FOUR_DIGITS * np.linalg.norm(np.maximum(np.abs(theta), 1)) * gradient / steepness
    return bool(np.linalg.norm(objective.probe_gradient(theta - move) - gradient) < steepness)


def _flat_point_nearby(
    objective: Objective, hessian: Hessian, theta: Array, start: Array
) -> Minimum | None:
    """Find where the gradient vanishes by Newton's method, if that is within 4 digits of theta."""
    point, gradient = theta, objective.probe_gradient(theta)
    for _ in range(REFINEMENTS):
        point = point + hessian.newton_step(gradient)
        gradient = objective.probe_gradient(point)
    lengths = hessian.bowl(point, 0).lengths
    largest_term = (scale_of(theta, start) * lengths).max()
    point = np.where(np.abs(point * lengths) <= ROUNDING * largest_term, 0, point)
    bowl = hessian.bowl(point, objective.probe_loss(point))
    slope_left = np.abs(hessian.axes @ gradient).max()  # Newton's step ignores a straight stretch
    next_point = point + hessian.newton_step(gradient)  # at a cusp, the steps hop to and fro
    is_near = bowl.error(np.array([theta, next_point]), start).max() <= FOUR_DIGITS
    return bowl if is_near and slope_left <= FOUR_DIGITS * largest_term else None


def scale_of(theta: Array, start: Array) -> Array:
    """Return each parameter's size. One that has gone to 0 keeps that of its start, up to 1."""
    return np.asarray(np.maximum(np.abs(theta), np.minimum(np.abs(start), 1)))


def _sides(objective: Objective, bowl: Minimum, way: Array) -> tuple[int, int, bool]:
    """Go out both ways until the loss changes.

    Return on how many sides it is lower, on how many higher, and whether the bowl foretold that.
    """

    def changes(distance: float) -> Array:
        points = bowl.theta + distance * way, bowl.theta - distance * way
        return np.array([objective.probe_loss(point) - bowl.loss for point in points])

    is_float32 = float(np.float32(bowl.loss)) == bowl.loss
    last_digit = abs(bowl.loss) * (float(np.finfo(np.float32).eps) if is_float32 else EPS)
    noise = ABOVE_NOISE * np.fmax.reduce([last_digit, *np.abs(changes(NOISE_DISTANCE))])
    for distance in DISTANCES:
        change = changes(distance)
        lower, higher = int(np.sum(change < -noise)), int(np.sum(~(change <= noise)))
        if lower or higher == BOTH:
            break
    foretold = np.sum((bowl.root @ way * distance) ** 2)
    return lower, higher, bool(foretold / 2 < change.mean() < 2 * foretold)


def _is_a_floor(objective: Objective, bowl: Minimum, start: Array) -> bool:
    """Tell whether the loss came down to level ground as a hinge does, and did not just fade."""
    points = np.linspace(start, bowl.theta, 100)
    heights = np.array([objective.probe_loss(point) for point in points]) - bowl.loss
    above = heights[heights != 0]
    return bool(len(above) > 1 and above.min() > FADED * above.max() > 0)
