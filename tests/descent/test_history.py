"""Descent against the plain loop and exact answers, and the promise behind `converged`."""

import json
import os
import subprocess
import sys
import tracemalloc
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd
from gdutils.descent.history import History
from gdutils.descent.setup import Setup
from gdutils.support import progress


def random_problem(random):
    """Return a problem, its design matrix and its y: tall or wide, and sometimes singular."""
    rows, columns = random.choice([1, 2, 5, 40, 300]), random.choice([1, 2, 4, 9, 80])
    features = random.normal(random.normal(), 1, (rows, columns)) * 10 ** random.uniform(-1, 1)
    if random.random() < 0.3:
        features[:, -1] = features[:, 0] if random.random() < 0.5 else 0.1
    y, intercept = random.normal(size=rows) * 10 ** random.uniform(-6, 6), random.random() < 0.7
    design = np.column_stack([np.ones(rows), features]) if intercept else features
    return gd.LeastSquares(features, y, intercept), design, y


@pytest.mark.parametrize("seed", range(60))
def test_every_step_is_the_plain_loops(seed):
    random = np.random.default_rng(seed)
    problem, X, y = random_problem(random)
    theta = random.normal(size=X.shape[1]) * np.abs(y).max()
    eta = problem.eta_limit * random.choice([0.001, 0.4, 0.99, 1.01])
    if seed % 3 == 0:
        eta = eta * random.uniform(0.1, 1, len(theta))
    n_iters = random.choice([0, 1, 2, 7, 64, 1000, 5000])
    run = gd.descend(problem, theta, eta, n_iters, tol=0)
    assert len(run.thetas) == len(run.losses) == n_iters + 1
    thetas = [theta]
    for _ in range(n_iters):
        thetas.append(thetas[-1] - eta * 2 / len(y) * (X.T @ (X @ thetas[-1] - y)))
    sizes = np.maximum.accumulate(np.abs(thetas).max(axis=1))[:, None]
    assert_allclose(run.thetas / sizes, thetas / sizes, atol=1e-9, rtol=0)
    losses = np.mean((np.array(thetas) @ X.T - y) ** 2, axis=1)
    assert_allclose(run.losses, losses, rtol=1e-7, atol=1e-12 * losses[0])


@pytest.mark.parametrize("seed", range(60))
def test_converged_means_an_exact_solution(seed):
    random = np.random.default_rng(1000 + seed)
    problem, X, y = random_problem(random)
    solver = problem.standardized() if seed % 2 else problem
    lengths = np.linalg.norm(X, axis=0)
    for n_iters in (3, 30, 300, 3000, 30_000):
        run = gd.descend(solver, np.zeros(X.shape[1]), 0.8 * solver.eta_limit, n_iters)
        terms = solver.to_original(run.theta) * lengths
        correction = np.linalg.lstsq(X / lengths, y - X / lengths @ terms, rcond=1e-12)[0]
        error = np.abs(correction).max() / np.abs(terms + correction).max()
        assert error < 1e-4 if run.status == "converged" else error > 1e-11


@pytest.mark.parametrize("seed", range(20))
def test_exact_answers_match_numpy(seed):
    problem, X, y = random_problem(np.random.default_rng(seed))
    best = X @ np.linalg.lstsq(X, y, rcond=1e-12)[0]
    assert_allclose(X @ problem.solution, best, atol=1e-9 * np.abs(y).max())
    assert problem.eta_limit == pytest.approx(2 / np.linalg.eigvalsh(2 * X.T @ X / len(y))[-1])
    scaled, theta = problem.standardized(), np.arange(X.shape[1])
    assert_allclose(X @ scaled.to_original(theta), scaled.X @ theta, atol=1e-8)
    assert_allclose(problem.standardized_curvatures, scaled.curvatures, rtol=1e-8)


