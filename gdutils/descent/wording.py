"""Put a run into words: a headline, the reason, and one next step."""

import math
from collections.abc import Sequence

import numpy as np

from gdutils.descent import motion
from gdutils.descent.advice import Advice, Outcome
from gdutils.descent.setup import Setup
from gdutils.support.text import counted, literal, number, vector

FOURTH_DIGIT = 1e-4  # of a number
OPENINGS = {
    "converged": "Converged",
    "stuck": "Stuck",
    "out_of_steps": "Out of steps",
    "diverged": "Diverged",
}
PLACES = {
    "summit": "This is a summit: the ground is flat here, but the loss is lower all around.",
    "saddle": "This is a saddle: the ground is flat here, but the loss is lower on two sides.",
    "ledge": "This is a ledge: the ground is flat here, but the loss is lower on one side.",
}
STOPPED_ON_A_SLOPE = (
    "The loss is lower close by, yet your steps have stopped: the gradient is wrong."
)
REASONS = {
    "no_minimum": "The loss has no minimum this way: it keeps falling, as far as it was followed.",
    "level_ground": "The ground is level here: the gradient is zero and the loss is the same close "
    "by, so descent has nothing to follow.",
    "eta_too_small": "eta is too small: a larger one gets there in far fewer steps.",
    "eta_too_large": "eta is too large: a smaller one does better.",
    "zigzag": "It is zigzagging: each step jumps across the valley, and a smaller eta is quicker.",
    "kink": "It jitters across a kink in the loss. The slope does not fade there, so the steps do "
    "not shrink. A smaller eta jitters less.",
    "jitter": "It jitters without getting any lower. Shorter steps jitter less.",
    "changed": "The loss, the gradient or the method has changed since this run.",
}
NEXT_STEPS = {
    "wrong_gradient": "Mend it, and test it with gd.check_gradient(loss, gradient, theta0).",
    "not_a_minimum": "Add a small number to each parameter of the start.",
    "level_ground": "Try another start.",
    "not_finite": "Try another start.",
    "narrow_valley": "Try a method such as momentum, or a model with fewer parameters.",
    "kink": "To get closer still, let the rate shrink as the run goes on.",
    "jitter": "To get closer still, let the rate shrink as the run goes on.",
    "method": "Look at its update. gd.check_descent tests a plain one.",
    "changed": "Descend again.",
    "unknown": "Compare a few short runs at other rates, ten times apart.",
    "eta_too_large": "Lower eta.",
}


def headline(run: Outcome) -> str:
    """Say how the run ended, without a reason."""
    step, losses, verdict = len(run.losses) - 1, run.losses, run.verdict
    opening = f"{OPENINGS[verdict.status]} after {counted(step, 'step')}"
    if verdict.status == "converged":
        return f"{opening}."
    if verdict.broke and verdict.broke.culprit == "overflow":
        return f"{opening}: the loss went from {number(losses[0])} until it overflowed."
    if verdict.broke:
        culprit, theta, at = verdict.broke
        return f"Stopped at step {at:,}: the {culprit} was not finite at theta = {vector(theta)}."
    if not step and verdict.status == "out_of_steps":
        return f"At the start, the loss is {number(losses[0])}."
    if verdict.status == "diverged" and losses.min() < losses[-1] <= losses[0]:
        return f"{opening}: the loss fell to {number(losses.min())}, and is now rising."
    if number(losses[0]) == number(losses[-1]):
        return f"{opening}: the loss is still {number(losses[0])}."
    return f"{opening}: the loss went from {number(losses[0])} to {number(losses[-1])}."


def explanation(setup: Setup, run: Outcome, advice: Advice) -> str:
    """Return the whole text for a run."""
    parts = [headline(run), _reason(setup, run, advice), _valley(setup, advice)]
    if advice.check is not None and advice.cause != "wrong_gradient":
        parts.append(
            f"The gradient is off by a factor, which acts like another eta. {advice.check.reason}"
        )
    if advice.elsewhere:
        parts.append("The settings that worked best lead to another valley than this run's.")
    return " ".join(filter(None, [*parts, _next_step(setup, run, advice)]))


