"""Set a gradient beside measured slopes at one point, and choose a second point to do it at."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.functions import Objective
from gdutils.tutor.patterns import Row
from gdutils.tutor.slopes import MARGIN, measure_slope, noise_in, shares, size_of

Indices = np.ndarray[Any, np.dtype[np.intp]]  # of one component, or of a group

QUICK_STEP = 1e-5  # of the parameter: the textbook step, the cube root of float64's rounding
SAME = 1e-6  # of a slope: what a few roundings of the data to float32 may change
SMOOTH = 0.1  # of a slope: if its two sides differ by more, there may be a kink
SHIFT = 0.1  # of each parameter: enough to expose a formula, and still in the same region
SHIFTS = SHIFT, -SHIFT, 1e-3, -1e-3  # the later ones are for a theta near its domain's edge
POWERS = 9  # a parameter near zero may belong to any unit from 1e-9 to 1e9


class Point:
    """The loss and the student's gradient at one theta."""

    def __init__(self, objective: Objective, theta: Array, both: tuple[float, Array]) -> None:
        self.objective, self.theta = objective, theta
        self.loss, self.yours = both

    def at(self, theta: Array) -> "Point":
        """Return another point of the same functions."""
        return Point(self.objective, theta, self.objective.probe_both(theta))

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.loss) and np.isfinite(self.yours).all())

    @cached_property
    def _loss_noise(self) -> float:
        return float(noise_in(self.objective.probe_loss, self.theta))

    @cached_property
    def _gradient_noise(self) -> Array:
        return np.nan_to_num(noise_in(self.objective.probe_gradient, self.theta))

    @cached_property
    def _names(self) -> list[str]:
        return self.objective.form.names()

    def _rise(self, members: Indices, direction: Array, step: float) -> float:
        moved = self.theta.copy()
        moved[members] += step * direction
        return self.objective.probe_loss(moved) - self.loss

    def sides(self, members: Indices) -> tuple[float, float]:
        """Return the slopes to the left and to the right, over the textbook step."""
        rise = partial(self._rise, members, _direction(len(members)))
        step = QUICK_STEP * float(np.median(size_of(self.theta[members])))
        return rise(-step) / -step, rise(step) / step

    def compare(self, members: Indices, typical: Array) -> Row:
        """Measure one component, or a group of them along a random direction.

        `typical` has the size of the terms that make up each slope, which sets its rounding.
        """
        name = self._names[members[0]] + (" and others" if len(members) > 1 else "")
        direction = _direction(len(members))
        yours = float(self.yours[members] @ direction)
        rounding = SAME * float(np.linalg.norm(typical[members]))
        left, right = self.sides(members)
        quick, is_smooth = (left + right) / 2, abs(left - right) < SMOOTH * abs(right)
        if is_smooth and abs(yours - quick) < SAME * abs(quick):  # no six digits agree by chance
            return Row(name, yours, quick, rounding + abs(yours - quick))
        rise = partial(self._rise, members, direction)
        size = float(np.median(size_of(self.theta[members])))
        slope, error = measure_slope(rise, size, self.loss, self._loss_noise, yours)
        if abs(yours - slope) > error + rounding:  # the gradient is rounded too
            error += MARGIN * float(np.linalg.norm(self._gradient_noise[members]))
        return Row(name, yours, slope, error + rounding)


def _direction(count: int) -> Array:
    """Return a direction in which no two mistakes cancel. For one component it is 1."""
    return np.asarray(shares(count) / shares(1) * (-1) ** np.arange(count))


def point_nearby(first: Point) -> Point | None:
    """Return a second point, if there is one: at zeros or ones, a wrong formula can agree."""
    points = (_shifted(first, shift) for shift in SHIFTS)
    return next(filter(None, points), None)


def _shifted(first: Point, shift: float) -> Point | None:
    """Move each parameter by a share of its size, or of a unit if it is smaller than that.

    The unit is 1 if that suits. It shrinks while the loss leaps, since far out the loss may
    saturate. It grows while the gradient stays as it was, since such a point shows nothing new.
    """
    theta = first.theta

    def moved(power: int) -> Point:
        sizes = np.where(abs(theta) < 10.0**power, 10.0**power, -theta)
        return first.at(theta + shift * shares(theta.size) * sizes)

    least_change = abs(moved(-POWERS).loss - first.loss)

    def is_modest(point: Point) -> bool:
        leaps = abs(point.loss - first.loss) > abs(first.loss) + 2 * least_change
        return point.is_finite and not (leaps and first.loss)

    def is_alike(point: Point) -> bool:
        return bool(np.linalg.norm(point.yours - first.yours) < SHIFT * np.linalg.norm(first.yours))

    point = next(filter(is_modest, map(moved, range(0, -POWERS - 1, -1))), None)
    for power in range(1, POWERS + 1):
        if not (point and is_alike(point) and is_modest(further := moved(power))):
            break
        point = further
    return point
