"""Tables as people really read them in. Each piece of advice is followed to the right answer."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gdutils as gd


def follow(df, fit=lambda df: gd.LeastSquares(df[["x"]], df["y"])):
    """Run the indented lines of the error, and fit again."""
    with pytest.raises(ValueError) as error:
        fit(df)
    code = [line.strip() for line in str(error.value).splitlines()[1:]]
    assert code
    scope = {"df": df.copy(), "pd": pd}
    exec("\n".join(code), scope)
    return fit(scope["df"])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", "?", "2", "4"], [1, 2, 4]),
        (["?", "?", "?", "1", "2", "4"], [1, 2, 4]),
        (["8.90%", "10.5%", "-2%"], [8.9, 10.5, -2]),
        (["$507,650", "$1,200,000.50", "$900"], [507650, 1200000.5, 900]),
        (["-$5", "($1,200)", "$7"], [-5, -1200, 7]),
        (["1,5", "2", "3,25"], [1.5, 2, 3.25]),
        (["1.234,50 €", "12,00 €", "7,10 €"], [1234.5, 12, 7.1]),
        (["1 200", "13 500", "7"], [1200, 13500, 7]),
        (["12 sq. ft.", "1.5 sq. ft.", "n/a", "7 sq. ft."], [12, 1.5, 7]),
        (["−1", "2", "4"], [-1, 2, 4]),
        (["no", "yes", "no"], [0, 1, 0]),
        (["0:01:00", "0:00:30", "1:00:00"], [60, 30, 3600]),
        (pd.to_timedelta([60, 30, 3600], unit="s"), [60, 30, 3600]),
    ],
)
def test_marks_and_units(cells, numbers):
    values = iter(numbers)
    y = [0 if cell in ("?", "n/a") else 1 + 2 * next(values) for cell in cells]
    problem = follow(pd.DataFrame({"x": cells, "y": y, "unused": np.nan}))
    assert_allclose(problem.X[:, 1], numbers)
    assert_allclose(problem.solution, [1, 2], atol=1e-6)


DAYS = pd.date_range("2020-03-01", periods=3)


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.tz_localize("UTC"),
        DAYS.date,
        *(DAYS.strftime(form) for form in ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d.%m.%Y")),
        *(DAYS.strftime(form) for form in ("%Y-%m-%d %H:%M", "%d %b %Y", "%B %d, %Y")),
        ["12/03/2020", "13/03/2020", "14/03/2020"],
    ],
)
@pytest.mark.parametrize("columns", ["x", ["x"], ["x", "zero"]])
def test_dates_become_days(dates, columns):
    df = pd.DataFrame({"x": dates, "zero": 0, "y": [10, 13, 16]})
    problem = follow(df, lambda df: gd.LeastSquares(df[columns], df["y"]))
    assert_allclose(problem.solution[:2], [10, 3])


def test_what_is_ambiguous_is_said_and_not_guessed():
    with pytest.raises(ValueError, match="If the day comes before the month"):
        gd.LeastSquares(pd.Series(["01/03/2020", "02/03/2020"], name="x"), [1, 2])
    with pytest.raises(ValueError, match="different marks or units") as error:
        gd.LeastSquares(pd.Series(["1.2k", "3M", "400"], name="x"), [1, 2, 3])
    assert "\n" not in str(error.value)
    with pytest.raises(ValueError, match="sep=';'"):
        gd.LeastSquares(pd.read_csv(io.StringIO("x;y\n1;3\n2;5")), [3, 5])


def test_categories_become_columns():
    scope = {"X": pd.DataFrame({"make": list("abca"), "size": [1, 2, 3, 4]}), "pd": pd}
    with pytest.raises(ValueError) as error:
        gd.LeastSquares(scope["X"], [3, 15, 27, 9])
    exec(str(error.value).splitlines()[1].strip(), scope)
    assert_allclose(gd.LeastSquares(scope["X"], [3, 15, 27, 9]).solution, [1, 2, 10, 20])


@pytest.mark.parametrize(
    "build", [gd.LeastSquares, lambda x, y: gd.LeastSquares.polynomial(x, y, 1)]
)
@pytest.mark.parametrize("x", [[6.1101, 5.5277, 8.5186], [1, 2, 3], [2104, 1600, 2400], [-1, 0, 4]])
def test_a_file_with_no_header(x, build):
    text = "\n".join(f"{value},{1 + 2 * value}" for value in x)
    df = pd.read_csv(io.StringIO(text))
    with pytest.raises(ValueError, match="header=None"):
        build(df.iloc[:, 0], df.iloc[:, 1])
    df = pd.read_csv(io.StringIO(text), header=None)
    problem = build(df[0], df[1])
    assert len(problem.y) == 3
    assert_allclose(problem.solution, [1, 2], atol=1e-9)


@pytest.mark.parametrize("header", ["2019,2020", "400,450"])
def test_numbers_that_are_real_names_still_work(header):
    df = pd.read_csv(io.StringIO(f"{header}\n2000,4001\n2010,4021\n2030,4061"))
    assert_allclose(gd.LeastSquares(df.iloc[:, :1], df.iloc[:, 1]).solution, [1, 2])


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    "totals", [(12, 28), (3, 28), (12.04, 28.1)], ids=["sums", "mean", "rounded"]
)
@pytest.mark.parametrize("place", [4, 0])
def test_a_row_of_totals(totals, place, degree):
    rows = [(2, 5), (2.5, 6), (3.5, 8), (4, 9)]
    rows.insert(place, totals)
    df = pd.DataFrame(rows, columns=["x", "y"])
    problem = follow(df, lambda df: gd.LeastSquares.polynomial(df["x"], df["y"], degree))
    assert_allclose(problem.solution[:2], [1, 2])


@pytest.mark.parametrize(
    "x", [[1, 2, 3], [0, 1, 2, 3], 2.0 ** np.arange(12), [-1, 0, 1, 0], [0, 0, 0, 0, 1]]
)
def test_data_that_only_looks_like_totals(x):
    assert gd.LeastSquares(x, 2 * np.array(x)).solution[1] == pytest.approx(2)


def test_a_truth_table_has_no_totals():
    problem = gd.LeastSquares([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 2])
    assert_allclose(problem.solution, [0, 1, 1], atol=1e-12)


def test_points_that_mark_thousands_are_not_called_commas():
    df = pd.DataFrame({"x": ["1.000.000", "2.000.000", "4.000.000"], "y": [1, 2, 4]})
    with pytest.raises(ValueError, match="Its points mark thousands"):
        gd.LeastSquares(df["x"], df["y"])
    problem = follow(df, lambda df: gd.LeastSquares(df["x"], df["y"]))
    assert problem.solution[1] == pytest.approx(1e-6)


def test_a_sum_in_one_column_alone_is_a_coincidence():
    assert gd.LeastSquares([1, 2, 4, 7], [3, 5, 9, 15]).names == ["intercept", "x"]


def test_a_date_that_cannot_be_read_becomes_a_missing_value():
    with pytest.raises(ValueError, match="missing .* in row 1"):
        follow(pd.DataFrame({"x": ["2020-03-01", "unknown", "2020-03-04"], "y": [1, 2, 4]}))


def test_the_cure_for_a_plain_list_names_the_list():
    with pytest.raises(ValueError, match=r"y = pd\.Series\(y\)\.map"):
        gd.LeastSquares([1, 2, 3], ["no", "yes", "no"])
