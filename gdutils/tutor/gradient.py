"""Decide whether a gradient belongs to a loss."""

import math
from typing import Any

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.functions import Function, Objective, as_function_of_theta
from gdutils.support.parameters import ArrayForm, ShapeError, read_parameters
from gdutils.support.progress import Progress
from gdutils.support.text import listed, number
from gdutils.tutor.patterns import Pattern, Row, find_pattern
from gdutils.tutor.points import SAME, Indices, Point, point_nearby
from gdutils.tutor.report import Check, table_of

SLIGHT = 1e-4  # of a slope: what roundings to float32 can add up to in a long sum
TIGHT = 3e-3  # of a slope: agreement this close would expose a mistake of 1%
CALMER = 4, 16, 64  # divisors of theta. At 4, a sigmoid that had lost all 16 digits keeps 12
ONE_BY_ONE = 100  # parameters. Beyond that, a wrong gradient would take too many calls
SAMPLE = 24  # then this many groups and single components, which takes under 5,000
REPEATS = 20  # before anyone is blamed: a loss with a few random values may repeat by chance

SAID = {
    "right": "Your gradient matches the measured slopes of the loss.",
    "wrong": "The gradient and the loss disagree, and either may be at fault. The gradient",
    "column": "Your gradient passes with a flat theta of shape {flat}, but not with this one, of "
    "shape {shape}. A column minus a flat array broadcasts to a square. Use theta.ravel(), or give "
    "y the shape (n, 1) too.",
    "growing": "Your gradient changes from call to call at the same theta: each call adds the "
    "same amount. Does it add into an array that is never set back to zero?",
    "random_loss": "The loss changes from call to call at the same theta. If it is random, fix "
    "the seed or the batch inside it.",
    "random_gradient": "Your gradient changes from call to call at the same theta. If it is "
    "random, fix the seed or the batch inside it.",
    "not_finite": "The loss is not finite at this theta. Try a theta inside its domain, and look "
    "for missing values in its data.",
    "edge": "The loss or the gradient is not finite at or next to this theta, as at the edge of "
    "a domain. Try another theta.",
    "one_point": "Your gradient matches here, but no second point could be compared. Try another "
    "theta too.",
    "slight": "Your gradient differs in {names}, but by under one part in 10,000. Is the data in "
    "float32, or a very small term left out? Try float64 throughout.",
    "unmeasured": "Nothing is clearly wrong, but the slope in {names} is too small beside the loss "
    "to be measured. Try standardised float64 data, or another theta.",
    "flat": "The loss is flat around theta. Is it saturated or rounded, or does it read a variable "
    "in place of its argument? Try another theta.",
    "saturated": "Your gradient differs around theta, but matches nearer to zero. Do the formulas "
    "lose their digits here, as 1 - sigmoid(z) does, or is one branch wrong? Try a smaller theta.",
    "loose": "Nothing is clearly wrong, but the slope in {name} could not be measured well. It is "
    "{left} on the left and {right} on the right. Is there a kink, or is the loss coarsely "
    "rounded? Try another theta, and float64 throughout.",
}
QUESTIONS = {
    "0": "Does a loop or a slice stop short, or is it stored in an array of integers?",
    "0.5": "Did the square's 2 go missing?",
    "2": "Is there a 2 too many, or a 1/2 in the loss that cancels it?",
    "sign": "Is a subtraction the wrong way round, such as y - prediction?",
    "scale": "Is a sum taken for a mean, or a mean for a sum, or is a constant left out?",
    "order": "Does it list the parameters in theta's order, and is a transpose missing?",
    "constant": "It was the same at both points. Does it read a variable in place of its argument?",
    "not_finite": "Is there a 0/0 or a log(0), or does an exp overflow?",
    "other": "Is a term extra or left out, or an inner or outer derivative missing?",
}


