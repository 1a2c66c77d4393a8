"""Why did a run not converge? Name a cause where there is proof, and else show what was seen."""

import copy
import math
from contextlib import suppress
from typing import Any

import numpy as np

from gdutils.descent import LATELY
from gdutils.ground import FADED, Place, is_repeatable, place_of
from gdutils.hessian import EVERY_AXIS, Hessian
from gdutils.minimum import Minimum
from gdutils.run import Run
from gdutils.setup import TOL, Setup
from gdutils.status import ends_higher, has_exploded
from gdutils.support.arrays import Array
from gdutils.support.functions import Function, Objective
from gdutils.support.progress import Work
from gdutils.support.text import rounded, vector
from gdutils.tutor import causes
from gdutils.tutor.causes import REASONS, WORTH_CHANGING, Cause, Diagnosis
from gdutils.tutor.gradient import check_gradient
from gdutils.tutor.trials import Trials

RERUNS, SPARE_CALLS = 30, 10_000  # a diagnosis costs at most so many reruns, and so many calls more
SEARCH_CALLS = 3000  # of those, for one Newton search, which allows a large model fewer rounds
MOST_ROUNDS = 100  # it needs about 5 in a bowl, and 30 in a bent valley
SHARES = 0.5 ** np.arange(30)  # of a step, down to a billionth
RAY = 2.0 ** np.arange(-3, 11)  # from an eighth of theta's size, to a thousand times it
WELL_SCALED = 1e-6  # of the first loss: a smaller loss may have lost digits to cancellation
LIMIT_DIGITS = 2  # all that trials can tell
MATTERS = 0.01  # of the steepest slope: a smaller error in a gradient hardly turns a step

SAID = {
    "wrong_gradient": "Mend it, and test it with gd.check_gradient(loss, gradient, theta).",
    "multiple": "The gradient is off by a factor, which acts like another eta.",
    "no_minimum": "The loss has no minimum this way: it keeps falling, as far as it was followed. "
    "Check its sign. If it is a classifier's, add a small penalty on the weights, or stop early.",
    "not_a_minimum": "Add a small random number to each parameter of the start.",
    "comes_to_rest": "With more steps it comes to rest, though the loss is lower close by.",
    "not_finite": "Look for a log, a root, an exp or a division that gives out there.",
    "random": "The loss changes from call to call, so runs cannot be compared. If it draws a "
    "batch, give it all the rows, and let only the gradient draw one.",
    "just_arrived": "Theta has just reached a minimum. More steps would show whether it stays.",
    "stopped": "A method that loops with `while True` goes on until n_iters.",
    "changed": "The loss no longer gives the value that it gave in this run. Descend again.",
}


class Spent(BaseException):
    """The calls are used up. It is no Exception, so it passes code that forgives those."""


def diagnose(run: Run) -> Work[Diagnosis]:
    """Return the diagnosis. Unless formulas give it, this calls the student's functions."""
    if run.status == "converged":
        return Diagnosis(None)
    if run.n_iters == 0:
        return Diagnosis("too_few_steps")
    if run.setup.formula:
        return causes.by_formula(run, run.setup.formula)
    if run.status == "out_of_steps" and run.steps < run.n_iters:
        return Diagnosis("unknown", SAID["stopped"])
    calls_in_run = 2 * run.steps + 1
    setup = _with_budget(run.setup, RERUNS * calls_in_run + SPARE_CALLS - 1)  # one is to tidy up
    bowl, remark, trials = setup.problem.exact_minimum, None, Trials(run, setup, None)
    with run.setup.probing(run.path[-1]), suppress(Spent):
        if bowl is None:
            remark, bowl = yield from _examine_the_loss(run, setup.objective)
            if remark and remark.cause:
                return remark
        trials = Trials(run, setup, bowl if bowl and bowl.rank else None)
        yield from trials.make()
    return _from_trials(run, trials, bowl, remark)


