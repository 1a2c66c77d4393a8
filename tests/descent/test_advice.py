"""A run names its trouble, and doing what it says works."""

import math
import re
from itertools import islice

import numpy as np
import pytest

import gdutils as gd
from gdutils.support.progress import finish
from gdutils.support.text import literal
from tests.descent.run_cases import adam, cases, logistic, squares
from tests.methods import momentum
from tests.tutor.unseen_cases import relu_network

TROUBLES = ("too large", "too small", "badly scaled", "not finite")


def troubles(run):
    return {trouble for trouble in TROUBLES if trouble in run.explanation}


def follow(run, problem, start, **options):
    """Take the advised next step, which the text must give in the same numbers."""
    text = run.explanation
    if found := re.search(
        r"standardized\(\) from zeros, with eta = (.*) and n_iters = (.*)\.", text
    ):
        eta, n_iters = float(found[1]), int(found[2].replace(",", ""))
        return gd.descend(problem.standardized(), np.zeros_like(start), eta, n_iters, **options)
    eta, n_iters = run.retry["eta"], run.retry["n_iters"]
    assert f"n_iters = {n_iters:,}" in text
    if not np.array_equal(eta, run.eta):
        assert all(literal(rate) in text for rate in np.ravel(eta))
    return gd.descend(problem, start, eta, n_iters, **options)


def limits(run):
    """Return the limits that a panel marks once Why? has been pressed."""
    return finish(run.diagnose(with_limits=True)).limits


def own(problem):
    return gd.Problem(*problem.functions)


@pytest.mark.parametrize("wrap", [lambda problem: problem, own])
@pytest.mark.parametrize(
    ("eta", "status", "expected"),
    [
        (5, "diverged", {"too large"}),
        (0.19, "diverged", {"too large"}),
        (0.05, "out_of_steps", set()),
        (1e-4, "out_of_steps", {"too small"}),
        ([0.1, 0.5], "diverged", {"too large"}),
    ],
)
def test_each_rate_gets_its_own_advice(base, wrap, eta, status, expected):
    run = gd.descend(wrap(base), [0, 0], eta, 200)
    assert (run.status, troubles(run)) == (status, expected)
    if np.ndim(eta) == 0 and "too large" in expected:
        assert "0.18" in run.explanation
    assert follow(run, wrap(base), [0, 0]).status == "converged"


@pytest.mark.parametrize("seed", range(60))
def test_least_squares_advice_works_at_once(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 5)
    X = random.normal(random.normal(size=size), 1, (30, size)) * 10 ** random.uniform(-3, 3, size)
    problem = gd.LeastSquares(X, random.normal(3, 1, 30) * 10 ** random.uniform(-5, 5))
    eta = problem.eta_limit * random.choice([1e-4, 0.05, 0.5, 0.999, 1.001, 3, 1e4])
    start, n_iters = np.zeros(size + 1), random.choice([1, 2, 10, 300])
    run = gd.descend(problem, start, eta, n_iters)
    assert follow(run, problem, start).status == "converged"


def test_large_features_overflow_cleanly():
    problem = gd.LeastSquares([1000, 2000, 3000], [3, 5, 7])
    run = gd.descend(problem, [0, 0], 0.01, 1000)
    assert (run.status, troubles(run)) == ("diverged", {"too large", "badly scaled"})
    assert np.isfinite(run.thetas).all() and np.isfinite(run.losses).all()
    assert literal(problem.eta_limit) in run.explanation
    assert follow(run, problem, [0, 0]).status == "converged"


def test_bad_scaling_is_told_from_a_small_rate(quadratic):
    assert troubles(gd.descend(quadratic, [1, 1, 1], 4e-5, 1000)) == {"badly scaled"}
    assert troubles(gd.descend(own(quadratic), [1, 1, 1], 4e-5, 3000)) == {"badly scaled"}


def test_standardising_is_not_offered_where_it_cannot_help():
    x = np.linspace(-1, 1, 20)
    twins = gd.LeastSquares(np.column_stack([x, x + 1e-5 * np.cos(9 * x)]), np.sin(3 * x) + x**2)
    text = gd.descend(twins, [0, 0, 0], 0.3, 1000).explanation
    assert "valley is narrow" in text and "tandardis" not in text


