"""Feedback on exercises. The exercises themselves live in the lessons."""

import copy
import traceback
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from itertools import chain, count
from typing import Any

import numpy as np

from gdutils.support.arrays import InputError
from gdutils.tutor.expectations import Call, Case, feedback_on, parts_of
from gdutils.tutor.report import Check, describe_error

Judge = Callable[[Any], str | None]

_running: ContextVar["Attempt | None"] = ContextVar("attempt", default=None)


class NotAttempted(BaseException):
    """A `...` is left. It is no Exception, so it passes code that forgives a student's errors."""


@dataclass(frozen=True, repr=False)
class Mark:
    """What a check returns: true only for a right answer. A notebook shows nothing for it."""

    right: bool

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return "<right>" if self else "<not right>"

    def _ipython_display_(self) -> None:
        """The feedback has been printed already."""


def exercise(judge: Judge) -> Callable[[Any], Mark]:
    """Turn `judge` into a check that prints its feedback. No error in the answer is raised.

    `judge` asserts things of an answer and may return a closing remark. An answer that still
    holds a `...` is not attempted yet.

    >>> @exercise
    ... def check(answer):
    ...     assert answer == 4, "Count again."
    ...     return "Two and two."
    >>> [bool(check(answer)) for answer in (..., 5, 4)]
    Not attempted yet: replace the ... and run this cell again.
    Not yet. Count again.
    Right. Two and two.
    [False, False, True]
    """

    @wraps(judge)
    def check(answer: Any) -> Mark:
        try:
            fault, remark = Attempt(answer).judged_by(judge)
        except NotAttempted:
            print("Not attempted yet: replace the ... and run this cell again.")
            return Mark(False)
        print(f"Not yet. {fault}" if fault else f"Right. {remark or ''}".strip())
        return Mark(not fault)

    return check


def expect(
    got: Any, right: Any, mistakes: Mapping[str, Any] | None = None, rtol: float = 1e-6
) -> None:
    """Assert that `got` is `right`. `mistakes` maps feedback to the result that earns it.

    They may be numbers, arrays, words, or dicts and tuples of these. Inside an exercise, all the
    cases are run first and then judged together.

    >>> expect(3, 6, {"The 2 is missing.": 3})
    Traceback (most recent call last):
    AssertionError: The 2 is missing.
      yours: 3
      right: 6
    """
    case = Case(got, right, mistakes or {}, rtol)
    if attempt := _running.get():
        attempt.add(case)
    elif fault := feedback_on([case]):
        raise AssertionError(fault)


class Attempt:
    """One run of a judge on an answer."""

    def __init__(self, answer: Any) -> None:
        self._answer = answer
        self._cases: list[Case] = []
        self._last_call: Call | None = None
        self._returned: list[tuple[Call, Any]] = []  # calls and their results, since the last case

    def add(self, case: Case) -> None:
        """Keep a case, with the call that gave it where that is certain."""
        only_one = len(self._returned) == 1
        calls = (call for call, result in self._returned if only_one or result is case.got)
        case.call, self._returned = next(calls, None), []
        self._cases.append(case)

    def judged_by(self, judge: Judge) -> tuple[str, str | None]:
        """Return what is wrong with the answer, if anything, and the judge's closing remark."""
        token = _running.set(self)
        with np.errstate(all="ignore"):
            try:
                remark = judge(self._watched() if callable(self._answer) else _filled(self._answer))
            except Exception as error:
                if "'ellipsis'" in str(error):  # arithmetic on a `...`
                    raise NotAttempted from None
                return feedback_on(self._cases) or self._explain(error), None
            finally:
                _running.reset(token)
            return feedback_on(self._cases), remark

    def _watched(self) -> Callable[..., Any]:
        @wraps(self._answer)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            return self._call(arguments, keywords)

        return watched

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Call the answer, and note the call so that it can be shown."""
        code = getattr(self._answer, "__code__", None)
        names = code.co_varnames[: code.co_argcount] if code else ()
        labels = chain(names, (f"argument {j}" for j in count(len(names) + 1)))
        given = dict(zip(labels, map(copy.copy, arguments), strict=False)) | keywords
        self._last_call = Call(getattr(self._answer, "__name__", "answer"), given)
        result = _filled(self._answer(*arguments, **keywords))
        self._returned.append((self._last_call, result))
        return result

    def _explain(self, error: Exception) -> str:
        """Return the judge's own words, or describe the answer's error. Raise the judge's."""
        if isinstance(error, AssertionError) and error.args:
            return error.args[0].details if isinstance(error.args[0], Check) else str(error)
        if isinstance(error, InputError):  # a checker has refused what the answer returned
            return str(error)
        # A generator's own code runs after the call has returned.
        answers = (Attempt._call.__code__, getattr(self._answer, "__code__", None))
        if any(frame.f_code in answers for frame, _ in traceback.walk_tb(error.__traceback__)):
            call = f"\nThe call was {self._last_call}." if self._last_call else ""
            return f"Your answer raised {describe_error(error, self._answer)}{call}"
        if isinstance(error, AssertionError):
            return "Your answer failed one of the tests."
        raise error


def _filled(value: Any) -> Any:
    """Return a value, unless a `...` is left anywhere in it."""
    if value is ...:
        raise NotAttempted
    if isinstance(value, np.ndarray) and value.dtype == object:
        _filled(value.tolist())
    for part in parts_of(value).values():
        _filled(part)
    return value
