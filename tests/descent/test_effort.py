"""What a run and its advice may cost. It is counted in calls, so that every machine agrees."""

import gc
import math
import weakref

import numpy as np
import pytest

import gdutils as gd
from gdutils.descent.convergence import Descent
from gdutils.descent.newton import search
from gdutils.descent.setup import Setup
from gdutils.descent.stepping import NEGLIGIBLE, Doubling
from gdutils.support.progress import finish
from tests.descent.test_cases import CASES


@pytest.mark.parametrize("eta", [1e-4, 0.18, 0.19])
def test_least_squares_needs_no_loop_and_no_trials(base, eta):
    loss, gradient = base.functions = tuple(map(gd.Counted, base.functions))
    assert gd.descend(base, [0, 0], eta, 1000).retry
    assert (loss.calls, gradient.calls) == (1, 0)


def test_a_search_ends_when_it_stops_gaining():
    (frozen,) = [case for case in CASES if case.name == "intercept_frozen"]
    loss = gd.Counted(frozen.loss)
    run = gd.descend(gd.Problem(loss, frozen.gradient), frozen.start, 0.05, 20)
    assert run.cause == "wrong_gradient" and loss.calls < 1000


def test_a_start_at_the_minimum_costs_little_and_shows_the_loss_no_nan():
    seen = []
    problem = gd.Problem(lambda t: seen.append(t) or t**2, lambda t: 2 * t)
    run = gd.descend(problem, 0, 0.1, 20)
    assert run.status == "converged" and len(seen) < 50
    assert np.isfinite(seen).all()
    seen.clear()
    assert len(finish(search(run.setup.objective, run.setup.start))) == len(seen) == 1


def test_a_resting_place_is_not_measured_again_for_the_verdict():
    loss = gd.Counted(lambda t: (t.prod() - 1) ** 2)
    problem = gd.Problem(loss, lambda t: 2 * (t.prod() - 1) * t[::-1])
    descent = Descent(Setup(problem, [2, 1], 0.1, gd.steps), np.array(0.1), 200)
    finish(descent.advance(200))
    before = loss.calls
    assert finish(descent.verdict(200)).status == "converged" and loss.calls == before


def test_no_rates_are_tried_on_a_loss_with_no_bottom():
    run = gd.descend(gd.Problem(lambda t: -t, lambda t: -1), 0, 0.1, 5)
    assert run.cause == "no_minimum"
    assert not finish(run.study.findings(run.outcome.eta)).tried


def test_a_large_model_gets_only_the_rounds_that_it_can_afford():
    weights = np.logspace(-4, 0, 4000)
    gradient = gd.Counted(lambda t: 2 * weights * (t - 3))
    problem = gd.Problem(lambda t: weights @ (t - 3) ** 2, gradient)
    run = gd.descend(problem, np.zeros(4000), 0.01, 5)
    assert run.retry["eta"] > 0.1 and gradient.calls < 8000


def fill(problem, deadline):
    rows, losses = np.ones((100_000, 3), order="F"), np.empty(100_000)
    return Doubling(problem.residual_matrix, np.array(0.1)).fill(
        rows, losses, 1, len(rows), deadline
    )


def test_many_steps_take_few_products_and_no_denormal_numbers(monkeypatch):
    products = []
    matmul = np.matmul
    monkeypatch.setattr(np, "matmul", lambda *a, out: products.append(a[0]) or matmul(*a, out=out))
    # The gentle direction shrinks to 1e-300 in the longest stride, of 8,192 steps.
    assert fill(gd.LeastSquares([-0.636, 0.636], [1, 2]), math.inf) == 100_000
    assert len(products) < 30 and np.abs(products[-1][products[-1] != 0]).min() >= NEGLIGIBLE


def test_fast_steps_pause_at_a_deadline_too(base):
    assert fill(base, deadline=0) < 100_000


def test_looking_for_edits_takes_no_plain_steps(base):
    gradient = gd.Counted(base.gradient)
    run = gd.descend(gd.Problem(base.loss, gradient), [0, 0], 0.1, 9)
    before = gradient.calls
    assert not run.is_outdated() and gradient.calls == before + 2


@pytest.mark.parametrize("prepare", [lambda problem: problem, gd.LeastSquares.standardized])
def test_a_dropped_problem_frees_its_data_at_once(prepare):
    gc.disable()
    try:
        problem = prepare(gd.LeastSquares([1, 2, 3], [3, 5, 7]))
        assert gd.descend(problem, [0, 0], 0.01, 5).retry
        data = weakref.ref(problem.features)
        del problem
        assert data() is None
    finally:
        gc.enable()
