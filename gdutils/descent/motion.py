"""What the end of a history shows. Each test reads a stretch of steps, never just the last one."""

import numpy as np

from gdutils.support.arrays import Array

ROUNDING = 1e-12  # of a number: a smaller change may be rounding alone
EXPLOSION = 1e12  # times the first losses: beyond any swing that a run comes back from
LATELY = 10  # steps, which cover a swing of most bounces
FEWEST = 8  # steps from which to tell a bounce: two in each quarter
DYING_DOWN = 0.8  # a swing that shrinks to this share within a quarter of the run is ending
STAYS_PUT = 0.5  # of a swing's width: a centre that moves less is still inside the last swing
KEEPS_PACE = 0.5  # of the first half's rise: a steady rise adds all of it again in the second


def recent_loss(losses: Array) -> float:
    """Return the worst loss of late, which is all that a bouncing run can be relied on for."""
    last_quarter = len(losses) // 4 + 1  # in a short run, no more than this is recent
    return float(losses[-min(LATELY, last_quarter) :].max())


def has_moved(values: Array) -> bool:
    """Tell whether any of the rows differs from the last by more than rounding."""
    return bool((np.abs(values - values[-1]) > ROUNDING * np.abs(values[-1])).any())


def may_be_failing(thetas: Array, losses: Array, plain: bool) -> bool:
    """Tell whether a run may be diverging or stuck. Healthy plain steps never raise the loss."""
    last = losses[-LATELY:]
    rose = plain and bool((np.diff(last) > ROUNDING * np.abs(last[1:])).any())
    no_better = last[1:].max() >= losses[0]
    return bool(rose or no_better or is_frozen(thetas) or is_bouncing(thetas, losses))


def has_exploded(losses: Array) -> bool:
    """Tell whether the loss has grown out of all proportion, upwards or downwards."""
    first_size = max(np.abs(losses[:2]).max(), 1)  # a loss that starts near 0 has no size to go by
    return bool(abs(losses[-1]) > EXPLOSION * first_size)


def is_running_away(losses: Array) -> bool:
    """Tell whether even the lowest recent loss tops all of the first half, and is rising."""
    lowest, half = losses[-LATELY:].min(), len(losses) // 2
    first_half, third_quarter = losses[: half + 1].max(), losses[half : half + half // 2 + 1].min()
    # A bounce that grows towards a fixed width rises too, but by less and less.
    still_growing = lowest - third_quarter > KEEPS_PACE * (third_quarter - losses[0])
    return bool(lowest > first_half + ROUNDING * abs(first_half) and still_growing)


def is_frozen(thetas: Array) -> bool:
    """Tell whether theta has stood still for the last half of the run."""
    return not has_moved(thetas[[(len(thetas) - 1) // 2, -2, -1]])


def is_speeding_up(thetas: Array) -> bool:
    """Tell whether the last step is longer than the one halfway."""
    moves = np.linalg.norm(np.diff(thetas, axis=0), axis=1)
    noise = ROUNDING * np.linalg.norm(thetas[-1])
    return bool(len(moves) and moves[-1] > moves[len(moves) // 2] + noise)


def is_bouncing(thetas: Array, losses: Array) -> bool:
    """Tell whether the last half of the run goes to and fro, without calming down or moving on."""
    quarter = len(losses) // FEWEST * 2  # even, so that it holds both sides of a bounce alike
    if len(losses) < FEWEST:
        return False
    changes, noise = np.diff(losses[-2 * quarter :]), ROUNDING * abs(losses[-1])
    if (changes < -noise).all() or (changes > noise).all():
        return False
    earlier, later = thetas[-2 * quarter : -quarter], thetas[-quarter:]
    width_before, width = (np.linalg.norm(np.ptp(part, axis=0)) for part in (earlier, later))
    drift = np.linalg.norm(later.mean(axis=0) - earlier.mean(axis=0))
    goes_on = width >= DYING_DOWN * width_before
    return bool(has_moved(later) and goes_on and drift < STAYS_PUT * width)


def has_stopped_falling(losses: Array, step: int) -> bool:
    """Tell whether, long after `step`, the loss still comes back up to where it was then."""
    before, after = losses[max(step - LATELY, 1) : step + 1], losses[(step + len(losses)) // 2 :]
    return bool(after.max() >= before.min() - ROUNDING * abs(before.min()))


def is_zigzagging(thetas: Array, eta: Array) -> bool:
    """Tell whether the last step went back on the one before."""
    moves = np.diff(thetas[-3:], axis=0) / np.sqrt(eta)
    return bool(len(moves) == 2 and moves[0] @ moves[1] < 0)
