"""The gradient checker's scores, and the hard places where a right gradient must survive."""

import math
import re
from collections import Counter

import numpy as np
import pytest

import gdutils as gd
from tests.lessons.running import ROOT
from tests.tutor.gradient_cases import cases
from tests.tutor.networks import images, network
from tests.tutor.unseen_cases import BUILDERS, relu_network, single_precision_data, spoiled

RIGHT = [case for case in cases() if case.correct]


def test_scores_on_the_labelled_cases():
    checks = [(case, gd.check_gradient(case.loss, case.gradient, case.theta)) for case in cases()]
    tally = Counter((case.correct, check.verdict) for case, check in checks)
    assert tally[True, "wrong"] == tally[False, "right"] == 0
    assert tally[True, "unsure"] == 0
    assert (
        np.mean([check.mistake == case.mistake for case, check in checks if not case.correct])
        >= 0.98
    )


def test_no_false_alarm_at_shifted_points():
    random, verdicts = np.random.default_rng(0), Counter()
    for case in RIGHT:
        for size in [1e-9, 1e-6, 1e-3, 0.1, 0.5] * 4:
            shifted = case.theta * (1 + size * random.normal(size=case.theta.shape))
            shifted += size * random.normal(size=shifted.shape) * (case.theta == 0) * 1e-5
            if case.name.startswith("coins"):  # probabilities
                shifted = np.clip(shifted, 0.01, 1 - 1e-6)
            theta = shifted.astype(np.result_type(case.theta, np.float32))
            verdicts[gd.check_gradient(case.loss, case.gradient, theta).verdict] += 1
    assert verdicts["wrong"] == 0
    assert verdicts["unsure"] < 0.05 * verdicts.total()


def test_a_right_gradient_is_cheap():
    costs = []
    for case in RIGHT:
        loss = gd.Counted(case.loss)
        gd.check_gradient(loss, case.gradient, case.theta)
        costs.append(loss.calls / case.theta.size)
    assert np.median(costs) <= 10


def test_scores_on_the_second_set():
    verdicts, named = Counter(), []
    for build in BUILDERS:
        for seed in range(8):
            loss, gradient, theta = build(np.random.default_rng(seed))
            verdicts[True, gd.check_gradient(loss, gradient, theta).verdict] += 1
            for mistake, wrong in spoiled(gradient, theta).items():
                check = gd.check_gradient(loss, wrong, theta)
                verdicts[False, check.verdict] += 1
                named.append(check.mistake == mistake)
    assert verdicts[True, "wrong"] == verdicts[False, "right"] == 0
    assert verdicts[True, "right"] >= 0.95 * len(BUILDERS) * 8
    assert np.mean(named) >= 0.98


@pytest.mark.parametrize(
    ("factor", "mistake", "words"),
    [
        (0.5, "scale", ["0.5 times", "square's 2"]),
        (3, "scale", ["3 times", "sum", "mean"]),
        (1 / 3, "scale", ["0.3333 times", "sum", "mean"]),
        (-1, "sign", ["opposite sign"]),
        (np.array([1, -1]), "component", ["theta[1]", "opposite sign"]),
        (0, "other", ["zero in every component"]),
    ],
)
@pytest.mark.parametrize("theta", [[0, 0], [2, 3], [1, 2]])
def test_the_report_speaks_like_a_teacher(base, theta, factor, mistake, words):
    check = gd.check_gradient(base.loss, lambda t: factor * base.gradient(t), theta)
    assert (check.verdict, check.mistake, bool(check)) == ("wrong", mistake, False)
    assert all(word in str(check) for word in words)
    assert "<td>theta[1]</td>" in check._repr_html_()


def test_at_the_minimum_it_looks_nearby_and_says_so(base):
    check = gd.check_gradient(base.loss, base.gradient, [1, 2])
    assert check and "nearby" in str(check)


def test_a_term_that_vanishes_at_zero_cannot_hide(base):
    assert gd.check_gradient(lambda t: base.loss(t) + t @ t, base.gradient, [0, 0]).mistake