def check_gradient(loss: Function, gradient: Function, theta: Any) -> Check:
    """Compare `gradient` with measured slopes of `loss`, at theta and nearby; name any mistake.

    There is no tolerance to choose: each slope is measured with its own error bar.

    >>> check = check_gradient(lambda t: t @ t, lambda t: t, [1, 2])
    >>> check.verdict, check.mistake, check.table[1]
    ('wrong', 'scale', ['theta[0]', '1', '2'])
    """
    functions = as_function_of_theta(loss, "loss"), as_function_of_theta(gradient, "gradient")
    form, flat = read_parameters(theta, "theta")
    with np.errstate(all="ignore"):
        check = _check(Objective(*functions, form), flat)
        if check.mistake and len(form.shape) > 1 and form.size in form.shape:
            flattened = Objective(*functions, ArrayForm(flat.shape))
            if np.isfinite(flattened.probe_gradient(flat)).all() and _check(flattened, flat):
                reason = SAID["column"].format(flat=flat.shape, shape=form.shape)
                return Check("wrong", "shape", reason)
    return check


def _check(objective: Objective, theta: Array) -> Check:
    try:
        first = Point(objective, theta, objective.both(theta))
    except ShapeError as error:
        return Check("wrong", "shape", str(error))
    if not math.isfinite(first.loss):
        return Check("unsure", None, SAID["not_finite"])
    points = [first]
    for _ in range(2 if theta.size == 1 else 1):  # a factor takes two slopes, and theta's may be 0
        points += filter(None, [point_nearby(points[-1])])
    check = Comparison(points).conclude()
    unsteady = _unsteadiness(first, 1 if check else REPEATS)
    return check if unsteady is None else unsteady


def _unsteadiness(point: Point, repeats: int) -> Check | None:
    """Report functions that do not give the same answer twice."""
    again = [point.at(point.theta) for _ in range(repeats)]
    if not np.allclose([repeat.loss for repeat in again], point.loss, rtol=SAME, atol=0):
        return Check("unsure", None, SAID["random_loss"])
    gradients = [repeat.yours for repeat in again]
    if np.allclose(gradients, point.yours, rtol=SAME, atol=0, equal_nan=True):
        return None
    growth = np.diff(gradients, axis=0)
    if growth.any() and np.ptp(growth, axis=0).max() < TIGHT * np.abs(growth).max():
        return Check("wrong", "other", SAID["growing"])
    return Check("unsure", None, SAID["random_gradient"])


