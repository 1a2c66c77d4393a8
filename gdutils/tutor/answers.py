"""Run a judge on a student's answer, and choose the feedback."""

import copy
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

from gdutils.support.introspection import (
    argument_names,
    describe_error,
    globals_read,
    has_blank,
    source_of,
    unused_arguments,
)
from gdutils.tutor.expectations import (
    Call,
    Expectation,
    difference,
    listed_mistake,
    real_numbers,
    shown,
)
from gdutils.tutor.report import Check
from gdutils.tutor.wording import ANSWER

_running: ContextVar["Attempt | None"] = ContextVar("attempt", default=None)


class _NotAttempted(BaseException):
    """Not an Exception, so that it passes through code that forgives a student's errors."""


def submit(case: Expectation) -> None:
    """Add a case to the exercise that is running, or else judge it alone."""
    if attempt := _running.get():
        if attempt.last_call and attempt.last_call.result is case.got:
            case.call = attempt.last_call
        attempt.expectations.append(case)
    elif not case.passed:
        raise AssertionError(listed_mistake([case]) or difference([case]))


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
        self._failed = not all(case.passed for case in self.expectations)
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
        if self.right:
            return f"Right. {self._remark or ''}".strip()
        error = self._error
        choked = isinstance(error, TypeError | ValueError) and has_blank(source_of(self._answer))
        if choked or isinstance(error, _NotAttempted):
            return ANSWER["not_attempted"]
        return f"Not yet. {self._fault()}"

    def _fault(self) -> str:
        """Prefer a cause to a symptom, and the judge's own words to ours."""
        report = None
        if isinstance(self._error, AssertionError) and not self._failed:
            report = self._error.args[0] if self._error.args else None
            if not isinstance(report, Check):
                return str(self._error) or ANSWER["bare"]
        if cause := self._outside_data() or (self._failed and listed_mistake(self.expectations)):
            return cause
        if self._failed:
            return difference(self.expectations)
        return self._exception() if report is None else report.details

    def _exception(self) -> str:
        assert self._error is not None
        lines = [f"Your answer raised {describe_error(self._error, self._answer)}"]
        if self.last_call and self.last_call.result is None:
            lines.append(f"The call was {shown(self.last_call)}.")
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
                shadowed = set(argument_names(self._answer)) & set(globals_read(helper))
                if shadowed:
                    return ANSWER["helper"].format(helper=name, argument=min(shadowed))
        data = [name for name, value in read.items() if real_numbers(value) is not None]
        if data and unused:
            return ANSWER["unused"].format(names=", ".join(data), argument=unused[0])
        return ""


def _attempted(value: Any) -> Any:
    """Return a value, unless a `...` is left anywhere in it."""
    if value is ...:
        raise _NotAttempted
    if isinstance(value, np.ndarray) and value.dtype == object:
        _attempted(value.tolist())
    elif isinstance(value, dict | tuple | list):
        for part in value.values() if isinstance(value, dict) else value:
            _attempted(part)
    return value
