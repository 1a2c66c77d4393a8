"""Compare an answer's results with the right ones, and say how they differ."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.parameters import ArrayForm
from gdutils.support.text import sketch
from gdutils.tutor.mistakes import Case, case_of, find_pattern
from gdutils.tutor.wording import ANSWER, describe

CANCELLATION = 1e-9  # of the largest right number: what cancellation may leave in the small ones
ZERO = 1e-12  # what it may leave of ordinary numbers, where the right answer is all zeros


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]  # as they were before the call
    result: Any


class Expectation:
    """One test case: what an answer gave, and what it should have given."""

    def __init__(self, got: Any, right: Any, mistakes: Mapping[str, Any], rtol: float) -> None:
        self.got, self.right, self.mistakes = got, np.asarray(right, dtype=float), mistakes
        self._rtol, self.numbers = rtol, real_numbers(got)
        self.call: Call | None = None
        self.passed = self.gives(self.right)

    def gives(self, wanted: Any) -> bool:
        """Tell whether the answer gave this result."""
        return self.numbers is not None and self.matches(self.numbers, wanted)

    def matches(self, numbers: Array, wanted: Any) -> bool:
        """Tell whether two results are the same, but for rounding."""
        if np.shape(numbers) != np.shape(wanted):
            return False
        with np.errstate(invalid="ignore"):  # infinity minus infinity
            close = np.abs(numbers - wanted) <= self._allowance(wanted)
        return bool((close | (numbers == wanted)).all())

    def case(self, base: Array | float = 0.0) -> Case:
        """Set the result beside the right one, both measured from `base`."""
        assert self.numbers is not None
        return case_of(self.numbers - base, self.right - base, self._allowance(self.right))

    def change_to(self, name: str) -> Case | None:
        """Measure both from an argument instead, if that has the result's shape."""
        base = real_numbers(self.call.arguments.get(name)) if self.call else None
        return self.case(base) if base is not None and base.shape == self.right.shape else None

    def _allowance(self, wanted: Any) -> Array:
        sizes = np.nan_to_num(np.abs(np.asarray(wanted, dtype=float)), posinf=0)
        return np.asarray(self._rtol * sizes + (CANCELLATION * sizes.max(initial=0) or ZERO))


def real_numbers(value: Any) -> Array | None:
    """Return a value as floats, or None if it is anything but real numbers."""
    try:
        cells = np.asarray(value)
        return None if value is None or cells.dtype.kind in "cSU" else cells.astype(float)
    except (TypeError, ValueError):
        return None


def listed_mistake(cases: list[Expectation]) -> str | None:
    """Return the feedback for a listed mistake that fits every case which lists it."""
    failed = next(case for case in cases if not case.passed)
    for feedback in failed.mistakes:
        if all(case.gives(case.mistakes[feedback]) for case in cases if feedback in case.mistakes):
            return feedback
    return None


def difference(cases: list[Expectation]) -> str:
    """Explain how results differ from the right ones. What is said holds for every case."""
    failed = next(case for case in cases if not case.passed)
    if misshapen := [c for c in cases if c.numbers is None or c.numbers.shape != c.right.shape]:
        failed = misshapen[0]
    lines = [_shape(failed) if misshapen else _pattern(cases, failed)]
    if failed.call:
        lines.append(f"  call:  {shown(failed.call)}")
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
        if case.matches(reduce(got, axis=axis), right):
            return f"{fact} {ANSWER['reduce'].format(reduce=reduce.__name__, axis=axis)}"
    return fact


def _pattern(cases: list[Expectation], failed: Expectation) -> str:
    """Name a pattern in the results, or else in their change to an argument, as in a step."""
    if not all(np.isfinite(case.right).all() for case in cases):
        return ANSWER["differs"]
    if not np.isfinite(failed.case().yours).all():
        return ANSWER["not_finite"]
    if failed.call and len(cases) > 1 and all(map(_returns_its_arguments, cases)):
        return ANSWER["unchanged"]
    names = ArrayForm(max((case.right.shape for case in cases), key=np.prod)).names("result")
    views = [("Your result", [case.case() for case in cases])]
    for name in failed.call.arguments if failed.call else ():
        changes = list(filter(None, (case.change_to(name) for case in cases)))
        if len(changes) == len(cases):
            views.append((f"Your change to {name}", changes))
            break
    said = ""
    for subject, view in views:
        pattern = find_pattern(view)
        sentence = describe(pattern, names, subject, "the right one")
        has_number = pattern.factor is not None or pattern.offset is not None
        if pattern.kind == "order" or (has_number and not pattern.varies):
            return sentence
        said = said or sentence
    several = sum(case.right.size for case in cases) > 1
    return said or ANSWER["no_pattern" if several else "differs"]


def _returns_its_arguments(case: Expectation) -> bool:
    given = [real_numbers(value) for value in case.call.arguments.values()] if case.call else []
    flat = np.concatenate([[], *(np.ravel(numbers) for numbers in given if numbers is not None)])
    return case.numbers is not None and np.array_equal(
        case.numbers.ravel(), flat[: case.numbers.size]
    )


def shown(call: Call) -> str:
    """Write a call with its arguments."""
    return f"{call.name}({', '.join(f'{k}={sketch(v)}' for k, v in call.arguments.items())})"
