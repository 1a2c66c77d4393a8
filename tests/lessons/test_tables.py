"""Lesson 6 reads a file as people save it, or stops with the cause. Its advice is followed too."""

import re

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.lessons.running import LESSONS, cells

CELLS = cells(LESSONS[5])
TEXT = "\n".join(cell.source for cell in CELLS if cell.cell_type == "markdown")
ROWS = "1,3\n2,5\n4,9\n5,11\n7,15\n"  # y = 1 + 2x
SLOW = r"gd\.(explore|descend|exercise)|plt\.subplots|^check_|robust_run"
QUESTION = """
clues, label = {clues}, "{label}"
def is_yes(column):
    return {is_yes}
"""


@pytest.fixture
def lesson(tmp_path):
    """Run the lesson's cells that prepare a table, on a file with this text."""

    def run(text, options="", then="", encoding="utf-8", overrule=False, **question):
        (tmp_path / "table.csv").write_text(text, encoding=encoding)
        scope = {"FILE": tmp_path / "table.csv"}
        for cell in CELLS:
            source = cell.source
            if "your-table" in cell.metadata.get("tags", []):
                read, look, stop = source.splitlines()[:3]
                read = read.replace("(PENGUINS", f"(FILE, {options}")
                columns = 'inputs, output, kinds = ["x"], "y", []'
                source = "\n".join([read, then, look, "" if overrule else stop, columns])
            if "your-question" in cell.metadata.get("tags", []):
                asked = {"clues": ["x"], "label": "y", "is_yes": "column > 6"} | question
                source = QUESTION.format(**asked)
            draws = re.search(SLOW, source, re.M)
            if cell.cell_type == "code" and not draws:
                exec(source, scope)
            if "X" in scope:
                return scope
        raise AssertionError("The lesson made no X.")

    with matplotlib.rc_context():  # the lesson sets its own style
        yield run


def advice(symptom):
    """Return the first piece of code that the lesson's tables give for a symptom."""
    return re.search(rf"^\|[^|]*{re.escape(symptom)}[^|]*\| `([^`]*)`", TEXT, re.MULTILINE)[1]


@pytest.mark.parametrize("separator", [",", ";", "\t", ", ", "; ", " , ", " ", "|"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_any_separator(lesson, separator, encoding):
    scope = lesson(f"x,y\n{ROWS}".replace(",", separator), encoding=encoding)
    assert_allclose(scope["problem"].solution, [1, 2])


@pytest.mark.parametrize(
    "text",
    [
        f"x,y\n{ROWS}19,43\n",
        f"x,y\n{ROWS},2\n6,\n25,45\n",
        f"x,y\n{ROWS}19,43\n3.8,8.6\n",
        f"x,y\n{ROWS}3.8,8.6\n19,43\n",
        f"x,y\n{ROWS}Total,43\n",
        f"x,y\n{ROWS}3.8,43\n",
        f"x,y\n19,43\n{ROWS}",
        "name,x,y\na,1,3\nb,2,\nc,4,9\nd,5,11\nTotal,12,23\nMean,3,7.7\n",
    ],
)
def test_totals_stop_the_lesson(lesson, text):
    with pytest.raises(ValueError, match="looks like totals"):
        lesson(text)


@pytest.mark.parametrize("text", [ROWS, "a,1.5,1.5\nb,2,5\nc,3,7\n"])
def test_no_header_stops_the_lesson(lesson, text):
    with pytest.raises(ValueError, match="no header"):
        lesson(text)


def test_a_comma_at_the_end_of_each_row_shifts_no_column(lesson):
    assert_allclose(lesson("x,y\n" + ROWS.replace("\n", ",\n"))["problem"].solution, [1, 2])


def test_a_student_can_overrule_a_stop(lesson):
    text = "x,y\n1,2\n2,4\n3,6\n4,8\n10,20\n"
    with pytest.raises(ValueError, match="Row 4 looks like totals"):
        lesson(text)
    assert_allclose(lesson(text, overrule=True)["problem"].solution, [0, 2], atol=1e-9)


def test_ordinary_tables_are_not_stopped(lesson):
    scope, random = lesson(f"x,y\n{ROWS}"), np.random.default_rng(0)
    for _ in range(50):
        values = random.lognormal(size=(random.integers(10, 200), random.integers(2, 6)))
        scope["stop_if_misread"](scope["pd"].DataFrame(values).add_prefix("x"))


@pytest.mark.parametrize(
    ("symptom", "text"),
    [
        ("names are numbers", ROWS),
        ("a title", f"Readings\nweek 1\nx,y\n{ROWS}"),
        ("one column", "a, b, c;x;y\n" + "".join(f"d;{x};{1 + 2 * x}\n" for x in range(4))),
        ("totals or notes", f"x,y\n{ROWS}19,43\n"),
        ("UnicodeDecodeError", "x,y,°C\n" + ROWS.replace("\n", ",0\n")),
        ("#DIV/0!", f"x,y\n{ROWS}#DIV/0!,4\n3,?\n"),
        ("forty-five thousand", 'x,y\n1,3\n"45,000","90,001"\n"2,000","4,001"\n'),
        ("decimal comma", "x;y\n1,5;4\n4,25;9,5\n2;5\n"),
        ("1.234,5", "x;y\n1,5;4\n1.234,5;2.470\n2;5\n"),
    ],
)
def test_each_option_mends_its_symptom(lesson, symptom, text):
    with pytest.raises((ValueError, KeyError)):
        lesson(text, encoding="cp1252")
    scope = lesson(text, advice(symptom), encoding="cp1252")
    assert_allclose(scope["problem"].solution, [1, 2])


@pytest.mark.parametrize(
    ("symptom", "column", "numbers"),
    [
        ("percentages", ["8.9%", "-2%", "10%"], [8.9, -2, 10]),
        ("a unit", ["45,000 km", "0,000 km", "900 km"], [45000, 0, 900]),
        ("dates", ["01/02/2020", "02/01/2020", "31/01/2020"], [31, 1, 30]),
        ("grades", ["low", "high", "mid"], [0, 2, 1]),
    ],
)
def test_each_conversion_gives_the_numbers(lesson, symptom, column, numbers):
    text = "x;y\n" + "".join(f"{cell};{y}\n" for cell, y in zip(column, [3, 5, 7], strict=True))
    with pytest.raises(ValueError, match=f"holds '{column[0]}' in row 0"):
        lesson(text)
    assert_allclose(lesson(text, then=advice(symptom))["problem"].X[:, 1], numbers)


def test_labels_that_are_spelled_in_several_ways(lesson, capsys):
    text = "x,y,pass\n1,3,Yes\n2,5,yes\n4,9,?\n5,11,no\n"
    lesson(text, label="pass", is_yes='column == "yes"')
    assert "no for 3 rows, which hold ['Yes', '?', 'no']" in capsys.readouterr().out
    is_yes, option = re.search(r"`(column\.str.*?)` accepts .*? `(na_values.*?)`", TEXT).groups()
    assert lesson(text, option, label="pass", is_yes=is_yes)["y"].tolist() == [1, 1, 0]


def test_a_constant_clue_is_named(lesson):
    with pytest.raises(ValueError, match="'year'.* is the same in every row"):
        lesson("x,y,year\n1,3,2020\n2,5,2020\n4,9,2020\n", clues=["x", "year"])