@pytest.mark.parametrize("signs", [[-1, -1], [-1, 1], [1, -1]])
@pytest.mark.parametrize("eta", [1e-4, 0.01, 0.1, 1])
def test_a_flipped_sign_is_not_blamed_on_eta(base, signs, eta):
    run = gd.descend(gd.Problem(base.loss, lambda t: signs * base.gradient(t)), [0, 0], eta, 500)
    assert run.status != "converged"
    assert "check_gradient" in run.explanation and "Try eta" not in run.explanation
    assert gd.check_gradient(base.loss, lambda t: signs * base.gradient(t), [0, 0]).mistake


def test_climbing_to_a_summit_is_not_convergence():
    run = gd.descend(gd.Problem(np.cos, np.sin), 1, 0.5, 500)
    assert (run.status, run.cause) == ("stuck", "wrong_gradient")


def test_a_summed_gradient_is_mentioned(base):
    run = gd.descend(gd.Problem(base.loss, lambda t: 3 * base.gradient(t)), [0, 0], 0.1, 100)
    assert run.status == "diverged" and "3 times the measured one" in run.explanation


@pytest.mark.parametrize("log", [np.log, math.log])
def test_leaving_the_domain(log):
    problem = gd.Problem(lambda t: t - log(t), lambda t: 1 - 1 / t)
    run = gd.descend(problem, 5, 8, 100)
    assert run.cause == "not_finite" and "just under 2." in run.explanation
    assert "step 1: the loss was not finite at theta = -1.4" in run.explanation
    assert follow(run, problem, 5).theta == pytest.approx(1)


def test_starting_outside_the_domain():
    with pytest.raises(ValueError, match="not finite at theta0, step 0"):
        gd.descend(gd.Problem(lambda t: -np.log(t), lambda t: -1 / t), 0, 0.1, 10)


def test_a_gradient_that_is_not_finite():
    run = gd.descend(gd.Problem(np.abs, lambda t: t / np.abs(t)), 1, 0.5, 10)
    assert "step 2: the next step was not finite at theta = 0" in run.explanation


def test_a_loss_with_no_bottom():
    run = gd.descend(gd.Problem(lambda t: -(t**2), lambda t: -2 * t), 1, 1, 1000)
    assert run.status == "diverged" and "no minimum" in run.explanation
    assert "Check its sign" in run.explanation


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

    def outlasts_a_trial(gradient, theta, eta):
        yield from islice(gd.steps(gradient, theta, eta), 500)

    run = gd.descend(base, [0, 0], 0.1, 5000, method=doubled)
    assert (run.status, run.cause) == ("diverged", "unknown")
    assert follow(run, base, [0, 0], method=doubled).status == "converged"
    assert "stopped yielding" in gd.descend(base, [0, 0], 0.1, 9, method=brief).explanation
    run = gd.descend(base, [0, 0], 1e-3, 600, method=outlasts_a_trial)
    assert run.headline.startswith("Your method stopped yielding after 500 steps")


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


@pytest.mark.parametrize("seed", range(10))
def test_a_slope_that_is_left_at_zero_is_never_converged(seed):
    random = np.random.default_rng(seed)
    fit = gd.LeastSquares(random.normal(size=(50, 2)), random.normal(size=50) + 4).standardized()
    run = gd.descend(gd.Problem(fit.loss, lambda t: fit.gradient(t) * [0, 1, 1]), [0] * 3, 0.1, 500)
    assert (run.status, run.cause) == ("stuck", "wrong_gradient")


def test_a_loss_of_straight_pieces_gets_a_sane_rate(base):
    problem = gd.Problem(
        lambda t: np.abs(base.X @ t - base.y).mean(),
        lambda t: np.sign(base.X @ t - base.y) @ base.X / 3,
    )
    run = gd.descend(problem, [0, 0], 0.001, 100)
    assert run.retry["eta"] > 0.001 and "too large" not in run.explanation
    assert follow(run, problem, [0, 0]).losses[-1] < run.losses[-1] / 100


def test_the_limit_is_not_taken_from_after_the_explosion():
    run = gd.descend(gd.Problem(lambda t: t**4, lambda t: 4 * t**3), 10, 0.1, 100)
    assert limits(run) == pytest.approx([0.005], rel=0.03)  # the first step then ends at -10


