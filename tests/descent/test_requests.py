"""A student's functions run only when asked, and what is said of a run has been seen."""

import io
import random
import sys
from functools import partial
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdutils as gd
from gdutils.support import progress
from tests.descent.run_cases import logistic, squares
from tests.methods import momentum

BOWL = gd.Problem(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))


class Model:
    """A loss with side effects: it stores its weights, and logs every call."""

    def __init__(self):
        self.w, self.log = np.zeros(2), []
        self.problem = gd.Problem(self.loss, self.gradient)

    def loss(self, theta):
        self.w[:] = theta
        self.log.append("loss")
        return np.sum([1, 5] * (self.w - 3) ** 2)

    def gradient(self, theta):
        self.log.append("gradient")
        return np.array([2, 10]) * (self.w - 3)


@pytest.mark.parametrize("method", [gd.steps, momentum])
def test_descend_is_the_students_loop_and_printing_calls_nothing(method):
    model = Model()
    run = gd.descend(model.problem, [0, 0], 0.001, 100, method=method)
    shown = [str(run), run._repr_html_(), run.headline, run.theta_at(5), run.thetas, run.losses]
    assert model.log == ["loss"] + ["gradient", "loss"] * 100
    assert "print(run.explanation)" in shown[0] and "Try" not in shown[0]


@pytest.mark.parametrize("eta", [0.001, 0.1, 0.3, 1e150])
@pytest.mark.parametrize("request_", ["explanation", "cause", "retry", "plot", "explore"])
def test_every_request_ends_with_the_loss_at_the_runs_theta(eta, request_):
    model = Model()
    run = gd.descend(model.problem, [0, 0], eta, 200)
    assert_allclose(model.w, run.theta, rtol=0)
    if request_ == "plot":
        gd.plot(run)
    elif request_ == "explore":
        gd.explore(model.problem, [0, 0], eta, 200)._repr_mimebundle_()
    else:
        getattr(run, request_)
    assert_allclose(model.w, run.theta, rtol=0)


def test_the_answer_is_worked_out_once_and_then_printed():
    model = Model()
    run = gd.descend(model.problem, [0, 0], 0.001, 100)
    explanation, calls = run.explanation, len(model.log)
    assert run.cause and run.retry and explanation in str(run) and len(model.log) == calls


@pytest.mark.parametrize("eta", [1e-4, 0.18, 0.19])
def test_least_squares_prints_its_whole_advice_from_formulas(base, eta):
    loss, gradient = base.functions = tuple(map(gd.Counted, base.functions))
    run = gd.descend(base, [0, 0], eta, 1000)
    assert "Try eta = 0.16" in str(run) and loss.calls <= 2 and gradient.calls == 0


@pytest.mark.parametrize("eta", [0.05, 1e-9])  # the second all but stands still, so is probed
@pytest.mark.parametrize("source", [np.random, random])
def test_a_seeded_random_gradient_gives_the_students_own_steps(base, eta, source):
    def gradient(theta):
        row = int(3 * source.random())
        return 2 * base.X[row] * (base.X[row] @ theta - base.y[row] - row)

    source.seed(0)
    own = list(islice(gd.steps(gradient, np.ones(2), eta), 200))
    following = source.random()
    source.seed(0)
    run = gd.descend(gd.Problem(base.loss, gradient), [1, 1], eta, 200)
    assert str(run) and run.cause != "wrong_gradient"
    assert np.array_equal(run.thetas[1:], own) and source.random() == following


def test_a_method_that_waits_for_the_loss_to_fall_is_never_left_waiting():
    def halving(gradient, theta, eta):
        while True:
            rate, slope = eta, gradient(theta)
            while BOWL.loss(theta - rate * slope) >= BOWL.loss(theta):
                rate /= 2
                if not rate:
                    pytest.fail("this loop would never end")  # no Exception, so nothing hides it
            theta = theta - rate * slope
            yield theta

    panel = gd.explore(BOWL, 0, 0.1, 10, method=halving)
    assert len(panel.run.losses) == 11 and panel.run.retry


def test_a_method_that_never_yields_is_stopped():
    def endless(gradient, theta, eta):
        while theta < 4:
            theta = theta - eta * gradient(theta)
        yield theta

    with pytest.raises(ValueError, match="yielded no theta"):
        gd.descend(BOWL, 0, 0.1, 5, method=endless)


def test_no_result_depends_on_the_clock(monkeypatch):
    wells = gd.Problem(lambda t: t**4 - 3 * t**2 + t, lambda t: 4 * t**3 - 6 * t + 1)

    def results():
        long, short = (gd.descend(wells, 2, 0.01, n, method=momentum) for n in (1000, 20))
        return long.thetas.tolist(), short.explanation, gd.plot(short).axes[0].get_xlim()

    usual, ticks = results(), iter(range(10**9))
    monkeypatch.setattr(progress, "perf_counter", lambda: next(ticks))  # a second for each look
    assert results() == usual


