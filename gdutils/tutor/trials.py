"""Rerun a descent at other rates and for longer, and see which settings do better."""

import math
from collections.abc import Sequence

import numpy as np

from gdutils.descent import LATELY, Descent
from gdutils.minimum import Minimum
from gdutils.run import Run, run_to
from gdutils.setup import Setup
from gdutils.status import Ending, ends_higher
from gdutils.support.arrays import Array
from gdutils.support.progress import Work
from gdutils.support.text import FULL_DIGITS, columns_of, literal, rounded, vector
from gdutils.tutor.causes import fastest_rates

FACTORS = 0.1, 10, 1 / 3, 10 / 3  # on the rate: decades first, and then the gaps between them
MOST_RATES = 10  # in one search, which can so cross ten decades
LONGER = 10  # times the steps, in a long trial
FEW_STEPS, MANY_STEPS = 100, 10_000  # a short trial has the run's own count, kept between these
LIMIT_STEPS = 300  # enough for an error to grow 400-fold at a rate 1% beyond the limit
FURTHEST, HALVINGS = 10_000, 8  # times a rate, and then of the last decade, which gives 1%
LOSS_DIGITS = 12  # the rest may be rounding
MOST_ROWS = 5  # in the table


class Trials:
    """Runs from the same start. `bowl` is the minimum that they should find, if one is known."""

    def __init__(self, run: Run, setup: Setup, bowl: Minimum | None) -> None:
        self._run, self._setup, self._bowl = run, setup, bowl
        self._tried = {(run.eta.tobytes(), run.n_iters): run}
        self._errors: dict[tuple[bytes, int], str] = {}

    @property
    def better(self) -> Run | None:
        """The best trial, if it clearly beats the run. A tie keeps the rate."""
        run = self._run
        ranks = {trial: self._rank(trial) for trial in self._tried.values()}
        best = min(ranks, key=lambda t: (ranks[t][:2], (t.eta != run.eta).any(), ranks[t]))
        ends_no_higher = self._height(best.heights[-1]) <= self._height(run.heights[-1])
        beats = ranks[best][:2] < ranks[run][:2] and (ends_no_higher or run.status == "diverged")
        return best if beats else None

    @property
    def carried_on(self) -> Run:
        """The longest trial at the run's own rate, which may be the run itself."""
        alike = (trial for trial in self._tried.values() if (trial.eta == self._run.eta).all())
        return max(alike, key=lambda trial: trial.n_iters)

    def make(self) -> Work[None]:
        """Change the rate for as long as that helps, and then give the best one more steps."""
        run, rates, bowl = self._run, self._setup.rates, self._bowl
        short = max(min(run.n_iters, max(run.steps, FEW_STEPS), MANY_STEPS), LATELY)
        long = max(LONGER * max(short, FEW_STEPS), 2 * run.steps)
        best = yield from self._attempt(run.eta, short)
        if run.setup.plain and bowl:
            foretold = yield from self._attempt(fastest_rates(rates, run.eta, bowl), short)
            best = min(best, foretold, key=self._rank)
            # Only a long trial shows its worth, since it is chosen for the gentlest direction.
            arrives = (yield from self._attempt(foretold.eta, long)).status == "converged"
            if arrives or (len(rates.members) > 1 and self.better):  # sound rates can then stay
                return
        opening, everyone = best, range(len(rates.members))
        one_by_one = [[j] for j in everyone if len(everyone) > 1]  # the fault may lie with one rate
        for groups in [*one_by_one, everyone]:
            best = min(best, (yield from self._search(opening, groups, FACTORS)), key=self._rank)
        if not best.place and self._rank(best)[0] < math.inf:
            # A rate that wins a short race may be too large to settle, so smaller ones run on too.
            longer = yield from self._attempt(best.eta, long)
            gains = self._rank(longer) < self._rank(best)
            yield from self._search(longer, everyone, [1 / 3 if gains else 0.1])

    def limit(self, eta: Array) -> Work[float]:
        """Return the factor on a rate that works at which trials start to fail, or infinity."""

        def works(factor: float) -> Work[bool]:
            trial = yield from self._attempt(factor * eta, LIMIT_STEPS)
            return self._rank(trial)[0] < math.inf

        good, bad = 0.0, 1.0
        while (yield from works(bad)):
            if bad == FURTHEST:
                return math.inf
            good, bad = bad, 10 * bad
        for _ in range(HALVINGS if good else 0):
            middle = math.sqrt(good * bad)
            good, bad = (middle, bad) if (yield from works(middle)) else (good, middle)
        return good or math.inf

    def table(self) -> str:
        """Set out the best of the trials, in order of their steps and their rate."""
        trials = sorted((t for t in self._tried.values() if t is not self._run), key=self._rank)
        rows = dict.fromkeys(  # two trials that arrive may be the same
            (vector(self._setup.rates.values(t.eta)), f"{t.n_iters:,}", self._result(t))
            for t in sorted(trials[:MOST_ROWS], key=lambda t: (t.n_iters, t.eta.max()))
        )
        return "\n".join(columns_of([["eta", "n_iters", "loss"], *rows])) if rows else ""

    def _search(self, best: Run, groups: Sequence[int], factors: Sequence[float]) -> Work[Run]:
        """Scale some groups' rates by each factor in turn, while that gains anything."""
        left, n_iters = MOST_RATES, best.n_iters
        for factor in factors:
            while left and best.status != "converged":
                trial = yield from self._attempt(self._scaled(best.eta, groups, factor), n_iters)
                left -= 1
                if self._rank(trial) >= self._rank(best):
                    break
                best = trial
        return best

    def _scaled(self, eta: Array, groups: Sequence[int], factor: float) -> Array:
        rates = self._setup.rates
        values = enumerate(rates.values(eta))
        return rates.eta_for([rounded(factor * v, 1) if j in groups else v for j, v in values])

    def _attempt(self, eta: Array, n_iters: int) -> Work[Run]:
        setup, n_iters = self._setup, min(n_iters, self._setup.most_steps)
        if (key := (eta.tobytes(), n_iters)) not in self._tried:
            descent, doing = Descent(setup, eta, n_iters), vector(setup.rates.values(eta))
            try:
                for _ in descent.advance(n_iters):
                    yield f"Trying eta = {doing}."
                    # At the minimum, a method that waits for the loss to fall would wait for ever.
                    if not setup.plain and setup.is_within_tol(descent.thetas[-1], self._bowl):
                        n_iters = descent.taken
                        break
                self._tried[key] = yield from run_to(descent, n_iters)
            except Exception as error:  # we chose this rate, so the student's code may fail at it
                self._errors[key] = type(error).__name__
                self._tried[key] = Run(descent, n_iters, Ending("diverged", 0))
        return self._tried[key]

    def _rank(self, trial: Run) -> tuple[float, ...]:
        """Order runs by their loss, and then by whether they have converged.

        Of two that fail the smaller rate is the more hopeful, and of two that tie the larger.
        """
        size = float(np.log(trial.eta).sum())
        if trial.status == "converged":
            return self._height(trial.heights[-1]), False, -size
        # The worst loss of late is all that a bouncing run can be relied on for.
        lately = float(trial.heights[-min(LATELY, trial.steps // 4 + 1) :].max())
        rose = ends_higher(np.array([trial.heights[0], lately]))
        restless = self._setup.plain and self._bowl and self._bowl.curvatures(trial.eta)[0] >= 2
        if trial.status == "diverged" or rose or restless:
            return math.inf, True, size
        return self._height(lately), True, lately, -size

    def _height(self, loss: float) -> float:
        """Return a loss to 6 digits, from the bowl's bottom if that is known. Less is no gain."""
        bottom = self._bowl.loss if self._bowl else 0
        return rounded(rounded(loss, LOSS_DIGITS) - rounded(bottom, LOSS_DIGITS), FULL_DIGITS)

    def _result(self, trial: Run) -> str:
        if trial.status == "diverged":
            return self._errors.get((trial.eta.tobytes(), trial.n_iters), "diverged")
        ending = "" if trial.status == "out_of_steps" else f", {trial.status}"
        return f"{literal(trial.heights[-1], FULL_DIGITS)}{ending}"
