"""Gradient descent, and the record of one run."""

from functools import cached_property
from typing import Any

import numpy as np

from gdutils.descent import wording
from gdutils.descent.advice import Advice, Outcome, advise
from gdutils.descent.convergence import TOL, Descent, Verdict
from gdutils.descent.history import History
from gdutils.descent.setup import Setup
from gdutils.descent.study import Study
from gdutils.problem import Problem
from gdutils.support.arrays import Array, InputError, as_count, as_numbers
from gdutils.support.progress import Work, finish
from gdutils.support.style import COLOURS, as_html, report_html
from gdutils.support.text import FULL_DIGITS, columns_of, literal
from gdutils.update import Method, steps

MOST_PRINTED = 20  # parameters


class Run:
    """What one descent did. Print it to read what happened, why, and what to try next.

    >>> from gdutils import LeastSquares
    >>> run = descend(LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta=0.1, n_iters=5)
    >>> run.status, run.cause, run.retry
    ('out_of_steps', 'too_few_steps', {'eta': 0.1, 'n_iters': 700})
    """

    def __init__(self, study: Study, history: History, n_iters: int, verdict: Verdict) -> None:
        self.study, self.setup = study, study.setup
        self.status = verdict.status
        # These rows may be a panel's too, so what the student gets are copies.
        thetas, losses = history.thetas(n_iters), history.losses(n_iters)
        thetas.flags.writeable = losses.flags.writeable = False
        self.outcome = Outcome(history.eta, thetas, losses, verdict)
        self.theta = self.setup.form.restore(thetas[-1])
        self._advice: Advice | None = None

    @cached_property
    def thetas(self) -> Array:
        """Every theta, the start first."""
        return np.array(self.outcome.thetas).reshape(-1, *self.setup.form.shape)

    @cached_property
    def losses(self) -> Array:
        """The loss at each of them."""
        return self.outcome.losses.copy()

    @property
    def names(self) -> list[str]:
        """A name for each parameter."""
        return self.setup.names

    def work_out_advice(self) -> Work[Advice]:
        """Measure what the advice needs, with pauses. Only the first call costs anything."""
        if self._advice is None:
            self._advice = yield from advise(self.study, self.outcome)
        return self._advice

    def is_outdated(self) -> bool:
        """Tell whether the student's functions no longer are those that made this run."""
        with np.errstate(all="ignore"):
            return self.setup.has_changed(self.outcome.eta, self.outcome.thetas)

    @property
    def advice(self) -> Advice:
        """The findings, as data."""
        if self._advice is None and self.status != "converged" and self.is_outdated():
            return Advice("changed")
        return finish(self.work_out_advice())

    @property
    def cause(self) -> str | None:
        """What is in the way, as a short key. It is None for a converged run."""
        return self.advice.cause

    @property
    def retry(self) -> dict[str, Any] | None:
        """The eta and n_iters to try from the same start, if any would help."""
        advice = self.advice
        if advice.eta is None:
            return None
        return {"eta": self.setup.shaped(advice.eta).tolist(), "n_iters": advice.n_iters}

    @property
    def headline(self) -> str:
        """How the run ended. Unlike the rest of the explanation, it needs no trials."""
        return wording.headline(self.outcome)

    @property
    def explanation(self) -> str:
        """What happened, why, and what to try next."""
        with np.errstate(all="ignore"):
            return wording.explanation(self.setup, self.outcome, self.advice)

    def coefficients(self) -> dict[str, Array]:
        """Return the final theta and, where they apply, its original units and exact value."""
        with np.errstate(all="ignore"):
            return self.setup.problem.coefficients(self.outcome.thetas[-1].copy())

    def _table(self) -> tuple[list[list[str]], str]:
        """Return the coefficients under their headings, and a note on any that are left out."""
        columns, hidden = self.coefficients(), len(self.names) - MOST_PRINTED
        rows = [
            [name, *(literal(column[j], FULL_DIGITS) for column in columns.values())]
            for j, name in enumerate(self.names[:MOST_PRINTED])
        ]
        return [["", *columns], *rows], f"and {hidden:,} more in run.theta" if hidden > 0 else ""

    def __repr__(self) -> str:
        table, note = self._table()
        return "\n".join([self.explanation, "", *columns_of(table), note]).rstrip()

    def _repr_html_(self) -> str:
        return report_html(COLOURS[self.status], as_html(self.explanation), *self._table())


def run_to(study: Study, descent: Descent, n_iters: int) -> Work[Run]:
    """Take a descent to `n_iters` steps, and return the run as it stands there."""
    yield from descent.advance(n_iters)
    return Run(study, descent.history, n_iters, (yield from descent.verdict(n_iters)))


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
    count, tolerance = as_count(n_iters, "n_iters"), as_numbers(tol, "tol")
    if tolerance.size != 1 or tolerance.item() < 0:
        raise InputError(f"tol must be one number, 0 or more, not {tol!r}.")
    with np.errstate(all="ignore"):
        setup = Setup(problem, theta0, eta, method)
        descent = Descent(setup, setup.rates.opening, count, tolerance.item())
    return finish(run_to(Study(setup), descent, count))
