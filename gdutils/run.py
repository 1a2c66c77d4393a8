"""Gradient descent, and the record of one run."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gdutils.descent import Descent
from gdutils.problem import Problem
from gdutils.setup import TOL, Setup
from gdutils.status import Ending, ending_of, ends_higher, has_exploded
from gdutils.support.arrays import Array, InputError, as_count
from gdutils.support.progress import Work, finish
from gdutils.support.style import COLOURS, report_html, words_html
from gdutils.support.text import FULL_DIGITS, columns_of, counted, literal, number, vector
from gdutils.update import Method, steps

if TYPE_CHECKING:
    from gdutils.tutor.causes import Diagnosis

MOST_PRINTED = 20  # parameters
PLACES = {
    "summit": "This is a summit: the gradient is zero, but the loss is lower all around.",
    "saddle": "This is a saddle: the gradient is zero, but the loss is lower on two sides.",
    "ledge": "The gradient is zero here, but the loss is lower on one side.",
    "level": "The ground is level here: the gradient is zero, and nothing close by is lower.",
    "slope": "Theta is at rest where the gradient is not zero.",
}
HOW_TO_ASK = "To find out why, print(run.explanation). That reruns your functions."


class Run:
    """What one descent did. Printing it calls none of your functions.

    Reading `explanation`, `cause` or `retry` does, once: it checks the gradient and makes trials.

    >>> from gdutils import LeastSquares
    >>> run = descend(LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta=0.1, n_iters=5)
    >>> run.status, run.cause, run.retry
    ('out_of_steps', 'too_few_steps', {'eta': 0.1, 'n_iters': 800})
    """

    def __init__(self, descent: Descent, n_iters: int, ending: Ending) -> None:
        self.setup, self.eta, self.n_iters = descent.setup, descent.eta, n_iters
        self.status, self.steps, self.place = ending
        # Flat views of the descent's own rows. What the student gets are copies.
        self.path, self.heights = descent.thetas[: self.steps + 1], descent.losses[: self.steps + 1]
        self.broke_at = descent.broke_at if n_iters > self.steps else None
        self.theta = self.theta_at(self.steps)
        self.diagnosis: Diagnosis | None = None  # until it is asked for

    @cached_property
    def thetas(self) -> Array:
        """Every theta, the start first."""
        return np.array(self.path).reshape(-1, *self.setup.form.shape)

    @cached_property
    def losses(self) -> Array:
        """The loss at each of them."""
        return self.heights.copy()

    @property
    def names(self) -> list[str]:
        """A name for each parameter."""
        return self.setup.names

    def theta_at(self, step: int) -> Any:
        """Return theta after a step, in its own form: a dict for a dict. Step 0 is the start."""
        at = as_count(step, "step", least=-self.steps - 1)
        if at > self.steps:
            raise InputError(f"There is no step {at:,}: this run took {self.steps:,}.")
        return self.setup.form.restore(self.path[at])

    @property
    def headline(self) -> str:
        """How the run ended, without a reason."""
        first, last, lowest = number(self.heights[0]), number(self.heights[-1]), self.heights.min()
        after = f"after {counted(self.steps, 'step')}"
        opening = f"{self.status.replace('_', ' ').capitalize()} {after}"
        if self.status == "converged":
            return f"{opening}."
        if self.broke_at is not None:
            if has_exploded(self.heights) or self.setup.formula:
                return f"{opening}: the loss went from {first} until it overflowed."
            what, at, theta = "the loss", self.steps + 1, self.broke_at
            if not np.isfinite(theta).all():
                what, at, theta = "the next step", self.steps, self.path[-1]
            return f"Stopped at step {at:,}: {what} was not finite at theta = {vector(theta)}."
        if self.steps < self.n_iters:
            opening = f"Your method stopped yielding {after}"
        elif not self.steps:
            return f"At the start, the loss is {first}."
        if self.status == "diverged" and lowest < self.heights[-1] <= self.heights[0]:
            return f"{opening}: the loss fell to {number(lowest)}, and is now rising."
        change = f"is still {first}" if first == last else f"went from {first} to {last}"
        return f"{opening}: the loss {change}."

    @property
    def summary(self) -> str:
        """The headline, and what was seen of the ground where the run ended."""
        if self.place is None:
            return self.headline
        if self.status == "converged":
            return f"{self.headline} {self._accuracy()}"
        if ends_higher(self.heights):
            return f"{self.headline} Theta is at rest, higher up than it began."
        return f"{self.headline} {PLACES[self.place.kind]}"

    @property
    def is_explained(self) -> bool:
        """Whether the explanation needs no further call of the student's functions."""
        return bool(self.diagnosis or self.setup.formula or self.status == "converged")

    def diagnose(self, with_limits: bool = False) -> Work["Diagnosis"]:
        """Work out what is in the way, once, and perhaps where each rate stops working."""
        from gdutils.tutor.diagnosis import diagnose, measure_limits  # they make runs of their own

        if self.diagnosis is None:
            self.diagnosis = yield from diagnose(self)
        if with_limits and not self.diagnosis.limits:
            self.diagnosis = yield from measure_limits(self, self.diagnosis)
        return self.diagnosis

    @property
    def explanation(self) -> str:
        """What happened, why if that can be proved, and what to try next."""
        return f"{self.summary} {finish(self.diagnose()).text}".rstrip()

    @property
    def cause(self) -> str | None:
        """What is in the way, as a short key. It is None for a converged run."""
        return finish(self.diagnose()).cause

    @property
    def retry(self) -> dict[str, Any] | None:
        """An eta and n_iters that do better from the same start, if any were found."""
        if (retry := finish(self.diagnose()).retry) is None:
            return None
        return {"eta": self.setup.shaped(retry[0]).tolist(), "n_iters": retry[1]}

    def coefficients(self) -> dict[str, Array]:
        """Return the final theta and, where they apply, its original units and exact value."""
        with np.errstate(all="ignore"):
            return self.setup.problem.coefficients(self.path[-1].copy())

    def _accuracy(self) -> str:
        assert self.place and self.place.bowl
        exact = self.setup.problem.exact_minimum
        if exact and not self.place.clean:
            return "Theta is at a minimum: one of many, since some columns follow from the others."
        has_digits = self.place.bowl.has_digits(self.path[-1], 4)
        closely = "to at least 4 digits" if has_digits else "as closely as rounding allows"
        where = "matches the exact solution" if exact else "is at a minimum,"
        return f"Theta {where} {closely}."

    def _report(self) -> tuple[str, list[list[str]], str]:
        """Return what is known, the coefficients, and a note on any that are left out."""
        text = self.explanation if self.is_explained else f"{self.summary} {HOW_TO_ASK}"
        columns, hidden = self.coefficients(), len(self.names) - MOST_PRINTED
        rows = [
            [name, *(literal(column[j], FULL_DIGITS) for column in columns.values())]
            for j, name in enumerate(self.names[:MOST_PRINTED])
        ]
        note = f"and {hidden:,} more in run.theta" if hidden > 0 else ""
        return text, [["", *columns], *rows], note

    def __repr__(self) -> str:
        text, table, note = self._report()
        return "\n".join([text, "", *columns_of(table), note]).rstrip()

    def _repr_html_(self) -> str:
        text, table, note = self._report()
        return report_html(COLOURS[self.status], words_html(text), table, note)