def test_a_methods_own_troubles(base):
    def climbing(gradient, theta, eta):
        return gd.steps(gradient, theta, -eta)

    def fading(gradient, theta, eta):
        while True:
            theta, eta = theta - eta * gradient(theta), eta / 2
            yield theta

    def plain(*arguments):
        return gd.steps(*arguments)

    uphill = gd.descend(base, [0, 0], 0.001, 100, method=climbing)
    assert (uphill.cause, uphill.retry) == ("unknown", None)
    faded = gd.descend(base, [0, 0], 0.1, 500, method=fading)
    assert faded.status == "stuck" and "at rest where the gradient is not zero" in str(faded)
    assert gd.descend(base, [0, 0], 1e-9, 100, method=plain).retry["eta"] > 0.01


def test_a_zigzag_is_cured_by_a_lower_rate_unless_it_is_the_best_already(base):
    assert "Try eta = 0.16" in gd.descend(base, [0, 0], 0.18, 20).explanation
    assert gd.descend(base, [0, 0], 0.16, 5).cause == "too_few_steps"


CASES = {case.name: case for case in cases()}
LINE = gd.LeastSquares(np.arange(1.0, 9), [5.2, 5.9, 7.3, 7.8, 9.1, 9.9, 11.2, 11.8])


def descend_on(name, eta, n_iters):
    case = CASES[name]
    return gd.descend(gd.Problem(case.loss, case.gradient), case.start, eta, n_iters)


@pytest.mark.parametrize(
    ("name", "eta", "n_iters", "status", "cause", "words"),
    [
        ("ridge_forgotten", 0.1, 500, "stuck", "wrong_gradient", "does not match the loss"),
        ("large_offset", 0.02, 1500, "out_of_steps", "too_few_steps", "More steps"),
        ("summit", 0.1, 20, "stuck", "not_a_minimum", "summit"),
        ("saddle", 0.1, 300, "stuck", "not_a_minimum", "saddle"),
        ("cosine", 1, 100, "converged", None, "at a minimum"),
        ("absolute", 1, 100, "out_of_steps", "unknown", "Try eta = 0.0"),
        ("absolute", 1, 101, "out_of_steps", "unknown", "Trials from the same start"),
        ("separable", 3, 300, "out_of_steps", "no_minimum", "add a small penalty"),
        ("hyperbola", 750, 20, "out_of_steps", "eta_too_large", "just under 2."),
        ("line", 0.1, 0, "out_of_steps", "too_few_steps", "At the start"),
    ],
)
def test_a_students_own_problem(name, eta, n_iters, status, cause, words):
    run = descend_on(name, eta, n_iters)
    assert (run.status, run.cause) == (status, cause) and words in run.explanation
    assert "e+" not in str(run)
    assert n_iters or (run.retry is None and "Try" not in run.explanation)


@pytest.mark.parametrize("name", ["absolute", "hyperbola", "log_cosh", "logistic", "two_wells"])
@pytest.mark.parametrize("eta", [0.3, 3, 30])
def test_the_status_does_not_depend_on_an_odd_count(name, eta):
    assert len({descend_on(name, eta, n_iters).status for n_iters in range(100, 104)}) == 1


def test_one_limit_whatever_the_rate():
    X, y = np.column_stack([np.ones(8), np.arange(8)]), [1.1, 2.9, 5.2, 6.8, 9.1, 11, 12.9, 40]
    problem = gd.Problem(
        lambda t: np.mean(np.logaddexp(X @ t - y, y - X @ t)), lambda t: np.tanh(X @ t - y) @ X / 8
    )
    (limit,) = {
        round(limits(gd.descend(problem, [0, 0], eta, 100))[0], 5) for eta in (2.5, 5, 19.9)
    }
    for factor in (0.98, 1.02):
        run = gd.descend(problem, [0, 0], factor * limit, 3000)
        assert (run.status == "converged") == (factor < 1)


def test_momentum_is_judged_by_its_own_limit():
    (limit,) = limits(gd.descend(LINE, [0, 0], 0.1, 100, method=momentum))
    assert limit == pytest.approx(1.8 * LINE.eta_limit, rel=0.02)


def test_a_wild_swing_is_not_divergence():
    run = gd.descend(LINE, [0, 0], 100, 3, method=adam)
    assert run.losses[-1] > run.losses[0] and run.status == "out_of_steps"


