"""Numbers are taken as they are given, and any other cell is refused by name."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gdutils as gd

BUILDERS = [gd.LeastSquares, lambda x, y: gd.LeastSquares.polynomial(x, y, 1)]


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize(
    "cell", ["#DIV/0!", "45,000 km", "1 3", "?", "8.9%", "$900", "1,5", "2020-03-01", "yes"]
)
def test_a_cell_that_is_no_number_is_named_and_no_code_is_offered(build, cell):
    df = pd.DataFrame({"x": ["1", cell, "0,000 km"], "y": [3, 5, 7]})
    with pytest.raises(ValueError) as error:
        build(df["x"], df["y"])
    place = "row 1 (counting from 0), column 'x'"
    assert str(error.value)[1:] == f" holds {cell!r} in {place}, but needs real numbers."


def test_columns_that_are_split_by_spaces():
    with pytest.raises(ValueError, match="holds '1 3' in row 0"):
        gd.LeastSquares(pd.read_csv(io.StringIO("x y\n1 3\n2 5")), [3, 5])


DAYS = pd.date_range("2020-03-01", periods=3)


@pytest.mark.parametrize("dates", [DAYS, DAYS.tz_localize("UTC"), DAYS.date, DAYS - DAYS[0]])
def test_dates_are_not_taken_for_nanoseconds(dates):
    with pytest.raises(ValueError, match="row 0 .* column 'x', but needs real numbers"):
        gd.LeastSquares(pd.DataFrame({"x": dates}), [10, 13, 16])


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize("x", [[1, 2, 3, 6], [6, 1, 2, 3], 2.0 ** np.arange(12), [0, 0, 0, 0, 1]])
def test_data_that_looks_like_totals_is_fitted(build, x):
    assert_allclose(build(x, 2 * np.array(x)).solution, [0, 2], atol=1e-9)


def test_columns_may_have_numbers_for_names():
    df = pd.DataFrame(np.random.default_rng(0).uniform(0, 3, (9, 3)), columns=["0", "1", "2"])
    problem = gd.LeastSquares(df, df @ [1, 2, 3])
    assert problem.names == ["intercept", "0", "1", "2"]
    assert_allclose(problem.solution, [0, 1, 2, 3], atol=1e-9)


@pytest.mark.parametrize("columns", ["x", ["x"]])
def test_a_sorted_x_with_the_unsorted_y(columns):
    df = pd.DataFrame({"x": [3, 2, 1], "y": [7, 5, 3]})
    ordered = df.sort_values("x")
    with pytest.raises(ValueError, match="same row labels in another order"):
        gd.LeastSquares(ordered[columns], df["y"])
    assert_allclose(gd.LeastSquares(ordered[columns], ordered["y"]).solution, [1, 2])


def test_reordered_rows_are_caught_wherever_a_table_comes_in():
    df = pd.DataFrame({"x": [3, 1, 2], "y": [7, 3, 5], "kind": list("aab")})
    x, line = df["x"].sort_values(), (np.sum, np.ones_like)
    for build in (
        lambda: gd.LeastSquares.polynomial(x, df["y"], 1),
        lambda: gd.Problem(*line, data=(x, df["y"]), predict=np.multiply),
        lambda: gd.Problem(*line, data=(x, df["kind"]), predict=np.multiply),
    ):
        with pytest.raises(ValueError, match="another order"):
            build()