def measure_limits(run: Run, diagnosis: Diagnosis) -> Work[Diagnosis]:
    """Add where the rates stop working. A panel marks that on its sliders."""
    rates, place = run.setup.rates, run.place
    if run.setup.plain and place and place.bowl and place.clean:
        return diagnosis._replace(limits=place.bowl.limits(run.eta, rates.members))
    eta, limit = diagnosis.retry[0] if diagnosis.retry else run.eta, np.inf
    with run.setup.probing(run.path[-1]), suppress(Spent):
        limit = yield from Trials(run, _with_budget(run.setup, SPARE_CALLS), None).limit(eta)
    limits = tuple(rounded(limit * value, LIMIT_DIGITS) for value in rates.values(eta))
    return diagnosis._replace(limits=limits, rough=True)


def _with_budget(setup: Setup, calls: int) -> Setup:
    """Return a setup whose loss and gradient can be called only so many times in all."""

    def limited(function: Function) -> Function:
        def call(theta: Any) -> Any:
            nonlocal calls
            if (calls := calls - 1) < 0:
                raise Spent
            return function(theta)

        return call

    loss, gradient = setup.objective.functions
    setup, counted_loss = copy.copy(setup), limited(loss)
    counted_gradient = counted_loss if gradient == loss else limited(gradient)
    setup.objective = Objective(counted_loss, counted_gradient, setup.form)
    return setup


def _examine_the_loss(
    run: Run, objective: Objective
) -> Work[tuple[Diagnosis | None, Minimum | None]]:
    """Return any fault that no rate can mend, and the nearest minimum if it is a plain bowl."""
    start, heights = run.path[0], run.heights
    now, again = objective.probe_loss(start), objective.probe_loss(start)
    if not math.isclose(now, again, rel_tol=FADED):
        return Diagnosis("unknown", SAID["random"]), None
    if not math.isclose(now, heights[0], rel_tol=FADED):
        return Diagnosis("changed", SAID["changed"]), None
    yield "Checking the gradient."
    if (remark := _gradient_fault(objective, start)) and remark.cause:
        return remark, None
    well_scaled = np.abs(heights) >= WELL_SCALED * abs(heights[0])
    lowest = run.path[np.where(well_scaled, heights, np.inf).argmin()]
    bowl = None
    if is_repeatable(objective, lowest, objective.probe_gradient(lowest)):
        place, is_bottomless = yield from _look_below(objective, lowest, run)
        if is_bottomless:  # unless the run was only thrown out of the valley that it began in
            place = (yield from _look_below(objective, start, run))[0]
            if place is None:
                return Diagnosis("no_minimum", SAID["no_minimum"]), None
        bowl = place.bowl if place and place.clean else None
    if bowl is None and (fault := _gradient_fault(objective, lowest)) and fault.cause:
        return fault, None
    if _is_balanced(run):
        return Diagnosis("not_a_minimum", SAID["not_a_minimum"]), None
    return remark, bowl


def _is_balanced(run: Run) -> bool:
    """Tell whether a run has come down to flat ground that has lower ground beside it."""
    is_flat = run.place and run.place.kind in ("summit", "saddle", "ledge")
    return bool(is_flat and not ends_higher(run.heights))


def _gradient_fault(objective: Objective, theta: Array) -> Diagnosis | None:
    """Report a gradient that is wrong by enough to spoil a run."""
    with suppress(Exception):  # the checker tries points at which the functions are free to fail
        check = check_gradient(*objective.functions, objective.form.restore(theta))
        yours, right = np.nan_to_num([(0, 0), *((row.yours, row.right) for row in check.rows)]).T
        if check.mistake == "scale":
            return Diagnosis(None, f"{SAID['multiple']} {check.reason}")
        if check.mistake and np.abs(yours - right).max() >= MATTERS * np.abs(right).max():
            where = f"The gradient does not match the loss near theta = {vector(theta)}."
            return Diagnosis("wrong_gradient", f"{where} {check.reason} {SAID['wrong_gradient']}")
    return None


def _look_below(objective: Objective, theta: Array, run: Run) -> Work[tuple[Place | None, bool]]:
    """Return the minimum below theta if one is found, and whether the loss falls for ever."""
    path = np.array([run.path[0], theta])
    if theta.size <= EVERY_AXIS:
        path = yield from _way_down(objective, theta, run.heights[0])
        place = place_of(objective, path[-1], run.path[0])
        if place and place.kind == "minimum":
            return place, False
    return None, _falls_for_ever(objective, path, run.heights[0])


