"""A run names its trouble, and doing what it says works."""

import ast
import math
import re

import numpy as np
import pytest

import gdutils as gd

TROUBLES = ("too large", "zigzagging", "too small", "badly scaled", "uphill", "not finite")


def troubles(run):
    return {trouble for trouble in TROUBLES if trouble in run.explanation}


def follow(run, problem, start, eta, n_iters, **options):
    """Read the last suggestion as a student would, and run it."""
    advice = re.split("[Tt]ry ", run.explanation)[-1]
    if "standardized()" in advice:
        problem, start = problem.standardized(), np.zeros_like(start)
    if found := re.search(r"eta = (\[.*?\]|[\d.e+-]*\d)", advice):
        eta = ast.literal_eval(found[1])
    if found := re.search(r"n_iters = ([\d,]+)", advice):
        n_iters = int(found[1].replace(",", ""))
    return gd.descend(problem, start, eta, n_iters, **options)


def own(problem):
    return gd.Problem(*problem.functions)


@pytest.mark.parametrize("wrap", [lambda problem: problem, own])
@pytest.mark.parametrize(
    ("eta", "status", "expected"),
    [
        (5, "diverged", {"too large"}),
        (0.19, "diverged", {"too large"}),
        (0.18, "out_of_steps", {"zigzagging"}),
        (0.05, "out_of_steps", set()),
        (1e-4, "out_of_steps", {"too small"}),
        ([0.01, 0.5], "diverged", {"too large"}),
    ],
)
def test_each_rate_gets_its_own_advice(base, wrap, eta, status, expected):
    run = gd.descend(wrap(base), [0, 0], eta, 200)
    assert (run.status, troubles(run)) == (status, expected)
    if np.ndim(eta) == 0 and "too large" in expected:
        assert "0.18" in run.explanation
    if np.ndim(eta) == 0 or wrap is not own:
        assert follow(run, wrap(base), [0, 0], eta, 200).status == "converged"
    else:
        assert follow(run, wrap(base), [0, 0], eta, 200).losses[-1] < run.losses[0] / 1000


@pytest.mark.parametrize("seed", range(60))
def test_least_squares_advice_works_at_once(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 5)
    X = random.normal(random.normal(size=size), 1, (30, size)) * 10 ** random.uniform(-3, 3, size)
    problem = gd.LeastSquares(X, random.normal(3, 1, 30) * 10 ** random.uniform(-5, 5))
    eta = problem.eta_limit * random.choice([1e-4, 0.05, 0.5, 0.999, 1.001, 3, 1e4])
    start, n_iters = np.zeros(size + 1), random.choice([0, 1, 10, 300])
    run = gd.descend(problem, start, eta, n_iters)
    assert follow(run, problem, start, eta, n_iters).status == "converged"


def test_large_features_overflow_cleanly():
    problem = gd.LeastSquares([1000, 2000, 3000], [3, 5, 7])
    run = gd.descend(problem, [0, 0], 0.01, 1000)
    assert (run.status, troubles(run)) == ("diverged", {"too large", "badly scaled"})
    assert np.isfinite(run.thetas).all() and np.isfinite(run.losses).all()
    assert f"{problem.eta_limit:.4g}" in run.explanation
    assert follow(run, problem, [0, 0], 0.01, 1000).status == "converged"


def test_bad_scaling_is_told_from_a_small_rate(quadratic):
    assert troubles(gd.descend(quadratic, [1, 1, 1], 4e-5, 1000)) == {"badly scaled"}
    assert troubles(gd.descend(own(quadratic), [1, 1, 1], 4e-5, 3000)) == {"badly scaled"}


def test_standardising_is_not_offered_where_it_cannot_help():
    x = np.linspace(-1, 1, 20)
    twins = gd.LeastSquares(np.column_stack([x, x + 1e-5 * np.cos(9 * x)]), np.sin(3 * x) + x**2)
    text = gd.descend(twins, [0, 0, 0], 0.3, 1000).explanation
    assert "nearly dependent" in text and "tandardis" not in text


@pytest.mark.parametrize("signs", [[-1, -1], [-1, 1], [1, -1]])
@pytest.mark.parametrize("eta", [1e-4, 0.01, 0.1, 1])
def test_a_flipped_sign_is_not_blamed_on_eta(base, signs, eta):
    run = gd.descend(gd.Problem(base.loss, lambda t: signs * base.gradient(t)), [0, 0], eta, 500)
    assert run.status != "converged"
    assert "check_gradient" in run.explanation and "Try eta" not in run.explanation
    assert gd.check_gradient(base.loss, lambda t: signs * base.gradient(t), [0, 0]).mistake


def test_climbing_to_a_summit_is_not_convergence():
    run = gd.descend(gd.Problem(np.cos, np.sin), 1, 0.5, 500)
    assert (run.status, troubles(run)) == ("diverged", {"uphill"})


def test_a_summed_gradient_is_mentioned(base):
    run = gd.descend(gd.Problem(base.loss, lambda t: 3 * base.gradient(t)), [0, 0], 0.1, 100)
    assert run.status == "diverged" and "a sum where the loss takes a mean" in run.explanation