def test_a_students_own_error_keeps_its_words():
    def loss(theta):
        raise ValueError(f"expected a matrix, got {theta.shape}")

    with pytest.raises(ValueError, match="expected a matrix") as error:
        gd.descend(gd.Problem(loss, np.sin), [1, 2], 0.1, 5)
    assert "not finite" not in str(error.value)


UPDATES = {
    "weight decay": lambda t, slope, eta: t - eta * (slope + t),
    "proximal": lambda t, slope, eta: np.maximum(t - eta * slope - eta, 0),
    "projected": lambda t, slope, eta: np.minimum(t - eta * slope, 1),
    "index slip": lambda t, slope, eta: t - eta * slope[0],
}


@pytest.mark.parametrize("update", UPDATES.values(), ids=UPDATES)
def test_a_method_at_rest_on_a_slope_is_given_no_cause(update):
    def method(gradient, theta, eta):
        while True:
            theta = update(theta, gradient(theta), eta)
            yield theta

    problem = gd.Problem(lambda t: np.sum((t - 3) ** 2), lambda t: 2 * (t - 3))
    run = gd.descend(problem, [0, 1], 0.1, 200, method=method)
    assert (run.status, run.cause) == ("stuck", "unknown")
    assert "at rest where the gradient is not zero" in str(run) and "too large" not in str(run)


@pytest.mark.parametrize("first_steps", [0, 5])
def test_a_method_that_pauses_is_not_stuck(first_steps):
    def pausing(gradient, theta, eta):
        for step in range(1000):
            if not first_steps <= step < (first_steps + 8 if first_steps else 50):
                theta = theta - eta * gradient(theta)
            yield theta

    statuses = {gd.descend(BOWL, 0, 0.1, n, method=pausing).status for n in range(1, 45)}
    assert statuses == {"out_of_steps"}


def test_a_run_that_is_thrown_onto_a_plateau_is_not_on_a_ledge():
    problem = gd.Problem(lambda t: 1 - np.exp(-(t**2)), lambda t: 2 * t * np.exp(-(t**2)))
    run = gd.descend(problem, 0.5, 100, 50)
    assert (run.status, run.cause) == ("stuck", "eta_too_large")
    assert "higher up than it began" in str(run) and "one side" not in str(run)


def rmsprop(gradient, theta, eta):
    square = 0
    while True:
        slope = gradient(theta)
        square = 0.9 * square + 0.1 * slope**2
        theta = theta - eta * slope / np.sqrt(square + 1e-6)
        yield theta


@pytest.mark.parametrize("method", [rmsprop, momentum, gd.steps])
@pytest.mark.parametrize("eta", [0.003, 0.4, 2])
@pytest.mark.parametrize("n_iters", [3, 20, 60])
def test_a_retry_was_seen_to_do_better(method, eta, n_iters):
    problem = gd.Problem(lambda t: [0.1, 2] @ t**2, lambda t: [0.2, 4] * t)
    descend = partial(gd.descend, problem, [-5, -2], method=method)
    run = descend(eta, n_iters)
    assert run.retry or run.status == "converged" or run.losses[-1] < 1e-4
    assert run.retry is None or descend(**run.retry).losses[-1] < run.losses[-1]


def test_the_table_shows_what_those_settings_give():
    run = gd.descend(BOWL, 0, 1e-4, 30, method=momentum)
    rows = [line.replace(",", "").split() for line in run.explanation.splitlines()[2:]]
    assert 2 <= len(rows) <= 5
    for eta, n_iters, loss, *_ in rows:
        again = gd.descend(BOWL, 0, float(eta), int(n_iters), method=momentum)
        assert again.losses[-1] == pytest.approx(float(loss), rel=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_a_right_network_on_the_xor_points_is_never_called_wrong(seed):
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])

    def forward(w):
        hidden = np.tanh(X @ w["W"] + w["b"])
        return hidden, hidden @ w["v"] + w["c"]

    def gradient(w):
        hidden, z = forward(w)
        dz = (1 / (1 + np.exp(-z)) - y) / 4
        dA = np.outer(dz, w["v"]) * (1 - hidden**2)
        return {"W": X.T @ dA, "b": dA.sum(axis=0), "v": hidden.T @ dz, "c": dz.sum()}

    problem = gd.Problem(
        lambda w: np.mean(np.logaddexp(0, forward(w)[1]) - y * forward(w)[1]), gradient
    )
    first = np.random.RandomState(seed).normal(size=(2, 4))
    start = {"W": first, "b": np.zeros(4), "v": np.full(4, 0.1), "c": 0}
    assert gd.descend(problem, start, 1, 300, method=momentum).cause != "wrong_gradient"


def test_a_tiny_slope_on_a_large_offset_converges():
    x = np.arange(0, 4.5, 0.5)
    loss, gradient, _ = squares(x, 3e5 + 0.01 * x)
    run = gd.descend(gd.Problem(loss, gradient), [0, 0], 0.1, 20_000)
    assert run.status == "converged" and run.theta == pytest.approx([3e5, 0.01], rel=1e-4)


