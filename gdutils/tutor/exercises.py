"""Feedback on exercises. The exercises themselves live in the lessons."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from gdutils.tutor.answers import Attempt, submit
from gdutils.tutor.expectations import Expectation


class Mark:
    """What a check returns: true only for a right answer. A notebook shows nothing for it."""

    def __init__(self, right: bool) -> None:
        self._right = right

    def __bool__(self) -> bool:
        return self._right

    def __repr__(self) -> str:
        return "<right>" if self else "<not right>"

    def _ipython_display_(self) -> None:
        """The feedback has been printed already."""


def exercise(judge: Callable[[Any], str | None]) -> Callable[[Any], Mark]:
    """Turn `judge` into a check that prints its feedback and never raises.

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
        attempt = Attempt(judge, answer)
        print(attempt.feedback())
        return Mark(attempt.right)

    return check


def expect(
    got: Any, right: Any, mistakes: Mapping[str, Any] | None = None, rtol: float = 1e-6
) -> None:
    """Assert that `got` is `right`. `mistakes` maps feedback to the result that earns it.

    Inside an exercise, all the cases are run first and then judged together.

    >>> expect(3, 6, {"The 2 is missing.": 3})
    Traceback (most recent call last):
    AssertionError: The 2 is missing.
    """
    submit(Expectation(got, right, mistakes or {}, rtol))
