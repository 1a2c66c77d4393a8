"""The course's colours, which are Okabe and Ito's, and its scraps of HTML."""

import html

BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
)
GREY, LIGHT_GREY = "#666666", "#AAAAAA"


def as_html(text: str) -> str:
    """Escape text for a notebook, where a pair of dollar signs would start a formula."""
    return html.escape(text).replace("$", "<span>$</span>").replace("\n", "<br>")


def stripe(colour: str) -> str:
    """Return the style of a message with a coloured edge, readable in any theme."""
    return f"border-left: 5px solid {colour}; padding-left: 8px"
