"""Input as people really give it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gdutils as gd

FORMS = {
    "list": list,
    "tuple": tuple,
    "integers": np.array,
    "float32": lambda v: np.array(v, np.float32),
    "column": lambda v: np.array(v)[:, None],
    "objects": lambda v: np.array(v, object),
    "digits": lambda v: [str(number) for number in v],
    "series": lambda v: pd.Series(v, index=range(9, 9 - len(v), -1)),
    "nullable": lambda v: pd.Series(v, dtype="Int64"),
    "frame": lambda v: pd.DataFrame({"a": v}),
}
RUNNERS = [gd.descend, lambda *arguments: gd.explore(*arguments).run]
BUILDERS = [gd.LeastSquares, gd.LeastSquares.polynomial]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_result(base, form):
    clean = gd.descend(base, [2.0, 3.0], 0.1, 20).thetas
    x, y, theta = form([1, 2, 3]), form([3, 5, 7]), form([2, 3])
    for problem in (gd.LeastSquares(x, y), gd.LeastSquares.polynomial(x, y, 1)):
        assert_allclose(gd.descend(problem, theta, 0.1, 20).thetas, clean)
    assert_allclose(gd.explore(problem, theta, 0.1, 20).run.thetas, clean)
    assert_allclose(problem.gradient(theta), [6, 40 / 3])
    assert_allclose(problem.to_original(theta), [2, 3])
    assert_allclose(gd.numerical_gradient(problem.loss, theta).ravel(), [6, 40 / 3])
    assert gd.check_gradient(lambda t: np.sum(t**3), lambda t: 3 * t**2, theta)


def test_rows_pair_by_position_and_names_label_the_output():
    X = pd.DataFrame({"area": [1, 2, 3]}, index=[9, 8, 7])
    problem = gd.LeastSquares(X, pd.Series([3, 5, 7], name="price"))
    assert_allclose(problem.solution, [1, 2])
    assert "area" in str(gd.descend(problem.standardized(), [0, 0], 0.1, 5))
    assert gd.LeastSquares.polynomial(X["area"], [3, 5, 7]).names[1:] == ["area", "area²"]


def test_the_callers_arrays_are_neither_changed_nor_kept():
    given = [np.array(v, float) for v in ([1, 2, 3], [3, 5, 7], [0, 0], [0.1, 0.1])]
    for array in given:
        array.flags.writeable = False
    problem = gd.LeastSquares(*given[:2], intercept=True)
    for run in RUNNERS:
        run(problem.standardized(), *given[2:], 5)
    gd.check_gradient(problem.loss, problem.gradient, given[2])
    assert not any(np.shares_memory(a, b) for a in given for b in (problem.X, problem.y))


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, 2, 3], [3, np.nan, 7], "y is missing .* row 1"),
        ([1, 2, 3], [3, None, 7], "y is missing .* row 1"),
        ([1, 2, np.inf], [3, 5, 7], "infinite in row 2"),
        (pd.DataFrame({"a": [1, None, 3]}), [3, 5, 7], "row 1 .* column 'a'"),
        (pd.Series([1, pd.NA, 3], list("pqr"), name="a"), [3, 5, 7], "labelled q, column 'a'"),
        (np.ma.array([1, 2, 3], mask=[0, 0, 1]), [3, 5, 7], "missing .* row 2"),
        (pd.Series(["1,5", "2", "3"], name="a"), [3, 5, 7], "holds '1,5' in row 0"),
        (pd.Series(pd.date_range("2020", periods=3)), [3, 5, 7], "real numbers"),
        ([1j, 2, 3], [3, 5, 7], "real numbers"),
        ([], [], "empty"),
        ([1, 2], [3, 5, 7], "2 rows but y has 3"),
        ([[1, 2], [3]], [3, 5], "different lengths"),
        ([1, 2], [[1, 2], [3, 4]], "y needs one number per sample"),
        ([1, 2, 1e200], [3, 5, 7], "beyond 1e"),
    ],
)
def test_bad_data_is_named(build, x, y, message):
    with pytest.raises(ValueError, match=message):
        build(x, y)


@pytest.mark.parametrize("run", RUNNERS)
@pytest.mark.parametrize(
    ("name", "value"),
    [("eta", bad) for bad in (0, -1, np.nan, np.inf, [1, 2, 3], [0.1, 0], "fast", None)]
    + [("n_iters", bad) for bad in (-1, 2.5, np.nan, [1, 2], 1e12)]
    + [("theta0", bad) for bad in ([0], [0, 0, 0], [], [0, np.nan])],
)
def test_a_bad_argument_is_named(base, run, name, value):
    arguments = {"theta0": [0, 0], "eta": 0.1, "n_iters": 1e4, name: value}
    with pytest.raises(ValueError, match=name):
        run(base, *arguments.values())


@pytest.mark.parametrize("shape", [(2, 1), (2, 3), ()])
def test_a_gradient_of_the_wrong_shape(base, shape):
    for run in RUNNERS:
        with pytest.raises(ValueError) as error:
            run(gd.Problem(base.loss, lambda t: np.ones(shape)), [0, 0], 0.1, 5)
        assert f"shape {shape}" in str(error.value) and "shape (2,)" in str(error.value)
    check = gd.check_gradient(base.loss, lambda t: np.ones(shape), [0, 0])
    assert (check.verdict, check.mistake) == ("wrong", "shape")


@pytest.mark.parametrize(
    ("loss", "message"),
    [(lambda t: t**2, r"shape \(2,\)"), (lambda t: None, "return missing"), (3.0, "a function")],
)
def test_a_bad_loss(loss, message):
    calls = [
        lambda: gd.descend(gd.Problem(loss, lambda t: t), [1, 2], 0.1, 5),
        lambda: gd.explore(gd.Problem(loss, lambda t: t), [1, 2], 0.1, 5),
        lambda: gd.check_gradient(loss, lambda t: t, [1, 2]),
        lambda: gd.numerical_gradient(loss, [1, 2]),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=message):
            call()


def test_other_slips(base):
    with pytest.raises(ValueError, match=r"Try X\.T"):
        gd.LeastSquares([[1, 2, 3], [4, 5, 7]], [3, 5, 7])
    with pytest.raises(ValueError, match="gd.Problem"):
        gd.descend(base.loss, [0, 0], 0.1, 5)
    with pytest.raises(ValueError, match="yield"):
        gd.descend(base, [0, 0], 0.1, 5, method=lambda gradient, theta, eta: theta)
    with pytest.raises(ValueError, match="tol"):
        gd.descend(base, [0, 0], 0.1, 5, tol=-1)
    with pytest.raises(ValueError, match="epsilon"):
        gd.numerical_gradient(base.loss, [0, 0], epsilon=0)
    with pytest.raises(ValueError, match="degree"):
        gd.LeastSquares.polynomial([1, 2, 3], [3, 5, 7], degree=10**9)
    with pytest.raises(ValueError, match="theta0"):
        gd.descend(gd.Problem(*base.functions), [0, 0, 0], 0.1, 5)
    with pytest.raises(ValueError, match="'ford' in row 0 .* column 'make'"):
        gd.LeastSquares(pd.DataFrame({"make": ["ford", "audi 100"]}), [1, 2])


def test_an_integer_beyond_any_float_is_named(base):
    with pytest.raises(ValueError, match="n_iters holds a number that is too large"):
        gd.descend(base, [0, 0], 0.1, 10**400)


@pytest.mark.parametrize(
    ("X", "words"),
    [
        ([[1, 2], [3, np.nan], [1, 1]], "row 1 (counting from 0), column 1."),
        (pd.DataFrame({5: [1, np.nan, 3], 7: 1, 8: 2}), "column 5."),
        (pd.DataFrame({"a": pd.array([1, None, 3], "Int64"), "b": 0.5}), "missing (NaN) in row 1"),
        (["1", "b ", "3"], "holds 'b ' in row 1"),
        (np.ones((3, 2, 2)), "needs one row per sample, but has shape (3, 2, 2)"),
    ],
)
def test_a_bad_cell_is_located(X, words):
    with pytest.raises(ValueError) as error:
        gd.LeastSquares(X, [1, 2, 4])
    assert words in str(error.value)