def test_a_small_coefficient_gets_its_own_four_digits():
    x = np.arange(1.0, 11)
    problem = gd.LeastSquares(x, 1000 * x + 0.01)
    run = gd.descend(problem, [0, 0], 0.02, 1000)
    assert run.status == "out_of_steps"
    assert follow(run, problem, [0, 0]).theta == pytest.approx([0.01, 1000], rel=1e-5)


def test_where_rounding_forbids_four_digits_they_are_not_promised():
    run = gd.descend(gd.LeastSquares([-1, 0, 1], [1e15 - 2, 1e15, 1e15 + 2]), [1e15, 2.5], 0.1, 0)
    assert "4 digits" not in run.explanation or run.coefficients()["exact"][1] == 0
    run = gd.descend(gd.LeastSquares([-1, 0, 1], [1e12 - 2, 1e12, 1e12 + 2]), [1e12, 2.5], 0.1, 0)
    assert "as closely as rounding allows" in run.explanation


@pytest.mark.parametrize("start", [[0, 1], [1e12, 1e12]])
def test_a_zero_borrows_no_size_from_a_large_neighbour_or_a_distant_start(start):
    problem = gd.Problem(
        lambda t: (t[0] - 1e3) ** 2 + 0.01 * t[1] ** 2, lambda t: (t - [1e3, 0]) * [2, 0.02]
    )
    for n_iters in range(0, 5000, 250):
        run = gd.descend(problem, start, 0.5, n_iters)
        assert run.status != "converged" or abs(run.theta[1]) < 1e-4
    assert run.status == "converged"


@pytest.mark.parametrize("eta", [1e-5, 0.01, 1])
def test_eta_is_not_blamed_for_a_stale_gradient(eta):
    def stale(gradient, theta, eta):
        slope = gradient(theta)
        while True:
            theta = theta - eta * slope
            yield theta

    run = gd.descend(LINE, [0, 0], eta, 100, method=stale)
    assert run.cause == "unknown" and not troubles(run)


