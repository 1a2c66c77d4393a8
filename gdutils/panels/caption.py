"""What a descent's panel shows under its plots: the parameters, and the run's words."""

from gdutils.descent.run import Run
from gdutils.figures.drawing import FEW, MOST_TRACES, labels_for
from gdutils.support.style import COLOURS, as_html, stripe
from gdutils.support.text import DIGITS, FULL_DIGITS, literal


def caption_html(run: Run, words: str) -> str:
    """Return the parameters as columns that wrap in a narrow window, above the words."""
    labels, table = labels_for(run)[:MOST_TRACES], run.coefficients()
    digits = FULL_DIGITS if len(labels) <= FEW else DIGITS
    columns = [[" ", *table]] + [
        [label, *(literal(values[j], digits) for values in table.values())]
        for j, label in enumerate(labels)
    ]
    first = 0 if len(labels) > 1 else 1  # a lone parameter needs no heading
    texts = ["\n".join(column[first:]) for column in columns]
    cells = "".join(f"<span>{as_html(text)}</span>" for text in texts)
    style = stripe(COLOURS[run.status])
    return f'<div class="gd-table">{cells}</div><div style="{style}">{as_html(words)}</div>'


def caption_text(run: Run, words: str) -> str:
    """Return the same for a picture."""
    values = zip(labels_for(run)[:MOST_TRACES], run.coefficients()["theta"], strict=False)
    return ", ".join(f"{label} = {literal(value)}" for label, value in values) + f"\n{words}"
