"""Each sentence about a run, on a descent of which it is true."""

import numpy as np
import pytest

import gdutils as gd
from tests.descent import run_cases, unseen_cases

CASES = {case.name: case for case in [*run_cases.cases(), *unseen_cases.cases()]}
BOWL = gd.Problem(lambda t: np.sum((t - 3) ** 2), lambda t: 2 * (t - 3))


@pytest.mark.parametrize(
    ("name", "method", "eta", "n_iters", "words"),
    [
        (
            "line",
            gd.steps,
            1,
            3,
            "At the nearest minimum, the largest stable eta is just under 0.9",
        ),
        ("line", run_cases.momentum, 10, 20, "Trials from the same start:\neta "),
        ("line_small_units", gd.steps, 0.001, 20, "the loss is still 0.000005356"),
        ("absolute", gd.steps, 0.001, 20, "eta is too small: a larger one does better."),
        ("domain", gd.steps, 10, 20, "Stopped at step 1: the loss was not finite at theta = -3."),
        ("line", gd.steps, 1, 20, "Diverged after 20 steps"),
        ("huber", run_cases.momentum, 8, 301, "1.07502, converged"),
        ("many", gd.steps, 0.1, 301, "Converged"),
    ],
)
def test_a_sentence(name, method, eta, n_iters, words):
    case = CASES[name]
    run = gd.descend(gd.Problem(case.loss, case.gradient), case.start, eta, n_iters, method=method)
    assert words in run.explanation


def deaf_to_eta(gradient, theta, eta):
    return gd.steps(gradient, theta, 1.5)


def stale(gradient, theta, eta):
    """At round rates it passes exactly through the bowl's minimum, and that is no arrival."""
    first = gradient(theta)
    return gd.steps(lambda _: first, theta, eta)


def test_no_rate_is_advised_to_a_method_that_ignores_it():
    run = gd.descend(BOWL, 0, 0.2, 300, method=deaf_to_eta)
    assert "No setting that was tried did better" in run.explanation and run.retry is None


def test_flying_through_the_minimum_does_not_end_a_run():
    assert len(gd.descend(BOWL, 0, 1 / 128, 100, method=stale).losses) == 101


@pytest.mark.parametrize(
    ("features", "eta", "words"),
    [
        (1, [2, 9], "Lowering only one of the rates would not be enough"),
        (1, [0.01, 5], "With the other rates as they are, the largest stable eta is just under"),
        (1, [0.01, 5], "for the bias and"),
        (7, np.arange(1, 9), "for the largest rate, with the rest in proportion"),
    ],
)
def test_several_rates(features, eta, words):
    problem = gd.LeastSquares(*gd.linear_data(50, features))
    assert words in gd.descend(problem, np.zeros(features + 1), eta, 50).explanation


def test_rates_with_no_bias_among_them():
    assert "for theta[0] and" in gd.descend(BOWL, [0, 0, 0], [4, 2, 2], 50).explanation


def test_one_rates_limit_holds_while_the_other_stays(base):
    limit = (
        gd.descend(base, [0, 0], [0.01, 0.5], 20)
        .explanation.split("under ")[1]
        .split(" for the weights")[0]
    )
    runs = [
        gd.descend(base, [0, 0], [0.01, share * float(limit)], 9000) for share in (0.999, 1.001)
    ]
    assert [run.status == "diverged" for run in runs] == [False, True]


def test_a_rate_exactly_at_the_limit_is_too_large(base):
    run = gd.descend(base, [0, 0], base.eta_limit, 301)
    assert (run.status, run.cause) == ("out_of_steps", "eta_too_large")


def test_a_loss_that_has_turned_back(base):
    assert "and is now rising" in gd.descend(base, [10, -2], 1.05 * base.eta_limit, 27).headline


def wrong_below_two(t):
    return 2 * t - np.where(t < 2, 1.0, 0)


def with_a_plateau(t):
    return 1 - np.maximum(0, 1 - t * t) ** 2


def slope_of_it(t):
    return 4 * t * np.maximum(0, 1 - t * t)