def _way_down(objective: Objective, theta: Array, first_loss: float) -> Work[Array]:
    """Go downhill by damped Newton steps until they gain nothing. Return the points on the way."""
    path, calls_in_a_round = [theta], 4 * theta.size
    for _ in range(min(MOST_ROUNDS, SEARCH_CALLS // calls_in_a_round)):
        yield "Looking for the nearest minimum."
        loss, gradient = objective.probe_both(theta)
        step = Hessian(objective, theta, gradient).downhill_step(gradient)
        step /= max(np.abs(step / np.maximum(np.abs(theta), 1)).max(), 1)  # so as to leap no valley
        for share in SHARES:
            gain = loss - objective.probe_loss(theta + share * step)
            if gain > 0:
                theta = theta + share * step
                path.append(theta)
                break
        if not gain > FADED * (first_loss - loss):
            break
    return np.array(path)


def _falls_for_ever(objective: Objective, path: Array, first_loss: float) -> bool:
    """Tell whether the loss falls all along a ray that carries on where `path` was going."""
    end = path[-1]
    lowest = objective.probe_loss(end)
    # Outwards scales a classifier's weights. The last step moves only those with no best value.
    for direction in (end, end - path[-2:][0]):
        way = direction * max(np.abs(end).max(), 1) / (np.abs(direction).max() or 1)
        probes = [objective.probe_both(end + share * way) for share in RAY]
        slopes = np.array([gradient @ way for _, gradient in probes])
        # Far out a loss may lose its digits and be NaN, while the gradient still shows the way.
        faded, rises = -FADED * slopes[0], any(loss > lowest for loss, _ in probes)
        # The ray is never quite in line with a valley's floor, so a trace of a climb is allowed.
        climbs = not (slopes * RAY < FADED * abs(first_loss - lowest)).all()
        falls = faded > 0 and not (climbs or rises)
        # A slope may fade until it underflows. One that is cut off, as at a hinge, has ended.
        if falls and (slopes[-1] < 0 or slopes[slopes != 0][-1] > -faded):
            return True
    return False


def _from_trials(
    run: Run, trials: Trials, bowl: Minimum | None, remark: Diagnosis | None
) -> Diagnosis:
    """Name what the trials or a bowl prove, which is little for a method of the student's own."""
    better, proofs = trials.better, []
    limits: tuple[float, ...] = ()
    if run.broke_at is not None and not has_exploded(run.heights):
        proofs.append(Diagnosis("not_finite", SAID["not_finite"]))
    if better is None and _is_balanced(trials.carried_on):
        proofs.append(
            Diagnosis("not_a_minimum", f"{SAID['comes_to_rest']} {SAID['not_a_minimum']}")
        )
    if run.status == "out_of_steps" and bowl and bowl.error(run.path[-1], run.path[0]) <= TOL:
        proofs.append(Diagnosis("too_few_steps", SAID["just_arrived"]))
    # If the run's own rate converges, it does so in another bowl than this one, or is sound.
    if run.setup.plain and bowl and trials.carried_on.status != "converged":
        limits = bowl.limits(run.eta, run.setup.rates.members)
        proofs += filter(None, [causes.too_large(run, bowl, limits), causes.narrow(run, bowl)])
    if run.setup.plain and better and not proofs and (cause := _cause_shown_by(better, run)):
        proofs.append(Diagnosis(cause, REASONS[cause]))

    retry = (better.eta, better.n_iters) if better else None
    words = [found.text for found in (*proofs, remark) if found]
    words.append(causes.try_this(run, *retry) if retry else "No setting that was tried did better.")
    if not proofs and (table := trials.table()):
        words.append(f"Trials from the same start:\n{table}")
    rescale = any(proof.cause == "scaling" for proof in proofs)
    first = proofs[0].cause if proofs else "unknown"
    return Diagnosis(first, " ".join(words), retry, limits, rescale=rescale)


def _cause_shown_by(better: Run, run: Run) -> Cause | None:
    ratios = better.eta / run.eta
    if run.status == "diverged" or ends_higher(run.heights):
        return "eta_too_large" if ratios.min() < 1 and ratios.max() <= 1 else None
    if (np.diff(run.heights[-LATELY:]) <= 0).all():
        if ratios.max() > WORTH_CHANGING:
            return "eta_too_small"
        if better.n_iters > run.n_iters and ratios.min() >= 1:
            return "too_few_steps"
    return None
