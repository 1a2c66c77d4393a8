"""The steps of one descent, taken on demand and kept, and the reason they ended."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

import numpy as np

from gdutils.checking.report import Check
from gdutils.descent.stepping import Doubling, Loop
from gdutils.problem import LeastSquares, Problem
from gdutils.support import arrays as inputs
from gdutils.support.arrays import Array, InputError
from gdutils.update import Method, steps

Status = Literal["converged", "out_of_steps", "diverged"]
T = TypeVar("T")

TOL = 1e-8
PROMISE = 1e-5  # the largest error that counts as converged: 4 digits, with one to spare
MOST_NUMBERS = 50_000_000  # in one history: 400 MB


class Trail:
    """A history that grows as far as it is asked to, up to about `n_iters` steps."""

    def __init__(
        self, problem: Problem, theta0: Any, eta: Any, n_iters: int, tol: float, method: Method
    ) -> None:
        if not isinstance(problem, Problem):
            raise InputError("problem must be a gd.LeastSquares or a gd.Problem(loss, gradient).")
        self.problem, self.tol = problem, min(tol, PROMISE)
        self.start = problem.as_theta(theta0, "theta0")
        self.eta = inputs.as_positive(eta, "eta", self.start.shape)
        inputs.as_function(method, "method")
        self.plain = method is steps
        self.taken = 0
        self.ended = False  # True once more steps would add nothing
        self.broke_at: Array | None = None  # the theta that was not finite, or whose loss was not
        self._findings: dict[object, Any] = {}
        self.check_at_start: Check | None = None  # the same for every eta, so a panel hands it on
        self._refuse_if_too_long(n_iters)
        try:
            loss = problem.loss(self.start)
        except InputError:
            raise
        except (ValueError, IndexError) as error:
            fault = f"The loss fails at theta0, of shape {self.start.shape}. Is that shape right?"
            raise InputError(f"{fault} {type(error).__name__}: {error}") from error
        if not math.isfinite(loss):
            raise InputError(
                "The loss is not finite at theta0, step 0. Start inside its domain, away from "
                "log(0) and division by zero, and look for missing values in its data."
            )
        self._rows = np.append(self.start, 1)[None]
        self._losses = np.array([loss])
        self._stepper: Loop | Doubling
        if self.plain and isinstance(problem, LeastSquares) and Doubling.pays(problem, n_iters):
            with np.errstate(all="ignore"):
                self._stepper = Doubling(problem, self.eta)
        else:
            self._gradient(0)  # a faulty gradient should raise now, not pass for divergence
            self._stepper = Loop(problem, self.start, self.eta, method)

    def _refuse_if_too_long(self, n_iters: int) -> None:
        most = MOST_NUMBERS // (self.start.size + 2)
        if n_iters > most:
            raise InputError(
                f"n_iters is too large to keep every step: with {self.start.size:,} parameters "
                f"the limit is {most:,}. To go further, descend again from run.theta."
            )

    def thetas(self, n_iters: int) -> Array:
        """Return the start and each theta of the first `n_iters` steps."""
        return self._rows[: n_iters + 1, :-1].reshape(-1, *self.start.shape)

    def losses(self, n_iters: int) -> Array:
        """Return the loss at each of those thetas."""
        return self._losses[: n_iters + 1]

    def advance(self, n_iters: int, deadline: float) -> bool:
        """Step on until `deadline` at the latest; return whether `n_iters` is served."""
        self._refuse_if_too_long(n_iters)
        with np.errstate(all="ignore"):
            while self.taken < n_iters and not self.ended:
                first = self.taken + 1
                stop = min(first + self._stepper.block_size(first), n_iters + 1)
                self._make_room(stop, n_iters + 1)
                reached = self._stepper.fill(self._rows, self._losses, first, stop, deadline)
                self.taken = reached - 1
                self.ended = self._stepper.exhausted
                self._cut_if_broken(first)
                if self.tol and not self.ended:
                    self._cut_if_converged(first)
                if reached < stop:
                    break
        return self.ended or self.taken >= n_iters

    def _make_room(self, needed: int, most: int) -> None:
        if needed > len(self._rows):
            # Grow in leaps: a run that stops early never pays for the rest.
            width, kept = self._rows.shape[1], self.taken + 1
            length = min(max(8 * needed, 2**18 // width), max(most, 2 * kept))
            order: Literal["F", "C"] = "F" if isinstance(self._stepper, Doubling) else "C"
            rows, losses = np.empty((length, width), order=order), np.empty(length)
            rows[:kept], losses[:kept] = self._rows[:kept], self._losses[:kept]
            self._rows, self._losses = rows, losses

    def _cut_if_broken(self, first: int) -> None:
        rows, losses = self._rows[first : self.taken + 1, :-1], self._losses[first : self.taken + 1]
        # Infinity and NaN never heal, so the last row speaks for the block.
        if len(rows) and not (math.isfinite(losses[-1]) and np.isfinite(rows[-1]).all()):
            broken = int(np.argmin(np.isfinite(losses) & np.isfinite(rows).all(axis=1)))
            self.broke_at = rows[broken].copy()
            self.taken, self.ended = first + broken - 1, True

    def _cut_if_converged(self, first: int) -> None:
        def arrived(step: int) -> bool:
            return self.error(step) <= self.tol

        if arrived(self.taken):
            self.taken = bisect_left(range(self.taken), True, lo=first - 1, key=arrived)
            self.ended = True

    def error(self, step: int) -> float:
        """Return the scale-free distance from convergence at a step."""
        thetas, losses = self.thetas(step), self.losses(step)
        if isinstance(self.problem, LeastSquares):
            return float(self.problem.error(thetas[-1], self.start))
        unmoved = self._unmoved(step)
        size = max(abs(losses[0] - losses[-1]), abs(losses[-1]))
        if not unmoved and step > 1 and abs(losses[-1] - losses[-2]) > 1e-9 * size:
            return math.inf  # the loss is still changing, so spare the student's gradient
        here, nearby = np.abs(self._gradient(step)), np.abs(self._gradient_near(step))
        if here.max() > 0.01 * nearby.max():
            return math.inf  # a gentle slope is still a slope, however steep the start was
        # Each component is set against its own peak, so the parameters' units do not matter.
        seen = [self._gradient(k) for k in (0, *(2**i for i in range(step.bit_length())))]
        peaks = np.abs([*seen, nearby] if unmoved else seen).max(axis=0)
        return float(np.max(here / np.maximum(peaks, max(1e-7 * peaks.max(), 1e-300))))

    def _unmoved(self, step: int) -> bool:
        return bool((np.abs(self.thetas(step)[-1] - self.start) <= 1e-6 * np.abs(self.start)).all())

    def remember(self, key: object, find: Callable[[], T]) -> T:
        """Work out a costly fact about this run once, however many frames ask for it."""
        if key not in self._findings:
            self._findings[key] = find()
        return cast(T, self._findings[key])

    def _gradient(self, step: int) -> Array:
        return self.remember(step, lambda: self.problem.gradient(self.thetas(step)[-1]))

    def _gradient_near(self, step: int) -> Array:
        theta = self.thetas(step)[-1]
        near = 0.99 * theta + 1e-5 * (self.start - theta)
        gradient = self.remember(("near", step), lambda: self.problem.gradient(near))
        return np.nan_to_num(gradient, posinf=0, neginf=0)

    def ran_away(self, step: int) -> bool:
        """Tell whether the loss has grown beyond all proportion, upwards or downwards."""
        sizes = np.abs(self.losses(step))
        return bool(sizes[-1] > 1e12 * (sizes[0] or sizes[:2].max()))

    def curvatures(self, problem: LeastSquares) -> Array:
        """Return eta times each curvature. Plain descent is stable if all are below 2."""
        if self.eta.size == 1:
            return self.eta * problem.curvatures
        sizes: Array = self.remember(
            "curvatures", lambda: np.linalg.svd(problem.R * np.sqrt(self.eta), compute_uv=False)
        )
        return 2 * sizes[: problem.rank] ** 2

    def status(self, step: int) -> Status:
        """Judge the run as it stood after `step` steps."""
        if step > self.taken and self.broke_at is not None:
            return "diverged"
        step = min(step, self.taken)
        losses, problem = self.losses(step), self.problem
        first, last = float(losses[0]), float(losses[-1])
        with np.errstate(all="ignore"):
            arrived = self.error(step) <= PROMISE
            if isinstance(problem, LeastSquares):
                if arrived:
                    return "converged"
                if self.plain:
                    rising = step > 0 and last > losses[-2]
                    unstable = rising and self.curvatures(problem).max(initial=0) > 2 + 1e-12
                    return "diverged" if unstable else "out_of_steps"
        rose = last > first + 1e-9 * abs(first) and not self._unmoved(step)
        if last < 0 and not arrived and self.ran_away(step):
            return "diverged"
        if arrived:  # a flat place above the start is a summit or a plateau, not an answer
            return "diverged" if rose else "converged"
        # Momentum and mini-batches climb a little in good health.
        climbing = last >= losses.max() if self.plain else last - first > 100 * abs(first)
        return "diverged" if rose and climbing else "out_of_steps"
