"""Everything about a descent but its rate and its count, checked."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from gdutils.ground import FOUR_DIGITS, Place, place_of
from gdutils.minimum import Minimum
from gdutils.problem import Problem
from gdutils.support.arrays import Array, InputError, as_numbers, as_positive
from gdutils.support.functions import as_function
from gdutils.support.parameters import ArrayForm
from gdutils.support.rates import Rates
from gdutils.update import Method, steps

TOL = 1e-8  # the error at which a run stops early
MOST_NUMBERS = 50_000_000  # in one history: 400 MB
MOST_CALLS = 10_000  # of the gradient within one step: a method that needs more is in a loop


class Setup:
    """A problem, a start and a method. Inside the package, theta and eta are flat."""

    def __init__(self, problem: Problem, theta0: Any, eta: Any, method: Method, tol: Any = TOL):
        if not isinstance(problem, Problem):
            raise InputError("problem must be a gd.LeastSquares or a gd.Problem(loss, gradient).")
        self.problem, self.method = problem, as_function(method, "method")
        self.objective, self.start = problem.prepare(theta0, "theta0")
        self.form = self.objective.form
        eta = as_positive(eta, "eta", self.form.shape)
        self.rates = Rates(
            eta.ravel() if eta.ndim else eta, self.names if eta.ndim else [], problem.intercept
        )
        tolerance = as_numbers(tol, "tol")
        if tolerance.size != 1 or tolerance.item() < 0:
            raise InputError(f"tol must be one number, 0 or more, not {tol!r}.")
        self.tol = min(tolerance.item(), FOUR_DIGITS)
        self.most_steps = MOST_NUMBERS // (self.start.size + 2)
        self.plain = method is steps
        # The exact minimum, if it foretells the whole run: only for plain steps on least squares.
        self.formula = problem.exact_minimum if self.plain else None

    @cached_property
    def names(self) -> list[str]:
        """A name for each parameter."""
        return self.problem.names or self.form.names()

    def shaped(self, eta: Array) -> Any:
        """Return flat rates as the student would give them: one number, or in theta's shape."""
        return eta.reshape(self.form.shape).copy() if eta.ndim else eta[()]

    def thetas(self, eta: Array) -> Iterator[Array]:
        """Yield each flat theta. A student's method sees theta and eta in their own shape."""
        if self.plain:  # it changes nothing in place and minds no shape, so needs fewer copies
            yield from steps(self.objective.gradient, self.start, eta)
            return
        form, calls = ArrayForm(self.form.shape), 0

        def gradient(theta: Any) -> Any:
            nonlocal calls
            if (calls := calls + 1) > MOST_CALLS:
                raise InputError(f"The method took {MOST_CALLS:,} gradients, and yielded no theta.")
            return form.restore(self.objective.gradient(form.flatten(theta, "The method")))

        thetas = self.method(gradient, form.restore(self.start), self.shaped(eta))
        if not hasattr(thetas, "__next__"):
            raise InputError("method must be a generator: it should yield each theta.")
        for theta in thetas:
            calls = 0
            yield form.flatten(theta, "The method")

    def place_of(self, theta: Array) -> Place | None:
        """Say what ground theta is on: by formula where there is one, and else by probing."""
        if exact := self.problem.exact_minimum:
            if exact.error(theta, self.start) <= FOUR_DIGITS:
                return Place("minimum", exact, clean=exact.curved_axes is None)
            return Place("slope")
        with self.probing(theta):
            return place_of(self.objective, theta, self.start)

    def is_within_tol(self, theta: Array, bowl: Minimum | None) -> bool:
        """Tell whether theta is close enough to a minimum for the run to stop early."""
        return bool(self.tol and bowl and bowl.error(theta, self.start) <= self.tol)

    @contextmanager
    def probing(self, theta: Array) -> Iterator[None]:
        """Tidy up after calls of our own choosing.

        A model that stores its weights is left at theta, and a seed keeps its meaning.
        """
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            yield
        finally:
            self.objective.probe_loss(theta)
            np.random.set_state(numpy_state)  # noqa: NPY002
            random.setstate(python_state)
