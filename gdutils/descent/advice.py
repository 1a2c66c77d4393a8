"""Decide what is in a run's way and what to try, from measurements alone and without words."""

import math
from typing import Literal, NamedTuple

import numpy as np

from gdutils.descent import motion
from gdutils.descent.convergence import Verdict
from gdutils.descent.setup import Setup
from gdutils.descent.study import Study
from gdutils.descent.trials import (
    Findings,
    Plan,
    fastest_rate,
    plain_steps,
    round_up,
    steps_to_arrive,
)
from gdutils.minimum import Minimum
from gdutils.support.arrays import Array
from gdutils.support.functions import Objective
from gdutils.support.progress import Work
from gdutils.tutor.report import Check

Cause = Literal[
    "wrong_gradient", "not_a_minimum", "no_minimum", "scaling", "narrow_valley", "level_ground",
    "eta_too_large", "eta_too_small", "zigzag", "kink", "jitter", "not_finite", "method",
    "too_few_steps", "changed", "unknown",
]  # fmt: skip

WORTH_CHANGING = 4  # another eta is advised only if it saves this factor in steps
LONGER = 10  # times the steps, where nothing tells how many are needed
NARROW = 1000  # a valley this many times steeper across than along costs over 10,000 plain steps
MANY_STEPS = 5000  # steps: a method that needs fewer is not held up by the valley
WORTH_RESCALING = 10  # times rounder
FIRST_LOOK = 1000  # steps: enough to see a safe rate work, where arriving would take too long
UNKNOWN_ERROR = 100  # at the start of a standardised run, allowing for the change of units
NEARLY = 1e-3  # the error at which three digits are right
HOVERING = 0.02  # of the way down that is left: too little to see on a plot of the loss
KINK_HALVINGS = 20  # of a step, over which a smooth slope's jump would shrink a millionfold
KINK_JUMP = 1e-4  # of the slope's change over the whole step: a hundred times what that leaves


class Outcome(NamedTuple):
    """A run as the advice sees it. `thetas` has a flat row for each step."""

    eta: Array
    thetas: Array
    losses: Array
    verdict: Verdict


class Advice(NamedTuple):
    """A cause, the measurements that back it, and the settings to try."""

    cause: Cause | None
    eta: Array | None = None  # with `n_iters`, what to try
    n_iters: int = 0
    limits: tuple[float, ...] = ()  # for each group of rates, if the run is beyond them
    exact_limits: bool = False  # they come from the curvature, and not from trials alone
    check: Check | None = None
    trial_loss: float | None = None  # what a trial of the advised settings reached
    nearly: bool = False
    uphill: bool = False
    elsewhere: bool = False  # the advised settings lead to another valley than the run's
    condition: float = 0  # the steepest curvature over the gentlest, if that is in the way
    rescalable: bool = False
    standardized: tuple[float, int] | None = None  # eta and n_iters for problem.standardized()


def limits_for(study: Study, eta: Array) -> Work[tuple[float, ...]]:
    """Return the rate at which each group stops working. Captions and sliders both show these."""
    findings = yield from study.findings(eta)
    rates = study.setup.rates
    if findings.local_limit and findings.minimum and len(rates.members) > 1:
        return tuple(findings.minimum.limit(eta, members) for members in rates.members)
    return tuple(value / eta.max() * findings.limit for value in rates.values(eta))


