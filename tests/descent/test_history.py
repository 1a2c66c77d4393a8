"""Descent against the plain loop and exact answers, and the promise behind `converged`."""

import gc
import json
import os
import subprocess
import sys
import tracemalloc
import weakref
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd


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


def test_theta_at_gives_any_step_in_its_own_form():
    problem = gd.Problem(
        lambda t: t["w"] @ t["w"] + t["b"] ** 2, lambda t: {"w": 2 * t["w"], "b": 2 * t["b"]}
    )
    run = gd.descend(problem, {"w": [8, 16], "b": 4}, 0.25, 3)
    assert run.theta_at(2)["w"].tolist() == [2, 4] and run.theta_at(0)["b"] == 4
    assert run.theta_at(-1)["b"] == run.theta["b"] == 0.5
    run.theta_at(1)["w"][:] = 0
    assert run.thetas[1].tolist() == [4, 8, 2]
    for step in (4, -5, 1.5, "last"):
        with pytest.raises(ValueError, match="step"):
            run.theta_at(step)


@pytest.mark.parametrize("seed", range(12))
def test_with_many_parameters_converged_still_means_four_digits(seed):
    random = np.random.default_rng(seed)
    size = random.choice([101, 300, 1000])
    weights = np.geomspace(1, random.choice([1, 30, 300]), size)
    weights[0] = random.choice([1, 1, 1e-9])  # a direction that descent cannot finish
    best = random.uniform(0.5, 2, size) * random.choice([-1, 1], size)
    mirror = random.normal(size=size)
    mirror /= np.linalg.norm(mirror)

    def turned(vector):
        return vector - 2 * (vector @ mirror) * mirror

    problem = gd.Problem(
        lambda t: weights @ turned(t - best) ** 2, lambda t: turned(2 * weights * turned(t - best))
    )
    for n_iters in (5, 15, 30):
        run = gd.descend(
            problem, np.zeros(size), 0.45 / weights.max(), n_iters * int(weights.max())
        )
        error = np.abs(run.theta / best - 1).max()
        assert error < 1e-4 if run.status == "converged" else error > 1e-7


def test_with_many_parameters_zeros_are_reached_and_a_saddle_is_no_minimum():
    weights = np.linspace(1, 5, 500)
    bowl = gd.Problem(lambda t: weights @ np.cosh(t), lambda t: weights * np.sinh(t))
    assert gd.descend(bowl, np.ones(500), 0.2, 500).status == "converged"
    signs = np.append(-1, weights[1:])
    saddle = gd.Problem(lambda t: signs @ t**2, lambda t: 2 * signs * t)
    run = gd.descend(saddle, np.append(0, np.ones(499)), 0.1, 500)
    assert run.status == "stuck" and "saddle" in str(run)