def run_to(descent: Descent, n_iters: int) -> Work[Run]:
    """Take a descent to `n_iters` steps, and return the run as it stands there."""
    yield from descent.advance(n_iters)
    run = Run(descent, n_iters, ending_of(descent, n_iters))
    if run.steps < descent.taken or run.broke_at is not None:
        # The loss was last called beyond the run's end, and a model may store what it is given.
        descent.setup.objective.probe_loss(run.path[-1])
    return run


def descend(
    problem: Problem,
    theta0: Any,
    eta: Any,
    n_iters: float,
    *,
    tol: float = TOL,
    method: Method = steps,
) -> Run:
    """Take up to `n_iters` steps from `theta0`, at one rate `eta` or one per parameter.

    The run stops early once every parameter is within the share `tol` of a minimum; 0 takes every
    step. `method` is a generator of the same form as `steps`.

    >>> bowl = Problem(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))
    >>> descend(bowl, 0, eta=0.25, n_iters=3).thetas.tolist()
    [0.0, 1.5, 2.25, 2.625]
    """
    count = as_count(n_iters, "n_iters")
    with np.errstate(all="ignore"):
        setup = Setup(problem, theta0, eta, method, tol)
        descent = Descent(setup, setup.rates.opening, count)
    return finish(run_to(descent, count))
