"""Feedback on exercises. The exercises themselves live in the lessons."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import numpy as np


class _NotAttempted(BaseException):
    """Not an Exception, so that it passes through code that forgives a student's errors."""


def exercise(judge: Callable[[Any], str]) -> Callable[[Any], None]:
    """Turn `judge` into a check that prints its feedback and never raises.

    `judge` asserts things of an answer and returns a closing remark. An answer that is `...`,
    or a function that returns `...`, is not attempted yet.

    >>> @exercise
    ... def check(answer):
    ...     assert answer == 4, "Count again."
    ...     return "Two and two."
    >>> check(...), check(5), check(4)
    Not attempted yet: replace the ... and run this cell again.
    Not yet. Count again.
    Right. Two and two.
    (None, None, None)
    """

    @wraps(judge)
    def check(answer: Any) -> None:
        def watched(*arguments: Any, **keywords: Any) -> Any:
            return _attempted(answer(*arguments, **keywords))

        try:
            with np.errstate(all="ignore"):
                print("Right.", judge(watched if callable(answer) else _attempted(answer)))
        except _NotAttempted:
            print("Not attempted yet: replace the ... and run this cell again.")
        except AssertionError as feedback:
            print("Not yet.", str(feedback).removeprefix("Wrong. "))
        except Exception as error:
            print(f"Not yet. Your answer raised {type(error).__name__}: {error}")

    return check


def _attempted(value: Any) -> Any:
    if value is ... or (isinstance(value, tuple | list) and any(part is ... for part in value)):
        raise _NotAttempted
    return value


def expect(
    got: Any, right: Any, mistakes: Mapping[str, Any] | None = None, rtol: float = 1e-6
) -> None:
    """Assert that `got` is `right`. `mistakes` maps feedback to the result that earns it.

    >>> expect(3, 6, {"The 2 is missing.": 3})
    Traceback (most recent call last):
    AssertionError: The 2 is missing.
    """
    if got is None:
        raise AssertionError("Your function returned None. Is a return missing?")
    try:
        numbers = np.asarray(got, dtype=float)
    except (TypeError, ValueError):
        raise AssertionError("Your result should be a number, or numbers in one array.") from None

    def matches(wanted: Any) -> bool:
        same_shape = numbers.shape == np.shape(wanted)
        return same_shape and np.allclose(numbers, wanted, rtol, 1e-9 * np.abs(wanted).max())

    if matches(right):
        return
    for feedback, result in (mistakes or {}).items():
        if matches(result):
            raise AssertionError(feedback)
    if numbers.shape != np.shape(right):
        raise AssertionError(f"Your result has shape {numbers.shape}, not {np.shape(right)}.")
    shown = np.array2string(numbers, precision=4, threshold=12)
    raise AssertionError(f"On a test case you got {shown}, which is not right. See the hint.")
