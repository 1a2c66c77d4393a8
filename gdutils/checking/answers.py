"""Run a judge on a student's answer, and work out what is wrong with it."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gdutils.checking.mistakes import Case, case_of, find_pattern
from gdutils.checking.repairs import find_repair
from gdutils.checking.report import Check
from gdutils.checking.wording import ANSWER, describe
from gdutils.support.arrays import Array
from gdutils.support.introspection import (
    argument_names,
    describe_error,
    globals_read,
    holds_dots,
    unused_arguments,
)
from gdutils.support.parameters import ArrayForm
from gdutils.support.text import sketch

ROUNDING = 1e-9  # of the largest right number: what cancellation may leave in the small ones
ZERO = 1e-12  # what it may leave of ordinary numbers, where the right answer is all zeros

_running: ContextVar["Attempt | None"] = ContextVar("attempt", default=None)


class _NotAttempted(BaseException):
    """Not an Exception, so that it passes through code that forgives a student's errors."""


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]  # as they were before the call
    result: Any


class Expectation:
    """One test case: what an answer gave, and what it should have given."""

    def __init__(self, got: Any, right: Any, mistakes: Mapping[str, Any], rtol: float) -> None:
        self.got, self.right, self.mistakes = got, np.asarray(right, dtype=float), mistakes
        self._rtol, self.numbers = rtol, _real_numbers(got)
        self.call: Call | None = None

    def submit(self) -> None:
        """Add this case to the exercise that is running, or else judge it alone."""
        if attempt := _running.get():
            if attempt.last_call and attempt.last_call.result is self.got:
                self.call = attempt.last_call
            attempt.expectations.append(self)
        elif not self.gives(self.right):
            raise AssertionError(_listed_mistake([self]) or _difference([self]))

    def gives(self, wanted: Any) -> bool:
        """Tell whether the answer gave this result."""
        return self.numbers is not None and self._matches(self.numbers, wanted)

    def is_right(self, numbers: Array) -> bool:
        """Tell whether some other result would have been right."""
        return self._matches(numbers, self.right)

    def _matches(self, numbers: Array, wanted: Any) -> bool:
        same_shape = np.shape(numbers) == np.shape(wanted)
        return same_shape and bool((np.abs(numbers - wanted) <= self._allowance(wanted)).all())

    def case(self, base: Array | float = 0.0) -> Case:
        """Set the result beside the right one, both measured from `base`."""
        assert self.numbers is not None
        return case_of(self.numbers - base, self.right - base, self._allowance(self.right))

    def _allowance(self, wanted: Any) -> Array:
        sizes = np.abs(np.asarray(wanted, dtype=float))
        return np.asarray(self._rtol * sizes + (ROUNDING * sizes.max(initial=0) or ZERO))


def _real_numbers(value: Any) -> Array | None:
    try:
        cells = np.asarray(value)
        return None if value is None or cells.dtype.kind in "cSU" else cells.astype(float)
    except (TypeError, ValueError):
        return None


class Attempt:
    """One run of a judge on an answer."""

    def __init__(self, judge: Callable[[Any], str | None], answer: Any) -> None:
        self._judge, self._answer = judge, answer
        self.expectations: list[Expectation] = []
        self.last_call: Call | None = None
        self._remark: str | None = None
        self._error: BaseException | None = None
        token = _running.set(self)
        try:
            with np.errstate(all="ignore"):
                self._remark = judge(self._watched() if callable(answer) else _attempted(answer))
        except (Exception, _NotAttempted) as error:
            self._error = error
        finally:
            _running.reset(token)
        self._failed = not all(case.gives(case.right) for case in self.expectations)
        self.right = not self._failed and self._error is None

    def _watched(self) -> Callable[..., Any]:
        answer, name = self._answer, getattr(self._answer, "__name__", "answer")
        names = argument_names(answer)

        @wraps(answer)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            before = {
                names[j] if j < len(names) else f"argument {j + 1}": copy.copy(value)
                for j, value in enumerate(arguments)
            }
            self.last_call = Call(name, before | keywords, None)
            result = _attempted(answer(*arguments, **keywords))
            self.last_call = Call(name, before | keywords, result)
            return result

        return watched

    def feedback(self) -> str:
        """Return what the student is told."""
        error = self._error
        if self.right:
            return f"Right. {self._remark or ''}".strip()
        choked_on_dots = isinstance(error, TypeError | ValueError) and holds_dots(self._answer)
        if isinstance(error, _NotAttempted) or choked_on_dots:
            return ANSWER["not_attempted"]
        listed = _listed_mistake(self.expectations) if self._failed else None
        said = error.args[0] if isinstance(error, AssertionError) and error.args else None
        if isinstance(said, str) and not self._failed:
            return f"Not yet. {said}"
        repair = None
        if inspect.isfunction(self._answer):
            repair = find_repair(self._answer, lambda edited: Attempt(self._judge, edited).right)
        # These two are causes behind what a listed mistake describes.
        if repair and repair.kind in ("leftover", "discarded"):
            return f"Not yet. {ANSWER[repair.kind].format(**repair._asdict())}"
        if outside := self._outside_data():
            return f"Not yet. {outside}"
        if listed:
            return f"Not yet. {listed}"
        if self._failed:
            lines = [_difference(self.expectations)]
        elif isinstance(error, AssertionError):
            lines = [said.details if isinstance(said, Check) else str(said or ANSWER["bare"])]
        else:
            lines = [self._exception()]
        if repair:
            lines.append(
                ANSWER["within" if repair.within else repair.kind].format(**repair._asdict())
            )
        return "Not yet. " + "\n".join(lines)

    def _exception(self) -> str:
        assert self._error is not None
        lines = [f"Your answer raised {describe_error(self._error, self._answer)}"]
        if self.last_call and self.last_call.result is None:
            lines.append(f"The call was {_shown(self.last_call)}.")
        if isinstance(self._error, UnboundLocalError):
            lines.append(ANSWER["unbound"])
        return "\n".join(lines)

    def _outside_data(self) -> str:
        """Look for the notebook's data standing in for an argument, directly or in a helper."""
        if not inspect.isfunction(self._answer):
            return ""
        read, unused = globals_read(self._answer), unused_arguments(self._answer)
        for name, helper in read.items():
            if inspect.isfunction(helper):
                for argument in sorted({*argument_names(self._answer)} & {*globals_read(helper)}):
                    return ANSWER["helper"].format(helper=name, argument=argument)
        data = [name for name, value in read.items() if _real_numbers(value) is not None]
        return (
            ANSWER["unused"].format(names=", ".join(data), argument=unused[0])
            if data and unused
            else ""
        )


