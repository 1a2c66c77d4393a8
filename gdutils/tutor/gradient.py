"""Decide whether a gradient belongs to a loss."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.functions import Function, Objective, as_function_of_theta
from gdutils.support.introspection import reads_float32
from gdutils.support.parameters import ArrayForm, ShapeError, read_parameters
from gdutils.support.text import listed, number
from gdutils.tutor.comparison import MOST_CALLS, Comparison, random_shares
from gdutils.tutor.ladder import SHARP
from gdutils.tutor.mistakes import Case, find_pattern
from gdutils.tutor.report import Check, Ruling, table_of
from gdutils.tutor.wording import GRADIENT, describe_gradient

SHIFT = 0.1  # of each parameter's size: enough to expose a formula, and still in the same region
MOST_SHRINKS = 9  # of that shift, each by 10, to stay inside the loss's domain
REPEATS = 20  # before blaming anyone: a loss with a few random values may repeat itself by chance
SAME = 1e-9  # two results that differ by less have only been summed in another order
SAME_REGION = 0.5  # of the loss: a point where it differs by more may be on another kind of slope
FURTHER = 4  # times theta: a sigmoid that has lost half its digits has lost them all by there


def check_gradient(loss: Function, gradient: Function, theta: Any) -> Check:
    """Compare `gradient` with measured slopes of `loss` at theta, and name any mistake.

    There is no tolerance to choose: each slope is measured with its own error bar.

    >>> check_gradient(lambda t: t @ t, lambda t: t, [1, 2])
    Wrong. Yours is 0.5 times the true gradient in every component. Did the square's 2 go missing?
    component   yours   measured
    theta[0]        1          2
    theta[1]        2          4
    Covered: all 2 components, one by one, at theta and at a point nearby.
    """
    functions = as_function_of_theta(loss, "loss"), as_function_of_theta(gradient, "gradient")
    form, point = read_parameters(theta, "theta")
    float32 = reads_float32((theta, *functions))
    with np.errstate(all="ignore"):
        check = _check(Objective(*functions, form), point, float32)
        if check.mistake and len(form.shape) > 1 and form.size in form.shape:
            flat = Objective(*functions, ArrayForm(point.shape))
            if np.isfinite(flat.probe_gradient(point)).all() and _check(flat, point, float32):
                reason = GRADIENT["column"].format(flat=point.shape, shape=form.shape)
                return Check("wrong", "shape", reason)
    return check


def _check(objective: Objective, theta: Array, float32: bool) -> Check:
    try:
        loss, yours = objective.both(theta)
    except ShapeError as error:
        return Check("wrong", "shape", str(error))
    if not math.isfinite(loss):
        return Check("unsure", None, GRADIENT["not_finite"])
    comparisons = [Comparison(objective, theta, float32)]
    for point in _points_nearby(objective, comparisons[0]):
        comparisons.append(Comparison(objective, point, float32))
        if _seen_enough(comparisons):
            break
        if comparisons[0].groups and objective.loss_calls > MOST_CALLS / 2:
            break
    check = _conclude(comparisons, objective.form.names())
    if check:
        return check
    if (random := _randomness(objective, theta, loss, yours)) is not None:
        return random
    blamed = next((c.theta for c in comparisons if c.wrong), None)
    if blamed is not None and _saturates(objective, blamed, float32):
        return Check("unsure", None, GRADIENT["saturated"])
    return check


def _points_nearby(objective: Objective, first: Comparison) -> Iterator[Array]:
    """Yield points that are special in no way: at zeros or ones, wrong formulas can agree."""
    own, random = np.abs(first.theta), np.random.default_rng(1)
    reach = np.maximum(own, first.reach)
    for sizes in (np.where(reach > 0, reach, 1), np.maximum(own, 1)):
        shift = SHIFT * random_shares(random, own.size)
        moves = [shift * sizes / 10**shrink for shrink in range(MOST_SHRINKS)]
        if (point := _nearby(objective, first, moves)) is not None:
            yield point


def _nearby(objective: Objective, first: Comparison, moves: list[Array]) -> Array | None:
    """Take the longest move that keeps to theta's region, or else to the functions' domain."""
    theta, furthest = first.theta, None
    for move in moves:
        for point in (theta + move, theta + abs(move), theta - abs(move)):
            loss = objective.probe_loss(point)
            if not math.isfinite(loss) or _gradient_refuses(objective, point):
                continue
            # A move beyond theta's own size is a guess, and may land where the loss saturates.
            modest = (abs(move) <= SHIFT * abs(theta)).all()
            if modest or abs(loss - first.loss) <= SAME_REGION * abs(first.loss):
                return point
            furthest = point if furthest is None else furthest
            break
    return furthest


def _gradient_refuses(objective: Objective, point: Array) -> bool:
    try:
        objective.gradient(point)
    except Exception:
        return True
    return False


def _unvouched(comparisons: list[Comparison]) -> list[tuple[int, ...]]:
    """Return the components, or groups, that no point has measured well."""
    vouched = {row.members for c in comparisons for row in c.rows if row.tight}
    # The loss ignores a dead unit's weights, and then a gradient of zero is right.
    ignored = [{row.members for row in c.rows if not row.yours} & c.level for c in comparisons]
    first = comparisons[0]
    covered = [row.members for row in first.groups or first.singles]
    if first.groups and any(all(row.tight for row in c.groups) for c in comparisons):
        return []  # each point has groups of its own
    return [m for m in covered if m not in vouched and not all(m in level for level in ignored)]


def _all_vouched(comparisons: list[Comparison]) -> bool:
    return any(row.tight for c in comparisons[1:] for row in c.rows) and not _unvouched(comparisons)


def _seen_enough(comparisons: list[Comparison]) -> bool:
    if any(c.wrong for c in comparisons):  # it takes two slopes to show a pattern
        return sum(row.known for c in comparisons for row in c.rows) > 1
    return _all_vouched(comparisons)


def _randomness(objective: Objective, theta: Array, loss: float, yours: Array) -> Check | None:
    """Report functions that do not give the same answer twice."""
    losses, gradients = zip(*(objective.both(theta) for _ in range(REPEATS)), strict=True)
    if not np.allclose(losses, loss, rtol=SAME, atol=0):
        return Check("unsure", None, GRADIENT["random_loss"])
    if np.allclose(gradients, yours, rtol=SAME, atol=0, equal_nan=True):
        return None
    growth = np.diff(gradients, axis=0)
    if growth.any() and np.allclose(growth, growth[0], rtol=SHARP, atol=0):
        return Check("wrong", "other", GRADIENT["growing_gradient"])
    return Check("unsure", None, GRADIENT["random_gradient"])


def _saturates(objective: Objective, theta: Array, float32: bool) -> bool:
    """Tell whether the loss, not the gradient, may be at fault: it is close to breaking down."""
    outer, inner = objective.probe_loss(theta * FURTHER), objective.probe_loss(theta / FURTHER)
    if math.isfinite(outer) or not math.isfinite(inner):
        return False
    calmer = Comparison(objective, theta / FURTHER, float32)
    return any(row.tight for row in calmer.rows) and not calmer.wrong


def _conclude(comparisons: list[Comparison], names: list[str]) -> Check:
    first = comparisons[0]
    shown = next((c for c in comparisons if c.wrong), first)

    def report(verdict: Ruling, reason: str, mistake: str | None = None) -> Check:
        table = table_of([row for row in shown.singles if row.wrong], names, "measured")
        return Check(verdict, mistake, reason, _coverage(comparisons, shown), shown.rows, table)

    if shown.wrong:
        if all(row.members in c.borderline for c in comparisons for row in c.rows if row.wrong):
            return report("unsure", GRADIENT["borderline"])
        if all(c.loss == first.loss and len(c.level) == len(c.rows) for c in comparisons):
            return report("wrong", GRADIENT["constant_loss"], "other")
        pattern = find_pattern([Case(c.rows, c.yours) for c in comparisons])
        if not all(math.isfinite(row.yours) for row in shown.rows if row.wrong):
            return report("wrong", GRADIENT["gradient_not_finite"], pattern.kind)
        unchanged = [np.array_equal(c.yours, first.yours) for c in comparisons[1:]]
        if pattern.factor is None and shown is not first and all(unchanged):
            return report("wrong", GRADIENT["constant_gradient"], "other")
        return report("wrong", describe_gradient(pattern, names), pattern.kind)
    if first.kinks:
        members, sides = next(iter(first.kinks.items()))
        left, right = (number(s if abs(s) > SHARP * max(map(abs, sides)) else 0, 3) for s in sides)
        reason = GRADIENT["kink_in" if len(members) == 1 else "kink"]
        return report("unsure", reason.format(name=names[members[0]], left=left, right=right))
    if not all(math.isfinite(row.right + row.yours) for row in first.rows):
        return report("unsure", GRADIENT["edge"])
    if _all_vouched(comparisons):
        return report("right", GRADIENT["right"])
    if not any(row.tight for c in comparisons for row in c.rows):
        return report("unsure", GRADIENT["noise"])
    if doubtful := [names[j] for members in _unvouched(comparisons) for j in members]:
        return report("unsure", GRADIENT["partly"].format(names=listed(doubtful)))
    return report("unsure", GRADIENT["one_point"])


def _coverage(comparisons: list[Comparison], shown: Comparison) -> str:
    size = shown.theta.size
    what = f"all {size} components, one by one" if size > 1 else "the one slope"
    if shown.groups:
        what = (
            f"all {size:,} components in {len(shown.groups)} groups, each along a random "
            f"direction, and {len(shown.singles)} of them one by one"
        )
    where = ("at theta", "at theta and at a point nearby", "at theta and at two points nearby")
    text = f"Covered: {what}, {where[len(comparisons) - 1]}."
    return text if shown is comparisons[0] else f"{text} The table is from nearby."