@pytest.mark.parametrize(
    ("gradient", "mistake"),
    [(math.cos, None), (lambda t: -math.cos(t), "sign"), (math.sin, "other")],
)
def test_a_single_number(gradient, mistake):
    assert gd.check_gradient(math.sin, gradient, 0.4).mistake == mistake


@pytest.mark.parametrize(
    ("loss", "gradient", "theta", "word"),
    [
        (lambda t: max(t, 0), lambda t: float(t > 0), 0, "kink"),
        (lambda t: max(t, 0), lambda t: float(t >= 0), 0, "kink"),
        (lambda t: np.abs(t).sum(), np.sign, [1, 0, -2], "kink"),
        (lambda t: abs(t - 3) + t**2, lambda t: np.sign(t - 3) + 2 * t, 3, "kink"),
        (np.linalg.norm, lambda t: t / np.linalg.norm(t), [0, 0], "not finite"),
        (lambda t: t**1.5, lambda t: 1.5 * t**0.5, 0, "edge"),
        (np.sqrt, lambda t: 0.5 / np.sqrt(t), 0, "edge"),
        (np.log, lambda t: 1 / t, -1, "not finite"),
        (lambda t: 1.0, lambda t: 0.0, 2, "flat"),
    ],
)
def test_unsure_says_why_and_what_to_try(loss, gradient, theta, word):
    check = gd.check_gradient(loss, gradient, theta)
    assert (check.verdict, check.mistake, bool(check)) == ("unsure", None, False)
    assert word in check.reason and "Try" in check.reason


def test_a_kink_does_not_shelter_a_wrong_gradient():
    assert gd.check_gradient(abs, lambda t: -np.sign(t), 0).mistake == "sign"


@pytest.mark.parametrize("noise", [1e-13, 1e-9, 1e-4, 1])
@pytest.mark.parametrize("seed", range(5))
def test_randomness_never_makes_a_right_gradient_wrong(base, noise, seed):
    random = np.random.default_rng(seed)
    check = gd.check_gradient(
        lambda t: base.loss(t) + noise * random.normal(), base.gradient, [2, 3]
    )
    assert check.verdict != "wrong"
    assert noise < 1e-4 or (check.verdict == "unsure" and "random" in check.reason)
    check = gd.check_gradient(
        base.loss, lambda t: base.gradient(t) + noise * random.normal(), [2, 3]
    )
    assert check.verdict != "wrong"
    assert noise < 1e-4 or (check.verdict == "unsure" and "random" in check.reason)


@pytest.mark.parametrize("mistake", [None, "sign", "scale", "order", "component", "other"])
@pytest.mark.parametrize("seed", range(2))
def test_two_thousand_parameters(mistake, seed):
    loss, gradient, theta = relu_network(np.random.default_rng(seed), inputs=49, units=40)
    loss = gd.Counted(loss)
    check = gd.check_gradient(loss, spoiled(gradient, theta).get(mistake, gradient), theta)
    assert (check.verdict, check.mistake) == ("wrong" if mistake else "right", mistake)
    assert loss.calls < 5000
    assert "all 2,000 components" in check.coverage
    if mistake == "component":
        assert f"theta[{np.abs(gradient(theta)).argmax()}]" in check.reason


def test_the_report_keeps_text_as_text():
    page = gd.Check("wrong", "other", "<b>$5 and $6</b>")._repr_html_()
    assert "<b>" not in page and "$5" not in page


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@pytest.mark.parametrize("theta", range(20, 37, 2))
def test_a_loss_that_moves_in_jumps(theta):
    assert not gd.check_gradient(lambda t: -np.log(1 - sigmoid(t)), sigmoid, theta).mistake
    for digits in (2, 4, 8):
        point = np.array([1.3, theta / 9])
        assert not gd.check_gradient(
            lambda t, d=digits: round(t @ t, d), lambda t: 2 * t, point
        ).mistake


def test_a_small_component_is_not_drowned_by_large_ones():
    weights = np.logspace(-3, 3, 2000)
    flip = np.where(np.arange(2000) == 5, -1, 1)
    check = gd.check_gradient(
        lambda t: weights @ t**2, lambda t: 2 * weights * t * flip, np.ones(2000)
    )
    assert check.mistake == "component" and "theta[5]" in check.reason

    X = np.float32([[1, 1.1e6], [1, 2.3e6], [1, 3.7e6]])
    check = gd.check_gradient(
        lambda t: np.mean((X @ np.float32(t)) ** 2), lambda t: X @ t @ X * [-2, 2] / 3, [1, 1]
    )
    assert not check and "theta[0]" in check.reason


