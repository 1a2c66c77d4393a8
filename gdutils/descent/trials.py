"""Find the best eta and the largest one that works, by running the student's own method."""

import math
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdutils.descent import motion
from gdutils.descent.convergence import FOUR_DIGITS, TOL, Descent
from gdutils.descent.newton import best_share
from gdutils.descent.setup import Setup
from gdutils.minimum import Minimum
from gdutils.support.arrays import Array
from gdutils.support.progress import Work
from gdutils.support.text import round_numbers, rounded

FIRST_LENGTH, MOST_RATES = 50, 40  # of the race's first round: enough for most bad rates to fail
# Each round's length in steps, and how many rates run in it. All cost about the same.
ROUNDS = ((FIRST_LENGTH, MOST_RATES), (200, 6), (800, 3), (2000, 2))
MOST_STEPS = 20_000  # in all the trials together. Calls, not seconds, so every machine agrees
TRIAL_NUMBERS = 10_000_000  # in all their histories, which allows a large model fewer steps
ROUND_RATES = (10, 20, 50)  # times any power of ten
BELOW, ABOVE = 1000, 100  # how far the rates reach from those that the loss suggests
LIMIT_STEPS = 300  # enough for the error to grow 400-fold at a rate 1% beyond the limit
HALVINGS = 7  # of the gap between two rates, which gives the limit to 1%
SAFE = 0.9  # of the limit: further up, the steepest direction is slow to calm down
STRETCHES = 4  # of a history's last half, each of which must have a smaller error than the last
FOR_EVER = 1e18  # steps: stands in for any larger count
RATE_DIGITS, LIMIT_DIGITS = 2, 3  # a rate is typed, and a limit is known to 1%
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
    return Findings(plan, minimum.eta_limit(eta), minimum=minimum, local_limit=True)


def fastest_rate(curvatures: Array) -> float:
    """Return the plain rate that balances the steepest direction with the gentlest."""
    return rounded(min(2 / (curvatures[0] + curvatures[-1]), SAFE * 2 / curvatures[0]), RATE_DIGITS)


def plain_steps(curvatures: Array, error: float) -> float:
    """Return how many plain steps remove an error, given eta times the curvatures."""
    removed = min(curvatures[-1], 2 - curvatures[0], SAFE)  # the share that goes in each step
    if not removed > 0:
        return math.inf
    return math.log(max(error, FOUR_DIGITS) / TOL) / -math.log1p(-removed)


