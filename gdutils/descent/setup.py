"""The checked arguments of a descent: everything about it but the rate and the count."""

import math
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from gdutils.descent.newton import Rest, rest_near
from gdutils.descent.rates import Rates
from gdutils.problem import Problem
from gdutils.support.arrays import Array, InputError, as_positive
from gdutils.support.functions import as_function
from gdutils.support.parameters import ArrayForm
from gdutils.update import Method, steps

MOST_NUMBERS = 50_000_000  # in one history: 400 MB
MOST_ADVISED = 1_000_000  # steps: nobody should be told to wait for more
MOST_RESTS = 8  # remembered at once, since each is compared with every run
SAMPLE_SHIFT = 0.01  # from the start, where a term such as a penalty may be zero
SAMPLE_STEPS = 3  # of a method: enough for its memory to show


class Setup:
    """A problem, a start and a method. A panel keeps one while its sliders move."""

    def __init__(self, problem: Problem, theta0: Any, eta: Any, method: Method) -> None:
        if not isinstance(problem, Problem):
            raise InputError("problem must be a gd.LeastSquares or a gd.Problem(loss, gradient).")
        self.problem, self.method = problem, as_function(method, "method")
        self.objective, self.start = problem.prepare(theta0, "theta0")
        self.form = self.objective.form
        eta = as_positive(eta, "eta", self.form.shape)
        self.rates = Rates(eta.ravel() if eta.ndim else eta, self.start.size, problem.intercept)
        self.plain = method is steps
        self.most_steps = MOST_NUMBERS // (self.start.size + 2)
        self.most_advised = min(self.most_steps, MOST_ADVISED)
        self.first_loss = self._loss_at_start()
        exact = problem.exact_minimum
        self.rests = [Rest("minimum", exact)] if exact else []  # the resting places found so far
        self.by_formula = self.plain and exact is not None  # formulas give the whole future
        self._sample = [] if self.by_formula else self._take_sample()

    @cached_property
    def names(self) -> list[str]:
        """A name for each parameter."""
        return self.problem.names or self.form.names()

    def shaped(self, eta: Array) -> Any:
        """Return flat rates as the student would give them: one number, or in theta's shape."""
        return eta.reshape(self.form.shape).copy() if eta.ndim else eta[()]

    def find_rest(self, theta: Array, start: Array) -> Rest | None:
        """Measure the resting place next to theta, and keep it for other runs that come near."""
        rest = rest_near(self.objective, theta, start)
        if rest and rest.bowl.curved_axes is None:  # one of many says nothing about the others
            self.rests = [rest, *self.rests][:MOST_RESTS]
        return rest

    def check_count(self, n_iters: int) -> None:
        """Refuse a count whose history would not fit, before any of it is allocated."""
        if n_iters > self.most_steps:
            raise InputError(
                f"n_iters is too large to keep every step: with {self.start.size:,} parameters "
                f"the limit is {self.most_steps:,}. To go further, descend again from run.theta."
            )

    def walk(self, eta: Array) -> Any:
        """Return the method's generator of thetas."""
        if self.plain:  # it changes nothing in place and minds no shape, so needs fewer copies
            return steps(self.objective.gradient, self.start, eta)
        seen = ArrayForm(self.form.shape)

        def gradient(theta: Any) -> Any:
            return seen.restore(self.objective.gradient(seen.flatten(theta, "The method")))

        thetas = self.method(gradient, seen.restore(self.start), self.shaped(eta))
        if not hasattr(thetas, "__next__"):
            raise InputError("method must be a generator: it should yield each theta.")
        return (seen.flatten(theta, "The method") for theta in thetas)

    def has_changed(self, eta: Array, thetas: Array) -> bool:
        """Tell whether the student's functions have been edited since they made this run."""
        if self.by_formula:
            return False
        taken = thetas[:0] if self.plain else thetas[1 : SAMPLE_STEPS + 1]  # ours cannot change

        def sample() -> list[bytes]:
            answers, retaken = self._take_sample(), []
            for theta in islice(self.walk(eta), len(taken)):
                retaken.append(theta)
                self.objective.probe_loss(theta)  # as in the run: the gradient may reuse its work
            return [*answers, np.array(retaken).tobytes()]

        before, now = [*self._sample, taken.tobytes()], sample()
        if now == before:
            return False
        # A random function gives new answers every time, which is no change.
        answers = zip(before, now, sample(), strict=True)
        return any(new != old and new == again for old, new, again in answers)

    def _take_sample(self) -> list[bytes]:
        nearby = self.start + SAMPLE_SHIFT * np.maximum(np.abs(self.start), 1)
        # At the start a faulty gradient must raise now, and not pass for divergence later.
        sample = [*self.objective.probe_both(nearby), *self.objective.both(self.start)]
        return [np.asarray(part).tobytes() for part in sample]

    def _loss_at_start(self) -> float:
        try:
            loss = self.objective.loss(self.start)
        except InputError:
            raise
        except (ValueError, IndexError) as error:
            fault = f"The loss fails at theta0, of shape {self.form.shape}. Is that shape right?"
            raise InputError(f"{fault} {type(error).__name__}: {error}") from error
        if not math.isfinite(loss):
            raise InputError(
                "The loss is not finite at theta0, step 0. Start inside its domain, away from "
                "log(0) and division by zero, and look for missing values in its data."
            )
        return loss