def test_a_factor_that_varies_is_not_called_constant(base):
    assert (
        gd.check_gradient(lambda t: base.loss(t) ** 0.5, base.gradient, [3, 5]).mistake == "other"
    )


def test_the_math_modules_errors_mark_a_domain_edge():
    assert gd.check_gradient(math.log, lambda t: 1 / t, 0).verdict == "unsure"
    assert gd.check_gradient(math.sqrt, lambda t: 0.5 / math.sqrt(t), 0).verdict == "unsure"


@pytest.mark.parametrize(("kind", "size"), [(np.float64, 10), (np.float32, 3)])
def test_a_saturated_logistic_loss(kind, size):
    for seed in range(160):
        random = np.random.default_rng(seed)
        X, y = kind(random.normal(size=(40, 3))), kind(random.random(40) < 0.5)

        def loss(theta, X=X, y=y):
            p = sigmoid(X @ kind(theta))
            return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

        def gradient(theta, X=X, y=y):
            return X.T @ (sigmoid(X @ kind(theta)) - y) / 40

        assert not gd.check_gradient(loss, gradient, kind(size * random.normal(size=3))).mistake


def test_float32_data_under_a_large_loss():
    for seed in range(100, 200):
        assert gd.check_gradient(*single_precision_data(np.random.default_rng(seed)))


def test_a_gram_matrix_kept_in_float32():
    for seed in range(100):
        random = np.random.default_rng(seed)
        X, y = np.float32(random.normal(1, 1, (200, 3))), np.float32(random.normal(size=200))
        check = gd.check_gradient(
            lambda t, X=X, y=y: np.mean((X @ t - y) ** 2),
            lambda t, X=X, y=y: (X.T @ X @ t - X.T @ y) / 100,
            random.normal(size=3) * (seed % 2),
        )
        assert not check.mistake


RANDOM = np.random.default_rng(0)
X = np.column_stack([np.ones(100), RANDOM.normal(size=(100, 2))])
Y = X @ [1, 2, 3] + RANDOM.normal(size=100)
HOUSES = np.column_stack([np.ones(47), RANDOM.uniform(800, 4000, 47), RANDOM.integers(1, 6, 47)])
PRICES = HOUSES @ [9e4, 140, -8e3]
POINT = np.array([0.0, 1, -1])


def mse(theta, X=X, y=Y):
    return np.mean((X @ theta - y) ** 2)


def slopes(theta, X=X, y=Y):
    return 2 * X.T @ (X @ theta - y) / len(y)


@pytest.mark.parametrize(
    ("loss", "gradient", "theta", "words"),
    [
        (lambda t: np.sum(t**3), lambda t: 3 * t, np.ones(3), "table is from nearby"),
        (lambda t: np.sum(t**3), lambda t: 3 * t, np.ones(300), "table is from nearby"),
        (lambda t: mse(t) + t[1:] @ t[1:], lambda t: slopes(t) + 2 * t, POINT, "part: theta[0]."),
        (mse, lambda t: slopes(POINT), POINT, "in place of its argument"),
        (lambda t: [1e6, 1] @ t**2, lambda t: [2e6, 2.02] * t, [1, 1], "theta[1]"),
        (
            lambda t: 1e6 * t[0] + np.sin(t[1]),
            lambda t: [1e6, 1.01 * np.cos(t[1])],
            [1, 1],
            "theta[1]",
        ),
        (mse, lambda t: slopes(t, y=Y.reshape(-1, *t.shape[1:])), POINT[:, None], "shape (3, 1)"),
        (mse, slopes, POINT[:, None], "passes with a flat theta of shape (3,)"),
        (np.linalg.norm, lambda t: t, [3, 4], "changes with the input: 5,"),
    ],
)
def test_a_wrong_formula_cannot_hide_at_an_ordinary_point(loss, gradient, theta, words):
    check = gd.check_gradient(loss, gradient, theta)
    assert check.verdict == "wrong" and words in str(check)


