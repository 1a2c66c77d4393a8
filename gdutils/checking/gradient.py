"""Decide whether a gradient belongs to a loss."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gdutils.checking.comparison import MOST_CALLS, Survey, probe
from gdutils.checking.mistakes import name_mistake
from gdutils.checking.report import Check, Mistake, Verdict, parameter_names
from gdutils.support.arrays import (
    Array,
    Function,
    ShapeError,
    as_function,
    as_numbers,
    gradient_at,
    loss_at,
)
from gdutils.timing import Counted


def check_gradient(loss: Function, gradient: Function, theta: Any) -> Check:
    """Compare `gradient` with measured slopes of `loss` at theta, and name any mistake.

    There is no tolerance to choose: each slope is measured with its own error bar.

    >>> check_gradient(lambda t: t @ t, lambda t: t, [1, 2])
    Wrong. Yours is 0.5 times the true gradient in every component: did the square's 2 go missing?
    component                yours        measured
    theta[0]                     1               2
    theta[1]                     2               4
    Covered: all 2 components, one by one.
    """
    counted, gradient = Counted(as_function(loss, "loss")), as_function(gradient, "gradient")
    point = as_numbers(theta, "theta")
    with np.errstate(all="ignore"):
        here = loss_at(counted, point)
        try:
            yours = gradient_at(gradient, point)
        except ShapeError as error:
            return Check("wrong", "shape", str(error))
        if not math.isfinite(here):
            advice = "Try a theta inside its domain, and look for missing values in its data."
            return Check("unsure", None, f"The loss is not finite at this theta. {advice}")
        # Numbers that fit in a float32 may have been worked out in one.
        coarse = np.asarray(theta).dtype in (np.float32, np.float16) or _is_single(yours)
        surveys = _survey_until_sure(counted, gradient, point, here, coarse)
        # A random loss may repeat itself by chance, so ask more often before blaming anyone.
        repeats = 1 if surveys[0].tight and not surveys[0].wrong else 20
        if any(abs(probe(counted, point) - here) > 1e-9 * abs(here) for _ in range(repeats)):
            reason = "The loss is random: it gave two values for the same theta."
            return Check("unsure", None, f"{reason} Try fixing the seed, or the batch, inside it.")
        blamed = next((survey.theta for survey in surveys if survey.wrong), None)
        if blamed is not None and _saturates(counted, gradient, blamed, coarse):
            return Check(
                "unsure",
                None,
                "Yours is right at theta / 4 but not around theta, and further out the loss is not "
                "finite. It may be losing its digits here, as log(1 - sigmoid(z)) does for a large "
                "z. Try a smaller theta, or write the loss with np.logaddexp.",
            )
        return _conclude(surveys)


def _saturates(loss: Counted, gradient: Function, theta: Array, coarse: bool) -> bool:
    """Tell whether the loss, not the gradient, may be at fault: it is close to breaking down."""
    if math.isfinite(probe(loss, 4 * theta)) or not math.isfinite(probe(loss, theta / 4)):
        return False
    calmer = Survey(loss, gradient, theta / 4, coarse)
    return calmer.convincing and not calmer.wrong


def _is_single(values: Array) -> bool:
    """Tell whether the values use all of a float32's digits and no more."""
    short = np.frexp(values)[0] * 2**12 % 1 == 0
    return bool((values.astype(np.float32) == values).all() and not short.all())


def _survey_until_sure(
    loss: Counted, gradient: Function, theta: Array, here: float, coarse: bool
) -> list[Survey]:
    surveys = [Survey(loss, gradient, theta, coarse)]
    points = _nearby(loss, theta, here)
    while not _enough(surveys) and (not surveys[0].groups or loss.calls < MOST_CALLS * 2 / 3):
        if (point := next(points, None)) is None:
            break
        surveys.append(Survey(loss, gradient, point, coarse))
    return surveys


def _enough(surveys: list[Survey]) -> bool:
    if any(survey.wrong for survey in surveys):
        # One number is a multiple of any other, and a factor may vary from place to place.
        several = sum(row.tight for survey in surveys for row in survey.rows) > 1
        return several and (len(surveys) > 1 or name_mistake(surveys)[0] != "scale")
    # At zero, whole terms vanish from a gradient, and their mistakes with them.
    return surveys[-1].tight and bool(surveys[-1].theta.any())


