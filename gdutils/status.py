"""How a run's status is decided: from the steps that it took, and the ground where they ended."""

from bisect import bisect_left
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from gdutils.descent import LATELY, Descent
from gdutils.ground import FOUR_DIGITS, Place, scale_of
from gdutils.hessian import ROUNDING
from gdutils.setup import TOL
from gdutils.support.arrays import Array

EXPLOSION = 1e12  # times the first loss: beyond any swing that a run comes back from


class Ending(NamedTuple):
    """How a run ended, and after how many steps."""

    status: Literal["converged", "stuck", "out_of_steps", "diverged"]
    steps: int
    place: Place | None = None  # the ground under it, if it is converged or stuck


def ending_of(descent: Descent, n_iters: int) -> Ending:
    """Judge a descent as it stood after `n_iters` steps. The first rule that fits decides."""
    setup, steps = descent.setup, min(n_iters, descent.taken)
    thetas, losses = descent.thetas[: steps + 1], descent.losses[: steps + 1]
    if descent.broke_at is not None and n_iters > steps:
        return Ending("diverged", steps)

    place = descent.arrived_at if steps == descent.taken else None
    if place is None and (setup.problem.exact_minimum or _has_all_but_stopped(thetas)):
        place = setup.place_of(thetas[-1])
    if place and place.kind == "minimum" and not _was_thrown_there(thetas, losses, place):
        return Ending("converged", _steps_to_arrive(descent, thetas, place), place)
    if _is_running_away(descent, losses):
        return Ending("diverged", steps)
    if place and place.kind != "slope" and not _is_speeding_up(thetas):
        return Ending("stuck", steps, place)
    # Plain steps on least squares never come to rest on a slope. They only crawl.
    if place and place.kind == "slope" and not setup.formula and _has_come_to_rest(thetas):
        return Ending("stuck", steps, place)
    return Ending("out_of_steps", steps)


def ends_higher(losses: Array) -> bool:
    """Tell whether the last loss is above the first, by more than rounding."""
    return bool(losses[-1] > losses[0] + ROUNDING * abs(losses[0]))


def has_exploded(losses: Array) -> bool:
    """Tell whether the loss has grown out of all proportion, upwards or downwards."""
    return bool(abs(losses[-1]) > EXPLOSION * max(abs(losses[0]), 1))


def _has_all_but_stopped(thetas: Array) -> bool:
    """Tell whether both ends of the last step could be within 4 digits of one point."""
    longest = 2 * FOUR_DIGITS * np.abs(thetas[[0, -1]]).max()
    return len(thetas) > 1 and bool(np.abs(thetas[-1] - thetas[-2]).max() <= longest)


def _was_thrown_there(thetas: Array, losses: Array, place: Place) -> bool:
    """Tell whether a run was thrown up onto a plateau, which is no success however flat it is."""
    has_moved = place.bowl and place.bowl.error(thetas[0], thetas[0]) > FOUR_DIGITS
    return bool(not place.clean and ends_higher(losses) and has_moved)


def _steps_to_arrive(descent: Descent, thetas: Array, place: Place) -> int:
    """Return the step at which the run came within `tol`. A look may notice that only later."""
    is_within_tol = partial(descent.setup.is_within_tol, bowl=place.bowl)
    return min(bisect_left(thetas, True, key=is_within_tol), len(thetas) - 1)


def _is_running_away(descent: Descent, losses: Array) -> bool:
    """Tell whether the loss has exploded, or is at its highest and rising ever faster."""
    if exact := descent.setup.formula:  # then eta beyond the limit is proof, however slow the rise
        rises = len(losses) > 1 and losses[-1] > losses[-2]
        return bool(rises and exact.curvatures(descent.eta).max(initial=0) > 2 + ROUNDING)
    changes = np.diff(losses[-LATELY - 1 :])
    ever_faster = len(changes) == LATELY and changes[0] > 0 and (np.diff(changes) > 0).all()
    return has_exploded(losses) or bool(ever_faster and losses[-1] == losses.max())


def _has_come_to_rest(thetas: Array) -> bool:
    """Tell whether theta has moved, and then kept its first 8 digits for a quarter of the run.

    A shorter stop may be a method's pause, and one at the start its warm-up.
    """
    lately = np.ptp(thetas[-max(LATELY, len(thetas) // 4) - 1 :], axis=0)
    rounding = ROUNDING * scale_of(thetas[-1], thetas[0]).max()
    has_moved = lately.max() < TOL * np.abs(thetas[-1] - thetas[0]).max()
    return bool(has_moved and (lately <= TOL * np.abs(thetas[-1]) + rounding).all())


def _is_speeding_up(thetas: Array) -> bool:
    """Tell whether any parameter is picking up speed, as one does that slides off a saddle."""
    moves = np.abs(np.diff(thetas[-2 * LATELY - 1 :], axis=0))
    earlier, later = moves[: len(moves) // 2], moves[len(moves) // 2 :]
    rounding = ROUNDING * np.abs(thetas[-1])
    return bool((later.max(axis=0) > earlier.max(axis=0, initial=0) + rounding).any())