def test_a_small_term_that_is_left_out_is_not_vouched_for():
    check = gd.check_gradient(
        lambda t: mse(t, HOUSES, PRICES) + 0.1 * t @ t,
        lambda t: slopes(t, HOUSES, PRICES),
        np.zeros(3),
    )
    assert not check and "theta[0]" in check.reason


def test_a_loss_that_ignores_its_argument():
    check = gd.check_gradient(lambda t: mse(POINT), slopes, POINT)
    assert not check and "flat" in check.reason and "in place of its argument" in check.reason


def test_a_component_that_cannot_be_measured_is_not_vouched_for():
    check = gd.check_gradient(
        lambda t: 1e12 * t[0] ** 2 + np.sin(t[1]),
        lambda t: [2e12 * t[0], 1.01 * np.cos(t[1])],
        [9, 1],
    )
    assert not check and "theta[1]" in check.reason


@pytest.mark.parametrize(
    ("loss", "gradient", "factor"),
    [
        (mse, lambda t: X.T @ (X @ t - Y), "50 times"),
        (lambda t: np.sin(t / 3).sum(), lambda t: np.cos(t / 3), "3 times"),
        (lambda t: mse(t) ** 0.5, slopes, f"input: {2 * mse(POINT) ** 0.5:.4g},"),
    ],
)
def test_a_factor_is_given_and_no_count_is_invented(loss, gradient, factor):
    reason = gd.check_gradient(loss, gradient, POINT).reason
    assert factor in reason and "samples" not in reason


def test_a_buffer_that_is_never_zeroed():
    buffer = np.zeros(3)
    for _ in range(2):  # the second check finds the buffer full
        check = gd.check_gradient(mse, lambda t: np.add(buffer, slopes(t), out=buffer), POINT)
        assert check.verdict == "wrong" and "changes from call to call" in check.reason


@pytest.mark.parametrize("rows", [1000, 100_000])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_float32_sums_over_many_rows(rows, kind):
    for seed in range(20 if rows == 1000 else 3):
        random = np.random.default_rng(seed)
        X = np.float32(random.normal(seed % 3 * 5, 1, (rows, 3)))
        y = kind(X @ [1, 2, 3] + random.normal(size=rows))
        assert not gd.check_gradient(
            lambda t, X=X, y=y: mse(t, X, y),
            lambda t, X=X, y=y: 2 * (X.T @ X @ t - X.T @ y) / rows,
            [np.zeros(3), np.ones(3), [1, 2, 3]][seed % 4 % 3],
        ).mistake


def test_float32_that_is_out_of_sight_gets_the_benefit_of_the_doubt():
    for seed in range(50):
        theta = np.random.default_rng(seed).normal(size=3)
        assert not gd.check_gradient(
            mse, lambda t: slopes(np.float32(t), np.float32(X), np.float32(Y)), theta
        ).mistake
    slightly_off = gd.check_gradient(np.sum, lambda t: np.full(2, 1 + 2e-5), [1, 2])
    assert slightly_off.verdict == "unsure" and "float32" in slightly_off.reason


def test_a_parameter_that_the_loss_ignores_needs_a_gradient_of_zero():
    assert gd.check_gradient(lambda t: t[0] ** 2, lambda t: [2 * t[0], 0], [1, 2])
    assert gd.check_gradient(lambda t: t[0] ** 2, lambda t: [2 * t[0], 1], [1, 2]).mistake


def test_small_parameters_that_are_rounded_into_large_numbers():
    for seed in range(10):
        theta = 1e-5 * np.random.default_rng(seed).normal(size=2)
        assert gd.check_gradient(
            lambda t: float(np.sum(np.float32(t + 100) ** 2)), lambda t: 2 * (t + 100), theta
        )


def test_a_gradient_that_is_not_a_number():
    assert "0/0" in gd.check_gradient(lambda t: t @ t, lambda t: (t - t) / (t - t), [1, 2]).reason


@pytest.mark.parametrize("theta", [0.001, 0.99, 1.0])
def test_a_gradient_may_refuse_points_of_our_choosing(theta):
    def gradient(t):
        assert 0 <= t <= 1
        return 2 * (t - 0.5)

    assert gd.check_gradient(lambda t: (t - 0.5) ** 2, gradient, theta)


