"""What a diagnosis is, and what a bowl's curvatures prove about plain steps in it."""

import math
from typing import Literal, NamedTuple

import numpy as np

from gdutils.minimum import Minimum
from gdutils.run import Run
from gdutils.setup import TOL
from gdutils.support.arrays import Array
from gdutils.support.rates import Rates
from gdutils.support.text import literal, number, rounded

NARROW = 1000  # a valley this many times steeper across than along costs over 10,000 plain steps
WORTH_RESCALING = 10  # times rounder
WORTH_CHANGING = 4  # another eta is named as the cure only if it is this factor better
SAFE = 0.9  # of the limit: further up, the steepest direction is slow to calm down
RATE_DIGITS = 2  # an advised rate is typed
UNKNOWN_ERROR = 100  # at the start of a standardised run, allowing for the change of units
MOST_ADVISED = 1_000_000  # steps: nobody should be told to wait for more

Cause = Literal[
    "wrong_gradient", "not_a_minimum", "no_minimum", "scaling", "narrow_valley", "eta_too_large",
    "eta_too_small", "too_few_steps", "not_finite", "changed", "unknown",
]  # fmt: skip
REASONS = {
    "eta_too_large": "eta is too large: a smaller one does better.",
    "eta_too_small": "eta is too small: a larger one does better.",
    "too_few_steps": "More steps do better.",
}


class Diagnosis(NamedTuple):
    """A cause, the words for it, and the eta and n_iters to try."""

    cause: Cause | None
    text: str = ""
    retry: tuple[Array, int] | None = None
    limits: tuple[float, ...] = ()  # where each group of rates stops working, if that is known
    rough: bool = False  # the limits come from trials, and not from a bowl's curvatures
    rescale: bool = False  # the words advise a change to the problem, which no retry can make


def by_formula(run: Run, bowl: Minimum) -> Diagnosis:
    """Diagnose plain steps on least squares, where the curvatures foretell every run."""
    setup = run.setup
    eta = fastest_rates(setup.rates, run.eta, bowl)
    limits = bowl.limits(run.eta, setup.rates.members)
    most, error = min(MOST_ADVISED, setup.most_steps), float(bowl.error(setup.start, setup.start))
    own, best = (steps_needed(bowl.curvatures(rates), error) for rates in (run.eta, eta))
    cause: Cause = "eta_too_small" if (eta >= run.eta).all() else "eta_too_large"
    if own <= WORTH_CHANGING * best and (own <= most or own <= best):
        cause, eta, best = "too_few_steps", run.eta, max(own, 2 * run.steps)
    retry = (eta, round_up(best)) if best <= most and round_up(best) <= most else None
    advice = f"Even at eta = {_words(run, eta)}, it may take over {most:,} steps."
    if retry:
        advice = try_this(run, *retry)

    found = too_large(run, bowl, limits)
    valley = narrow(run, bowl)
    if rescale := bool(valley and valley.cause == "scaling"):
        curvatures = setup.problem.rescaled_curvatures(bowl)
        rate = rounded(_fastest_rate(curvatures), RATE_DIGITS)
        needed = steps_needed(rate * curvatures, UNKNOWN_ERROR)
        advice = "Standardising helps too little here: use fewer features, or problem.solution."
        if needed <= most:
            settings = f"eta = {literal(rate)} and n_iters = {round_up(needed):,}"
            advice = f"Try problem.standardized() from zeros, with {settings}."
    reasons = [one for one in (found, valley) if one] or [Diagnosis(cause, REASONS[cause])]
    text = " ".join([*(reason.text for reason in reasons), advice])
    return Diagnosis(reasons[0].cause, text, retry, limits, rescale=rescale)


def too_large(run: Run, bowl: Minimum, limits: tuple[float, ...]) -> Diagnosis | None:
    """Report rates at which plain steps cannot settle in this bowl."""
    if bowl.curvatures(run.eta).max(initial=0) < 2:
        return None
    where = "" if run.setup.formula else "At the nearest minimum, "
    if len(limits) > 1:
        where += "with the other rates as they are, "
    text = f"{where}the largest stable eta is just under {run.setup.rates.in_words(limits)}."
    if not any(limits):
        text = "lowering only one of the rates would not be enough."
    return Diagnosis("eta_too_large", f"eta is too large. {text[0].upper()}{text[1:]}")


def narrow(run: Run, bowl: Minimum) -> Diagnosis | None:
    """Report a valley in which every plain rate is slow."""
    raw, with_rates = bowl.curvatures(), bowl.curvatures(run.eta / run.eta.max())
    condition = min(raw[0] / raw[-1], with_rates[0] / with_rates[-1])  # separate rates may help
    if condition < NARROW:
        return None
    rescaled = run.setup.problem.rescaled_curvatures(bowl)
    shape = f"the loss curves {number(raw[0] / raw[-1], 2)} times as sharply one way as another"
    if not rescaled[0] / rescaled[-1] <= condition / WORTH_RESCALING:
        return Diagnosis("narrow_valley", f"The valley is narrow: {shape}, so every eta is slow.")
    if run.setup.formula:
        return Diagnosis("scaling", f"The features are badly scaled: {shape}.")
    cure = "If they are the weights of features, standardise the features."
    return Diagnosis("scaling", f"The parameters are badly scaled: {shape}. {cure}")


def fastest_rates(rates: Rates, eta: Array, bowl: Minimum) -> Array:
    """Return the quickest plain rates. One group changes, unless changing all is far quicker."""
    values, top = rates.values(eta), _fastest_rate(bowl.curvatures(eta / eta.max()))
    best = rates.eta_for([rounded(value / eta.max() * top, RATE_DIGITS) for value in values])
    fewest = WORTH_CHANGING * steps_needed(bowl.curvatures(best), 1)
    for j, limit in enumerate(bowl.limits(eta, rates.members) if len(values) > 1 else ()):
        if 0 < limit < math.inf:
            mended = [*values[:j], rounded(SAFE * limit, RATE_DIGITS), *values[j + 1 :]]
            if (needed := steps_needed(bowl.curvatures(rates.eta_for(mended)), 1)) < fewest:
                best, fewest = rates.eta_for(mended), needed
    return best


def steps_needed(curvatures: Array, error: float) -> float:
    """Return how many plain steps remove an error, given eta times the curvatures."""
    removed = min(curvatures[-1], 2 - curvatures[0], SAFE)  # the share that goes in each step
    return math.log(max(error, 1) / TOL) / -math.log1p(-removed) if removed > 0 else math.inf


def try_this(run: Run, eta: Array, n_iters: int) -> str:
    """Advise some settings, naming the rate only if it is new."""
    rate = "" if np.array_equal(eta, run.eta) else f"eta = {_words(run, eta)}, with "
    return f"Try {rate}n_iters = {n_iters:,}."


def round_up(count: float) -> int:
    """Round a count up to one digit."""
    unit = 10 ** int(math.log10(count))
    return int(math.ceil(count / unit) * unit)


def _fastest_rate(curvatures: Array) -> float:
    """Return the plain rate that balances the steepest direction with the gentlest."""
    return float(min(2 / (curvatures[0] + curvatures[-1]), SAFE * 2 / curvatures[0]))


def _words(run: Run, eta: Array) -> str:
    return run.setup.rates.in_words(run.setup.rates.values(eta))