def _reason(setup: Setup, run: Outcome, advice: Advice) -> str:
    cause, verdict = advice.cause, run.verdict
    if cause is None:
        return _accuracy(setup, run)
    if cause == "wrong_gradient" and advice.check is not None:
        fault = "Your gradient is wrong."
        if verdict.rest:
            fault = STOPPED_ON_A_SLOPE
        elif advice.uphill:
            fault = "Your steps point uphill: the gradient is wrong."
        return f"{fault} {advice.check.reason}"
    if cause == "not_a_minimum" and verdict.rest:
        return PLACES[verdict.rest.kind]
    if cause == "method":
        if verdict.exhausted:
            return "Your method stopped yielding."
        if advice.uphill:
            return "Your method steps uphill, with the gradient, and no eta that was tried helps."
        if verdict.status == "stuck" and not verdict.bouncing:
            return "It has stopped on a slope, as it did at every eta. Does the rate fade too fast?"
        return "No eta helps: in trials from very small to very large, this method never settled."
    if cause == "not_finite":
        why = "A log, a root, an exp or a division gives out there."
        if advice.eta is not None:
            why += " Shorter steps keep clear of such places."
        return f"{why} {_limit(setup, advice)}".strip()
    if cause == "eta_too_large" and advice.limits:
        return f"eta is too large. {_limit(setup, advice)}"
    if cause == "too_few_steps" and advice.n_iters:
        if advice.nearly:
            return "It is nearly there: theta is right to at least 3 digits."
        if setup.plain and motion.is_zigzagging(run.thetas, run.eta):
            return "It jumps across the valley, but that is dying down."
        if run.losses[-1] > run.losses[0]:
            return "That is a swing, and it needs more steps to come back."
        return "It needs more steps."
    if cause == "jitter" and advice.nearly:
        return "It hovers around the minimum, since its steps do not die down."
    if cause == "unknown":
        reached, last = advice.trial_loss, run.losses[-1]
        if reached is not None and reached < last and number(reached) != number(last):
            return f"In a trial, other settings brought it to {number(reached)}."
        if verdict.bouncing:
            return "It goes to and fro without getting any lower."
        return "" if advice.n_iters else "No cause could be measured."
    return REASONS.get(cause, "")


def _accuracy(setup: Setup, run: Outcome) -> str:
    assert run.verdict.rest is not None
    bowl = run.verdict.rest.bowl
    exact = setup.problem.exact_minimum is not None
    if bowl.curved_axes is not None:
        why = "the loss is level in some direction"
        if exact:
            why = "some columns follow from the others"
        return f"Theta is at a minimum, to 4 digits. It is one of many, since {why}."
    closely = "as closely as rounding allows"
    if bowl.has_digits(run.thetas[-1], FOURTH_DIGIT):
        closely = "to at least 4 digits"
    if exact:
        return f"Theta matches the exact solution {closely}."
    return f"Theta is at a minimum, {closely}."


def _limit(setup: Setup, advice: Advice) -> str:
    if not advice.limits:
        return ""
    if not any(advice.limits):
        return "No one of the rates can be lowered enough while the others stay as they are."
    limits = _rates(setup, advice.limits)
    if not advice.exact_limits:
        return f"In trials at rising rates, eta stopped working at about {limits}."
    if len(advice.limits) == 1:
        return f"The largest stable eta is just under {limits}."
    return f"With the other rates as they are, the largest stable eta is just under {limits}."


def _rates(setup: Setup, values: Sequence[float]) -> str:
    texts = [
        f"{literal(value)} for {who}" if who else literal(value)
        for value, who in zip(values, setup.rates.phrases, strict=True)
        if 0 < value < math.inf
    ]
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _valley(setup: Setup, advice: Advice) -> str:
    if not advice.condition:
        return ""
    shape = f"the loss curves {number(advice.condition, 2)} times as sharply one way as another"
    if not advice.rescalable and setup.problem.exact_minimum:
        return f"The features are nearly dependent: {shape}, so every eta is slow."
    if not advice.rescalable:
        return f"The valley is narrow: {shape}, so every eta is slow."
    if setup.problem.exact_minimum:
        return f"The features are badly scaled: {shape}."
    return f"The parameters are badly scaled: {shape}."


def _retry_unscaled(setup: Setup, run: Outcome, advice: Advice) -> str:
    """Give the retry, where changing the problem is the better next step."""
    if advice.eta is None:
        return ""
    rates = _rates(setup, setup.rates.values(advice.eta))
    if advice.cause != "scaling":
        return f"A safe eta is {rates}. "
    at = "" if np.array_equal(advice.eta, run.eta) else f" at eta = {rates}"
    return f"As they are, it takes up to {advice.n_iters:,} steps{at}. "


def _next_step(setup: Setup, run: Outcome, advice: Advice) -> str:
    if advice.standardized:
        eta, n_iters = advice.standardized
        if n_iters > setup.most_advised:
            return "Standardising helps too little here: use fewer features, or problem.solution."
        return (
            f"{_retry_unscaled(setup, run, advice)}Try problem.standardized() from zeros, "
            f"with eta = {literal(eta)} and n_iters = {n_iters:,}."
        )
    if advice.rescalable:
        cure = "If they are the weights of features, standardise the features."
        if setup.problem.exact_minimum:
            cure = "Try problem.standardized()."
        return _retry_unscaled(setup, run, advice) + cure
    if advice.eta is not None:
        if np.array_equal(advice.eta, run.eta):
            return f"Try n_iters = {advice.n_iters:,}."
        rates = _rates(setup, setup.rates.values(advice.eta))
        return f"Try eta = {rates}, with n_iters = {advice.n_iters:,}."
    if advice.cause == "no_minimum":
        if run.losses[-1] < 0:
            return "Check the sign of the loss: descent needs something with a lowest point."
        return (
            "If this is a classifier, that happens when it can get every sample right: larger "
            "weights then only make it surer. Add a small penalty on the weights, or stop early."
        )
    if run.verdict.exhausted:
        return "Loop with `while True` to go on."
    if advice.n_iters and advice.cause != "narrow_valley":
        return f"It needs over {setup.most_advised:,} steps. To go on, descend from run.theta."
    return NEXT_STEPS.get(advice.cause or "", "")
