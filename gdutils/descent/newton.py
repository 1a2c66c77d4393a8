"""Find where a gradient vanishes by Newton's method, and what kind of place that is."""

import math
from typing import Literal, NamedTuple

import numpy as np

from gdutils.descent.hessian import FLAT, Hessian
from gdutils.minimum import Minimum
from gdutils.support.arrays import EPS, Array
from gdutils.support.functions import Objective
from gdutils.support.progress import Work
from gdutils.tutor.gradient import check_gradient
from gdutils.tutor.report import Check

NEAR = 1e-3  # of a parameter's size, or of 1: a resting place further off is not looked into
ABOVE_NOISE = 10  # a value must be this many times its noise to count
MOST_ROUNDS = 100  # Newton's method needs about 5 in a bowl, and 30 in a bent valley
FEW_ROUNDS = 10  # which is enough wherever it is close to its goal
SEARCH_CALLS = 4000  # of the loss, in one search
MOST_DOUBLINGS = 60  # of a step, or halvings: more than a float has binary digits
PROBES = 2 * 10.0 ** np.arange(-4, 1)  # of a parameter's size, from just beyond the 4 digits
NOISE_PROBE = 1e-6  # far below those, yet enough to change how float32 rounds
NOISE_SAMPLES = 4  # random nudges: one could happen to round as the point itself does
# Twice as far from the bottom, a bowl has risen 4 times as much, a kink 2 times and t⁴ 16 times.
LIKE_A_KINK, LIKE_A_QUARTIC = 3, 8
FIRST_REACH = 0.5  # of a parameter's size: a search begins close by, so as not to leap a valley
RAY = 2.0 ** np.arange(-10, 11)  # from a thousandth of the way travelled, to a thousand times it
LANDING = 0.01  # of the way: how far before a slope's end to look at its size
SEGMENT = (0, 1e-4, 1e-2, 0.1, 0.25, 0.5, 0.75, 1)  # denser at first, since the end may be far
FADED = 1e-9  # of a slope's first size: it has died away, and was not cut off


class Rest(NamedTuple):
    """A place where the student's gradient vanishes. `bowl` measures the distance to it."""

    kind: Literal["minimum", "wrong_gradient", "summit", "saddle", "ledge", "level"]
    bowl: Minimum
    check: Check | None = None
    smooth: bool = True  # the loss rises as a square, so that its curvatures mean something

    @property
    def sole_minimum(self) -> Minimum | None:
        """The bowl, if it is a true one, and every run that comes near must end at its bottom."""
        is_sole = self.kind == "minimum" and self.bowl.rank == self.bowl.theta.size
        return self.bowl if is_sole and self.smooth else None


def could_be_near_rest(objective: Objective, theta: Array) -> bool:
    """Tell, for two gradients, whether the slope could run out within a short distance."""
    gradient = objective.probe_gradient(theta)
    change = _change_nearby(objective, theta, gradient)
    return bool(np.isfinite(gradient).all() and not change < np.linalg.norm(gradient))


def _change_nearby(objective: Objective, theta: Array, gradient: Array) -> float:
    if not gradient.any():
        return math.inf
    move = gradient / np.abs(gradient / _reach(theta)).max()
    return float(np.linalg.norm(objective.probe_gradient(theta - move) - gradient))


def _reach(theta: Array) -> Array:
    return NEAR * np.maximum(np.abs(theta), 1)


def is_within_reach(point: Array, theta: Array) -> bool:
    """Tell whether a point is close enough to theta to share its resting place."""
    return bool((np.abs(point - theta) <= _reach(theta)).all())


def rest_near(objective: Objective, theta: Array, start: Array) -> Rest | None:
    """Return the resting place next to theta, if there is one."""
    point = theta
    loss, gradient = objective.probe_both(theta)
    change = _change_nearby(objective, theta, gradient)
    last_call = objective.loss_calls + SEARCH_CALLS
    hessian = Hessian(objective, point, gradient)
    lengths = hessian.bowl(point, loss).lengths
    sizes = []  # of the steps
    for _ in range(MOST_ROUNDS):
        step = hessian.newton_step(gradient)
        point = point + step
        loss, gradient = objective.probe_both(point)
        if not is_within_reach(point, theta) or objective.loss_calls > last_call:
            return None
        sizes.append(np.abs(step * lengths).max())
        largest = max(np.abs(point * lengths).max(), sizes[0])
        no_shorter = sizes[-1] >= min(sizes[:-2], default=math.inf)  # than two rounds ago
        if sizes[-1] <= FLAT * largest or no_shorter:
            break  # what is left of the step is rounding
    # Steps that do not die down are noise, and a slope that is left is a straight stretch.
    unsettled = (np.abs(step) > NEAR * _reach(theta)).any()
    still_sloping = np.linalg.norm(gradient) > NEAR * change
    if unsettled or still_sloping or not math.isfinite(loss + gradient.sum()):
        return None
    miss = hessian.rounding_miss(point, np.abs([point, start]).max())
    noise = np.abs(step) + miss + ABOVE_NOISE * EPS * largest / lengths
    point = np.where(np.abs(point) > ABOVE_NOISE * noise, point, 0)
    return _classify(objective, hessian.bowl(point, loss), hessian, start)