def test_blocks_of_a_large_table_add_up():
    X, y = gd.linear_data(10_000, 3)
    exact = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y, rcond=None)[0]
    assert_allclose(gd.LeastSquares(X, y).solution, exact)


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("unit", [1e-30, 1e-4, 1, 1e12])
def test_the_units_of_y_change_nothing(base, unit, own):
    def run(problem):
        wrapped = gd.Problem(problem.loss, problem.gradient) if own else problem
        return gd.descend(wrapped, [0, 0], 0.1, 5000)

    scaled = run(gd.LeastSquares([1, 2, 3], unit * np.array([3, 5, 7])))
    assert scaled.status == "converged"
    assert len(scaled.losses) == len(run(base).losses)
    assert_allclose(scaled.theta / unit, [1, 2], rtol=1e-6)


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("unit", [1e-5, 1e3, 1e6])
def test_a_stalled_run_is_not_converged(unit, own):
    problem = gd.LeastSquares(unit * np.array([1, 2, 3]), [3, 5, 7])
    wrapped = gd.Problem(problem.loss, problem.gradient) if own else problem
    assert gd.descend(wrapped, [0, 0], problem.eta_limit / 2, 3000).status == "out_of_steps"


def test_a_large_intercept_does_not_excuse_the_slope():
    problem = gd.LeastSquares([-1, 0, 1], [1e9 - 2, 1e9, 1e9 + 2])
    assert gd.descend(problem, [1e9, 1.99], 0.01, 1).status == "out_of_steps"


def test_a_loose_tol_cannot_break_the_accuracy(base):
    run = gd.descend(base, [0, 0], 0.1, 5000, tol=0.5)
    assert run.status == "converged"
    assert_allclose(run.theta, [1, 2], rtol=1e-4)


@pytest.mark.parametrize("extra", [[1, 2, 3], [0.1, 0.1, 0.1], [0, 0, 0]])
@pytest.mark.parametrize("standardise", [False, True])
def test_singular_data_converges(extra, standardise):
    problem = gd.LeastSquares(np.column_stack([[1, 2, 3], extra]), [3, 5, 7])
    solver = problem.standardized() if standardise else problem
    run = gd.descend(solver, [1, -2, 3], solver.eta_limit / 2, 10_000)
    assert run.status == "converged"
    assert "one of many" in str(run)
    assert_allclose(problem.X @ solver.to_original(run.theta), [3, 5, 7], rtol=1e-6)


def test_starting_at_the_answer(base):
    assert len(gd.descend(base, [1, 2], 0.1, 100).losses) == 1
    assert gd.descend(gd.Problem(base.loss, base.gradient), [1, 2], 0.1, 100).status == "converged"
    assert gd.descend(gd.LeastSquares([1, 2], [0, 0]), [1, 1], 0.1, 1e4).status == "converged"


def nist_sets():
    """Two of NIST's sets follow from their formulas. NIST_SETS may name a file with all 11."""
    x = np.arange(21.0)
    sets = {
        name: {"x": x, "y": np.polyval(c[::-1], x), "degree": 5, "intercept": True, "certified": c}
        for name, c in (("Wampler1", np.ones(6)), ("Wampler2", 0.1 ** np.arange(6)))
    }
    if file := os.environ.get("NIST_SETS"):
        sets |= json.loads(Path(file).read_text(encoding="utf-8"))
    return sets


@pytest.mark.parametrize("name", nist_sets())
@pytest.mark.parametrize("standardise", [False, True])
def test_nist_certified_values(name, standardise):
    data = nist_sets()[name]
    if np.ndim(data["x"]) == 2:
        problem = gd.LeastSquares(data["x"], data["y"], data["intercept"])
    else:
        problem = gd.LeastSquares.polynomial(
            data["x"], data["y"], data["degree"], data["intercept"]
        )
    assert_allclose(problem.solution, data["certified"], rtol=1e-5)
    solver = problem.standardized() if standardise else problem
    run = gd.descend(solver, np.zeros(len(problem.names)), 0.9 * solver.eta_limit, 1e6)
    if standardise:
        assert (run.status == "converged") == (not name.startswith(("Wampler", "Filip")))
    if run.status == "converged":
        assert_allclose(solver.to_original(run.theta), data["certified"], rtol=1e-4)


