"""Descent loops as students write them, for `check_descent`, written without sight of its code.

The loops are model-written and model-labelled.
"""

from functools import reduce
from itertools import accumulate

import numpy as np

RIGHT = []  # loops
WRONG = []  # (mistake, loop)


def right(loop):
    RIGHT.append(loop)
    return loop


def wrong(mistake):
    def label(loop):
        WRONG.append((mistake, loop))
        return loop

    return label


@right
def textbook(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
    return theta


@right
def in_place_on_a_copy(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        theta -= eta * gradient(theta)
    return theta


@right
def plain_lists(gradient, theta, eta, n_iters):
    theta = list(theta)
    for _ in range(n_iters):
        theta = [t - eta * g for t, g in zip(theta, gradient(np.array(theta)), strict=True)]
    return theta


@right
def list_handed_to_the_gradient(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        slopes = gradient(theta)
        theta = [theta[j] - eta * slopes[j] for j in range(len(theta))]
    return theta


@right
def by_component(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        slopes = gradient(theta)
        for j in range(len(theta)):
            theta[j] -= eta * slopes[j]
    return theta


@right
def temporary_copy(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        new = np.zeros(len(theta))
        for j in range(len(theta)):
            new[j] = theta[j] - eta * gradient(theta)[j]
        theta = new
    return theta


@right
def recursive(gradient, theta, eta, n_iters):
    if n_iters == 0:
        return theta
    return recursive(gradient, theta - eta * gradient(theta), eta, n_iters - 1)


@right
def counting_down(gradient, theta, eta, n_iters):
    while n_iters > 0:
        theta = theta - eta * gradient(theta)
        n_iters -= 1
    return theta


@right
def history_with_start(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        history.append(theta)
    return history


@right
def history_without_start(gradient, theta, eta, n_iters):
    history = []
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        history.append(theta)
    return np.array(history)


@right
def history_of_copies(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    history = [theta.copy()]
    for _ in range(n_iters):
        theta -= eta * gradient(theta)
        history.append(theta.copy())
    return history


@right
def history_of_tuples(gradient, theta, eta, n_iters):
    history = [tuple(theta)]
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        history.append(tuple(theta))
    return history


@right
def preallocated(gradient, theta, eta, n_iters):
    path = np.zeros((n_iters + 1, len(theta)))
    path[0] = theta
    for k in range(n_iters):
        path[k + 1] = path[k] - eta * gradient(path[k])
    return path


@right
def stacked(gradient, theta, eta, n_iters):
    path = np.array([theta])
    for _ in range(n_iters):
        path = np.vstack([path, path[-1] - eta * gradient(path[-1])])
    return path


@right
def finite_generator(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        yield theta


@right
def generator_with_start(gradient, theta, eta, n_iters):
    yield theta
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        yield theta


@right
def endless_generator(gradient, theta, eta):
    while True:
        theta = theta - eta * gradient(theta)
        yield theta


@right
def reduced(gradient, theta, eta, n_iters):
    return reduce(lambda t, _: t - eta * gradient(t), range(n_iters), theta)


@right
def accumulated(gradient, theta, eta, n_iters):
    return accumulate(range(n_iters), lambda t, _: t - eta * gradient(t), initial=theta)


@right
def tolerance_stop(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        slope = gradient(theta)
        if np.linalg.norm(slope) < 1e-6:
            break
        theta = theta - eta * slope
    return theta


@right
def gradient_taken_ahead(gradient, theta, eta, n_iters):
    slope = gradient(theta)
    for _ in range(n_iters):
        theta = theta - eta * slope
        slope = gradient(theta)
    return theta


@right
def gradient_scaled_in_place(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        step = gradient(theta)
        step *= -eta
        theta = theta + step
    return theta


@wrong("sign")
def plus(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta + eta * gradient(theta)
    return theta


@wrong("sign")
def minus_twice(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        step = -eta * gradient(theta)
        theta = theta - step
        history.append(theta)
    return history


@wrong("sign")
def plus_in_place(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        theta += eta * gradient(theta)
    return theta


@wrong("sign")
def plus_generator(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta + eta * gradient(theta)
        yield theta


@wrong("scale")
def eta_left_out(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - gradient(theta)
    return theta


@wrong("scale")
def eta_twice(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        step = eta * gradient(theta)
        theta = theta - eta * step
        history.append(theta)
    return history


@wrong("scale")
def eta_fixed(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - 0.003 * gradient(theta)
    return theta


@wrong("scale")
def divided_by_eta(gradient, theta, eta, n_iters):
    history = []
    for _ in range(n_iters):
        theta = theta - gradient(theta) / eta
        history.append(theta)
    return history


@wrong("scale")
def averaged_again(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta) / len(theta)
    return theta


@wrong("scale")
def doubled(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        theta = theta - 2 * eta * gradient(theta)
        history.append(theta)
    return history


@wrong("stale")
def gradient_before_the_loop(gradient, theta, eta, n_iters):
    slope = gradient(theta)
    for _ in range(n_iters):
        theta = theta - eta * slope
    return theta


@wrong("stale")
def gradient_at_the_start(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        theta = theta - eta * gradient(history[0])
        history.append(theta)
    return history


@wrong("stale")
def gradient_one_step_late(gradient, theta, eta, n_iters):
    previous = theta
    for _ in range(n_iters):
        theta, previous = theta - eta * gradient(previous), theta
    return theta


@wrong("stale")
def index_one_behind(gradient, theta, eta, n_iters):
    history = [theta]
    for k in range(n_iters):
        history.append(history[k] - eta * gradient(history[max(k - 1, 0)]))
    return history


@wrong("not_kept")
def expression_only(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        np.subtract(theta, eta * gradient(theta))
    return theta


@wrong("not_kept")
def new_name_returned(gradient, theta, eta, n_iters):
    new = theta
    for _ in range(n_iters):
        new = theta - eta * gradient(theta)
    return new


@wrong("not_kept")
def new_name_recorded(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        new = theta - eta * gradient(theta)
        history.append(new)
    return history


@wrong("not_kept")
def start_returned(gradient, theta, eta, n_iters):
    current = theta
    for _ in range(n_iters):
        current = current - eta * gradient(current)
    return theta


@wrong("not_kept")
def loop_variable_updated(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        for value, slope in zip(theta, gradient(theta), strict=True):
            value -= eta * slope
        history.append(np.array(theta))
    return history


@wrong("one_by_one")
def gradient_inside_the_inner_loop(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        for j in range(len(theta)):
            theta[j] -= eta * gradient(theta)[j]
    return theta


@wrong("one_by_one")
def temporary_is_no_copy(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    history = [theta.copy()]
    for _ in range(n_iters):
        new = theta
        for j in range(len(theta)):
            new[j] = theta[j] - eta * gradient(theta)[j]
        history.append(new.copy())
    return history


@wrong("one_by_one")
def intercept_then_weights(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        theta[0] -= eta * gradient(theta)[0]
        theta[1:] -= eta * gradient(theta)[1:]
    return theta


@wrong("component")
def first_skipped(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        slopes = gradient(theta)
        for j in range(1, len(theta)):
            theta[j] -= eta * slopes[j]
    return theta


@wrong("component")
def last_skipped(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    history = []
    for _ in range(n_iters):
        theta[:-1] -= eta * gradient(theta)[:-1]
        history.append(theta.copy())
    return history


@wrong("component")
def first_slope_for_all(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)[0]
    return theta


@wrong("component")
def only_the_first(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    history = [theta.copy()]
    for _ in range(n_iters):
        theta[0] -= eta * gradient(theta)[0]
        history.append(theta.copy())
    return history


@wrong("component")
def intercept_without_eta(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    for _ in range(n_iters):
        slopes = gradient(theta)
        theta[0] -= slopes[0]
        theta[1:] -= eta * slopes[1:]
    return theta


@wrong("count")
def range_from_one(gradient, theta, eta, n_iters):
    for _ in range(1, n_iters):
        theta = theta - eta * gradient(theta)
    return theta


@wrong("count")
def less_or_equal(gradient, theta, eta, n_iters):
    done = 0
    while done <= n_iters:
        theta = theta - eta * gradient(theta)
        done += 1
    return theta


@wrong("count")
def return_inside_the_loop(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        return theta  # noqa: RET504
    return theta


@wrong("count")
def count_fixed(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(100):
        theta = theta - eta * gradient(theta)
        history.append(theta)
    return history


@wrong("count")
def recorded_before_the_step(gradient, theta, eta, n_iters):
    history = []
    for _ in range(n_iters):
        history.append(theta)
        theta = theta - eta * gradient(theta)
    return history


@wrong("count")
def loops_over_the_parameters(gradient, theta, eta, n_iters):
    for _ in range(len(theta)):
        theta = theta - eta * gradient(theta)
    return theta


@wrong("integers")
def assigned_into_a_copy(gradient, theta, eta, n_iters):
    theta = np.array(theta)
    for _ in range(n_iters):
        theta[:] = theta - eta * gradient(theta)
    return theta


@wrong("integers")
def zeros_like(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        new, slopes = np.zeros_like(theta), gradient(theta)
        for j in range(len(theta)):
            new[j] = theta[j] - eta * slopes[j]
        theta = new
    return theta


@wrong("integers")
def tiled_history(gradient, theta, eta, n_iters):
    path = np.tile(theta, (n_iters + 1, 1))
    for k in range(n_iters):
        path[k + 1] = path[k] - eta * gradient(path[k])
    return path


@wrong("aliased")
def one_array_many_times(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    history = [theta]
    for _ in range(n_iters):
        theta -= eta * gradient(theta)
        history.append(theta)
    return history


@wrong("aliased")
def slice_is_no_copy(gradient, theta, eta, n_iters):
    theta = np.array(theta, dtype=float)
    history = []
    for _ in range(n_iters):
        theta -= eta * gradient(theta)
        history.append(theta[:])
    return history


@wrong("aliased")
def start_changed(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta -= eta * gradient(theta)
    return theta


@wrong("aliased")
def asarray_is_no_copy(gradient, theta, eta, n_iters):
    theta = np.asarray(theta, dtype=float)
    history = [theta.copy()]
    for _ in range(n_iters):
        theta -= eta * gradient(theta)
        history.append(theta.copy())
    return history


@wrong("other")
def nothing_returned(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)


@wrong("other")
def gradient_never_called(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = theta - eta * gradient
    return theta


@wrong("other")
def theta_replaced_by_the_step(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = -eta * gradient(theta)
    return theta


@wrong("other")
def brackets_misplaced(gradient, theta, eta, n_iters):
    history = [theta]
    for _ in range(n_iters):
        theta = (theta - eta) * gradient(theta)
        history.append(theta)
    return history


@wrong("other")
def operands_swapped(gradient, theta, eta, n_iters):
    for _ in range(n_iters):
        theta = eta * gradient(theta) - theta
    return theta


@wrong("other")
def gradients_recorded(gradient, theta, eta, n_iters):
    history = []
    for _ in range(n_iters):
        theta = theta - eta * gradient(theta)
        history.append(gradient(theta))
    return history


@wrong("other")
def history_too_short(gradient, theta, eta, n_iters):
    path = np.zeros((n_iters, len(theta)))
    path[0] = theta
    for k in range(n_iters):
        path[k + 1] = path[k] - eta * gradient(path[k])
    return path
