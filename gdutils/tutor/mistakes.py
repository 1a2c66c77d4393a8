"""Find the pattern in which a student's numbers differ from the right ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gdutils.support.arrays import Array
from gdutils.tutor.ladder import ROUGH, SUPPORT

TIGHT = 3e-3  # an allowance under this share of the value would expose a mistake of 1%


class Row(NamedTuple):
    """A student's number beside the right one: a component, or a group of them."""

    members: tuple[int, ...]
    yours: float
    right: float
    allowance: float  # the largest difference that measuring and rounding could explain

    @property
    def tight(self) -> bool:
        """Whether the right value is known well enough to vouch for the student's."""
        return self.allowance < TIGHT * abs(self.right)

    @property
    def known(self) -> bool:
        """Whether the right value's sign and size are known."""
        return self.allowance < ROUGH * abs(self.right)

    @property
    def wrong(self) -> bool:
        if math.isfinite(self.yours):
            return abs(self.yours - self.right) > self.allowance
        return self.tight


class Case(NamedTuple):
    """What one input showed. In a large model, the rows cover only some of `yours`."""

    rows: Sequence[Row]
    yours: Array


def case_of(yours: Array, right: Array, allowance: Array | float) -> Case:
    """Set two arrays side by side."""
    columns = np.broadcast_arrays(np.ravel(yours), np.ravel(right), np.ravel(allowance))
    rows = [Row((j,), *map(float, row)) for j, row in enumerate(zip(*columns, strict=True))]
    return Case(rows, np.ravel(yours))


@dataclass(frozen=True)
class Pattern:
    """How the numbers differ. `factor` and `offset` hold for all the wrong ones."""

    kind: Literal["sign", "scale", "order", "component", "other"]
    wrong: tuple[int, ...] = ()  # the wrong components, if some others are right
    factor: float | None = None
    offset: float | None = None
    varies: bool = False  # each input has a factor of its own, and `factor` is the first's


def find_pattern(cases: Sequence[Case]) -> Pattern:
    """Return the simplest pattern that holds in every case."""
    rows = [row for case in cases for row in case.rows if row.wrong or math.isfinite(row.yours)]
    if (factor := _common_factor(rows)) is not None:
        return Pattern("sign" if factor < 0 else "scale" if factor else "other", factor=factor)
    faulty = [case for case in cases if any(row.wrong for row in case.rows)]
    if not faulty:
        return Pattern("other")
    if all(map(_is_shuffled, faulty)):
        return Pattern("order")
    wrong_rows = [row for row in rows if row.wrong]
    wrong = tuple(sorted({row.members[0] for row in wrong_rows if len(row.members) == 1}))
    singles = len({row.members for row in rows if len(row.members) == 1})
    if len(wrong) == singles > 1:
        factors = [_common_factor(case.rows) for case in faulty]
        if all(factors):
            return Pattern("other", factor=factors[0], varies=True)
    mostly_right = len(wrong) <= singles / 2
    return Pattern(
        "component" if mostly_right else "other",
        wrong if len(wrong) < singles else (),
        _common_factor(wrong_rows),
        _common_offset(wrong_rows),
    )


def _common_factor(rows: Sequence[Row]) -> float | None:
    """Return c, other than 1, if yours = c * right in all the rows."""
    known = [row for row in rows if row.known]
    if not known:
        return None
    sharpest = min(known, key=lambda row: row.allowance / abs(row.right))
    factor = sharpest.yours / sharpest.right
    # One number is a multiple of any other, so alone it shows only a zero or a flipped sign.
    if len(known) == 1 and factor and not math.isclose(factor, -1, rel_tol=TIGHT):
        return None
    doubt = sharpest.allowance / abs(sharpest.right)
    for row in rows:
        allowance = max(1, abs(factor)) * (row.allowance + doubt * abs(row.right))
        if math.isfinite(row.right) and not abs(row.yours - factor * row.right) <= allowance:
            return None
    return factor if abs(factor - 1) > SUPPORT * doubt else None


def _common_offset(rows: Sequence[Row]) -> float | None:
    """Return c if yours = right + c in all the rows, and there are several."""
    sharpest = min(rows, key=lambda row: row.allowance)
    offset = sharpest.yours - sharpest.right
    # The row and the offset may each be off by an allowance.
    fits = all(abs(row.yours - row.right - offset) <= 2 * row.allowance for row in rows)
    return offset if fits and len(rows) > 1 and sharpest.allowance < TIGHT * abs(offset) else None


def _is_shuffled(case: Case) -> bool:
    """Tell whether each number that the student gets wrong stands somewhere else in theirs."""
    singles = [row for row in case.rows if len(row.members) == 1]
    wrong = [row for row in singles if row.wrong]
    spare = case.yours.copy()
    spare[[row.members[0] for row in singles if not row.wrong]] = np.nan
    for row in wrong:
        gaps = np.nan_to_num(np.abs(spare - row.right), nan=np.inf)
        if gaps.min() > row.allowance:
            return False
        spare[gaps.argmin()] = np.nan
    # Among thousands of numbers, a loose match is no evidence.
    return len(wrong) > 1 and any(row.allowance * len(spare) < abs(row.right) for row in wrong)
