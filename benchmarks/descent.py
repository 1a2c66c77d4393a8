"""`descend` beside a plain loop and a compiled JAX scan, and the cost of importing."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import jax
import numpy as np

import gdutils as gd
from gdutils.support.arrays import Array
from gdutils.support.functions import Function

STEPS, ETA = 10_000, 0.01


def plain_loop(loss: Function, gradient: Function, theta: Array, eta: float) -> Array:
    """The first experiment's loop: it compares the loss before and after each step."""
    for _ in range(STEPS):
        before, theta = theta, theta - eta * gradient(theta)
        if abs(loss(theta) - loss(before)) < 1e-8:
            break
    return theta


def jax_scan(X: Array, y: Array) -> Callable[[Array, float], Any]:
    """Compile a scan over the Gram matrix that keeps every theta and loss, as `descend` does."""
    jax.config.update("jax_enable_x64", True)
    gram, moment, energy = X.T @ X / len(y), X.T @ y / len(y), y @ y / len(y)

    def scan(theta: Any, eta: Any) -> Any:
        def step(theta: Any, _: None) -> tuple[Any, Any]:
            theta = theta - eta * 2 * (theta @ gram - moment)
            return theta, theta

        thetas = jax.lax.scan(step, theta, length=STEPS)[1]
        return thetas, ((thetas @ gram - 2 * moment) * thetas).sum(axis=1) + energy

    compiled = jax.jit(scan)
    return lambda theta, eta: np.asarray(compiled(theta, eta)[1])[-1]


def main() -> None:
    problem, start = gd.LeastSquares(*gd.linear_data()), np.zeros(11)
    X, y = problem.X, problem.y

    def loss(theta: Array) -> Any:
        return np.sum((X @ theta - y) ** 2) / len(y)

    def gradient(theta: Array) -> Any:
        return X.T @ (X @ theta - y) * 2 / len(y)

    def ours(problem: gd.Problem, eta: float) -> Any:
        return gd.descend(problem, start, eta, STEPS).losses[-1]

    # Each gives the last loss at a rate.
    candidates: dict[str, Callable[[float], Any]] = {
        "descend, LeastSquares": partial(ours, problem),
        "the same, with set-up": lambda eta: ours(gd.LeastSquares(X[:, 1:], y), eta),
        "JAX scan, warm": partial(jax_scan(X, y), start),
        "descend, Problem": partial(ours, gd.Problem(loss, gradient)),
        "plain loop": lambda eta: loss(plain_loop(loss, gradient, start, eta)),
    }
    last_losses = [task(ETA) for task in candidates.values()]
    np.testing.assert_allclose(last_losses, candidates["plain loop"](ETA), rtol=1e-10)
    rates = (ETA * (1 + 1e-6 * call) for call in count())  # a new one for each call

    def at_a_new_rate(task: Callable[[float], Any]) -> Any:
        return task(next(rates))

    # Each candidate runs three times in its turn, so that none pays for another's cold cache.
    turns = [partial(at_a_new_rate, task) for task in candidates.values() for _ in range(3)]
    medians = np.median(gd.time_calls(*turns, repeats=15).reshape(len(candidates), -1), axis=1)
    for name, seconds in zip(candidates, medians, strict=True):
        print(f"{name:24}{1e3 * seconds:9.2f} ms{seconds / medians[0]:9.1f}x")
    print(f"Problem over plain loop: {medians[3] / medians[4]:.2f}x")

    timed = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
    imports = [
        [
            float(subprocess.check_output([sys.executable, "-c", timed.format(name)]))
            for name in pair
        ]
        for pair in [("numpy", "gdutils")] * 15
    ]
    numpy, ours = np.median(imports, axis=0)
    print(f"import: NumPy {1e3 * numpy:.0f} ms, gdutils {1e3 * ours:.0f} ms, {ours / numpy:.2f}x")
