"""Gradient descent, and the record of one run."""

from time import perf_counter
from typing import Any

import numpy as np

from gdutils.checking.report import parameter_names
from gdutils.descent.history import TOL, Trail
from gdutils.descent.wording import explain
from gdutils.problem import LeastSquares, Problem
from gdutils.support.arrays import Array, InputError, as_count, as_numbers
from gdutils.support.progress import Progress
from gdutils.update import Method, steps


class Run:
    """What one descent did. Print it to read what happened, why, and what to try next.

    >>> run = descend(LeastSquares([1, 2, 3], [3, 5, 7]), [0, 0], eta=0.1, n_iters=5)
    >>> run.status, run.thetas.shape, run.losses.shape
    ('out_of_steps', (6, 2), (6,))
    """

    def __init__(self, trail: Trail, n_iters: int) -> None:
        self._trail, self._n_iters = trail, n_iters
        taken = min(n_iters, trail.taken)
        self.thetas, self.losses = trail.thetas(taken), trail.losses(taken)
        self.theta: Array = self.thetas[-1].copy()
        self.status = trail.status(n_iters)

    @property
    def explanation(self) -> str:
        """What happened, why, and what to try next."""
        with np.errstate(all="ignore"):
            return explain(self._trail, self._n_iters, self.status)

    def coefficients(self) -> dict[str, Array]:
        """Return the final theta and, where they apply, its original units and exact value."""
        problem = self._trail.problem
        if not isinstance(problem, LeastSquares):
            return {"theta": np.ravel(self.theta)}
        original = problem.original or problem
        with np.errstate(all="ignore"):
            table = {"theta": problem.tidy(self.theta)}
            if original is not problem:
                table["in original units"] = original.tidy(problem.to_original(self.theta))
            if original.rank == len(self.theta):
                table["exact"] = original.tidy(original.solution)
        return table

    @property
    def names(self) -> list[str]:
        """A name for each parameter."""
        return self._trail.problem.names or parameter_names(self._trail.start.shape)

    def __repr__(self) -> str:
        table = self.coefficients()
        shown = self.names[:20]
        width = max(map(len, shown))
        lines = [self.explanation, "", " " * width + "".join(f"{title:>19}" for title in table)]
        for j, name in enumerate(shown):
            lines.append(name.ljust(width) + "".join(f"{row[j]:19.6g}" for row in table.values()))
        if len(self.names) > len(shown):
            lines.append(f"and {len(self.names) - len(shown):,} more in run.theta")
        return "\n".join(lines)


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

    The run stops early once its scale-free error is below `tol`; 0 takes every step.
    `method` is a generator of the same form as `steps`.

    >>> bowl = Problem(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))
    >>> descend(bowl, 0, eta=0.25, n_iters=3).thetas.tolist()
    [0.0, 1.5, 2.25, 2.625]
    """
    count, tolerance = as_count(n_iters, "n_iters"), as_numbers(tol, "tol")
    if tolerance.size != 1 or tolerance < 0:
        raise InputError(f"tol must be one number, 0 or more, not {tol!r}.")
    trail = Trail(problem, theta0, eta, count, tolerance.item(), method)
    with Progress("Step", count) as progress:
        while not trail.advance(count, deadline=perf_counter() + 0.2):
            progress(trail.taken)
    return Run(trail, count)