@pytest.mark.parametrize("log", [np.log, math.log])
def test_leaving_the_domain(log):
    problem = gd.Problem(lambda t: t - log(t), lambda t: 1 - 1 / t)
    run = gd.descend(problem, 5, 8, 100)
    assert troubles(run) == {"not finite"}
    assert "step 1: the loss was not finite at theta = -1.4" in run.explanation
    assert follow(run, problem, 5, 8, 100).theta == pytest.approx(1)


def test_starting_outside_the_domain():
    with pytest.raises(ValueError, match="not finite at theta0, step 0"):
        gd.descend(gd.Problem(lambda t: -np.log(t), lambda t: -1 / t), 0, 0.1, 10)


def test_a_gradient_that_is_not_finite():
    run = gd.descend(gd.Problem(np.abs, lambda t: t / np.abs(t)), 1, 0.5, 10)
    assert "step 2: the gradient was not finite at theta = 0" in run.explanation


def test_a_loss_with_no_bottom():
    run = gd.descend(gd.Problem(lambda t: -(t**2), lambda t: -2 * t), 1, 1, 1000)
    assert run.status == "diverged" and "no minimum" in run.explanation


def test_a_students_own_error_is_not_hidden():
    def loss(theta):
        if theta < 0.5:
            raise ValueError("my own fault")
        return theta**2

    with pytest.raises(ValueError, match="my own fault"):
        gd.descend(gd.Problem(loss, lambda t: 2 * t), 1, 0.1, 100)


def test_methods_get_advice_too(base):
    def doubled(gradient, theta, eta):
        return gd.steps(gradient, theta, 2 * eta)

    def brief(gradient, theta, eta):
        yield theta - eta * gradient(theta)

    run = gd.descend(base, [0, 0], 0.1, 5000, method=doubled)
    assert (run.status, troubles(run)) == ("diverged", {"too large"})
    assert follow(run, base, [0, 0], 0.1, 5000, method=doubled).status == "converged"
    assert "stopped yielding" in gd.descend(base, [0, 0], 0.1, 9, method=brief).explanation


def test_a_standardised_run_gives_original_units(base):
    lines = str(gd.descend(base.standardized(), [0, 0], 0.3, 100)).splitlines()
    assert "original units" in lines[-3]
    assert [line.split()[1:3] for line in lines[-2:]] == [["5", "1"], ["1.63299", "2"]]


@pytest.mark.parametrize(
    ("problem", "start", "eta"),
    [
        (gd.Problem(lambda t: np.exp(t) - 2 * t, lambda t: np.exp(t) - 2), 20, 1e-3),
        (gd.Problem(lambda t: t**4 + t**2, lambda t: 4 * t**3 + 2 * t), 100, 2e-5),
    ],
)
def test_a_steep_start_does_not_make_a_slope_flat(problem, start, eta):
    assert gd.descend(problem, start, eta, 10_000).status == "out_of_steps"


def test_a_minimum_at_zero_is_reached():
    assert (
        gd.descend(gd.Problem(lambda t: t @ t, lambda t: 2 * t), [1, 2], 0.1, 80).status
        == "converged"
    )


def test_a_wrong_gradient_that_vanishes_is_not_called_a_flat_place(base):
    run = gd.descend(gd.Problem(base.loss, lambda t: base.gradient(t) * [0, 1]), [0, 0], 0.1, 100)
    assert "flat place" not in run.explanation and "check_gradient" in run.explanation


def test_a_loss_of_straight_pieces_gets_a_sane_rate(base):
    problem = gd.Problem(
        lambda t: np.abs(base.X @ t - base.y).mean(),
        lambda t: np.sign(base.X @ t - base.y) @ base.X / 3,
    )
    assert "Try eta = 0.01." in gd.descend(problem, [0, 0], 0.001, 100).explanation


def test_the_limit_is_not_taken_from_after_the_explosion():
    run = gd.descend(gd.Problem(lambda t: t**4, lambda t: 4 * t**3), 10, 0.1, 100)
    assert f"about {2 / 1200:.3g}" in run.explanation


def test_a_methods_own_troubles(base):
    def climbing(gradient, theta, eta):
        return gd.steps(gradient, theta, -eta)

    def fading(gradient, theta, eta):
        while True:
            theta, eta = theta - eta * gradient(theta), eta / 2
            yield theta

    def plain(*arguments):
        return gd.steps(*arguments)

    assert troubles(gd.descend(base, [0, 0], 0.001, 100, method=climbing)) == {"uphill"}
    assert "fade too fast" in gd.descend(base, [0, 0], 0.1, 500, method=fading).explanation
    assert troubles(gd.descend(base, [0, 0], 1e-9, 100, method=plain)) == {"too small"}
    far = gd.LeastSquares([2001, 2002, 2003], [3, 5, 7])
    run = gd.descend(far, [0, 0], 1e-7, 100, method=plain)
    assert follow(run, far, [0, 0], 1e-7, 100, method=plain).status == "converged"


def test_a_zigzag_is_cured_by_a_lower_rate_unless_it_is_the_best_already(base):
    assert "Try eta = 0.16" in gd.descend(base, [0, 0], 0.18, 20).explanation
    assert "dying down" in gd.descend(base, [0, 0], 0.16, 5).explanation