def _classify(objective: Objective, bowl: Minimum, hessian: Hessian, start: Array) -> Rest:
    """Probe the loss itself both ways along each axis, further out until it has changed."""
    theta, here = bowl.theta, objective.probe_loss(bowl.theta)
    sizes = bowl.sizes if theta.any() else np.ones(theta.size)
    shares = np.random.default_rng(0).uniform(-1, 1, (NOISE_SAMPLES, theta.size))
    nudges = NOISE_PROBE * sizes * shares
    wobbles = [abs(objective.probe_loss(theta + nudge) - here) for nudge in nudges]
    noise = ABOVE_NOISE * np.fmax.reduce([*wobbles, EPS * abs(here)])

    def changes_along(move: Array) -> Array:
        return np.array([objective.probe_loss(theta + way) - here for way in (move, -move)])

    falls, rises, smooth = [], [], True  # for each axis, on how many sides
    for axis in hessian.axes:
        for distance in PROBES:
            move = distance * axis / np.abs(axis / sizes).max()
            changes = changes_along(move)
            lower, higher = (changes < -noise).sum(), (~(changes <= noise)).sum()
            if lower or higher == 2:
                break
        falls.append(lower)
        rises.append(higher)
        growth = changes_along(2 * move).sum() / changes.sum()
        smooth &= bool(LIKE_A_KINK < growth < LIKE_A_QUARTIC)
    if any(falls):
        check = check_at(objective, theta)
        if check.mistake not in (None, "scale"):
            return Rest("wrong_gradient", bowl, check)
        if min(falls) == 2:
            return Rest("summit", bowl)
        return Rest("saddle" if 2 in falls else "ledge", bowl)
    # A loss that has come down to exactly 0, as a hinge loss can, has nowhere lower to go.
    fell_to_zero = here == 0 and objective.probe_loss(start) > 0
    at_the_floor = fell_to_zero and not falls_for_ever(objective, start, theta)
    return Rest("minimum" if 2 in rises or at_the_floor else "level", bowl, smooth=smooth)


def check_at(objective: Objective, theta: Array) -> Check:
    """Check the student's gradient at a point of our choosing."""
    try:
        return check_gradient(*objective.functions, objective.form.restore(theta))
    except Exception as error:
        return Check("unsure", None, str(error))


def search(objective: Objective, start: Array) -> Work[Array]:
    """Go downhill by damped Newton steps until none helps. Return the points on the way."""
    path, last_call = [start], objective.loss_calls + SEARCH_CALLS
    while len(path) <= MOST_ROUNDS and objective.loss_calls < last_call:
        yield "Looking for the nearest minimum."
        theta = path[-1]
        loss, gradient = objective.probe_both(theta)
        if not np.isfinite(gradient).all() or not gradient.any():
            break
        hessian = Hessian(objective, theta, gradient)
        step = hessian.downhill_step(gradient)
        share = best_share(objective, theta, step, longest=1 if hessian.convex else math.inf)
        if not share or (np.abs(share * step) <= FLAT * np.abs(theta)).all():
            break
        path.append(theta + share * step)
    return np.array(path)


def nearest_flat_place(objective: Objective, theta: Array) -> Array | None:
    """Follow undamped Newton steps, which head for a saddle or a summit as gladly as a minimum."""
    for _ in range(FEW_ROUNDS):
        gradient = objective.probe_gradient(theta)
        step = Hessian(objective, theta, gradient).newton_step(gradient)
        theta = theta + step
        if is_within_reach(theta - step, theta):
            return theta if could_be_near_rest(objective, theta) else None
    return None


def best_share(objective: Objective, theta: Array, step: Array, longest: float) -> float:
    """Return how much of a step to take, within a factor of 2, or 0 if none lowers the loss."""
    here = objective.probe_loss(theta)
    share = min(longest, FIRST_REACH / np.abs(step / np.maximum(np.abs(theta), 1)).max())
    loss = objective.probe_loss(theta + share * step)
    for factor in (2, 0.5):
        for _ in range(MOST_DOUBLINGS):
            other = min(factor * share, longest)
            there = objective.probe_loss(theta + other * step) if other != share else math.nan
            if not (there < loss or (factor < 1 and not loss < here)):
                break
            share, loss = other, there
    return share if loss < here else 0.0


def slopes_down(objective: Objective, start: Array, end: Array) -> bool:
    """Tell whether the straight way from `start` to `end` crosses no ridge."""
    losses = np.array([objective.probe_loss(start + share * (end - start)) for share in SEGMENT])
    return bool((np.diff(losses) <= FADED * abs(losses[0])).all())


def falls_for_ever(objective: Objective, start: Array, end: Array) -> bool:
    """Tell whether the loss falls all along the ray from `start` through `end`."""
    way = end - start

    def at(share: float) -> tuple[float, float]:
        loss, gradient = objective.probe_both(start + share * way)
        return loss, float(gradient @ way)

    lowest, steepest = at(0)
    falling, level = 0.0, math.inf  # the last share with a slope, and the first after it with none
    for share in RAY:
        loss, slope = at(share)
        if loss == -math.inf:
            return True
        steepest = min(steepest, slope)
        # Where a loss has lost its digits and is NaN, the gradient still shows the way.
        if loss > lowest + FADED * abs(steepest) or not slope <= FADED * abs(steepest):
            return False
        lowest = min(lowest, loss)
        if slope < 0:
            falling, level = share, math.inf
        else:
            level = min(level, share)
    if level == math.inf or not falling:
        return bool(falling)
    # The slope has reached exactly 0. At a hinge it does so at once, and that is a minimum.
    while level - falling > LANDING * level:
        middle = (falling + level) / 2
        falling, level = (middle, level) if at(middle)[1] < 0 else (falling, middle)
    return bool(at(2 * falling - level)[1] > FADED * steepest)
