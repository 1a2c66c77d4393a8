"""check_descent on loops that were written without sight of it."""

from itertools import islice

import numpy as np
import pytest

import gdutils as gd
from tests.methods import momentum
from tests.tutor.loops import RIGHT, WRONG


@pytest.mark.parametrize("loop", [*RIGHT, gd.steps], ids=lambda loop: loop.__name__)
def test_every_right_style_passes(loop):
    assert gd.check_descent(loop)


@pytest.mark.parametrize(("mistake", "loop"), WRONG, ids=[loop.__name__ for _, loop in WRONG])
def test_every_wrong_loop_is_named(mistake, loop):
    check = gd.check_descent(loop)
    assert (check.verdict, check.mistake) == ("wrong", mistake)


def right(gradient, theta, eta, n_iters):
    return [theta, *islice(gd.steps(gradient, theta, eta), n_iters)]


@pytest.mark.parametrize(
    ("loop", "words"),
    [
        (lambda g, theta, eta, n: right(lambda t: 2 * t, theta, eta, n), "never called"),
        (lambda g, theta, eta, n: right(g, np.zeros(3), eta, n), "not at the start"),
        (lambda g, theta, eta, n: right(g, theta, eta, n)[::2], "your history has 3 rows"),
        (lambda g, theta, eta, n: -right(g, theta, eta, n)[-1], "its steps are right"),
        (lambda g, theta, eta, n: g(theta[0]), "the gradient needs all of theta"),
        (lambda g, theta, eta, n: None, "as if a return were missing"),
    ],
)
def test_a_fault_outside_the_step_is_described(loop, words):
    # Later lines may quote the loop's source, and with it the words.
    assert words in gd.check_descent(loop).reason.splitlines()[0]


def test_the_first_wrong_step_stands_beside_the_right_one():
    def decaying(gradient, theta, eta, n_iters):
        for step in range(n_iters):
            theta = theta - eta / (1 + step) * gradient(theta)
        return theta

    check = gd.check_descent(decaying)
    yours, right = np.array([row[1:] for row in check.table[1:]], dtype=float).T
    assert "step 2" in check.coverage and yours == pytest.approx(right / 2, rel=1e-3)


def test_a_loop_that_never_ends_is_stopped():
    def never_counts(gradient, theta, eta, n_iters):
        while n_iters:
            try:
                theta = theta + 0
            except Exception:
                continue

    assert "had not ended" in gd.check_descent(never_counts).reason


def test_an_error_shows_its_line():
    def forgets_to_call(gradient, theta, eta, n_iters):
        return theta - eta * gradient

    reason = gd.check_descent(forgets_to_call).reason
    assert "return theta - eta * gradient" in reason and "gradient(theta)" in reason


def test_a_generators_optional_argument_is_the_count_only_if_it_says_so():
    def with_beta(gradient, theta, eta, beta=0):
        yield from momentum(gradient, theta, eta, beta)

    def with_count(gradient, theta, eta, n_iters=2):
        for _ in range(n_iters):
            theta = theta - eta * gradient(theta)
            yield theta

    assert gd.check_descent(with_beta) and gd.check_descent(with_count)


def test_theta_may_come_with_other_results():
    assert gd.check_descent(lambda *arguments: ("done", right(*arguments)[-1], [0.5, 0.25]))


def test_a_loop_that_steps_for_ever_has_a_wrong_count():
    def never_stops(gradient, theta, eta, n_iters):
        while True:
            theta = theta - eta * gradient(theta)

    assert gd.check_descent(never_stops).mistake == "count"


def test_right_steps_that_end_in_returning_the_start():
    check = gd.check_descent(lambda *arguments: right(*arguments)[0])
    assert check.mistake == "not_kept" and "its steps are right" in check.reason


def test_no_step_is_shown_where_the_loop_refuses_a_smaller_count():
    def reports_in_quarters(gradient, theta, eta, n_iters):
        for step in range(n_iters):
            theta = theta + eta * gradient(theta)
            if step % (n_iters // 4) == 0:
                print(theta)
        return theta

    check = gd.check_descent(reports_in_quarters)
    assert check.verdict == "wrong" and not check.table and "cannot be shown" in check.reason