def steps_to_arrive(setup: Setup, eta: Array, thetas: Array, minimum: Minimum) -> float:
    """Return the count at which a run should reach a minimum, from how its error is shrinking."""
    step, more = len(thetas) - 1, []
    if setup.plain:
        error = float(minimum.error(thetas[-1], setup.start))
        more.append(plain_steps(minimum.curvatures(eta), error))
    if not setup.by_formula:
        errors = minimum.error(thetas[step // 2 :: step // MOST_SAMPLES + 1], setup.start)
        peaks = [part.max() for part in np.array_split(errors, min(STRETCHES, len(errors)))]
        if len(peaks) > 1 and (np.diff(peaks) < 0).all() and peaks[-1] > 0:
            pace = math.log(peaks[-2] / peaks[-1]) / max(step / 2 / len(peaks), 1)
            more.append(math.log(max(peaks[-1], FOUR_DIGITS) / TOL) / pace)
    return step + max(more, default=math.inf)


def round_up(count: float) -> int:
    """Round a count up to one digit. It can be far more than any run could take."""
    count = min(max(count, 1), FOR_EVER)
    unit = 10 ** int(math.log10(count))
    return int(math.ceil(count / unit) * unit)


class Race:
    """Trial runs at rates in the proportions of `eta`. Worse ones drop out as they lengthen."""

    def __init__(self, setup: Setup, eta: Array, minimum: Minimum | None) -> None:
        self._setup, self._eta, self._minimum = setup, eta, minimum
        self._budget = min(MOST_STEPS, TRIAL_NUMBERS // setup.start.size)
        self._trials: dict[float, Descent] = {}

    def findings(self) -> Work[Findings]:
        """Run the race."""
        rates = self._rates()
        if self._budget < FIRST_LENGTH * len(rates) or not rates:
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
            if not runners:
                return Findings(tried=not ranked, minimum=self._minimum)
            ranked = sorted(runners, key=self._score)
            if self._trials[ranked[0]].arrival() < math.inf:
                break
        plan, minimum = self._plan(ranked[0])
        limit = yield from self._limit(ranked[0], rates, minimum)
        is_local = math.isfinite(limit) and limit == self._local_limit(minimum)
        return Findings(plan, limit, minimum=minimum, local_limit=is_local)

    def _rates(self) -> list[float]:
        """Return round rates about the best one for a first step, and about the local limit."""
        setup, unit = self._setup, self._eta / self._eta.max()
        plain_move = -unit * setup.objective.probe_gradient(setup.start)
        own_moves = []
        with suppress(Exception):  # the student's method is free to refuse a rate of 1
            own_moves = [next(setup.walk(unit)) - setup.start]
        shares = (
            best_share(setup.objective, setup.start, move, math.inf)
            for move in [*own_moves, plain_move]
            if move.any() and np.isfinite(move).all()
        )
        guides = list(islice(filter(None, shares), 1))
        extra = []
        if self._minimum and self._minimum.rank:
            extra = [fastest_rate(self._minimum.curvatures(unit))]
        if not guides + extra:
            return []
        low, high = min(guides + extra) / BELOW, max(guides + extra) * ABOVE
        rates = round_numbers(low, high, ROUND_RATES)
        rates = rates[:: len(rates) // MOST_RATES + 1]
        return sorted({*rates, *extra}) if setup.plain else rates

    def _local_limit(self, minimum: Minimum | None) -> float:
        """Plain steps cannot settle in a bowl at 2 / its steepest curvature, or above."""
        return minimum.eta_limit(self._eta) if self._setup.plain and minimum else math.inf

    def _works(self, rate: float, length: int, must_settle: bool) -> Work[bool]:
        """Take a trial to `length` steps, and tell whether it is doing any good."""
        try:
            if rate not in self._trials:
                eta = self._setup.rates.scaled(self._eta, rate)
                self._trials[rate] = Descent(self._setup, eta, length)
            trial = self._trials[rate]
            history, before = trial.history, trial.history.taken
            for _ in trial.advance(length):
                yield f"Trying eta = {rate:.2g}."
        except Exception:  # we chose this rate, so the student's code is free to fail at it
            return False
        self._budget -= history.taken - before
        thetas, losses = history.thetas(history.taken), history.losses(history.taken)
        if history.broke_at is not None or motion.has_exploded(losses) or not history.taken:
            return False
        if trial.arrival() < math.inf:
            return True
        turned_back = (np.diff(losses[len(losses) // 2 :]) > 0).all()
        if motion.recent_loss(losses) >= losses[0] or turned_back or motion.is_frozen(thetas):
            return False
        return not (must_settle and motion.is_bouncing(thetas, losses))

    def _score(self, rate: float) -> tuple[float, float]:
        """Rank a trial by the step at which it came to rest, or else by its loss."""
        trial = self._trials[rate]
        return trial.arrival(), motion.recent_loss(trial.history.losses(trial.history.taken))

    def _plan(self, rate: float) -> tuple[Plan, Minimum | None]:
        trial = self._trials[rate]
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
        local = self._local_limit(minimum)
        must_settle = self._trials[best].arrival() < math.inf
        length = min(LIMIT_STEPS, TRIAL_NUMBERS // self._setup.start.size // (2 * HALVINGS))
        good = best
        for bad in [SAFE * local] if local < math.inf else [r for r in rates if r > best]:
            if bad > good and not (yield from self._works(bad, length, must_settle)):
                break
            good = max(good, bad)
        else:
            return local
        for _ in range(HALVINGS):
            middle = rounded(math.sqrt(good * bad), LIMIT_DIGITS)
            works = yield from self._works(middle, length, must_settle)
            good, bad = (middle, bad) if works else (good, middle)
            self._trials.pop(middle, None)  # its history is not needed again
        return rounded(good, LIMIT_DIGITS)
