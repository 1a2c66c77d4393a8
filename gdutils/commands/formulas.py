"""Turn LaTeX into MathML, which browsers draw by themselves."""

import html
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

from gdutils.commands.errors import CommandError

BEFORE_A_SIGN = set("([,=≈<>←·")


def mathml(latex: str, display: str) -> str:
    """Return the formula as an "inline" or a "block" element."""
    try:
        formula = convert_to_element(latex, display=display)
    except Exception as error:  # latex2mathml's errors share no other base
        raise CommandError(f"cannot read the formula {latex} ({type(error).__name__}).") from error
    # Its own convert() would let the < of \text{a<b} open a tag.
    for element in formula.iter():
        element.text = html.unescape(element.text or "")
    for row in formula.iter("mrow"):
        for before, element in zip([None, *row], row, strict=False):
            # Browsers would space these as they space a subtraction.
            is_sign = element.text == "−" and (before is None or before.text in BEFORE_A_SIGN)
            if element.tag == "mo" and (is_sign or element.text in ("|", "/")):
                element.attrib.update(lspace="0", rspace="0")
    return tostring(formula, encoding="unicode", method="html")
