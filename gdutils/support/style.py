"""The course's colours, which are Okabe and Ito's, and its scraps of HTML."""

import html
from collections.abc import Sequence

BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
PINK, SKY, RED = "#CC79A7", "#56B4E9", "#D55E00"
# For the verdict of a check, and the status of a run.
COLOURS = {"right": GREEN, "wrong": RED, "unsure": ORANGE}
COLOURS |= {"converged": GREEN, "out_of_steps": ORANGE, "stuck": RED, "diverged": RED}


def as_html(text: str) -> str:
    """Escape text for a notebook, where a pair of dollar signs would start a formula."""
    return html.escape(text).replace("$", "<span>$</span>").replace("\n", "<br>")


def words_html(text: str) -> str:
    """Escape a paragraph, and keep the columns of any table on the lines below it."""
    words, _, table = text.partition("\n")
    fixed = f'<div style="white-space: pre; font-family: monospace">{as_html(table)}</div>'
    return as_html(words) + (fixed if table else "")


def report_html(colour: str, words: str, table: Sequence[Sequence[str]], footnote: str = "") -> str:
    """Return some HTML words above a table, whose first row has the headings."""
    rows = ""
    for i, row in enumerate(table):
        tag = "td" if i else "th"
        rows += "<tr>" + "".join(f"<{tag}>{as_html(cell)}</{tag}>" for cell in row) + "</tr>"
    return (
        f'<div style="border-left: 5px solid {colour}; padding-left: 8px">{words}'
        f'<table style="margin-left: 0">{rows}</table><p>{as_html(footnote)}</p></div>'
    )