class Comparison:
    """Every component of a gradient beside its measured slope, at each of some points."""

    def __init__(self, points: list[Point]) -> None:
        self.points, size = points, points[0].theta.size
        # A slope near zero is what is left of larger terms. The other point shows their size.
        self.typical = np.nan_to_num(np.abs([p.yours for p in points]), posinf=0).max(axis=0)
        self.is_grouped = size > ONE_BY_ONE
        self.groups = list(np.arange(size)[:, None])
        what = f"all {size} components, one by one" if size > 1 else "the one slope"
        if self.is_grouped:  # like with like, so that no large slope drowns a small one
            self.groups = np.array_split(np.argsort(self.typical), SAMPLE)
            what = f"all {size:,} components, in {SAMPLE} groups along random directions"
        where = "at theta and nearby" if points[1:] else "at theta"
        self.coverage = f"Covered: {what}, {where}."
        self.cases = self._measure(self.groups)

    def _measure(self, groups: list[Indices]) -> list[list[Row]]:
        """Return a row for each group, at each point."""
        cases: list[list[Row]] = [[] for _ in self.points]
        with Progress() as progress:
            for done, members in enumerate(groups):
                progress(f"Slope {done + 1} of {len(groups)}.")
                for point, rows in zip(self.points, cases, strict=True):
                    rows.append(point.compare(members, self.typical))
        return cases

    def conclude(self) -> Check:
        """Give the verdict."""
        faults = [
            (point, members)
            for point, rows in zip(self.points, self.cases, strict=True)
            for members, row in zip(self.groups, rows, strict=True)
            if row.differs(SLIGHT * float(np.linalg.norm(self.typical[members])))
        ]
        if not all(_agrees_nearer_zero(*fault) for fault in faults):
            return self._name_mistake(*faults[0])
        if doubt := SAID["saturated"] if faults else self._doubt():
            return Check("unsure", None, doubt, self.coverage, self.cases[0])
        caveat = " The smallest slopes could not be measured." if self._unmeasured() else ""
        return Check("right", None, SAID["right"], self.coverage + caveat, self.cases[0])

    def _doubt(self) -> str:
        """Say why a gradient with no clear fault cannot be called right, or nothing if it can."""
        if names := [row.name for rows in self.cases for row in rows if row.differs()]:
            return SAID["slight"].format(names=listed(list(dict.fromkeys(names))))
        if not self.points[0].is_finite:
            return SAID["edge"]
        allowances = np.array([[row.allowance for row in rows] for rows in self.cases])
        if np.linalg.norm(allowances, axis=1).max() >= TIGHT * np.linalg.norm(self.typical):
            at, worst = np.unravel_index(allowances.argmax(), allowances.shape)
            return _describe_loose(self.points[at], self.groups[worst], self.cases[at][worst])
        if (names := self._unmeasured()) and not self.is_grouped:  # any network has a few
            return SAID["unmeasured"].format(names=listed(names))
        return "" if self.points[1:] else SAID["one_point"]

    def _unmeasured(self) -> list[str]:
        """Name the slopes, other than zeros, in which no point would show a mistake of 1%."""
        return [
            rows[0].name
            for rows in zip(*self.cases, strict=True)
            if any(row.yours for row in rows)
            and not any(row.allowance < TIGHT * abs(row.right) for row in rows)
        ]

    def _name_mistake(self, shown: Point, members: Indices) -> Check:
        cases, coverage, whole = self.cases, self.coverage, []
        if self.is_grouped:
            sample = np.random.default_rng(0).choice(shown.theta.size, SAMPLE, replace=False)
            singles = np.union1d(sample, self._narrow_down(shown, members))
            cases, whole = self._measure(list(singles[:, None])), [p.yours for p in self.points]
            coverage += f" The mistake is named from {len(singles)} single components."
        if shown is not self.points[0]:
            coverage += " The table is from nearby."
        pattern = find_pattern(cases, "the measured one", whole)
        reason = f"{SAID['wrong']} {pattern.text} {self._question(pattern)}"
        rows = cases[self.points.index(shown)]
        table = table_of([row for row in rows if row.differs()], "measured")
        return Check("wrong", pattern.kind, reason, coverage, rows, table)

    def _narrow_down(self, point: Point, members: Indices) -> Indices:
        """Halve a group that disagrees until one component is left."""
        while len(members) > 1:
            half, rest = np.array_split(members, 2)
            members = half if point.compare(half, self.typical).differs() else rest
        return members

    def _question(self, pattern: Pattern) -> str:
        """Ask about the usual source of a pattern. It is never certain that this was the one."""
        if not all(point.is_finite for point in self.points):
            return QUESTIONS["not_finite"]
        if pattern.factor is not None:
            general = QUESTIONS["sign" if pattern.factor < 0 else "scale"]
            return QUESTIONS.get(number(pattern.factor, 3), general)
        if self.points[1:] and np.array_equal(self.points[0].yours, self.points[1].yours):
            return QUESTIONS["constant"]
        return QUESTIONS.get(pattern.kind, QUESTIONS["other"])


def _describe_loose(point: Point, members: Indices, row: Row) -> str:
    """Show what was seen of a slope whose error bar is too wide."""
    sides = point.sides(members)
    if not math.isfinite(row.allowance):
        return SAID["flat" if math.isfinite(sum(sides)) else "edge"]
    left, right = (number(s if abs(s) > TIGHT * max(map(abs, sides)) else 0, 3) for s in sides)
    return SAID["loose"].format(name=row.name, left=left, right=right)


def _agrees_nearer_zero(point: Point, members: Indices) -> bool:
    """Tell a wrong formula, which stays wrong, from a term that rounding has frozen or erased."""
    for divisor in CALMER:
        calmer = point.at(point.theta / divisor)
        if abs(calmer.loss) > SAME:  # a smaller one may be what is left of 1 - 0.999...
            break
    row = calmer.compare(members, np.abs(calmer.yours))
    return row.allowance < TIGHT * np.linalg.norm(calmer.yours) and not row.differs()
