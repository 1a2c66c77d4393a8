"""Numbers and values as a student reads them."""

import numpy as np
import pytest

from gdutils.support.text import counted, listed, literal, sketch


def test_counts_and_lists():
    assert [counted(count, "step") for count in (1, 2000)] == ["1 step", "2,000 steps"]
    assert listed("abcdefg") == "a, b, c, d, e, f, ..."


@pytest.mark.parametrize("value", [0, np.inf, 2e-19, 5e-5, 750, -3.25e14])
def test_a_literal_reads_back(value):
    assert float(literal(value)) == value
    assert value or literal(value) == "0"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.arange(12), "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]"),
        (np.arange(13), "[0, 1, 2, 3, 4, 5, ...]"),
        (np.eye(2), "[[1, 0], [0, 1]]"),
        (np.ones((4, 4)), "[[1, 1, 1, 1], ... shape (4, 4)]"),
        ((1 / 3, "a"), "(0.333333, 'a')"),
        (np.sin, "sin"),
    ],
)
def test_a_sketch_fits_in_a_line(value, text):
    assert sketch(value) == text
