"""The result of a check, as text and as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gdutils.support.style import COLOURS, as_html, report_html
from gdutils.support.text import DIGITS, columns_of, digits_to_tell, literal
from gdutils.tutor.mistakes import Row

Ruling = Literal["right", "wrong", "unsure"]

MOST_ROWS = 12


@dataclass(frozen=True, repr=False)
class Check:
    """What `check_gradient` or `check_descent` found. It is true only for the verdict "right".

    >>> from gdutils import check_gradient
    >>> check = check_gradient(lambda t: t**2, lambda t: -2 * t, 3)
    >>> check.verdict, check.mistake, bool(check)
    ('wrong', 'sign', False)
    """

    verdict: Ruling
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


def table_of(rows: Sequence[Row], names: Sequence[str], heading: str) -> list[list[str]]:
    """Lay rows out for a report, with more digits where four would hide a difference."""
    table = []
    for row in rows[:MOST_ROWS]:
        digits = digits_to_tell(row.yours, row.right) if row.wrong else DIGITS
        cells = literal(row.yours, digits), literal(row.right, digits)
        table.append([names[row.members[0]], *cells])
    if len(rows) > MOST_ROWS:
        table.append([f"and {len(rows) - MOST_ROWS} more", "", ""])
    return [["component", "yours", heading], *table] if table else []
