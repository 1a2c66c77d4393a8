"""The result of a gradient check, as text and as HTML."""

import html
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gdutils.checking.comparison import Row

Verdict = Literal["right", "wrong", "unsure"]
Mistake = Literal["sign", "scale", "order", "component", "shape", "other"]

COLOURS = {"right": "#009E73", "wrong": "#D55E00", "unsure": "#E69F00"}
MOST_ROWS = 12


def parameter_names(shape: tuple[int, ...]) -> list[str]:
    """Name each number in a theta of this shape, in flat order."""
    return [f"theta{list(at) if at else ''}" for at in np.ndindex(shape)]


def as_html(text: str) -> str:
    """Escape text for a notebook, where a pair of dollar signs would start a formula."""
    return html.escape(text).replace("$", "<span>$</span>")


@dataclass(frozen=True, repr=False)
class Check:
    """What `check_gradient` found. It is true only for the verdict "right".

    >>> from gdutils import check_gradient
    >>> check = check_gradient(lambda t: t**2, lambda t: -2 * t, 3)
    >>> check.verdict, check.mistake, bool(check)
    ('wrong', 'sign', False)
    """

    verdict: Verdict
    mistake: Mistake | None
    reason: str
    coverage: str = ""
    rows: tuple[Row, ...] = ()
    shape: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return self.verdict == "right"

    def _table(self) -> list[list[str]]:
        wrong = [row for row in self.rows if row.wrong and len(row.members) == 1]
        if not wrong:
            return []
        names, table = parameter_names(self.shape), [["component", "yours", "measured"]]
        for row in wrong[:MOST_ROWS]:
            slope = 0.0 if abs(row.slope) <= 3 * row.error else row.slope
            digits = 4 if f"{row.yours:.4g}" != f"{slope:.4g}" else 9
            table.append([names[row.members[0]], f"{row.yours:.{digits}g}", f"{slope:.{digits}g}"])
        if len(wrong) > MOST_ROWS:
            table.append([f"and {len(wrong) - MOST_ROWS} more", "", ""])
        return table

    def __repr__(self) -> str:
        rows = ["{:<14}{:>16}{:>16}".format(*row).rstrip() for row in self._table()]
        lines = [f"{self.verdict.capitalize()}. {self.reason}", *rows, self.coverage]
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{as_html(cell)}</{tag}>" for cell in row) + "</tr>"
            for i, row in enumerate(self._table())
            for tag in ["td" if i else "th"]
        )
        return (
            f'<div style="border-left: 5px solid {COLOURS[self.verdict]}; padding-left: 12px">'
            f"<p><strong>{self.verdict.capitalize()}.</strong> {as_html(self.reason)}</p>"
            + (f'<table style="margin-left: 0">{rows}</table>' if rows else "")
            + f"<p>{as_html(self.coverage)}</p></div>"
        )
