"""Find the best eta and the largest one that works, by running the student's own method."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdutils.descent import motion
from gdutils.descent.convergence import PROMISE, TOL, Descent
from gdutils.descent.newton import best_share
from gdutils.descent.setup import Setup
from gdutils.minimum import Minimum
from gdutils.support.arrays import Array
from gdutils.support.progress import Work
from gdutils.support.text import rounded

# Each round of the race: its length in steps, and how many rates run in it.
ROUNDS = ((50, 40), (200, 6), (800, 3), (2000, 2))
MOST_STEPS = 20_000  # in all the trials together. Calls, not seconds, so every machine agrees
MOST_NUMBERS = 10_000_000  # in all their histories, which allows a large model fewer steps
BELOW, ABOVE = 1000, 100  # how far the rates reach from those that the loss suggests
LIMIT_STEPS = 300  # enough for the error to grow 400-fold at a rate 1% beyond the limit
HALVINGS = 7  # of the gap between two rates, which gives the limit to 1%
SAFE = 0.9  # of the limit: further up, the steepest direction is slow to calm down
MOST_SAMPLES = 256  # of a history, from which to read how fast its error shrinks


class Plan(NamedTuple):
    """A rate that was tried, and the steps to give it."""

    eta: Array
    n_iters: int
    loss: float  # where these settings lead
    arrives: bool  # whether it came to rest, or was seen to be heading there


class Findings(NamedTuple):
    best: Plan | None = None
    limit: float = math.inf  # of the largest rate, with the others in proportion
    tried: bool = True  # False if trials could not be afforded, or would show nothing
    minimum: Minimum | None = None  # where the best rate leads
    local_limit: bool = False  # the limit is 2 / the curvature at that minimum


def foresee(setup: Setup, eta: Array, minimum: Minimum) -> Findings:
    """Work out the findings for plain steps on least squares, where a formula is a trial."""
    curvatures = minimum.curvatures(eta / eta.max())
    if not (len(curvatures) and curvatures[-1] > 0 and math.isfinite(curvatures[0])):
        return Findings(tried=False, minimum=minimum)
    best = setup.rates.scaled(eta, fastest_rate(curvatures))
    needed = plain_steps(minimum.curvatures(best), float(minimum.error(setup.start, setup.start)))
    plan = Plan(best, round_up(needed), minimum.loss, arrives=True)
    return Findings(plan, 2 / curvatures[0], minimum=minimum, local_limit=True)


def fastest_rate(curvatures: Array) -> float:
    """Return the plain rate that balances the steepest direction with the gentlest."""
    return rounded(min(2 / (curvatures[0] + curvatures[-1]), SAFE * 2 / curvatures[0]), 2)


def plain_steps(curvatures: Array, error: float) -> float:
    """Return how many plain steps remove an error, given eta times the curvatures."""
    removed = min(curvatures[-1], 2 - curvatures[0], SAFE)  # the share that goes in each step
    if not removed > 0:
        return math.inf
    return math.log(max(error, PROMISE) / TOL) / -math.log1p(-removed)


def steps_to_arrive(setup: Setup, eta: Array, thetas: Array, minimum: Minimum) -> float:
    """Return the count at which a run should reach a minimum, from how its error is shrinking."""
    step, more = len(thetas) - 1, []
    if setup.plain:
        error = float(minimum.error(thetas[-1], setup.start))
        more.append(plain_steps(minimum.curvatures(eta), error))
    if not setup.foreseeable:
        errors = minimum.error(thetas[step // 2 :: step // MOST_SAMPLES + 1], setup.start)
        peaks = [part.max() for part in np.array_split(errors, min(4, len(errors)))]
        if len(peaks) > 1 and (np.diff(peaks) < 0).all() and peaks[-1] > 0:
            pace = math.log(peaks[-2] / peaks[-1]) / max(step / 2 / len(peaks), 1)
            more.append(math.log(max(peaks[-1], PROMISE) / TOL) / pace)
    return step + max(more, default=math.inf)


def round_up(count: float) -> int:
    """Round a count up to one digit. It can be far more than any run could take."""
    count = min(max(count, 1), 1e18)
    unit = 10 ** int(math.log10(count))
    return int(math.ceil(count / unit) * unit)


class Race:
    """Trial runs at rates in the proportions of `eta`. Worse ones drop out as they lengthen."""

    def __init__(self, setup: Setup, eta: Array, minimum: Minimum | None) -> None:
        self._setup, self._eta, self._minimum = setup, eta, minimum
        self._budget = min(MOST_STEPS, MOST_NUMBERS // setup.start.size)
        self._trials: dict[float, Descent | None] = {}

    def findings(self) -> Work[Findings]:
        """Run the race."""
        rates = self._rates()
        if self._budget < ROUNDS[0][0] * len(rates) or not rates:
            return Findings(tried=False, minimum=self._minimum)
        ranked = [rate for rate in rates if rate < self._local_limit(self._minimum)]
        for length, places in ROUNDS:
            if self._budget < length * min(places, len(ranked)):
                break
            runners: list[float] = []
            while ranked and len(runners) < places and self._budget > 0:
                rate = ranked.pop(0)
                if (yield from self._works(rate, length, must_settle=False)):
                    runners.append(rate)
            ranked = sorted(runners, key=self._score) + ranked * (length > ROUNDS[0][0])
            if not runners:
                return Findings(tried=not ranked, minimum=self._minimum)
            if self._score(ranked[0])[0] < math.inf:
                break
        plan, minimum = self._plan(ranked[0])
        limit = yield from self._limit(ranked[0], rates, minimum)
        return Findings(plan, limit, True, minimum, limit == self._local_limit(minimum) < math.inf)

    def _rates(self) -> list[float]:
        """Return round rates about the best one for a first step, and about the local limit."""
        setup, unit = self._setup, self._eta / self._eta.max()
        plain_move = -unit * setup.objective.probe_both(setup.start)[1]
        own_moves = [theta - setup.start for theta in islice(setup.walk(unit), 1)]
        shares = (
            best_share(setup.objective, setup.start, move, math.inf)
            for move in [*own_moves, plain_move]
            if move.any() and np.isfinite(move).all()
        )
        guides, extra = list(islice(filter(None, shares), 1)), []
        if self._minimum and self._minimum.rank:
            extra = [fastest_rate(self._minimum.curvatures(unit))]
        if not guides + extra:
            return []
        low, high = min(guides + extra) / BELOW, max(guides + extra) * ABOVE
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        rates = [float(f"{first}e{power}") for power in powers for first in (1, 2, 5)]
        rates = [rate for rate in rates if low <= rate <= high]
        rates = rates[:: len(rates) // ROUNDS[0][1] + 1]
        return sorted({*rates, *extra}) if setup.plain else rates

    def _local_limit(self, minimum: Minimum | None) -> float:
        """Plain steps cannot settle in a bowl at 2 / its steepest curvature, or above."""
        if not (self._setup.plain and minimum and minimum.rank):
            return math.inf
        return float(2 / minimum.curvatures(self._eta / self._eta.max())[0])

    def _works(self, rate: float, length: int, must_settle: bool) -> Work[bool]:
        """Take a trial to `length` steps, and tell whether it is doing any good."""
        if rate not in self._trials:
            self._trials[rate] = Descent(
                self._setup, self._setup.rates.scaled(self._eta, rate), length
            )
        if not (trial := self._trials[rate]):
            return False
        history, before = trial.history, trial.history.taken
        try:
            for _ in trial.advance(length):
                yield f"Trying eta = {rate:.2g}."
                if motion.has_exploded(history.losses(length)):
                    history.end_at(history.taken)
        except Exception:  # we chose this rate, so the student's code is free to fail at it
            self._trials[rate] = None
            return False
        self._budget -= history.taken - before
        thetas, losses = history.thetas(history.taken), history.losses(history.taken)
        if history.broke_at is not None or motion.has_exploded(losses) or not history.taken:
            return False
        if self._score(rate)[0] < math.inf:
            return True
        turned_back = (np.diff(losses[len(losses) // 2 :]) > 0).all()
        if motion.recent_loss(losses) >= losses[0] or turned_back or motion.is_frozen(thetas):
            return False
        return not (must_settle and motion.is_bouncing(thetas, losses))

    def _score(self, rate: float) -> tuple[float, float]:
        """Rank a trial by the step at which it came to rest, or else by its loss."""
        trial = self._trials[rate]
        assert trial is not None
        step = trial.history.taken
        arrived = trial.rest_at(step, search=False) is not None
        return step if arrived else math.inf, motion.recent_loss(trial.history.losses(step))

    def _plan(self, rate: float) -> tuple[Plan, Minimum | None]:
        trial = self._trials[rate]
        assert trial is not None
        history, minimum = trial.history, self._minimum
        step, loss = history.taken, self._score(rate)[1]
        if rest := trial.rest_at(step):
            minimum = rest.sole_minimum or minimum
            return Plan(history.eta, round_up(step), loss, arrives=True), minimum
        needed = math.inf
        if minimum and minimum.rank:
            needed = steps_to_arrive(self._setup, history.eta, history.thetas(step), minimum)
        if not minimum or needed == math.inf:
            return Plan(history.eta, round_up(step), loss, arrives=False), minimum
        return Plan(history.eta, round_up(needed), minimum.loss, arrives=True), minimum

    def _limit(self, best: float, rates: list[float], minimum: Minimum | None) -> Work[float]:
        """Return the last rate that works, going up from the best one."""
        local, must_settle = self._local_limit(minimum), self._score(best)[0] < math.inf
        length = min(LIMIT_STEPS, MOST_NUMBERS // self._setup.start.size // (2 * HALVINGS))
        good = best
        for bad in [SAFE * local] if local < math.inf else [r for r in rates if r > best]:
            if bad > good and not (yield from self._works(bad, length, must_settle)):
                break
            good = max(good, bad)
        else:
            return local
        for _ in range(HALVINGS):
            middle = rounded(math.sqrt(good * bad), 3)
            works = yield from self._works(middle, length, must_settle)
            good, bad = (middle, bad) if works else (good, middle)
            self._trials.pop(middle, None)  # its history is not needed again
        return rounded(good, 3)
