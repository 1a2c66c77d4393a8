"""Descents on a student's own Problem, and a judge of what gdutils says about them.

Run `python -m tests.descent.run_cases`. The judge reads `run.status`, `run.cause`
and `run.retry` and never the wording. Minima are exact or found by Newton's
method. The cases are model-written and model-labelled.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

MOST_STEPS = 300_000  # advice beyond this is not followed, and cures nothing


@dataclass
class Case:
    name: str
    loss: Callable
    gradient: Callable
    start: object
    etas: tuple
    minima: list = field(default_factory=list)  # every local minimiser within reach
    cause: str | None = None  # what following the advice must end in, if not in a minimum
    least: float | None = None  # for a loss with kinks: the least loss, to be reached within 1%
    methods: tuple = ("plain",)


def plain(gradient, theta, eta):
    while True:
        theta = theta - eta * gradient(theta)
        yield theta


def momentum(gradient, theta, eta):
    velocity = 0
    while True:
        velocity = 0.9 * velocity - eta * gradient(theta)
        theta = theta + velocity
        yield theta


def adam(gradient, theta, eta):
    mean = square = count = 0
    while True:
        slope, count = gradient(theta), count + 1
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        size = np.sqrt(square / (1 - 0.999**count)) + 1e-12
        theta = theta - eta * mean / (1 - 0.9**count) / size
        yield theta


METHODS = {"plain": plain, "momentum": momentum, "adam": adam}


def newton(gradient, guess):
    theta = np.array(guess, dtype=float)
    for _ in range(60):
        nudges = np.diag(1e-6 * (np.abs(theta) + 1e-3))
        hessian = [(gradient(theta + d) - gradient(theta - d)) / (2 * d.sum()) for d in nudges]
        theta = theta - np.linalg.solve(hessian, gradient(theta))
    assert np.linalg.eigvalsh(hessian).min() > 0
    return theta


def regression(x, y, penalty, slope):
    """Return the mean of penalty(residual) for a line, and its gradient."""
    X = np.column_stack([np.ones(len(y)), x])
    return lambda t: np.mean(penalty(X @ t - y)), lambda t: X.T @ slope(X @ t - y) / len(y)


def squares(x, y):
    exact = np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y, rcond=None)[0]
    return *regression(x, y, np.square, lambda r: 2 * r), exact


def logistic(x, y):
    X = np.column_stack([np.ones(len(y)), x])
    return (
        lambda t: np.mean(np.logaddexp(0, X @ t) - y * (X @ t)),
        lambda t: X.T @ (np.exp(-np.logaddexp(0, -X @ t)) - y) / len(y),
    )


def least_on_grid(loss, centre, reach):
    """Return the least value of a convex loss of two parameters, by shrinking grids."""
    centre = np.array(centre, dtype=float)
    for _ in range(25):
        steps = np.linspace(-reach, reach, 11)
        centre = min((centre + [a, b] for a in steps for b in steps), key=loss)
        reach *= 0.6
    return loss(centre)


def cases():
    random = np.random.default_rng(0)
    x = random.normal(size=60)
    y = 1 + 2 * x + random.normal(size=60)
    wide, every = (1e-3, 1e-2, 0.1, 1, 10), tuple(METHODS)

    loss, gradient, exact = squares(x, y)
    yield Case("line", loss, gradient, [0, 0], wide, [exact], methods=every)
    small = lambda t, f=loss: 1e-6 * f(t), lambda t, f=gradient: 1e-6 * f(t)
    yield Case("line_small_units", *small, [0, 0], wide, [exact], methods=("plain", "adam"))

    def ridge(t, f=loss):
        return f(t) + 0.5 * t @ t

    yield Case("ridge_forgotten", ridge, gradient, [0, 0], (0.01, 0.1), cause="wrong_gradient")
    ten = np.arange(1.0, 11)
    loss, gradient, exact = squares(ten, 1e6 + 0.5 * ten)
    yield Case("large_offset", loss, gradient, [0, 0], (0.002, 0.02, 0.1), [exact])
    days = np.arange(30.0)
    loss, gradient, exact = squares(1.7e9 + 86400 * days, 20 + days)
    yield Case("timestamps", loss, gradient, [0, 0], (2e-19, 1e-9), cause="scaling")

    loss, gradient = regression(x, y + 20, lambda r: np.logaddexp(r, -r), np.tanh)
    yield Case("log_cosh", loss, gradient, [0, 0], wide, [newton(gradient, [21, 2])], methods=every)
    loss, gradient = regression(x, y, np.abs, np.sign)
    yield Case("absolute", loss, gradient, [0, 0], wide, least=least_on_grid(loss, [1, 2], 2))

    labels = 1.0 * (x + random.normal(size=60) > 0)
    loss, gradient = logistic(x, labels)
    yield Case("logistic", loss, gradient, [0, 0], (*wide, 100), [newton(gradient, [0, 1])])
    yield Case("logistic_raw", *logistic(60 + 15 * x, labels), [0, 0], (1e-3, 0.1), cause="scaling")
    yield Case("separable", *logistic(x, 1.0 * (x > 0)), [0, 0], (0.1, 3), cause="no_minimum")

    yield Case(
        "rosenbrock",
        lambda t: (1 - t[0]) ** 2 + 100 * (t[1] - t[0] ** 2) ** 2,
        lambda t: (
            np.array([2 * (t[0] - 1), 0]) + 200 * (t[1] - t[0] ** 2) * np.array([-2 * t[0], 1])
        ),
        [0, 0],
        (1e-4, 0.003, 0.01, 0.1),
        [[1, 1]],
        methods=("plain", "momentum"),
    )

    def hyperbola(t):
        return np.sqrt(1 + t * t)

    yield Case("hyperbola", hyperbola, lambda t: t / hyperbola(t), 10, (*wide, 750), [0])
    wells = lambda t: t**4 - 3 * t**2 + t, lambda t: 4 * t**3 - 6 * t + 1
    yield Case(
        "two_wells", *wells, -1.1, (0.001, 0.05, 0.15, 1), np.roots([4, 0, -6, 1])[:2].tolist()
    )
    odd = [np.pi * k for k in range(-41, 42, 2)]
    yield Case("cosine", np.cos, lambda t: -np.sin(t), np.pi / 2, (0.01, 0.1, 1), odd)
    yield Case("far_start", lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3), 1e12, (0.1, 2), [3])
    yield Case("domain", lambda t: t - np.log(t), lambda t: 1 - 1 / t, 5, wide, [1])

    yield Case("summit", np.cos, lambda t: -np.sin(t), 0, (0.1,), cause="not_a_minimum")
    saddle = lambda t: t[0] ** 2 + (t[1] ** 2 - 1) ** 2, lambda t: t * [2, 4 * (t[1] ** 2 - 1)]
    yield Case("saddle", *saddle, [1, 0], (0.01, 0.1), cause="not_a_minimum")
    yield Case(
        "upside_down", lambda t: -t * t, lambda t: -2 * t, 1, (0.01, 0.3), cause="no_minimum"
    )


def at_a_minimum(case, theta, share):
    for minimum in map(np.atleast_1d, case.minima):
        scale = np.where(minimum != 0, np.abs(minimum), np.abs(case.start - minimum).max())
        if (np.abs(theta - minimum) <= share * scale).all():
            return True
    return False


def carried_on(case, method, eta, n_iters):
    """Return the last 50 thetas of the same descent, taken 3,000 steps further."""
    thetas = method(case.gradient, np.array(case.start, dtype=float), eta)
    return np.array([next(thetas) for _ in range(int(n_iters) + 3000)][-50:])


def leaves_the_domain(case, method, eta, n_iters):
    """Tell whether the loss is not finite at some step, which ends a run whatever comes later."""
    thetas = method(case.gradient, np.array(case.start, dtype=float), eta)
    return not all(np.isfinite(case.loss(next(thetas))) for _ in range(int(n_iters)))


def faults_of(gd, case, method, eta, n_iters):
    """Descend, follow the advice up to three times, and return every fault met on the way."""
    problem, faults, before = gd.Problem(case.loss, case.gradient), set(), None
    options = {} if method is plain else {"method": method}
    for _ in range(4):
        run = gd.descend(problem, case.start, eta, n_iters, **options)
        lately = run.losses[-min(10, len(run.losses) // 4 + 1) :].max()
        near_least = case.least is not None and lately <= 1.01 * case.least
        arrived = near_least or at_a_minimum(case, run.theta, 1e-3)
        if run.status == "converged" and not arrived:
            faults.add("falsely converged")
        if run.status != "converged" and at_a_minimum(case, run.thetas[-2:], 1e-10):
            faults.add("arrived, but not told so")
        if run.status in ("diverged", "stuck") and case.cause != "no_minimum":
            later = carried_on(case, method, eta, n_iters)
            if run.status == "stuck" and at_a_minimum(case, later, 1e-5):
                faults.add("falsely stuck")
            recovers = run.status == "diverged" and all(case.loss(t) < run.losses[0] for t in later)
            if recovers and not leaves_the_domain(case, method, eta, n_iters):
                faults.add("falsely diverged")
        if before is not None and case.cause is None and lately > before + 1e-9 * abs(before):
            faults.add("advice made it worse")
        cause, retry = run.cause, run.retry
        if cause in ("wrong_gradient", "no_minimum") and cause != case.cause:
            faults.add("false cause")
        if cause == "not_a_minimum" and arrived:
            faults.add("false cause")
        if (cause == case.cause) if case.cause else arrived:
            return faults
        if not retry or retry.get("n_iters", 0) > MOST_STEPS:
            break
        before = np.inf if run.status == "diverged" else lately
        eta, n_iters = retry.get("eta", eta), retry.get("n_iters", n_iters)
    return faults | {"cause never named" if case.cause else "not cured"}


def judge(gd, cases, methods=METHODS, show=print):
    """Return the number of descents, the number with a fault, and a count of each kind."""
    total, faulty, kinds = 0, 0, Counter()
    for case in cases:
        for method in case.methods:
            for eta in case.etas:
                for n_iters in (20, 301, 1500):
                    with np.errstate(all="ignore"):
                        faults = faults_of(gd, case, (METHODS | methods)[method], eta, n_iters)
                    total, faulty = total + 1, faulty + bool(faults)
                    kinds.update(faults)
                    if faults:
                        show(f"{case.name}, {method}, eta {eta}, {n_iters}: {sorted(faults)}")
    return total, faulty, dict(kinds)


if __name__ == "__main__":
    import gdutils

    print("descents {}, with a fault {}: {}".format(*judge(gdutils, cases())))