def _nearby(loss: Counted, theta: Array, here: float) -> Iterator[Array]:
    """Yield points near theta and inside the domain: by its own size, then by a size of 1."""
    random = np.random.default_rng(1)
    shift = random.uniform(0.05, 0.1, theta.shape) * random.choice([-1, 1], theta.shape)
    for relative in (True, False) if theta.all() else (False,):
        move = shift * (np.abs(theta) if relative else np.maximum(np.abs(theta), 1))
        inside = None
        for shrink in range(9):
            tries = (np.asarray(theta + way / 10**shrink) for way in (move, abs(move), -abs(move)))
            changes = ((abs(probe(loss, point) - here), point) for point in tries)
            change, point = next((c for c in changes if math.isfinite(c[0])), (math.nan, theta))
            # A size of 1 is a guess, and may land where the loss saturates.
            if change <= (math.inf if relative else abs(here) / 2):
                inside = point
                break
            if inside is None and math.isfinite(change):
                inside = point
        if inside is not None:
            yield inside


def _conclude(surveys: list[Survey]) -> Check:
    first = surveys[0]
    shown = next((survey for survey in surveys if survey.wrong), first)

    def report(verdict: Verdict, reason: str, mistake: Mistake | None = None) -> Check:
        rows = tuple(shown.measured)
        return Check(verdict, mistake, reason, _coverage(surveys, shown), rows, first.theta.shape)

    faults = [row for survey in surveys for row in survey.measured if row.wrong]
    if faults and all(row.borderline for row in faults):
        return report(
            "unsure",
            "Yours differs by little more than float32 rounding would explain. Try float64 data. "
            "If it is that already, look for a very small term that is left out.",
        )
    if faults:
        mistake, cause = name_mistake(surveys)
        return report("wrong", cause, mistake)
    convinced = any(survey.convincing for survey in surveys)
    advice = f"{'A little way off, yours is right. ' * convinced}Try another theta."
    for row in first.measured:
        if row.kink:
            single = len(row.members) == 1
            name = parameter_names(first.theta.shape)[row.members[0]]
            left, right = (s if abs(s) > 1e-4 * max(map(abs, row.kink)) else 0 for s in row.kink)
            sides = f" in {name}: its slope is {left:.3g} on the left and {right:.3g} on the right"
            reason = f"The loss has a kink here{sides * single}, so no one gradient is true."
            return report("unsure", f"{reason} {advice}")
        if not math.isfinite(row.slope + row.yours):
            reason = "This theta is at the edge of a domain: the loss or the gradient stops being"
            return report("unsure", f"{reason} finite, so there is no slope to compare. {advice}")
    if convinced:
        return report("right", "Your gradient matches the measured slopes of the loss.")
    return report(
        "unsure",
        "The slopes are too small to tell from noise: the loss is flat, jumpy or coarsely rounded "
        "here, or the gradient is random. Try float64 throughout, or another theta.",
    )


def _coverage(surveys: list[Survey], shown: Survey) -> str:
    first, size = surveys[0], shown.theta.size
    text = f"Covered: all {size} components, one by one." if size > 1 else ""
    if shown.groups:
        text = (
            f"Covered: all {size:,} components in {len(shown.groups)} groups, each along a random "
            f"direction, and {len(shown.rows)} of them one by one."
        )
    vouched = {row.members for survey in surveys for row in survey.rows if row.tight}
    rough = [row for row in first.rows if row.members not in vouched]
    if 0 < len(rough) < len(first.rows) and not shown.wrong:
        text += f" Of those, {len(rough)} could only be seen to be small beside the rest."
    if len(surveys) > 1 and not first.wrong:
        why = (
            "Theta is zero, where mistakes can hide"
            if first.tight
            else "Some slopes vanish at theta, as at a minimum, or are unclear"
        )
        text += f" {why}, so the check looked nearby too."
        text += " The table is from there." * shown.wrong
    return text.strip()