def advise(study: Study, run: Outcome) -> Work[Advice]:
    """Return the advice on a run."""
    verdict, rest = run.verdict, run.verdict.rest
    if verdict.status == "converged":
        return Advice(None)
    if verdict.exhausted:
        return Advice("method")
    if verdict.status == "out_of_steps" and len(run.losses) == 1:
        return Advice("too_few_steps")
    if rest and rest.kind == "wrong_gradient":
        return Advice("wrong_gradient", check=rest.check)
    if rest and rest.kind != "level":
        return Advice("not_a_minimum")
    check = yield from study.check()
    # A multiple of the gradient only acts like another eta.
    if check is not None and check.mistake != "scale":
        agreement = np.nansum([row.yours * row.right for row in check.rows])
        return Advice("wrong_gradient", check=check, uphill=bool(agreement < 0))
    # A run that has blown up says nothing about where it was going.
    blown_up = verdict.status == "diverged" and run.losses[-1] > run.losses[0]
    ahead = yield from study.terrain_below(run.thetas[0 if blown_up else -1])
    if ahead.bottomless or (rest and (yield from study.terrain()).bottomless):
        return Advice("no_minimum")
    findings = yield from study.findings(run.eta)
    if findings.best is None:
        return _without_a_plan(study.setup, run, findings)
    minimum = ahead.minimum if ahead.minimum and ahead.minimum.rank else None
    return (yield from _on_the_settings(study, run, findings, minimum, check))


def _on_the_settings(
    study: Study, run: Outcome, findings: Findings, minimum: Minimum | None, check: Check | None
) -> Work[Advice]:
    """Advise on a run whose functions are sound, so that only its settings can be at fault."""
    setup, best = study.setup, findings.best
    assert best is not None
    cannot_settle = setup.plain and minimum and minimum.curvatures(run.eta)[0] >= 2
    if run.verdict.status == "out_of_steps" and not cannot_settle:
        advice = yield from _while_falling(study, run, best, minimum)
        advice = _with_valley(setup, run, best, minimum, advice)
        if advice.rescalable:
            advice = advice._replace(cause="scaling")
        elif advice.condition and advice.cause != "eta_too_small":
            advice = advice._replace(cause="narrow_valley")
        if advice.n_iters > setup.most_advised:
            advice = advice._replace(eta=None)
    else:
        advice = _after_failure(setup, run, best)._replace(check=check)
        advice = _with_valley(setup, run, best, minimum, advice)
        if advice.cause == "jitter" and minimum:
            left = (motion.recent_loss(run.losses) - minimum.loss) / (run.losses[0] - minimum.loss)
            advice = advice._replace(nearly=bool(0 <= left < HOVERING))
        if run.eta.max() >= findings.limit * (1 - motion.ROUNDING):
            limits = yield from limits_for(study, run.eta)
            advice = advice._replace(limits=limits, exact_limits=findings.local_limit)
        if advice.eta is not None and (advice.rescalable or advice.n_iters > setup.most_advised):
            advice = advice._replace(n_iters=min(FIRST_LOOK, setup.most_advised))
    if advice.eta is best.eta and minimum and findings.minimum:
        apart = minimum.error(findings.minimum.theta, setup.start)
        advice = advice._replace(elsewhere=bool(apart > NEARLY))
    return advice


def _without_a_plan(setup: Setup, run: Outcome, findings: Findings) -> Advice:
    if run.verdict.rest:
        return Advice("level_ground")
    if findings.tried and not setup.plain and len(run.losses) > 1:
        slope = (run.thetas[1] - run.thetas[0]) @ setup.objective.probe_gradient(setup.start)
        # With no minimum to settle in, even a sound method fails at every rate.
        if slope > 0 or findings.minimum:
            return Advice("method", uphill=bool(slope > 0))
    if run.verdict.broke and run.verdict.broke.culprit != "overflow":
        return Advice("not_finite")
    return Advice("unknown")


def _after_failure(setup: Setup, run: Outcome, best: Plan) -> Advice:
    """Advise on a run that diverged, is stuck, or has a rate at which it cannot settle."""
    verdict = run.verdict
    cause: Cause = "eta_too_large" if run.eta.max() > best.eta.max() else "unknown"
    if verdict.broke and verdict.broke.culprit != "overflow":
        cause = "not_finite"
    elif verdict.rest:
        cause = "level_ground"
    elif verdict.bouncing and not best.arrives:
        cause = "kink" if _crosses_a_kink(setup.objective, run.thetas) else "jitter"
    elif verdict.status == "stuck" and not verdict.bouncing and run.eta.max() < best.eta.max():
        cause = "eta_too_small"
    no_calmer = verdict.bouncing and not best.arrives and best.eta.max() >= run.eta.max()
    if no_calmer or (verdict.status != "diverged" and not _is_lower(best.loss, run)):
        return Advice(cause)
    return Advice(cause, best.eta, best.n_iters)


