"""Decide whether a student's loop is gradient descent, from what it does."""

import inspect
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.functions import as_function
from gdutils.support.introspection import (
    Endless,
    argument_names,
    describe_error,
    line_limit,
    required_arguments,
)
from gdutils.support.text import counted, number, vector
from gdutils.tutor.expectations import real_numbers
from gdutils.tutor.mistakes import Case, case_of, find_pattern
from gdutils.tutor.report import Check, table_of
from gdutils.tutor.wording import LOOP, describe
from gdutils.update import steps

# Every parameter's slope depends on all the others, so the order of their updates shows.
HESSIAN, PULL = np.array([[4.0, 1, 0.5], [1, 3, -1], [0.5, -1, 2]]), np.array([1.0, 7, -2])
NAMES = ["theta[0]", "theta[1]", "theta[2]"]
ALLOWANCE = 1e-5  # of a step of about 1: float32 passes, and no slip is this small
ARGUMENTS = 4  # gradient, theta, eta and n_iters
COUNT_NAME = re.compile("iter|step|epoch|count|^n$")  # tells n_iters=100 from beta=0.9
MOST_LINES = 100_000  # a right loop runs a few hundred, so one that gets here has no end


class Trial(NamedTuple):
    start: Any
    eta: float
    n_iters: int


# Two of everything, so that nothing can be built in, and then a start of integers.
TRIALS = [Trial([2.0, -1.0, 3.0], 0.1, 4), Trial([-1.5, 0.5, 2.25], 0.03, 7)]
INTEGERS = Trial([2, -1, 3], 0.1, 4)


def true_gradient(theta: Any) -> Array:
    return np.asarray(HESSIAN @ np.asarray(theta, dtype=float) - PULL)


class Watched:
    """One call of a student's loop: where it asked for the gradient, and what it returned."""

    def __init__(self, loop: Callable[..., Any], start: Any, eta: float, n_iters: int) -> None:
        self.asked: list[Array] = []
        self.error: BaseException | None = None
        self.result: Any = None
        given = np.array(start)
        try:
            with line_limit(MOST_LINES):
                if _is_like_steps(loop):
                    self.result = islice(loop(self._gradient, given, eta), n_iters)
                else:
                    self.result = loop(self._gradient, given, eta, n_iters)
                if isinstance(self.result, Iterator):
                    self.result = [np.array(theta) for theta in self.result]
        except (Exception, Endless) as error:
            self.error = error
        self.changed_start = not np.array_equal(given, start)
        self.thetas = _read(self.result)

    def _gradient(self, theta: Any) -> Array:
        self.asked.append(np.array(theta, dtype=float))
        if self.asked[-1].shape != PULL.shape:
            raise ValueError(f"the gradient needs all of theta, but was given {theta!r:.60}")
        return true_gradient(theta)


def _is_like_steps(loop: Callable[..., Any]) -> bool:
    """Tell whether the loop is a generator that takes no count, and leaves stopping to us."""
    loop = inspect.unwrap(loop)
    takes_count = len(required_arguments(loop)) >= ARGUMENTS or any(
        map(COUNT_NAME.search, argument_names(loop)[ARGUMENTS - 1 :])
    )
    return inspect.isgeneratorfunction(loop) and not takes_count


def _read(result: Any) -> Array | None:
    """Return the last theta, or a history. Either may come with other results, in a tuple."""
    for candidate in [result, *result] if isinstance(result, tuple) else [result]:
        thetas = real_numbers(candidate)
        if thetas is not None and thetas.ndim in (1, 2) and thetas.shape[-1:] == PULL.shape:
            return thetas
    return None


def check_descent(loop: Callable[..., Any]) -> Check:
    """Run `loop(gradient, theta, eta, n_iters)` on a small problem, and name any mistake.

    It may return the last theta, or a history with or without the start, or yield each theta.

    >>> def loop(gradient, theta, eta, n_iters):
    ...     for _ in range(n_iters):
    ...         theta = theta + eta * gradient(theta)
    ...     return theta
    >>> check_descent(loop).mistake
    'sign'
    """
    as_function(loop, "loop")
    with np.errstate(all="ignore"):
        for trial in TRIALS:
            if (fault := _fault(loop, trial)) is not None:
                return fault
        # NumPy refuses `theta -= step` on integers aloud. Only a silent cut is the loop's fault.
        whole = Watched(loop, *INTEGERS)
        right = _right_path(INTEGERS, INTEGERS.n_iters)
        if whole.thetas is not None and not _is_path(whole.thetas, right):
            ends = {"result": vector(np.atleast_2d(whole.thetas)[-1]), "right": vector(right[-1])}
            return Check("wrong", "integers", LOOP["integers"].format(**ends), _setting(INTEGERS))
    return Check("right", None, LOOP["right"])


def _right_path(trial: Trial, n_iters: int) -> Array:
    start = np.array(trial.start, dtype=float)
    return np.array([start, *islice(steps(true_gradient, start, trial.eta), n_iters)])


