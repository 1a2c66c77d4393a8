"""Decide whether a student's loop is gradient descent, from what it does."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import islice
from typing import Any

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.functions import as_function, required_arguments
from gdutils.support.text import counted, sketch, vector
from gdutils.tutor.expectations import real_numbers
from gdutils.tutor.patterns import Row, find_pattern
from gdutils.tutor.report import Check, describe_error, table_of
from gdutils.update import steps

Loop = Callable[..., Any]

# Every parameter's slope depends on all the others, so the order of their updates shows.
HESSIAN, PULL = np.array([[4.0, 1, 0.5], [1, 3, -1], [0.5, -1, 2]]), np.array([1.0, 7, -2])
# Start, eta and n_iters: two of each, so that none can be built in, and then a start of integers.
TRIALS = ([2.0, -1.0, 3.0], 0.1, 4), ([-1.5, 0.5, 2.25], 0.03, 7), ([2, -1, 3], 0.1, 4)
ALLOWANCE = 1e-5  # of a step of about 1: float32 passes, and no slip is this small
MOST_CALLS = 1000  # of the gradient. A right loop needs a few in each of at most 7 steps

CALL = (
    "Your function was called as {call}, where gradient is a function of theta, theta is the "
    "array {start} of three parameters, eta is {eta} and {count} is {n_iters}."
)
# The part of a key before any slash is the mistake.
SAID = {
    "sign": "Step {step} {pattern} That is uphill. Is eta times the gradient subtracted?",
    "scale": "Step {step} {pattern} Is the given eta used once, with no other factor?",
    "component": "Step {step} {pattern} Does every component get its own slope, times eta?",
    "other": "Step {step} {pattern} Is the new theta theta - eta * gradient(theta)?",
    "stale": "Step {step} uses the gradient at another theta. Is it taken anew in every step?",
    "one_by_one": "Step {step} mixes gradients from several thetas. Is the whole gradient taken "
    "before any component changes?",
    "not_kept": "Your steps do not add up. Is each new theta kept, used and returned?",
    "integers": "From integers, your steps go wrong. Is theta made an array of floats first?",
    "count": "Your steps are right, but with n_iters = {n_iters} you end after {taken}. Is the "
    "range right, and do the return and any append stand in the right place?",
    "count/rows": "You end in the right place, but with n_iters = {n_iters} your history has "
    "{length} rows. Keep one for each step, and the start too if you like.",
    "count/endless": "Your loop had not ended after {calls:,} calls of the gradient, and was "
    "stopped. Does it count its steps, and stop at n_iters?",
    "aliased/start": "Your steps are right, but they change the caller's start in place. Is there "
    "a theta -= ... where theta = theta - ... would make a new array?",
    "aliased/rows": "The rows of your history are all the same. Is one array changed in place?",
    "other/raised": "Your loop raised {error}",
    "other/none": "Your loop returned None. Is a return missing?",
    "other/unreadable": "Your loop returned {result}, not the last theta or a row for each step.",
    "other/unused": "Your loop never called the gradient that it was given. Does it use another?",
    "other/elsewhere": "Your first gradient is at {asked}, not at the start. Is theta replaced?",
    "other/returned": "Your loop asks for the gradient at all the right places, but returns "
    "something else than the last theta. Is theta itself kept and returned?",
    "other/end": "Your loop should end at {end}. No shorter run showed where it goes wrong.",
}


class Endless(BaseException):
    """Stops a loop. It is no Exception, so that a student's `except Exception` lets it pass."""


class Trial:
    """One call of a student's loop: where it asked for the gradient, and what it returned."""

    def __init__(self, loop: Loop, start: Any, eta: float, n_iters: int) -> None:
        self.loop, self.eta, self.n_iters = loop, eta, n_iters
        self.path = _true_path(start, eta, n_iters)
        self.given = np.array(start)
        self.asked: list[Array] = []
        self.error: BaseException | None = None
        self.result: Any = None
        try:
            self.result = loop(self._gradient, self.given, eta, n_iters)
            if isinstance(self.result, Iterator):
                self.result = [np.array(theta) for theta in islice(self.result, MOST_CALLS + 1)]
        except (Exception, Endless) as error:
            self.error = error
        self.histories = list(_histories_in(self.result))

    def _gradient(self, theta: Any) -> Array:
        if len(self.asked) == MOST_CALLS:
            raise Endless
        if np.shape(theta) != PULL.shape:
            raise ValueError(f"the gradient needs all of theta, but was given {sketch(theta)}")
        self.asked.append(np.array(theta, dtype=float))
        return _true_gradient(self.asked[-1])


def _histories_in(result: Any) -> Iterator[Array]:
    """Yield each history in a result or in its tuple. A last theta is a history of one row."""
    for part in [result, *result] if isinstance(result, tuple) else [result]:
        thetas = real_numbers(part)
        if thetas is not None and thetas.size and thetas.shape[-1:] == PULL.shape:
            yield thetas.reshape(-1, len(PULL))


def _true_gradient(theta: Array) -> Array:
    return np.asarray(HESSIAN @ theta - PULL)


def _true_path(start: Any, eta: float, n_iters: int) -> Array:
    theta = np.array(start, dtype=float)
    return np.array([theta, *islice(steps(_true_gradient, theta, eta), n_iters)])


