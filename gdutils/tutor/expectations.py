"""Compare an answer's results with the right ones, and say how they differ."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gdutils.support.arrays import Array
from gdutils.support.parameters import ArrayForm
from gdutils.support.text import counted, sketch
from gdutils.tutor.patterns import Row, find_pattern

CANCELLATION = 1e-9  # of the largest right number: what cancellation may leave in the small ones
ZERO = 1e-12  # what it may leave of ordinary numbers, where the right answer is all zeros
DECIMALS = range(1, 9)  # that people round to


class Call(NamedTuple):
    """A call of the answer, with its arguments as they were before it."""

    name: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        given = ", ".join(f"{name}={_shown(value)}" for name, value in self.arguments.items())
        return f"{self.name}({given})"


@dataclass
class Case:
    """What an answer gave, and what it should have given."""

    got: Any
    right: Any
    mistakes: Mapping[str, Any]
    rtol: float
    call: Call | None = None

    def gives(self, wanted: Any) -> bool:
        """Compare numbers but for rounding, containers part by part, and anything else with ==."""
        yours, numbers = real_numbers(self.got), real_numbers(wanted)
        if yours is not None and numbers is not None:
            return yours.shape == numbers.shape and np.allclose(
                yours, numbers, rtol=0, atol=_allowance(numbers, self.rtol), equal_nan=True
            )
        given, parts = parts_of(self.got), parts_of(wanted)
        if given and parts:
            return given.keys() == parts.keys() and all(
                replace(self, got=given[key]).gives(parts[key]) for key in parts
            )
        return np.array_equal(self.got, wanted)

    def is_rounded(self) -> bool:
        """Tell whether the numbers are the right ones, but for the last of their decimals."""
        right = np.asarray(self.right, float)
        return bool(np.any(self.got)) and any(self.gives(right.round(k)) for k in DECIMALS)

    def rows(self, name: str, base: Any = 0) -> list[Row]:
        """Set the numbers side by side, both measured from `base`."""
        yours, right = np.asarray(self.got, float), np.asarray(self.right, float)
        columns = yours - base, right - base, _allowance(right, self.rtol)
        return list(map(Row, ArrayForm(right.shape).names(name), *map(np.ravel, columns)))


def real_numbers(value: Any) -> Array | None:
    """Return a value as floats, or None if it is anything but real numbers in one array."""
    try:
        cells = np.asarray(value)
        return None if value is None or cells.dtype.kind in "cmMSU" else cells.astype(float)
    except (TypeError, ValueError, OverflowError):
        return None


def parts_of(value: Any) -> dict[Any, Any]:
    """Return the parts of a dict, tuple or list by key. Anything else has none."""
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    return dict(value) if isinstance(value, Mapping) else {}


def _allowance(right: Array, rtol: float) -> Array:
    sizes = np.nan_to_num(np.abs(right), posinf=0)
    return np.asarray(rtol * sizes + (CANCELLATION * sizes.max(initial=0) or ZERO))


def feedback_on(cases: list[Case]) -> str:
    """Describe the first case that fails, with its call and both values, or return nothing."""
    failed = [case for case in cases if not case.gives(case.right)]
    if not failed:
        return ""
    first = failed[0]
    listed = (
        feedback
        for feedback in first.mistakes
        if all(case.gives(case.mistakes[feedback]) for case in cases if feedback in case.mistakes)
    )
    lines = [next(listed, "") or _difference(failed, "result")]
    if first is not cases[0]:
        lines.append("The first test passed, but this one did not:")
    if first.call:
        lines.append(f"  call:  {first.call}")
    got, right = first.got, first.right
    if isinstance(right, Mapping) and _form(got) == _form(right):  # leave out the parts that agree
        keys = [key for key in right if not replace(first, got=got[key]).gives(right[key])]
        got, right = ({key: whole[key] for key in keys} for whole in (got, right))
    return "\n".join([*lines, f"  yours: {_shown(got)}", f"  right: {_shown(right)}"])


def _difference(failed: list[Case], name: str) -> str:
    """Say how results differ from the right ones, in form or else in value."""
    got, right = failed[0].got, failed[0].right
    if got is None and name == "result":
        return "Your function returned None. Is a return missing?"
    form, wanted = _form(got), _form(right)
    if form == wanted and real_numbers(right) is not None:
        alike = [case for case in failed if _form(case.got) == _form(case.right) == form]
        return _pattern(alike, name)
    # One array among numbers keeps a tuple from being read as numbers, so arrays have parts too.
    parts = parts_of(right.tolist() if isinstance(right, np.ndarray) else right)
    if real_numbers(got) is None and parts_of(got).keys() == parts.keys():
        for key in parts:
            part = replace(failed[0], got=got[key], right=parts[key], call=None)
            if not part.gives(part.right):
                return _difference([part], f"{name}[{key!r}]")
    if form != wanted:
        return f"Your {name} is {form}, but should be {wanted}."
    return f"Your {name} differs from the right one."


def _form(value: Any) -> str:
    """Say what kind of thing a value is."""
    if (numbers := real_numbers(value)) is not None:
        return f"an array of shape {numbers.shape}" if numbers.ndim else "one number"
    if isinstance(value, Mapping):
        return f"a dict with the keys {sorted(value, key=str)}"
    if isinstance(value, tuple | list):
        return counted(len(value), "separate part")
    return "text" if isinstance(value, str) else f"of type {type(value).__name__}"


def _pattern(failed: list[Case], name: str) -> str:
    """Name a pattern in the numbers, or else in their change to an argument, as in a step."""
    if all(case.is_rounded() for case in failed):
        return f"Your {name} is the right one, but rounded. Return it with all its digits."
    if not all(np.isfinite(case.right).all() for case in failed):
        return f"Your {name} differs from the right one."
    pattern = find_pattern([case.rows(name) for case in failed])
    for argument in failed[0].call.arguments if failed[0].call and pattern.factor is None else ():
        bases = [case.call.arguments.get(argument) if case.call else None for case in failed]
        pairs = list(zip(failed, bases, strict=True))
        if all(_form(base) == _form(case.right) for case, base in pairs):
            change = find_pattern([case.rows(name, base) for case, base in pairs])
            if all(case.gives(base) for case, base in pairs):
                return f"You return {argument} as it was given. Are the new values stored?"
            if change.kind in ("sign", "scale"):  # anything less could be chance
                return f"Your change to {argument} {change.text}"
            break
    return f"Your {name} {pattern.text}"


def _shown(value: Any) -> str:
    """Write a value in a line."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!r}: {_shown(part)}' for key, part in value.items())}}}"
    numbers = real_numbers(value)
    return sketch(value if numbers is None or isinstance(value, bool) else numbers)
