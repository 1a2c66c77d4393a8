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
        ("line", gd.steps, 1, 3, "the loss fell to 4.649, and is now rising"),
        ("line", run_cases.momentum, 10, 20, "In trials at rising rates, eta stopped working"),
        ("line", run_cases.adam, 10, 3, "That is a swing"),
        ("line_small_units", gd.steps, 0.001, 20, "the loss is still 0.000005356"),
        ("absolute", gd.steps, 0.001, 20, "In a trial, other settings brought it to 0.826"),
        ("domain", gd.steps, 10, 20, "gives out there. Shorter steps keep clear of such places"),
        ("frequency", gd.steps, 0.5, 20, "lead to another valley than this run's"),
    ],
)
def test_a_sentence(name, method, eta, n_iters, words):
    case = CASES[name]
    run = gd.descend(gd.Problem(case.loss, case.gradient), case.start, eta, n_iters, method=method)
    assert words in run.explanation


def noisy(gradient, theta, eta):
    random = np.random.default_rng(0)
    return gd.steps(lambda t: gradient(t) + random.normal(scale=0.5), theta, eta)


def deaf_to_eta(gradient, theta, eta):
    return gd.steps(gradient, theta, 1.5)


def stale(gradient, theta, eta):
    """At round rates it passes exactly through the bowl's minimum, and that is no arrival."""
    first = gradient(theta)
    return gd.steps(lambda _: first, theta, eta)


@pytest.mark.parametrize(
    ("method", "words"),
    [(noisy, "hovers around the minimum"), (deaf_to_eta, "No eta helps"), (stale, "No eta helps")],
)
def test_a_sentence_about_the_method(method, words):
    assert words in gd.descend(BOWL, 0, 0.2, 300, method=method).explanation


def test_flying_through_the_minimum_does_not_end_a_run():
    assert len(gd.descend(BOWL, 0, 1 / 128, 100, method=stale).losses) == 101


def test_two_rates_that_are_both_too_large(base):
    assert "No one of the rates can be lowered" in gd.descend(base, [0, 0], [2, 1], 50).explanation


def test_standardising_is_not_advised_where_it_would_not_do():
    x = np.linspace(1, 2, 30)
    run = gd.descend(gd.LeastSquares.polynomial(100 * x, np.sin(x), 5), np.zeros(6), 1e-24, 10)
    assert "Standardising helps too little" in run.explanation and run.retry is None


@pytest.mark.parametrize(
    ("eta", "words"), [(1, "to and fro without getting any lower"), (2, "No cause could be")]
)
def test_a_model_too_large_for_trials_is_given_no_cause(eta, words):
    run = gd.descend(BOWL, np.zeros(20_000), eta, 40)
    assert words in run.explanation and (run.cause, run.retry) == ("unknown", None)


def test_a_rate_that_lands_at_once_is_advised():
    assert gd.descend(BOWL, 0, 0.001, 5).retry == {"eta": 0.5, "n_iters": 1}