def _same(one: Array, other: Array) -> bool:
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=ALLOWANCE)


def check_descent(loop: Loop) -> Check:
    """Run `loop(gradient, theta, eta, n_iters)` on a small problem, and name any mistake.

    It may return the last theta, or a history with or without the start, or yield each theta.
    A generator may also do without `n_iters`, as `steps` does.

    >>> def loop(gradient, theta, eta, n_iters):
    ...     for _ in range(n_iters):
    ...         theta = theta + eta * gradient(theta)
    ...     return theta
    >>> check_descent(loop).mistake
    'sign'
    """
    check = _check(as_function(loop, "loop"), "loop(gradient, theta, eta, n_iters)", "n_iters")
    is_generator = inspect.isgeneratorfunction(inspect.unwrap(loop))
    if check or not is_generator or len(required_arguments(loop)) > len(required_arguments(steps)):
        return check

    @wraps(loop)
    def stopped(gradient: Any, theta: Array, eta: float, n_iters: int) -> Iterator[Any]:
        return islice(loop(gradient, theta, eta), n_iters)

    return _check(stopped, "loop(gradient, theta, eta)", "the number of steps taken from it")


def _check(loop: Loop, call: str, count: str) -> Check:
    for start, eta, n_iters in TRIALS:
        with np.errstate(all="ignore"):
            fault = _fault(Trial(loop, start, eta, n_iters))
        if fault is not None:
            said = CALL.format(call=call, start=start, eta=eta, count=count, n_iters=n_iters)
            return replace(fault, coverage=said)
    return Check("right", None, "Your loop took the steps of gradient descent in every trial.")


def _wrong(key: str, rows: Sequence[Row] = (), **facts: Any) -> Check:
    reason = SAID[key].format(**facts)
    return Check("wrong", key.split("/")[0], reason, rows=rows, table=table_of(rows, "right step"))


def _fault(trial: Trial) -> Check | None:
    """Return the first of the mistakes that fits a trial, if any."""
    from_integers, path = trial.given.dtype.kind == "i", trial.path
    if from_integers and trial.error:  # NumPy refuses `theta -= step` aloud, which misleads no one
        return None
    if isinstance(trial.error, Endless):
        return _wrong("count/endless", calls=MOST_CALLS)
    if trial.error:
        return _wrong("other/raised", error=describe_error(trial.error, trial.loop))
    if not trial.histories:
        key = "other/none" if trial.result is None else "other/unreadable"
        return _wrong(key, result=sketch(trial.result))
    if any(len(rows) > 2 and _same(rows[1], path[-1]) for rows in trial.histories):
        return _wrong("aliased/rows")
    if any(_same(trial.histories[0], form) for form in (path, path[1:], path[-1:])):
        return None if _same(trial.given, path[0]) else _wrong("aliased/start")
    return _wrong("integers") if from_integers else _wrong_end(trial)


def _wrong_end(trial: Trial) -> Check:
    """Explain a wrong result from the places where the gradient was asked for."""
    asked, path, end = trial.asked, trial.path, trial.histories[0][-1]
    if not asked:
        return _wrong("other/unused")
    if not _same(asked[0], path[0]):
        return _wrong("other/elsewhere", asked=vector(asked[0]))
    stood_still = len(asked) > 1 and all(_same(point, path[0]) for point in asked)
    if _same(end, path[0]) or (stood_still and _same(end, path[1])):
        return _wrong("not_kept")
    if _same(end, path[-1]):
        return _wrong("count/rows", n_iters=trial.n_iters, length=len(trial.histories[0]))
    distances = np.abs(_true_path(path[0], trial.eta, len(asked)) - end).max(axis=1)
    if distances.min() <= ALLOWANCE:
        taken = counted(int(distances.argmin()), "step")
        return _wrong("count", n_iters=trial.n_iters, taken=taken)
    if _same(np.array(asked), path[:-1]):
        return _wrong("other/returned")
    return _first_wrong_step(trial)


def _first_wrong_step(trial: Trial) -> Check:
    """Ask the loop for ever more steps, until it leaves the path, and describe that step."""
    path, eta, step = trial.path, trial.eta, 1
    for n_iters in range(1, len(path)):
        histories = Trial(trial.loop, path[0], eta, n_iters).histories
        if not histories:
            break
        end = histories[0][-1]
        if reached := [k for k in range(len(path) - 1) if _same(end, path[k])]:
            step = reached[0] + 1  # not from n_iters, since the loop may miscount too
            continue
        yours, right = end - path[step - 1], path[step] - path[step - 1]
        rows = [Row(f"theta[{j}]", yours[j], right[j], ALLOWANCE) for j in range(len(right))]
        # For each place where the gradient was asked for: the components that it explains.
        explained = [abs(yours + eta * _true_gradient(point)) <= ALLOWANCE for point in trial.asked]
        if np.all(explained, axis=1).any():
            return _wrong("stale", rows, step=step)
        if np.any(explained, axis=0).all():
            return _wrong("one_by_one", rows, step=step)
        pattern = find_pattern([rows])
        key = "other" if all(row.differs() for row in rows) else "component"
        key = pattern.kind if pattern.kind in ("sign", "scale") else key
        return _wrong(key, rows, step=step, pattern=pattern.text)
    return _wrong("other/end", end=vector(path[-1]))