def test_a_method_that_works_in_place_keeps_every_step(base):
    def in_place(gradient, theta, eta):
        while True:
            theta -= eta * gradient(theta)
            yield theta

    start = np.zeros(2)
    run = gd.descend(base, start, 0.1, 20, method=in_place)
    assert_allclose(run.thetas[1:], list(islice(gd.steps(base.gradient, start, 0.1), 20)))
    assert_allclose(run.thetas[1], [1, 34 / 15])
    assert not start.any() and not run.thetas[0].any()


def test_functions_that_scribble_on_theta_do_no_harm():
    def gradient(theta):
        theta *= 2
        return theta

    def loss(theta):
        theta **= 2
        return theta.sum()

    assert_allclose(gd.descend(gd.Problem(loss, gradient), [8], 0.25, 2).thetas, [[8], [4], [2]])


@pytest.mark.parametrize("shape", [(), (1,), (3,), (2, 3)])
def test_theta_keeps_its_shape(shape):
    run = gd.descend(gd.Problem(lambda t: np.sum(t**2), lambda t: 2 * t), np.ones(shape), 0.25, 3)
    assert run.thetas.shape == (4, *shape)
    assert np.shape(run.theta) == shape and np.all(run.theta == 1 / 8)
    assert "0.125" in str(run)


def test_an_early_end_pays_nothing_for_the_steps_left(base):
    tracemalloc.start()
    run = gd.descend(base, [0, 0], 0.1, 10_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.status == "converged" and peak < 5e6


def test_a_huge_history_is_refused_under_a_memory_cap():
    pytest.importorskip("resource")
    script = """
import resource, gdutils as gd
problem = gd.LeastSquares([1, 2, 3], [3, 5, 7])
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
print(len(gd.descend(problem, [0, 0], 0.1, 2e6, tol=0).losses))
gd.descend(problem, [0, 0], 0.1, 1e9, tol=0)
"""
    one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=one_thread)
    assert done.stdout.strip() == b"2000001"
    assert b"n_iters is too large" in done.stderr and b"12,500,000" in done.stderr


def test_long_work_shows_progress_and_short_work_does_not(monkeypatch, capsys):
    def work():
        gd.check_gradient(lambda t: t @ t, lambda t: 2 * t, [1, 2])
        return capsys.readouterr().err

    monkeypatch.setattr(progress, "PATIENCE", 1e9)
    assert work() == ""
    monkeypatch.setattr(progress, "PATIENCE", -1)
    lines = work()
    assert "1 of 2" in lines and lines.endswith("  \r")  # and then it is wiped


def test_importing_is_light():
    script = "import sys, gdutils; print({'matplotlib', 'ipywidgets', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


def test_time_calls_takes_turns():
    order = []
    seconds = gd.time_calls(lambda: order.append("a"), lambda: order.append("b"), repeats=2)
    assert order == ["a", "b", "a", "b"]
    assert seconds.shape == (2, 2) and (seconds >= 0).all()


def test_a_method_gets_its_rates_in_the_shape_of_theta():
    problem = gd.Problem(lambda t: np.sum(t**2), lambda t: 2 * t)
    eta = np.array([[0.1, 0.2], [0.3, 0.4]])
    for method in (gd.steps, lambda *given: gd.steps(*given)):
        run = gd.descend(problem, np.ones((2, 2)), eta, 1, method=method)
        assert_allclose(run.theta, 1 - 2 * eta)


def test_a_method_that_has_raised_does_not_later_seem_to_have_ended(base):
    def brittle(gradient, theta, eta):
        yield theta
        raise RuntimeError("my own fault")

    history = History(Setup(base, [0, 0], 0.1, brittle), np.array(0.1), 5)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="my own fault"):
            history.extend(5)
