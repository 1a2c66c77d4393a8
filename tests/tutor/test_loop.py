"""check_descent on loops that were written without sight of it."""

from itertools import islice

import matplotlib.pyplot as plt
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
        (lambda g, theta, eta, n: -right(g, theta, eta, n)[-1], "at all the right places"),
        (lambda g, theta, eta, n: g(theta[0]), "the gradient needs all of theta"),
        (lambda g, theta, eta, n: None, "return missing"),
        (lambda g, theta, eta, n: 0.5, "returned 0.5, not the last theta"),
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
    assert "Step 2" in check.reason and yours == pytest.approx(right / 2, rel=1e-3)


def test_an_endless_loop_is_stopped_even_if_it_catches_errors():
    def never_counts(gradient, theta, eta, n_iters):
        while n_iters:
            try:
                theta = theta - eta * gradient(theta)
            except Exception:
                continue

    assert "had not ended after 1,000 calls" in gd.check_descent(never_counts).reason


def takes_the_data(X, y, theta, alpha, n):
    return theta


def loops_over_a_count(gradient, theta, eta, n_iters):
    for _ in n_iters:
        theta = theta - eta * gradient(theta)


def works_on_one_number(gradient, theta, eta, n_iters):
    while abs(gradient(theta)) > 1e-6:
        theta = theta - eta * gradient(theta)


@pytest.mark.parametrize(
    ("loop", "words"),
    [
        (takes_the_data, "missing 1 required positional argument: 'n'"),
        (loops_over_a_count, "not iterable\nIt came from this line:\n    for _ in n_iters:"),
        (works_on_one_number, "    while abs(gradient(theta)) > 1e-6:"),
    ],
)
def test_an_error_comes_with_its_line_and_the_call(loop, words):
    said = str(gd.check_descent(loop))
    assert words in said and "Call it" not in said
    assert "loop(gradient, theta, eta, n_iters)" in said and "three parameters" in said


def test_a_loop_may_plot():
    def plots(gradient, theta, eta, n_iters):
        history = right(gradient, theta, eta, n_iters)
        figure, axes = plt.subplots()
        axes.plot(history)
        figure.canvas.draw()
        plt.close(figure)
        return history[-1]

    assert gd.check_descent(plots)


def test_a_right_theta_does_not_excuse_a_history_of_one_array():
    def keeps_one_array(gradient, theta, eta, n_iters):
        theta, history = np.array(theta, dtype=float), []
        for _ in range(n_iters):
            theta -= eta * gradient(theta)
            history.append(theta)
        return theta, history

    assert gd.check_descent(keeps_one_array).mistake == "aliased"


def test_a_wrong_generator_without_a_count_is_told_of_its_own_call():
    check = gd.check_descent(momentum)
    assert check.mistake and "Step 2" in check.reason and "theta, eta)," in check.coverage


def test_a_generators_optional_argument_may_be_the_count_or_not():
    def with_option(gradient, theta, eta, discount=0):
        yield from momentum(gradient, theta, eta, discount)

    def with_count(gradient, theta, eta, n_iters=2):
        for _ in range(n_iters):
            theta = theta - eta * gradient(theta)
            yield theta

    assert gd.check_descent(with_option) and gd.check_descent(with_count)


def test_theta_may_come_with_other_results():
    assert gd.check_descent(lambda *arguments: ("done", right(*arguments)[-1], [0.5, 0.25]))


def test_a_loop_that_steps_for_ever_has_a_wrong_count():
    def never_stops(gradient, theta, eta, n_iters):
        while True:
            theta = theta - eta * gradient(theta)

    assert gd.check_descent(never_stops).mistake == "count"


def test_right_steps_that_end_in_returning_the_start():
    check = gd.check_descent(lambda *arguments: right(*arguments)[0])
    assert check.mistake == "not_kept" and "kept, used and returned" in check.reason


def test_no_step_is_shown_where_the_loop_refuses_a_smaller_count():
    def reports_in_quarters(gradient, theta, eta, n_iters):
        for step in range(n_iters):
            theta = theta + eta * gradient(theta)
            if step % (n_iters // 4) == 0:
                print(theta)
        return theta

    check = gd.check_descent(reports_in_quarters)
    assert check.verdict == "wrong" and not check.table and "No shorter run" in check.reason