@pytest.mark.parametrize(
    ("gradient", "words"),
    [
        (lambda t: t[::-1], "in theta's order"),
        (lambda t: t * (t @ t), "outer derivative"),
        (lambda t: t * [1, 1, 0], "Does a loop or a slice stop short"),
        (lambda t: -t, "has the opposite sign in every component. Is a subtraction the wrong"),
        (lambda t: -3 * t, "has the opposite sign, and is 3 times"),
        (lambda t: 2 * t, "a 2 too many"),
    ],
)
def test_each_pattern_gets_its_own_question(gradient, words):
    assert words in gd.check_gradient(lambda t: t @ t / 2, gradient, [1, 2, 5]).reason


def test_a_long_table_says_what_it_leaves_out():
    assert "and 8 more" in repr(gd.check_gradient(lambda t: t @ t, np.sin, np.arange(1, 21)))


@pytest.mark.parametrize("size", [1e-9, 1e-10, 1e-12, 1e-15, 1e-20])
@pytest.mark.parametrize(
    ("loss", "gradient"),
    [(lambda t: np.log(np.cosh(t)), np.tanh), (lambda t: np.exp(t) - 1 - t, np.expm1)],
)
def test_where_a_run_ends_next_to_zero_and_the_loss_has_lost_its_digits(loss, gradient, size):
    assert gd.check_gradient(loss, gradient, size).verdict != "wrong"
    assert gd.check_gradient(loss, lambda t: 2 * gradient(t), size).verdict == "wrong"


def test_a_slip_that_shows_only_in_tiny_units_is_still_caught():
    assert gd.check_gradient(lambda t: (t - 5e-9) ** 2, lambda t: 2 * t, 2e-9).verdict == "wrong"


@pytest.mark.parametrize("weight", [1e12, 1e13, 1e14, 1e15])
@pytest.mark.parametrize(
    ("term", "slope"), [(np.sin, np.cos), (np.tanh, lambda t: 1 / np.cosh(t) ** 2)]
)
def test_a_term_under_the_rounding_of_the_loss_is_no_mistake(weight, term, slope):
    for theta in np.random.default_rng(0).uniform(0.5, [9, 2], (10, 2)):
        check = gd.check_gradient(
            lambda t: weight * t[0] ** 2 + term(t[1]),
            lambda t: [2 * weight * t[0], slope(t[1])],
            theta,
        )
        assert check.verdict == "unsure" and "slope in theta[1] is too small" in check.reason


