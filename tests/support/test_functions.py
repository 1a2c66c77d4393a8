"""Losses and parameters in the forms that students give them."""

import math
from collections import namedtuple
from types import MappingProxyType

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd

X, y = np.array([[1.0, 0], [2, 1], [3, -1], [4, 2]]), np.array([3.0, 8, 4, 15])  # 1 + 2a + 3b
Weights = namedtuple("Weights", "w b")
FORMS = {
    "tuple": (lambda w, b: (w, b), lambda t: t, "theta[0][1]"),
    "list": (lambda w, b: [w, b], lambda t: t, "theta[0][1]"),
    "named": (Weights, lambda t: (t.w, t.b), "theta[0][1]"),
    "dict": (lambda w, b: {"w": w, "b": b}, lambda t: (t["w"], t["b"]), "w[1]"),
    "nested": (
        lambda w, b: [{"w": w}, {"b": b}],
        lambda t: (t[0]["w"], t[1]["b"]),
        "theta[0]['w'][1]",
    ),
}


@pytest.mark.parametrize(("pack", "unpack", "name"), FORMS.values(), ids=FORMS)
def test_parameters_in_parts(pack, unpack, name):
    def both(theta, factor=1):
        w, b = unpack(theta)
        misses = X @ w + b - y
        return np.mean(misses**2), pack(misses @ X / 2 * [1, factor], 2 * misses.mean())

    def wrong(theta):
        return both(theta, factor=3)

    start = pack([0, 0], 0)
    assert gd.check_gradient(both, both, start)
    assert f"in part: {name}." in gd.check_gradient(wrong, wrong, start).reason
    run = gd.descend(gd.Problem(both, both), start, 0.05, 5000)
    assert type(run.theta) is type(start) and name in str(run)
    assert_allclose(np.append(*unpack(run.theta)), [2, 3, 1], rtol=1e-6)
    assert_allclose(run.thetas[-1], [2, 3, 1], rtol=1e-6)
    assert_allclose(unpack(gd.numerical_gradient(both, start))[0], unpack(both(start)[1])[0])


def test_one_function_for_both_is_called_once_a_step():
    both = gd.Counted(lambda t: (t**2, 2 * t))
    gd.descend(gd.Problem(both, both), 1, 1e-4, 1000)
    assert both.calls < 1100
    assert gd.check_gradient(np.exp, np.exp, 0.3)  # the same function, but no pair


def test_parts_that_do_not_match_are_named():
    start = {"W": np.ones((2, 2)), "b": 0}
    check = gd.check_gradient(lambda t: t["W"].sum(), lambda t: {"dW": t["W"], "db": 0}, start)
    assert check.mistake == "shape" and "['dW', 'db']" in check.reason
    check = gd.check_gradient(lambda t: t["W"].sum(), lambda t: {"W": np.ones(4), "b": 0}, start)
    assert check.mistake == "shape" and "W has shape (2, 2)" in check.reason
    with pytest.raises(ValueError, match="pass it twice"):
        gd.check_gradient(lambda t: (t**2, 2 * t), lambda t: 2 * t, 1)


@pytest.mark.parametrize("use", [gd.Problem, lambda f, g: gd.check_gradient(f, g, 0)])
def test_more_arguments_get_one_example_of_each_wrapper(use):
    with pytest.raises(ValueError, match=r"theta alone, but it takes \(x, y\)") as error:
        use(lambda x, y: x * y, np.sin)
    with_data, in_parts = (line.strip() for line in str(error.value).splitlines()[1:])
    scope = {"f": lambda theta, X, y: np.sum(X @ theta - y + 1), "X": X, "y": y}
    assert gd.Problem(eval(with_data, scope), np.sin).loss([2, 3]) == 0
    assert gd.Problem(eval(in_parts, {"f": lambda x, y: x * y}), np.sin).loss([2, 3]) == 6


def test_a_pair_in_the_wrong_order():
    def both(theta):
        return 2 * theta, theta @ theta

    with pytest.raises(ValueError, match="Return the loss first"):
        gd.check_gradient(both, both, [1, 2])


def test_a_gradient_of_several_numbers_may_leave_the_math_modules_domain():
    problem = gd.Problem(lambda t: t @ t, lambda t: 2 * t + 0 * math.sqrt(t[0] - 0.5))
    assert "the next step was not finite" in gd.descend(problem, [1, 1], 0.4, 9).headline


def test_any_mapping_serves_as_a_dict_unless_it_is_empty():
    problem = gd.Problem(lambda t: t["w"] ** 2, lambda t: {"w": 2 * t["w"]})
    assert problem.gradient(MappingProxyType({"w": 3})) == {"w": 6}
    with pytest.raises(ValueError, match="theta is empty"):
        problem.loss({})


def test_a_complex_root_is_outside_the_domain():
    assert math.isnan(gd.Problem(lambda t: float(t) ** 0.5, np.sign).loss(-4))


def test_a_pair_gives_its_gradient_without_being_asked_for_the_loss():
    def both(theta):
        return theta**2, 2 * theta

    assert gd.Problem(both, both).gradient(3) == 6