def test_passing_close_to_a_saddle_is_not_being_stuck():
    case = CASES["saddle"]
    problem = gd.Problem(case.loss, case.gradient)
    assert gd.descend(problem, [1, 1e-30], 0.05, 120).status == "out_of_steps"
    assert gd.descend(problem, [1, 1e-30], 0.05, 1000).theta == pytest.approx([0, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("loss", "gradient", "start", "status", "cause"),
    [
        (lambda t: t**3, lambda t: 3 * t**2, 0, "stuck", "not_a_minimum"),
        (
            lambda t: 1 - np.exp(-(t**2)),
            lambda t: 2 * t * np.exp(-(t**2)),
            40,
            "stuck",
            "unknown",
        ),
        (lambda t: max(0, 1 - t), lambda t: -float(t < 1), -1, "converged", None),
        (
            lambda t: (t.prod() - 1) ** 2,
            lambda t: 2 * (t.prod() - 1) * t[::-1],
            [2, 1],
            "converged",
            None,
        ),
    ],
    ids=["ledge", "plateau", "hinge at zero", "a curve of minima"],
)
def test_flat_places(loss, gradient, start, status, cause):
    run = gd.descend(gd.Problem(loss, gradient), start, 0.1, 200)
    assert (run.status, run.cause) == (status, cause)


def test_the_textbook_log_loss_on_raw_marks_is_led_to_scaling():
    random = np.random.default_rng(0)
    X = np.column_stack([np.ones(100), random.uniform(30, 100, (100, 2))])
    y = 1.0 * (X @ [-25, 0.2, 0.2] + random.logistic(size=100) > 0)

    def chance(theta):
        return 1 / (1 + np.exp(-X @ theta))

    problem = gd.Problem(
        lambda t: -np.mean(y * np.log(chance(t)) + (1 - y) * np.log(1 - chance(t))),
        lambda t: X.T @ (chance(t) - y) / 100,
    )
    run = gd.descend(problem, np.zeros(3), 0.1, 1000)
    assert "badly scaled" in run.explanation
    assert gd.descend(problem, np.zeros(3), **run.retry).cause == "scaling"


def test_a_backward_pass_may_reuse_the_forward_pass(base):
    cache = {}

    def forward(theta):
        cache["residuals"] = base.X @ theta - base.y
        return np.mean(cache["residuals"] ** 2)

    problem = gd.Problem(forward, lambda theta: 2 * cache["residuals"] @ base.X / 3)
    run = gd.descend(problem, [0, 0], 0.1, 2000)
    assert run.status == "converged" and gd.check_gradient(*problem.functions, [2, 3])
    assert np.allclose(run.thetas[:500], gd.descend(base, [0, 0], 0.1, 499).thetas)
    for method in (gd.steps, momentum):
        run = gd.descend(problem, [0, 0], 0.1, 9, method=method)
        assert follow(run, problem, [0, 0], method=method).status == "converged"


def test_a_large_network_gets_a_rate_that_does_better():
    loss, gradient, theta = relu_network(np.random.default_rng(0), inputs=49, units=40)
    run = gd.descend(gd.Problem(loss, gradient), theta, 0.001, 50)
    assert (run.status, run.cause) == ("out_of_steps", "eta_too_small")
    assert gd.descend(gd.Problem(loss, gradient), theta, **run.retry).losses[-1] < run.losses[-1]


def test_many_parameters_converge_too():
    weights = np.linspace(1, 30, 1000)
    problem = gd.Problem(lambda t: weights @ (t - 3) ** 2, lambda t: 2 * weights * (t - 3))
    for n_iters in (100, 200, 300, 600):
        run = gd.descend(problem, np.zeros(1000), 0.02, n_iters)
        assert (run.status == "converged") == (np.abs(run.theta / 3 - 1).max() <= 1e-5)


def test_an_advised_count_is_one_that_descend_accepts(monkeypatch):
    monkeypatch.setattr("gdutils.setup.MOST_NUMBERS", 4 * 550)
    for eta in (1e-3, 0.1, 0.19):
        retry = gd.descend(gd.LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta, 50).retry
        assert retry is None or retry["n_iters"] <= 550
    assert retry is not None


def test_nobody_pays_for_advice_that_they_do_not_read():
    loss, gradient = map(gd.Counted, logistic(np.linspace(-1, 1, 9), np.arange(9) % 3 > 0))
    run = gd.descend(gd.Problem(loss, gradient), [0, 0], 1e-3, 5000)
    assert run.status == "out_of_steps" and (loss.calls, gradient.calls) == (5001, 5000)
    assert run.retry and gradient.calls > 5000


def test_advice_is_not_given_about_functions_that_have_changed():
    loss, gradient, _ = squares(np.arange(3.0), np.arange(3.0))
    factor = [1]
    run = gd.descend(gd.Problem(lambda t: factor[0] * loss(t), gradient), [0, 0], 0.01, 5)
    factor[0] = 2
    assert (run.cause, run.retry) == ("changed", None)


@pytest.mark.parametrize("offset", [1, 1e3])
def test_a_minimum_at_a_zero_that_rounding_blurs(offset):
    problem = gd.Problem(
        lambda t: (t + offset) ** 2 - 2 * offset * t, lambda t: 2 * (t + offset) - 2 * offset
    )
    for tol in (0, 1e-8):
        assert gd.descend(problem, 0.7, 0.3, 200, tol=tol).status == "converged"


def test_a_method_is_not_run_behind_the_students_back(base):
    seen = []

    def recording(gradient, theta, eta):
        for new in gd.steps(gradient, theta, eta):
            seen.append(new)
            yield new

    run = gd.descend(base, [0, 0], 0.01, 20, method=recording)
    assert np.array_equal(seen, run.thetas[1:])


def test_a_run_is_judged_by_the_valley_that_it_is_heading_for():
    case = CASES["two_wells"]  # the well next to the start has a limit of 0.14, the other of 0.21
    run = gd.descend(gd.Problem(case.loss, case.gradient), -2, 0.15, 3)
    assert run.theta > 0 and run.cause != "eta_too_large"


def test_a_bounce_that_grows_to_a_fixed_width_is_not_divergence():
    problem = gd.Problem(CASES["hyperbola"].loss, CASES["hyperbola"].gradient)
    for n_iters in range(1, 400, 57):
        assert gd.descend(problem, 0.1, 2.02, n_iters).status != "diverged"


def test_a_loss_that_starts_near_zero_has_not_exploded():
    problem = gd.Problem(lambda t: t**4 - t**2, lambda t: 4 * t**3 - 2 * t)
    run = gd.descend(problem, 1e-9, 0.1, 110)
    assert run.status == "out_of_steps" and follow(run, problem, 1e-9).status == "converged"


def test_a_run_that_explodes_and_then_freezes_has_diverged(base):
    problem = gd.Problem(base.loss, lambda t: gd.numerical_gradient(base.loss, t, 0.01))
    run = gd.descend(problem, [0, 0], 0.3, 300)
    assert (run.status, run.cause) == ("diverged", "eta_too_large")


def test_a_notebook_shows_a_run_with_its_names_as_text(base):
    page = gd.descend(gd.Problem(*base.functions, ["<b>", "w"]), [0, 0], 0.1, 5)._repr_html_()
    assert "<td>&lt;b&gt;</td>" in page and "Out of steps" in page


@pytest.mark.parametrize("method", [gd.steps, momentum])
def test_a_loss_that_falls_to_the_edge_of_its_domain_blames_no_method(method):
    problem = gd.Problem(np.sqrt, lambda t: 0.5 / np.sqrt(t))
    assert gd.descend(problem, 4, 0.6, 60, method=method).cause == "not_finite"


def test_an_overflow_in_two_steps_is_not_a_domain_error():
    problem = gd.LeastSquares([1e50, 2e50], [1, 2])
    for wrap in (problem, own(problem)):
        assert "overflowed" in gd.descend(wrap, [0, 0], 0.01, 9).headline


def test_a_leap_to_where_the_loss_underflows_finds_no_minimum():
    assert gd.descend(gd.Problem(np.exp, np.exp), 0, 1000, 9).cause == "no_minimum"


def test_a_method_may_refuse_rates_of_our_choosing():
    def cautious(gradient, theta, eta):
        assert eta < 1
        return gd.steps(gradient, theta, eta)

    bowl = gd.Problem(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))
    retry = gd.descend(bowl, 0, 0.01, 5, method=cautious).retry
    assert gd.descend(bowl, 0, **retry, method=cautious).status == "converged"


