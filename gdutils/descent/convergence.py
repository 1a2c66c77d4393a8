"""Take a descent forward, stop it when it has arrived, and decide its status."""

import math
from bisect import bisect_left
from typing import Literal, NamedTuple

import numpy as np

from gdutils.descent import motion
from gdutils.descent.history import History
from gdutils.descent.newton import NEAR, Rest, could_be_near_rest, is_within_reach
from gdutils.descent.setup import Setup
from gdutils.support.arrays import Array
from gdutils.support.progress import Work

Status = Literal["converged", "stuck", "out_of_steps", "diverged"]

TOL = 1e-8
FOUR_DIGITS = 1e-5  # the largest error that counts as converged: 4 digits, with one to spare
LOOK_AHEAD = 256  # steps: long enough for momentum and Adam to come back from a wild swing
AT_THE_LIMIT = 1e-12  # how near eta times a curvature must be to 2 to count as exactly 2


class Breakdown(NamedTuple):
    """What stopped being finite, and where."""

    culprit: Literal["overflow", "loss", "gradient", "next step"]
    theta: Array
    step: int


class Verdict(NamedTuple):
    """How a descent stood after some step."""

    status: Status
    rest: Rest | None = None  # the resting place that it is at
    bouncing: bool = False
    broke: Breakdown | None = None
    exhausted: bool = False  # the method stopped yielding


class Descent:
    """A history that is watched as it grows."""

    def __init__(self, setup: Setup, eta: Array, n_iters: int, tol: float = TOL) -> None:
        self.setup, self.history = setup, History(setup, eta, n_iters)
        self._tol = min(tol, FOUR_DIGITS)
        self._settled: Rest | None = None
        self._next_search = 0  # a Hessian is dear, so after a miss wait for twice the steps

    def advance(self, n_iters: int) -> Work[None]:
        """Step on until `n_iters`, or until the run has settled for good."""
        history = self.history
        while history.taken < n_iters and not history.ended:
            history.extend(n_iters)
            if self._tol and not history.ended:
                self._stop_if_settled()
            yield f"Step {history.taken:,} of {n_iters:,}."

    def _stop_if_settled(self) -> None:
        step = self.history.taken
        rest = self.rest_at(step, self._tol, search=step >= self._next_search)
        # A run may yet leave the other kinds of resting place.
        if rest and rest.kind in ("minimum", "wrong_gradient") and not self._flies_past(rest):
            thetas, exact = self.history.thetas(step), self.setup.problem.exact_minimum

            def has_arrived(theta: Array) -> bool:
                # A measured bowl says nothing about places far along its level directions.
                near = exact or is_within_reach(theta, thetas[-1])
                return bool(near and rest.bowl.error(theta, self.setup.start) <= self._tol)

            self.history.end_at(bisect_left(thetas, True, key=has_arrived))
            self._settled = rest

    def rest_at(self, step: int, tol: float = FOUR_DIGITS, search: bool = True) -> Rest | None:
        """Return the resting place that the run is within `tol` of."""
        if self._settled and step >= self.history.taken:
            return self._settled
        setup, theta = self.setup, self.history.thetas(step)[-1]
        if setup.problem.exact_minimum:
            rest: Rest | None = setup.rests[0]
        else:
            rest = next((r for r in setup.rests if r.bowl.error(theta, setup.start) <= NEAR), None)
            if not rest and search and could_be_near_rest(setup.objective, theta):
                self._next_search = 2 * step
                rest = setup.find_rest(theta, setup.start)
        return rest if rest and rest.bowl.error(theta, setup.start) <= tol else None

    def arrival(self) -> float:
        """Return the number of steps taken if they have led to rest, and otherwise infinity."""
        step = self.history.taken
        rest = self.rest_at(step, search=False)
        return step if rest and (self._settled or not self._flies_past(rest)) else math.inf

    def _flies_past(self, rest: Rest) -> bool:
        """Tell whether the last step came from afar, so that momentum may carry it on."""
        before = self.history.thetas(max(self.history.taken - 1, 0))[-1]
        return bool(rest.bowl.error(before, self.setup.start) > NEAR)

    def verdict(self, n_iters: int) -> Work[Verdict]:
        """Judge the run as it stood after `n_iters` steps."""
        history, setup = self.history, self.setup
        step = min(n_iters, history.taken)
        if n_iters > step and history.broke_at is not None:
            return self._breakdown(history.broke_at)
        rest, losses = self.rest_at(step), history.losses(step)
        if rest and rest.kind == "minimum":
            return Verdict("converged", rest)
        if motion.has_exploded(losses):
            return Verdict("diverged")
        if rest and history.ended and step == history.taken:
            return Verdict("stuck", rest)
        if not step or n_iters > step:
            return Verdict("out_of_steps", exhausted=n_iters > step)
        if setup.by_formula:
            excess = setup.rests[0].bowl.curvatures(history.eta).max(initial=0) - 2
            if excess > AT_THE_LIMIT and losses[-1] > losses[-2]:
                return Verdict("diverged")
            if abs(excess) <= AT_THE_LIMIT and not motion.has_moved(losses[-2:]):
                return Verdict("stuck", bouncing=True)
            return Verdict("out_of_steps")
        if rest or motion.may_be_failing(history.thetas(step), losses, setup.plain):
            return (yield from self._verdict_from_further_on(step, rest))
        return Verdict("out_of_steps")

    def _breakdown(self, broke_at: Array) -> Verdict:
        step = self.history.taken
        first, last = np.abs(self.history.losses(step)[[0, -1]])
        grew = last > motion.EXPLOSION * max(first, 1)
        if grew or self.setup.by_formula:
            return Verdict("diverged", broke=Breakdown("overflow", broke_at, step))
        if np.isfinite(broke_at).all():
            return Verdict("diverged", broke=Breakdown("loss", broke_at, step + 1))
        theta = self.history.thetas(step)[-1]
        fine = np.isfinite(self.setup.objective.probe_gradient(theta)).all()
        broke = Breakdown("next step" if fine else "gradient", theta, step)
        return Verdict("diverged", broke=broke)

    def _verdict_from_further_on(self, step: int, rest: Rest | None) -> Work[Verdict]:
        """A rise or a standstill may be passing, so carry the run on and see."""
        history = self.history
        horizon = min(step + LOOK_AHEAD, self.setup.most_steps)
        try:
            yield from self.advance(horizon)
        except Exception:  # the student did not ask for these steps, so must not lose the run
            return Verdict("out_of_steps")
        thetas, losses = history.thetas(horizon), history.losses(horizon)
        if rest:
            stays = rest.kind == "wrong_gradient" or not motion.is_speeding_up(thetas[step:])
            return Verdict("stuck", rest) if stays else Verdict("out_of_steps")
        if history.taken < horizon:
            return Verdict("out_of_steps" if history.broke_at is None else "diverged")
        if motion.is_running_away(losses):
            return Verdict("diverged")
        bouncing = motion.is_bouncing(thetas, losses)
        if (bouncing and motion.has_stopped_falling(losses, step)) or motion.is_frozen(thetas):
            return Verdict("stuck", bouncing=bouncing)
        return Verdict("out_of_steps")