@pytest.mark.parametrize(
    ("loss", "gradient", "theta", "words"),
    [
        (lambda t: max(t, 0) + t**2, lambda t: (t > 0) + 2 * t, 0, "is 0 on the left and 1 on the"),
        (lambda t: (t - 3) ** 2, lambda t: t - 3, 3, "gradient is 0.5 times"),
        (lambda t: (t - 3) ** 4, lambda t: t - 3, 3, "differs from the measured one"),
        (lambda t: abs(t) + t**2, lambda t: 2 * t, 0, "Is a term extra or left out"),
        (lambda t: np.abs(t).sum(), np.sign, [1, 0, 2], "theta[1] could not be measured"),
        (lambda t: np.abs(t).sum(), np.sign, np.arange(150) % 3 // 2, "Is there a kink"),
        (lambda t: t @ t / 2, lambda t: t * (t @ t), [1, 2], "changes with the input: 5,"),
    ],
)
def test_the_reason_gives_what_was_measured(loss, gradient, theta, words):
    assert words in gd.check_gradient(loss, gradient, theta).reason


def test_the_table_shows_no_noise_and_hides_no_difference():
    at_the_bottom = gd.check_gradient(np.cos, lambda t: 1 - np.sin(t), np.pi)
    assert at_the_bottom.table[1] == ["theta", "1", "0"]
    assert gd.check_gradient(np.square, lambda t: 2.0004 * t, 1).table[1][1:] == ["2.0004", "2"]


def test_the_coverage_counts_what_was_compared():
    assert gd.check_gradient(np.sin, np.sin, 1).coverage == (
        "Covered: the one slope, at theta and nearby."
    )


def test_a_right_gradient_is_called_only_a_few_times():
    gradient = gd.Counted(slopes)
    assert gd.check_gradient(mse, gradient, POINT) and gradient.calls <= 5


def test_a_slight_slip_in_a_backward_pass_is_caught():
    cache = {}

    def forward(theta):
        cache["residuals"] = X @ theta - Y
        return np.mean(cache["residuals"] ** 2)

    check = gd.check_gradient(forward, lambda theta: 2 * cache["residuals"] @ X / 99, POINT)
    assert check.mistake == "scale" and "1.01 times" in check.reason


def test_a_large_noisy_model_stays_within_its_calls():
    loss, gradient, theta = relu_network(np.random.default_rng(0), inputs=19, units=10)
    coarse = gd.Counted(lambda t: round(loss(t), 3))
    assert not gd.check_gradient(coarse, lambda t: 3 * gradient(t), theta / 100)
    single = gd.Counted(lambda t: np.float32(np.cos(t).sum()))
    assert not gd.check_gradient(single, lambda t: -np.sin(t), np.ones(300)).mistake
    assert coarse.calls < 5000 and single.calls < 5000


def test_the_search_for_digits_ends_where_a_loss_has_no_more():
    loss = gd.Counted(lambda t: round(np.cos(t).sum(), 7))
    assert gd.check_gradient(loss, lambda t: -np.sin(t), np.ones(300)) and loss.calls < 2000


def test_a_large_model_with_no_slope_at_theta_is_vouched_for_nearby():
    assert gd.check_gradient(lambda t: np.cos(t).sum(), lambda t: -np.sin(t), np.zeros(300))


@pytest.mark.parametrize("digits", [3, 7])
@pytest.mark.parametrize("theta", [1e-9, 1e-4, 0.03, 12])
@pytest.mark.parametrize(
    ("loss", "gradient"),
    [
        (np.square, lambda t: 2 * t),
        (np.tanh, lambda t: 1 / np.cosh(t) ** 2),
        (lambda t: np.log(np.cosh(t)), np.tanh),
    ],
)
def test_a_loss_that_is_rounded_for_printing(loss, gradient, theta, digits):
    assert not gd.check_gradient(lambda t: round(loss(t), digits), gradient, theta).mistake


def test_a_far_edge_of_the_domain_does_not_shelter_a_wrong_gradient():
    assert gd.check_gradient(
        lambda t: t[0] ** 2 + 0 * np.log(t[1]), lambda t: 2 * t, [1, 3]
    ).mistake


@pytest.mark.parametrize(
    ("kind", "units"), [("softmax", 0), ("relu", 8), ("relu", 66), ("tanh", 8), ("tanh", 66)]
)
@pytest.mark.parametrize("seed", range(2))
def test_networks_with_dead_units_and_blank_pixels(kind, units, seed):
    random = np.random.default_rng(seed)
    loss, gradient, start = network(kind, *images(random), units, random)
    assert gd.check_gradient(loss, gradient, start)
    for slip in ["mean", "percent", "mask"][: 3 if units else 2]:
        assert gd.check_gradient(loss, lambda w, s=slip: gradient(w, s), start).verdict == "wrong"


@pytest.mark.parametrize("seed", range(5))
def test_slopes_of_exactly_zero_are_right_one_by_one_too(seed):
    random = np.random.default_rng(seed)
    m, theta = np.array([0, 2, 0, 5]), random.normal(size=4)
    assert gd.check_gradient(lambda t: np.sum(m * t**2), lambda t: 2 * m * t, theta)
    X, labels = images(random)
    assert gd.check_gradient(*network("relu", X[:, :4] + [0, 1, 0, 0], labels, 5, random))


def test_a_slip_in_the_loss_is_not_blamed_on_the_gradient_alone():
    check = gd.check_gradient(lambda t: np.sum((X @ t - Y) ** 2), slopes, POINT)
    assert check.verdict == "wrong" and "disagree, and either may be at fault" in check.reason


@pytest.mark.parametrize("weight", [20, 30, 35, 60, 120, 300])
@pytest.mark.parametrize("seed", range(5))
def test_a_log_loss_that_is_all_but_zero(weight, seed):
    X = np.random.default_rng(seed).normal(size=(20, 2))
    X[:, 0] += np.sign(X[:, 0])
    y = 1.0 * (X[:, 0] > 0)
    for loss in (
        lambda t: -np.mean(np.log(np.where(y, sigmoid(X @ t), 1 - sigmoid(X @ t)))),
        lambda t: np.mean(np.logaddexp(0, X @ t) - y * (X @ t)),
        lambda t: np.mean(np.logaddexp(0, (1 - 2 * y) * (X @ t))),
    ):
        check = gd.check_gradient(loss, lambda t: X.T @ (sigmoid(X @ t) - y) / 20, [weight, 0.3])
        assert not check.mistake


@pytest.mark.parametrize("seed", range(10))
def test_a_network_that_has_learnt_xor(seed):
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])

    def both(w):
        H = np.tanh(X @ w["W"] + w["b"])
        z = H @ w["v"] + w["c"]
        dz = (sigmoid(z) - y) / 4
        dA = np.outer(dz, w["v"]) * (1 - H**2)
        slopes = {"W": X.T @ dA, "b": dA.sum(axis=0), "v": H.T @ dz, "c": dz.sum()}
        return np.mean(np.logaddexp(0, z) - y * z), slopes

    W = np.random.default_rng(seed).normal(size=(2, 4))
    w = {"W": W, "b": np.zeros(4), "v": np.full(4, 0.1), "c": 0}
    for _ in range(1000):
        w = {name: w[name] - 3 * slope for name, slope in both(w)[1].items()}
    for sureness in (1, 2, 4):
        surer = w | {"v": sureness * w["v"], "c": sureness * w["c"]}
        assert not gd.check_gradient(both, both, surer).mistake


