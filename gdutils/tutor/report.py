"""What a check found, as text and as HTML."""

import inspect
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from gdutils.support.style import COLOURS, as_html, report_html
from gdutils.support.text import columns_of, digits_to_tell, literal
from gdutils.tutor.patterns import Row

MOST_ROWS = 12  # of a table: what fits on a slide


@dataclass(frozen=True, repr=False)
class Check:
    """What `check_gradient` or `check_descent` found. It is true only for the verdict "right".

    >>> from gdutils import check_gradient
    >>> check = check_gradient(lambda t: t**2, lambda t: -2 * t, 3)
    >>> check.verdict, check.mistake, bool(check)
    ('wrong', 'sign', False)
    """

    verdict: Literal["right", "wrong", "unsure"]
    mistake: str | None
    reason: str
    coverage: str = ""
    rows: Sequence[Row] = ()  # the numbers that were compared
    table: Sequence[Sequence[str]] = ()  # those that are shown, under a row of headings

    def __bool__(self) -> bool:
        return self.verdict == "right"

    @property
    def details(self) -> str:
        """The report without its verdict."""
        return "\n".join(filter(None, [self.reason, *columns_of(self.table), self.coverage]))

    def __repr__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.details}"

    def _repr_html_(self) -> str:
        words = f"<strong>{self.verdict.capitalize()}.</strong> {as_html(self.reason)}"
        return report_html(COLOURS[self.verdict], words, self.table, self.coverage)


def table_of(rows: Sequence[Row], heading: str) -> list[list[str]]:
    """Lay rows out for a report, with more digits where the usual ones would hide a difference."""
    table = []
    for row in rows[:MOST_ROWS]:
        right = row.right if row.known else 0  # its digits would be noise
        digits = digits_to_tell(row.yours, right)
        table.append([row.name, literal(row.yours, digits), literal(right, digits)])
    if len(rows) > MOST_ROWS:
        table.append([f"and {len(rows) - MOST_ROWS} more", "", ""])
    return [["component", "yours", heading], *table] if table else []


def describe_error(error: BaseException, function: Any) -> str:
    """Return an error's text, with the line of the student's own cell that led to it."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if code and frame.filename == code.co_filename]
    place = f"\nIt came from this line:\n    {lines[-1]}" if lines and lines[-1] else ""
    return f"{type(error).__name__}: {str(error).strip()}{place}"