@pytest.mark.parametrize(
    ("functions", "start", "eta", "method", "cause"),
    [
        (BOWL.functions, 1, 1e-30, gd.steps, "eta_too_small"),
        ((lambda t: -np.exp(t), lambda t: -np.exp(t)), 1, 1e-3, gd.steps, "no_minimum"),
        ((np.square, wrong_below_two), 9, 0.1, gd.steps, "wrong_gradient"),
        ((with_a_plateau, slope_of_it), 0.5, 5, gd.steps, "eta_too_large"),
    ],
)
def test_a_cause(functions, start, eta, method, cause):
    assert gd.descend(gd.Problem(*functions), start, eta, 20, method=method).cause == cause


def test_a_slanting_valley_is_not_put_down_to_scaling():
    valley = gd.LeastSquares([[1, 1], [2, 2.01], [4, 3.99]], [1, 2, 5], intercept=False)
    assert gd.descend(valley, [0, 0], valley.eta_limit / 2, 100).cause == "narrow_valley"


def test_small_parameters_of_a_large_model_get_their_digits_too():
    best, steepness = np.geomspace(1e-6, 1, 150), np.linspace(1, 2, 150)
    bowl = gd.Problem(lambda t: steepness @ (t - best) ** 2, lambda t: 2 * steepness * (t - best))
    run = gd.descend(bowl, np.ones(150), 0.3, 1000)
    assert run.status == "converged" and run.theta == pytest.approx(best, rel=1e-4, abs=0)


def test_standardising_is_not_advised_where_it_would_not_do():
    x = np.linspace(1, 2, 30)
    run = gd.descend(gd.LeastSquares.polynomial(100 * x, np.sin(x), 5), np.zeros(6), 1e-24, 10)
    assert "Standardising helps too little" in run.explanation and run.retry is None


def test_a_rate_that_lands_at_once_is_advised():
    assert gd.descend(BOWL, 0, 0.001, 5).retry == {"eta": 0.5, "n_iters": 10}


LINE = gd.LeastSquares([1, 2, 3], [3, 5, 7])
CURVE = gd.LeastSquares.polynomial(*gd.quadratic_data())
COPIES = gd.LeastSquares([[1, 2], [2, 4], [3, 6], [5, 10]], [3, 5, 7, 11])
TWINS = gd.LeastSquares([[-1, -1], [0, 1e-4], [1, 1], [2, 2]], [1, 3, 2, 5])


@pytest.mark.parametrize(
    ("problem", "eta", "words"),
    [
        (LINE, 0.1, "steps. Theta matches the exact solution to at least 4 digits."),
        (LINE, 0.5, "eta is too large. The largest stable eta is just under 0.1803."),
        (LINE, [0.01, 0.5], "With the other rates as they are, the largest stable eta"),
        (COPIES, 0.02, "one of many, since some columns follow from the others"),
        (CURVE, 1, "just under 0.00009662. The features are badly scaled"),
        (CURVE, 4e-5, "The features are badly scaled"),
    ],
)
def test_what_is_said_of_least_squares(problem, eta, words):
    assert words in gd.descend(problem, np.ones(len(problem.names)), eta, 5000).explanation


def test_a_loss_of_your_own_is_not_said_to_have_features():
    for problem, words in ((CURVE, "parameters are badly scaled"), (TWINS, "valley is narrow")):
        run = gd.descend(gd.Problem(*problem.functions), np.ones(3), 4e-5, 100)
        assert words in run.explanation


def test_a_wrong_gradient_that_has_stopped_on_a_slope():
    run = gd.descend(gd.Problem(np.cos, np.sin), 1, 0.5, 500)
    assert "at rest, higher up than it began. The gradient does not match" in run.explanation


def test_a_run_that_needs_more_steps_than_can_be_kept(monkeypatch):
    monkeypatch.setattr("gdutils.setup.MOST_NUMBERS", 4 * 300)
    run = gd.descend(LINE, [0, 0], 0.1, 50)
    assert run.explanation.endswith("it may take over 300 steps.")


def test_the_search_does_not_leap_out_of_the_nearest_valley():
    case = CASES["frequency"]
    run = gd.descend(gd.Problem(case.loss, case.gradient), case.start, 0.001, 301)
    assert run.cause == "eta_too_small" and "another valley" not in run.explanation