@pytest.mark.parametrize("degree", [2, 3, 5])
@pytest.mark.parametrize("end", [15, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_a_robust_loss_over_raw_powers(degree, end, seed):
    x = np.linspace(0, end, 50)
    X = x[:, None] ** np.arange(degree + 1)
    y = 2 * x**2 + 500 + np.random.default_rng(seed).normal(size=50)

    def both(theta):
        r = X @ theta - y
        return np.log1p(r**2).mean(), X.T @ (2 * r / (1 + r**2)) / 50

    assert not gd.check_gradient(both, both, np.zeros(degree + 1)).mistake


@pytest.mark.parametrize("call", [1, 2, 3, 6, 20])
def test_an_interruption_passes_straight_through(call):
    @gd.Counted
    def loss(theta):
        if loss.calls == call:
            raise KeyboardInterrupt
        return mse(theta)

    with pytest.raises(KeyboardInterrupt):
        gd.check_gradient(loss, np.sin, POINT)


class Compiled:
    """Like a function from JAX: an object that works in float32, and that cannot be looked into."""

    def __init__(self, function):
        self._function = function

    def __call__(self, theta):
        return Result(self._function(np.float32(theta)))

    @property
    def dtypes(self):
        raise TypeError


class Result:
    def __init__(self, value):
        self._value = value

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self._value, dtype)


def test_functions_from_another_library():
    loss = Compiled(lambda t: np.sum(np.sin(t) * t))
    assert gd.check_gradient(loss, Compiled(lambda t: np.cos(t) * t + np.sin(t)), [1, 2.5])
    doubled = Compiled(lambda t: 2 * (np.cos(t) * t + np.sin(t)))
    assert gd.check_gradient(loss, doubled, [1, 2.5]).mistake == "scale"


@pytest.mark.parametrize("library", ["jax", "torch"])
def test_the_manuals_wrappers(library):
    pytest.importorskip(library)
    manual, scope = (ROOT / "docs" / "checker.md").read_text(encoding="utf-8"), {"gd": gd}
    exec(re.search(f"```python\n(import {library}.*?)```", manual, re.DOTALL)[1], scope)
    loss, gradient = scope["loss"], scope["gradient"]
    assert gd.check_gradient(loss, gradient, [1, 2])
    assert gd.check_gradient(loss, lambda t: 2 * gradient(t), [1, 2]).mistake == "scale"
