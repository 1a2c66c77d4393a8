"""`check_gradient` beside other checkers, on the labelled cases and on a second set."""

import warnings
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numdifftools
import numpy as np
import scipy.optimize

import gdutils as gd
from gdutils.support.arrays import Array
from gdutils.support.functions import Function

Trial = tuple[Function, Function, Array, str | None]  # loss, gradient, theta, mistake
Judge = Callable[[Function, Function, Array], tuple[str, str | None]]


def labelled() -> list[Trial]:
    cases = import_module("tests.tutor.gradient_cases").cases()
    return [(case.loss, case.gradient, case.theta, case.mistake) for case in cases]


def second_set() -> list[Trial]:
    source, trials = import_module("tests.tutor.unseen_cases"), []
    for build in source.BUILDERS:
        for seed in range(8):
            loss, gradient, theta = build(np.random.default_rng(seed))
            gradients = {None: gradient, **source.spoiled(gradient, theta)}
            trials += [(loss, given, theta, mistake) for mistake, given in gradients.items()]
    return trials


def ours(loss: Function, gradient: Function, theta: Array) -> tuple[str, str | None]:
    check = gd.check_gradient(loss, gradient, theta)
    return check.verdict, check.mistake


def with_allclose(measure: Callable[[Function, Array], Any]) -> Judge:
    """Judge as people do by hand: measure the slopes, then compare with np.allclose."""

    def judge(loss: Function, gradient: Function, theta: Array) -> tuple[str, str | None]:
        try:
            slopes = measure(
                lambda flat: loss(flat.reshape(theta.shape)), theta.astype(float).ravel()
            )
        except ValueError:  # a step left the domain, so the student's check fails
            return "wrong", None
        return "right" if np.allclose(np.ravel(gradient(theta)), slopes) else "wrong", None

    return judge


JUDGES: dict[str, Judge] = {
    "gd.check_gradient": ours,
    "central differences, epsilon 0.01": with_allclose(
        lambda f, t: gd.numerical_gradient(f, t, 0.01)
    ),
    "scipy approx_fprime": with_allclose(lambda f, t: scipy.optimize.approx_fprime(t, f)),
    "numdifftools Gradient": with_allclose(lambda f, t: numdifftools.Gradient(f)(t)),
}


def main() -> None:
    for title, trials in (("labelled cases", labelled()), ("second set", second_set())):
        wrong = sum(trial[3] is not None for trial in trials)
        print(f"{title}: {len(trials) - wrong} right, {wrong} wrong")
        for name, judge in JUDGES.items():
            tally: Counter[str] = Counter()
            costs = []
            for loss, gradient, theta, mistake in trials:
                counted = gd.Counted(loss)
                with warnings.catch_warnings(action="ignore"):  # the peers step outside domains
                    verdict, named = judge(counted, gradient, theta)
                tally["false alarms"] += verdict == "wrong" and not mistake
                tally["misses"] += verdict == "right" and bool(mistake)
                tally["unsure"] += verdict == "unsure"
                tally["named"] += bool(mistake) and named == mistake
                costs += [counted.calls / theta.size] * (not mistake)
            print(f"  {name:34}{dict(tally)}, calls per parameter {np.median(costs):.1f}")