def _listed_mistake(cases: list[Expectation]) -> str | None:
    """Return the feedback for a listed mistake that fits every case which lists it."""
    failed = next(case for case in cases if not case.gives(case.right))
    for feedback in failed.mistakes:
        if all(case.gives(case.mistakes[feedback]) for case in cases if feedback in case.mistakes):
            return feedback
    return None


def _difference(cases: list[Expectation]) -> str:
    """Explain how results differ from the right ones. What is said holds for every case."""
    failed = next(case for case in cases if not case.gives(case.right))
    if misshapen := [c for c in cases if c.numbers is None or c.numbers.shape != c.right.shape]:
        failed = misshapen[0]
    lines = [_shape(failed) if misshapen else _pattern(cases, failed) or ANSWER["differs"]]
    if failed.call:
        lines.append(f"  call:  {_shown(failed.call)}")
    lines += [
        f"  yours: {sketch(failed.got if failed.numbers is None else failed.numbers)}",
        f"  right: {sketch(failed.right)}",
    ]
    return "\n".join(lines)


def _shape(case: Expectation) -> str:
    """Say how a result's form differs from the right one's."""
    got, right = case.numbers, case.right
    if case.got is None:
        return ANSWER["none"]
    if got is None:
        parts = case.got if isinstance(case.got, tuple | list) and right.ndim == 1 else ()
        arrays = [j for j, part in enumerate(parts) if isinstance(part, np.ndarray) and part.ndim]
        return ANSWER["part"].format(j=arrays[0]) if arrays else ANSWER["kind"]
    forms = [f"an array of shape {a.shape}" if a.ndim else "one number" for a in (got, right)]
    fact = ANSWER["shape"].format(got=forms[0], right=forms[1])
    for axis, reduce in product(range(got.ndim), (np.mean, np.sum)):
        if case.is_right(reduce(got, axis=axis)):
            return f"{fact} {ANSWER['reduce'].format(reduce=reduce.__name__, axis=axis)}"
    return fact


def _pattern(cases: list[Expectation], failed: Expectation) -> str:
    """Name a pattern in the results, or else in their change to an argument, as in a step."""
    if failed.call and len(cases) > 1 and all(map(_returns_its_arguments, cases)):
        return ANSWER["unchanged"]
    names = ArrayForm(max((case.right.shape for case in cases), key=np.prod)).names("result")
    views = [("Your result", [case.case() for case in cases])]
    for name in failed.call.arguments if failed.call else ():
        bases = [_real_numbers(c.call.arguments.get(name)) if c.call else None for c in cases]
        if all(
            b is not None and b.shape == c.right.shape for b, c in zip(bases, cases, strict=True)
        ):
            changes = [case.case(base) for case, base in zip(cases, bases, strict=True)]  # type: ignore[arg-type]
            views.append((f"Your change to {name}", changes))
            break
    said = ""
    for subject, view in views:
        pattern = find_pattern(view)
        if sum(len(case.rows) for case in view) == 1 and pattern.kind == "scale":
            continue  # one number is a multiple of any other
        if pattern.kind == "order" or pattern.factor is not None or pattern.offset is not None:
            return describe(pattern, names, subject, "the right one")
        said = said or describe(pattern, names, subject, "the right one")
    return said


def _returns_its_arguments(case: Expectation) -> bool:
    given = [_real_numbers(value) for value in case.call.arguments.values()] if case.call else []
    flat = np.concatenate([[], *(np.ravel(numbers) for numbers in given if numbers is not None)])
    return case.numbers is not None and np.array_equal(
        case.numbers.ravel(), flat[: case.numbers.size]
    )


def _shown(call: Call) -> str:
    return f"{call.name}({', '.join(f'{k}={sketch(v)}' for k, v in call.arguments.items())})"


def _attempted(value: Any) -> Any:
    parts = value.values() if isinstance(value, dict) else value
    if isinstance(value, np.ndarray):
        parts = value.flat if value.dtype == object else ()
    if value is ...:
        raise _NotAttempted
    for part in parts if isinstance(value, dict | tuple | list | np.ndarray) else ():
        _attempted(part)
    return value