def test_your_own_bowl_gets_the_same_best_rate_as_the_formula(base):
    assert gd.descend(own(base), [0, 0], 1e-4, 9).retry["eta"] == 0.16


def test_a_run_that_is_thrown_over_a_ridge_is_judged_from_its_start():
    problem = gd.Problem(lambda t: t**2 + t**3 / 100, lambda t: 2 * t + 3 * t**2 / 100)
    run = gd.descend(problem, 1, 40, 1)
    assert (run.status, run.cause) == ("out_of_steps", "eta_too_large")
    assert follow(run, problem, 1).status == "converged"


def test_just_beyond_the_limit_the_formula_knows_what_no_plot_shows(base):
    assert gd.descend(base, [0, 0], base.eta_limit * (1 + 1e-9), 3000).status == "diverged"


def test_tiny_parameters_among_many_are_not_taken_for_zeros():
    weights, best = np.linspace(1, 30, 200), 1e-9
    problem = gd.Problem(lambda t: weights @ (t - best) ** 2, lambda t: 2 * weights * (t - best))
    run = gd.descend(problem, np.ones(200), 0.02, 2000)
    assert run.status == "converged" and run.theta == pytest.approx(best, rel=1e-5, abs=0)


def test_a_gradient_that_is_never_zeroed_is_named_in_a_run():
    buffer = np.zeros(2)
    problem = gd.Problem(lambda t: t @ t, lambda t: np.add(buffer, 2 * t, out=buffer))
    run = gd.descend(problem, [1, 2], 0.1, 50)
    assert run.cause == "wrong_gradient" and "never set back to zero" in run.explanation


def test_a_rate_that_falls_well_and_then_breaks_is_not_advised():
    problem = gd.Problem(lambda t: t**1.5 + t, lambda t: 1.5 * t**0.5 + 1)
    run = gd.descend(problem, 100, 1e-4, 20)  # every good rate leaves the domain in the end
    assert follow(run, problem, 100).status == "out_of_steps"


def test_a_method_whose_own_step_is_not_finite_is_told_from_a_gradient(base):
    def normalised(gradient, theta, eta):
        yield theta - eta * gradient(theta) / 0

    assert "the next step was not" in gd.descend(base, [0, 0], 0.1, 5, method=normalised).headline


def test_the_edges_of_a_printed_run(base):
    assert gd.descend(base, [1, 2], 0.1, 5).headline == "Converged after 0 steps."
    wide = gd.descend(gd.Problem(lambda t: t @ t, lambda t: 2 * t), np.ones(23), 0.5, 5)
    assert str(wide).endswith("and 3 more in run.theta")
