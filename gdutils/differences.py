"""The numerical gradient, as a student would write it."""

from typing import Any

import numpy as np

from gdutils.support.arrays import as_positive
from gdutils.support.functions import Function, Objective, as_function_of_theta
from gdutils.support.parameters import read_parameters
from gdutils.support.progress import Progress


def numerical_gradient(loss: Function, theta: Any, epsilon: Any = 1e-5) -> Any:
    """Return central differences: (loss(theta + epsilon) - loss(theta - epsilon)) / (2 epsilon).

    >>> numerical_gradient(lambda t: t[0] ** 2 + 3 * t[1], [2, 1]).round(6)
    array([4., 3.])
    """
    form, point = read_parameters(theta, "theta")
    loss_at = Objective(as_function_of_theta(loss, "loss"), loss, form).loss
    nudges = np.broadcast_to(as_positive(epsilon, "epsilon", form.shape), form.shape).ravel()
    slopes, moved = np.empty_like(point), point.copy()
    with np.errstate(all="ignore"), Progress() as progress:
        for j, nudge in enumerate(nudges):
            moved[j] = point[j] + nudge
            ahead = loss_at(moved)
            moved[j] = point[j] - nudge
            behind = loss_at(moved)
            moved[j] = point[j]
            slopes[j] = (ahead - behind) / (2 * nudge)
            progress(f"Component {j:,} of {point.size:,}.")
    return form.restore(slopes)