def _same(one: Array, other: Array) -> bool:
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=ALLOWANCE)


def _is_path(thetas: Array, right: Array) -> bool:
    return any(_same(thetas, form) for form in (right[-1], right, right[1:]))


def _setting(trial: Trial) -> str:
    return f"The trial started at {vector(trial.start)}, with eta = {trial.eta}."


def _fault(loop: Callable[..., Any], trial: Trial) -> Check | None:
    run, right = Watched(loop, *trial), _right_path(trial, trial.n_iters)

    def wrong(mistake: str, sentence: str = "", **facts: Any) -> Check:
        reason = LOOP[sentence or mistake].format(n_iters=trial.n_iters, **facts)
        return Check("wrong", mistake, reason, _setting(trial))

    if isinstance(run.error, Endless):
        return wrong("count" if run.asked else "other", "endless", calls=len(run.asked))
    if run.error:
        hint = f"\n{LOOP['uncalled']}" if isinstance(run.error, TypeError) and not run.asked else ""
        return wrong("other", "raised", error=describe_error(run.error, loop) + hint)
    if run.thetas is None:
        shown = f"{run.result!r:.60}"
        if run.result is None:
            shown += ", as if a return were missing"
        return wrong("other", "unreadable", shape=PULL.shape, result=shown)
    if _is_path(run.thetas, right):
        return wrong("aliased", "start_changed") if run.changed_start else None
    if not run.asked:
        return wrong("other", "unused")
    if not _same(run.asked[0], right[0]):
        return wrong("other", "elsewhere", asked=vector(run.asked[0]))
    rows = np.atleast_2d(run.thetas)
    asked_again = len(run.asked) > 1
    never_moved = asked_again and all(_same(point, right[0]) for point in run.asked)
    on_path = asked_again and all(map(_same, run.asked, right))
    ends = {"result": vector(rows[-1]), "right": vector(right[-1])}
    if _same(rows[-1], right[0]) or (never_moved and _same(rows[-1], right[1])):
        return wrong("not_kept", "recorded" if on_path else "not_kept", **ends)
    if len(rows) > 2 and _same(rows[1], rows[-1]):
        return wrong("aliased", "same_array")
    if _same(rows[-1], right[-1]):
        return wrong("count", "rows", rows=len(rows))
    path = _right_path(trial, len(run.asked))
    for taken in range(len(path) - 1, 0, -1):  # from the end, since late thetas all look alike
        if _same(rows[-1], path[taken]):
            return wrong("count", taken=counted(taken, "step"))
    if on_path:
        return wrong("other", "recorded", **ends)
    check = _first_wrong_step(loop, trial, run, right)
    return wrong("other", "ends", **ends) if check is None else check


def _first_wrong_step(
    loop: Callable[..., Any], trial: Trial, run: Watched, right: Array
) -> Check | None:
    """Find the first theta that is off the path, by asking the loop for fewer steps."""
    step = 1
    for count in range(1, trial.n_iters + 1):
        shorter = Watched(loop, trial.start, trial.eta, count).thetas
        if shorter is None:
            return None
        theta = np.atleast_2d(shorter)[-1]
        # The loop may miscount too, so its own results tell which step comes next.
        if not (known := [k for k in range(trial.n_iters) if _same(theta, right[k])]):
            break
        step = known[0] + 1
    before = right[step - 1]
    moves = case_of(theta - before, right[step] - before, ALLOWANCE)
    mistake, reason = _name(moves, trial.eta, [p for p in run.asked if not _same(p, before)])
    table = table_of(moves.rows, NAMES, "right")
    where = f"The table shows the move in step {step}, from {vector(before)} at eta {trial.eta}."
    return Check("wrong", mistake, reason, where, table=table)


def _name(moves: Case, eta: float, asked_elsewhere: list[Array]) -> tuple[str, str]:
    """Return the mistake that would give this move, and a sentence about it."""
    borrowed = np.zeros(len(NAMES), dtype=bool)
    for point in asked_elsewhere:
        explained = np.abs(moves.yours + eta * true_gradient(point)) < ALLOWANCE
        if explained.all():
            return "stale", LOOP["stale"].format(asked=vector(point))
        borrowed |= explained
    if all(borrowed[row.members] for row in moves.rows if row.wrong):
        return "one_by_one", LOOP["one_by_one"]
    pattern = find_pattern([moves])
    if pattern.kind == "scale" and pattern.factor:
        usual = {"without_eta": 1 / eta, "eta_twice": eta}
        fits = (key for key in usual if math.isclose(usual[key], pattern.factor, rel_tol=ALLOWANCE))
        return "scale", LOOP[next(fits, "scale")].format(factor=number(pattern.factor))
    if pattern.kind == "sign":
        return "sign", LOOP["sign"]
    mistake = "component" if pattern.wrong else "other"
    said = describe(pattern, NAMES, "Your step", "the right one")
    return mistake, LOOP[mistake].format(pattern=said).strip()