def _while_falling(study: Study, run: Outcome, best: Plan, minimum: Minimum | None) -> Work[Advice]:
    """Advise on a run that only ran out of steps, and is heading for `minimum`."""
    setup, step = study.setup, len(run.losses) - 1
    ratio = run.eta.max() / best.eta.max()
    longer = max(round_up(LONGER * step), best.n_iters)
    if not (best.arrives and minimum):
        if _is_lower(best.loss, run) and ratio != 1:
            return Advice("unknown", best.eta, best.n_iters, trial_loss=best.loss)
        return Advice("unknown", run.eta, longer)
    needed = steps_to_arrive(setup, run.eta, run.thetas, minimum)
    nearly = bool(minimum.error(run.thetas[-2:], setup.start).max() <= NEARLY)
    tolerable = WORTH_CHANGING * (max(best.n_iters, step) if nearly else best.n_iters)
    worth_a_trial = ratio > 1 / LONGER and step < tolerable <= MANY_STEPS
    if needed > tolerable and not setup.plain and worth_a_trial:
        # The early swings of momentum or Adam foretell little, so try the student's own rate.
        needed = yield from study.arrival(run.eta, tolerable)
    # The best trial may have found a shallower valley than this run has.
    if needed <= tolerable or ratio == 1 or not (nearly or _is_lower(best.loss, run)):
        n_iters = round_up(needed) if step < needed < math.inf else longer
        return Advice("too_few_steps", run.eta, n_iters, nearly=nearly)
    cause: Cause = "eta_too_small" if ratio < 1 else "eta_too_large"
    if ratio > 1 and motion.is_zigzagging(run.thetas, run.eta):
        cause = "zigzag"
    return Advice(cause, best.eta, best.n_iters, nearly=nearly)


def _is_lower(loss: float, run: Outcome) -> bool:
    return loss <= motion.recent_loss(run.losses) + motion.ROUNDING * abs(loss)


def _with_valley(
    setup: Setup, run: Outcome, best: Plan, minimum: Minimum | None, advice: Advice
) -> Advice:
    """Add the shape of the valley, where it makes even the best rate slow."""
    if not minimum or advice.nearly or (best.arrives and best.n_iters <= MANY_STEPS):
        return advice
    # Separate rates may have cured some of it already.
    raw, with_rates = minimum.curvatures(), minimum.curvatures(run.eta)
    condition = min(raw[0] / raw[-1], with_rates[0] / with_rates[-1])
    if condition < NARROW:
        return advice
    rescaled = setup.problem.rescaled_curvatures(minimum)
    rescalable = bool(rescaled[0] / rescaled[-1] <= condition / WORTH_RESCALING)
    advice = advice._replace(condition=raw[0] / raw[-1], rescalable=rescalable)
    if rescalable and setup.by_formula:
        rate = fastest_rate(rescaled)
        needed = round_up(plain_steps(rate * rescaled, UNKNOWN_ERROR))
        return advice._replace(standardized=(rate, needed))
    return advice


def _crosses_a_kink(objective: Objective, thetas: Array) -> bool:
    """Tell whether the slope jumps somewhere along the last step, rather than changing smoothly."""
    ends, way = [thetas[-2], thetas[-1]], thetas[-1] - thetas[-2]
    slopes = [objective.probe_gradient(end) @ way for end in ends]
    whole = abs(slopes[1] - slopes[0])
    for _ in range(KINK_HALVINGS):
        middle = (ends[0] + ends[1]) / 2
        slope = objective.probe_gradient(middle) @ way
        calmer = int(abs(slope - slopes[1]) < abs(slope - slopes[0]))
        ends[calmer], slopes[calmer] = middle, slope
    repeatable = objective.probe_gradient(ends[0]) @ way == slopes[0]
    return bool(repeatable and abs(slopes[1] - slopes[0]) > KINK_JUMP * whole)