@pytest.mark.parametrize("features", [3, 4])
@pytest.mark.parametrize("seed", range(8))
def test_separable_data_has_no_minimum(features, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(80, features))
    problem = gd.Problem(*logistic(X, 1.0 * (X @ random.normal(size=features) > 0.2)))
    assert gd.descend(problem, np.zeros(features + 1), 0.5, 300).cause == "no_minimum"


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("weights", [1e-4, 5e-4, 0.05])
def test_of_two_rates_the_one_at_fault_is_mended(quadratic, own, weights):
    problem = gd.Problem(*quadratic.functions) if own else quadratic
    retry = gd.descend(problem, [1, 1, 1], [0.05, weights, weights], 1000).retry
    assert retry["eta"][0] == 0.05 and retry["eta"][1] < weights
    assert gd.descend(problem, [1, 1, 1], **retry).losses[-1] < 10  # lowering both gives 136


def test_the_same_holds_for_a_method_of_ones_own(quadratic):
    descend = partial(gd.descend, quadratic, [1, 1, 1], method=momentum)
    retry = descend([0.05, 5e-3, 5e-3], 300).retry
    assert retry["eta"][0] >= 0.05 and descend(**retry).losses[-1] < 5.66


@pytest.mark.parametrize("layers", [2, 3, 4, 5])
def test_a_product_of_weights_that_are_all_zero_is_no_minimum(layers):
    def gradient(t):
        others = [np.delete(t[1:], j).prod() for j in range(layers)]
        return 2 * np.array([t[0] - 1, *(t[1:].prod() - 2) * np.array(others)])

    problem = gd.Problem(lambda t: (t[0] - 1) ** 2 + (t[1:].prod() - 2) ** 2, gradient)
    run = gd.descend(problem, np.zeros(layers + 1), 0.1, 300)
    assert (run.status, run.cause) == ("stuck", "not_a_minimum")


def test_a_start_at_one_of_many_exact_fits_has_converged():
    problem = gd.LeastSquares([[1, 2], [2, 4], [3, 6]], [3, 5, 7])
    assert gd.descend(problem, problem.solution, 0.01, 100).status == "converged"
    assert gd.descend(gd.LeastSquares([2], [3]), [1, 1], 0.01, 100).status == "converged"


def test_runs_on_a_random_loss_are_not_compared():
    noise = np.random.default_rng(0)
    problem = gd.Problem(lambda t: (t - 3) ** 2 + noise.random(), BOWL.gradient)
    run = gd.descend(problem, 0, 1e-4, 50)
    assert (run.cause, run.retry) == ("unknown", None) and "call to call" in run.explanation


def test_a_last_step_that_lands_on_the_minimum():
    run = gd.descend(BOWL, 0, 0.5, 1)
    assert "just reached a minimum" in run.explanation
    assert gd.descend(BOWL, 0, **run.retry).status == "converged"


def test_hopping_across_a_cusp_is_not_flat_ground():
    problem = gd.Problem(lambda t: abs(t) ** 1.5, lambda t: 1.5 * np.sign(t) * abs(t) ** 0.5)
    run = gd.descend(problem, 1, 0.001, 2000)
    assert run.cause != "not_a_minimum" and "gradient is zero" not in run.explanation


def test_a_trial_that_raises_is_shown_with_its_error():
    def brittle(gradient, theta, eta):
        yield from islice(gd.steps(gradient, theta, eta), 5)
        raise RuntimeError

    assert "RuntimeError" in gd.descend(BOWL, 0, 0.1, 5, method=brittle).explanation


def test_separate_rates_go_by_the_parameters_names():
    problem = gd.Problem(
        lambda t: t["w"] ** 2 + 100 * t["b"] ** 2, lambda t: {"w": 2 * t["w"], "b": 200 * t["b"]}
    )
    assert (
        "0.1 for w and 0.009 for b"
        in gd.descend(problem, {"w": 1, "b": 1}, [0.1] * 2, 50).explanation
    )


@pytest.mark.parametrize("eta", [1e-320, 1e308])
def test_the_most_extreme_rates_are_mended_too(base, eta):
    assert gd.descend(base, [0, 0], eta, 10).retry["eta"] == 0.16


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_progress_shows_in_a_terminal_and_stays_out_of_logs(monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream())
    assert gd.descend(BOWL, 0, 0.01, 5).headline and not sys.stderr.getvalue()
    monkeypatch.setattr(progress, "PATIENCE", -1)
    assert gd.descend(BOWL, 0, 0.01, 5).cause
    lines = sys.stderr.getvalue()
    if stream is Terminal:
        assert "Step 1 of 5" in lines and "Checking the gradient" in lines
        assert lines.endswith("  \r")  # and then it is wiped
    else:
        assert not lines
