"""Put a run into words: what happened, why, and what to try next."""

import math
from contextlib import suppress

import numpy as np

from gdutils.checking.gradient import check_gradient
from gdutils.checking.report import Check
from gdutils.descent.history import TOL, Status, Trail
from gdutils.problem import LeastSquares, Problem
from gdutils.support.arrays import Array, InputError

NARROW = 1000  # a valley this many times steeper across than along is worth curing
MANY_STEPS = 1_000_000


def explain(trail: Trail, n_iters: int, status: Status) -> str:
    """Describe the first `n_iters` steps of a trail."""
    step = min(n_iters, trail.taken)
    losses, problem = trail.losses(step), trail.problem
    after = f"after {step:,} step{'s' * (step != 1)}"
    if status == "converged":
        if wrong := _wrong_gradient(trail, 0):
            return f"Came to rest {after}, because your gradient vanished. {wrong}"
        return f"Converged {after}. {_promise(problem)}"
    broke = n_iters > step and trail.broke_at is not None
    overflowed = broke and (isinstance(problem, LeastSquares) or trail.ran_away(step))
    if losses[-1] < 0 and trail.ran_away(step):
        return (
            f"Diverged {after}: the loss falls without end, so it has no minimum this way. "
            "Check the sign of the loss: descent needs something to minimise."
        )
    if overflowed:
        what = f"Diverged {after}: the loss grew from {losses[0]:.4g} until it overflowed."
    elif broke:
        return _left_domain(trail, step)
    else:
        opening = "Diverged" if status == "diverged" else "Out of steps"
        what = f"{opening} {after}: the loss went from {losses[0]:.4g} to {losses[-1]:.4g}."
    if status == "out_of_steps" and n_iters > step and trail.error(step) > trail.tol:
        return f"{what} Your method stopped yielding. Loop with `while True` to go on."
    if isinstance(problem, LeastSquares) and trail.plain:
        return f"{what} {_least_squares_advice(trail, problem, step)}"
    return f"{what} {_general_advice(trail, step, status)}"


def _promise(problem: Problem) -> str:
    if not isinstance(problem, LeastSquares):
        return (
            "The gradient has all but vanished, compared with its earlier size. A flat place need "
            "not be the lowest: try another start to see whether it ends here too."
        )
    if problem.rank < len(problem.names):
        return (
            "Theta matches an exact solution to at least 4 digits. It is one of many that fit "
            "equally well, since some columns follow from the others."
        )
    return "Theta matches the exact solution to at least 4 digits."


def _left_domain(trail: Trail, step: int) -> str:
    assert trail.broke_at is not None
    if np.isfinite(trail.broke_at).all():
        culprit, theta, at = "loss", trail.broke_at, step + 1
    else:
        culprit, theta, at = "gradient", trail.thetas(step)[-1], step
    advice = _wrong_gradient(trail, step)
    if at == 0:
        advice = "Try another theta0."
    return (
        f"Stopped at step {at:,}: the {culprit} was not finite at theta = {_numbers(theta)}. "
        "That is outside its domain: look for a log, a root, an exp or a division. "
        + (advice or f"Shorter steps may stay inside. Try {_eta(trail.eta / 10)}.")
    )


def _least_squares_advice(trail: Trail, problem: LeastSquares, step: int) -> str:
    """Advise from the exact curvatures, which fix the whole future of the run."""
    curvatures = trail.curvatures(problem)
    high, low = curvatures[0], curvatures[-1]
    if not (low > 0 and math.isfinite(high)):
        return "eta and the data's units are too far apart to compare. Try problem.standardized()."
    error = float(problem.error(trail.start, trail.start))
    factor, needed = _best_rate(low, high, error)
    retry = f"Try {_eta(trail.eta * factor)} with n_iters = {needed:,}."
    if needed > MANY_STEPS:
        retry = f"Even {_eta(trail.eta * factor)} needs over a million steps."
    carry_on = f"Try n_iters = {max(_steps_needed(low, high, error), step + 1):,}."
    rescale = _rescaling_advice(problem, high / low)
    limit = _numbers(trail.eta * 2 / high) + ", in these proportions" * (trail.eta.size > 1)
    if high >= 2:
        return f"eta is too large: the largest stable eta is {limit}. {retry} {rescale}".rstrip()
    if high - 1 > 1 - low or (high > 1 and _zigzags(trail, step)):
        cause = "It is still zigzagging: eta is stable, but each step jumps across the valley."
        if high < 1.85 and factor > 0.9 and not rescale:  # eta is about as good as any
            return f"{cause} That is dying down. {carry_on}"
        return f"{cause} {retry} {rescale}".rstrip()
    if rescale:
        return rescale
    if needed > MANY_STEPS:
        return (
            "The features are so nearly dependent that no eta is fast. "
            "Use fewer features, or problem.solution."
        )
    if factor > 4:
        return f"eta is too small: the largest stable eta is {limit}. {retry}"
    return f"It is on its way. {carry_on}"


def _best_rate(low: float, high: float, error: float) -> tuple[float, int]:
    """Return the factor that makes eta fast yet safe to round, and the steps it then needs."""
    factor = min(2 / (low + high), 1.8 / high)
    return factor, _steps_needed(0.95 * factor * low, 1.05 * factor * high, error)


def _steps_needed(low: float, high: float, error: float) -> int:
    shrink = min(low, 2 - high, 0.9)  # the share of the error that each step removes
    count = math.log(max(error, 1) / TOL) / -math.log1p(-max(shrink, 1e-15))
    unit = 10 ** int(math.log10(count))
    return int(math.ceil(count / unit) * unit)


def _rescaling_advice(problem: LeastSquares, condition: float) -> str:
    """Recommend standardising, but only where it would help."""
    if problem.original is not None or not problem.rank:
        return ""
    raw = problem.curvatures[0] / problem.curvatures[-1]
    condition = min(condition, raw)  # separate rates may have cured part of it
    if condition < NARROW:
        return ""
    curvatures = problem.standardized_curvatures
    high, low = curvatures[0], curvatures[-1]
    if high / low > condition / 10:
        return ""
    eta, needed = _best_rate(low, high, 100)
    cause = (
        f"The features are badly scaled: the loss curves {_ratio(raw)} times "
        "as sharply in one direction as in another."
    )
    if needed > MANY_STEPS:
        return (
            f"{cause} Standardising helps, but they are also nearly dependent: "
            "use fewer features, or problem.solution."
        )
    return (
        f"{cause} Standardise them: try problem.standardized() from zeros, "
        f"with eta = {eta:.2g} and n_iters = {needed:,}."
    )


def _general_advice(trail: Trail, step: int, status: Status) -> str:
    """Advise from what the run itself shows, since nothing is known of the loss."""
    if wrong := _wrong_gradient(trail, step):
        return wrong
    losses, more = trail.losses(step), f"n_iters = {max(10 * step, 100):,}"
    if not trail.plain:
        return _method_advice(trail, step, status, more)
    rise = _first_rise(losses)
    seen = _curvatures_seen(trail, step if rise is None else rise + 1)
    high = max(steepest_curvature(trail), seen.max(initial=0))
    if not high > 0:
        return f"The loss does not curve here, so eta can grow. Try {_eta(10 * trail.eta)}."
    retry = f"Try {_eta(trail.eta / max(high, 2 * (rise is not None)))} with {more}."
    worst_lately = losses[max(step // 2, 1) :].max(initial=-np.inf)
    no_better = worst_lately >= losses[0] - 1e-5 * abs(losses[0])
    if status == "diverged" or (no_better and (rise is not None or high > 1.999)):
        limit = _numbers(trail.eta * 2 / max(high, 2), digits=3)
        check = _check(trail, 0)
        if check.mistake == "scale":
            retry += f" But check the gradient first. {check.reason}"
        return f"eta is too large: the largest stable eta near the start is about {limit}. {retry}"
    if _zigzags(trail, step):
        return f"It is still zigzagging: each step jumps across the valley. {retry}"
    if len(seen) and rise is None and seen[-1] < high / NARROW:
        return (
            "The loss is far flatter along the path than at its steepest, so any stable eta is "
            "slow. If the features are badly scaled, standardise them. If not, try momentum."
        )
    if high < 0.1:
        return f"eta is too small: the steps barely change the slope. {retry}"
    return f"It is on its way. Try {more}."


def _method_advice(trail: Trail, step: int, status: Status, more: str) -> str:
    problem, thetas, losses = trail.problem, trail.thetas(step), trail.losses(step)
    climbs = step > 0 and (np.diff(losses[:20]) > 0).all()
    if climbs and np.vdot(thetas[1] - thetas[0], problem.gradient(trail.start)) > 0:
        return "Your method steps uphill, with the gradient. Check the sign of its update."
    if status == "diverged":
        return f"eta is too large for this method. Try {_eta(trail.eta / 10)}."
    if isinstance(problem, LeastSquares) and (rescale := _rescaling_advice(problem, math.inf)):
        return rescale
    if 0 < (high := steepest_curvature(trail)) < 0.01:
        return f"eta is too small. Try {_eta(trail.eta * min(0.5 / high, 1000))} with {more}."
    if step >= 20:
        earlier, later = np.array_split(losses[step // 2 :], 2)
        if np.allclose(thetas[step // 2], thetas[-1], rtol=1e-9, atol=0):
            return "Theta has stopped short of a flat place. Does your method's rate fade too fast?"
        if later.min() >= earlier.min() or np.mean(np.diff(later) > 0) > 0.4:
            return (
                "The loss is bouncing rather than falling. Shorter steps bounce less. "
                f"Try {_eta(trail.eta / 5)} with {more}."
            )
    return f"It has not settled yet. Try {more}."


def _wrong_gradient(trail: Trail, step: int) -> str:
    """Check the gradient at the start and where the loss first rose, for faults beyond eta."""
    if isinstance(trail.problem, LeastSquares):
        return ""
    check = _check(trail, 0)
    if check.mistake is None and (rise := _first_rise(trail.losses(step))):
        check = _check(trail, rise)
    if check.mistake in (None, "scale"):  # a multiple of the gradient acts like another eta
        return ""
    yours, slopes = np.nan_to_num([(row.yours, row.slope) for row in check.rows]).T
    if np.abs(yours - slopes).max() < 0.01 * np.abs(slopes).max():
        return ""
    fault = "Your steps point uphill" if yours @ slopes < 0 else "Your gradient is wrong"
    return (
        f"{fault}, and no eta cures that. {check.reason} "
        "Check the gradient with gd.check_gradient(loss, gradient, theta0)."
    )


def _check(trail: Trail, step: int) -> Check:
    def check() -> Check:
        return check_gradient(*trail.problem.functions, trail.thetas(step)[-1])

    if step:
        return trail.remember(("check", step), check)
    if trail.check_at_start is None:
        trail.check_at_start = check()
    return trail.check_at_start


def _first_rise(losses: Array) -> int | None:
    rose = losses[1:] > losses[:-1] + 1e-9 * np.abs(losses[:-1])
    return int(rose.argmax()) if rose.any() else None


def _moves(trail: Trail, step: int, rows: Array | list[int]) -> Array:
    """Return the steps that leave the given rows, in units where all rates are equal."""
    thetas, at = trail.thetas(step), np.asarray(rows, dtype=int)
    moves: Array = (thetas[at + 1] - thetas[at]) / np.sqrt(trail.eta)
    return moves.reshape(len(at), trail.start.size)


def _zigzags(trail: Trail, step: int) -> bool:
    if step < 2:
        return False
    before, last = _moves(trail, step, [step - 2, step - 1])
    return bool(before @ last < 0)


def _curvatures_seen(trail: Trail, step: int) -> Array:
    """Return eta times the curvature along the path, from how each step differs from the last."""
    if step < 2:
        return np.zeros(0)
    rows = np.geomspace(1, step - 1, 30).round() - 1
    before, after = _moves(trail, step, rows), _moves(trail, step, rows + 1)
    lengths = np.linalg.norm(before, axis=1)
    rounding = 1e-13 * np.linalg.norm(trail.thetas(step)[-1] / np.sqrt(trail.eta))
    seen: Array = np.linalg.norm(after - before, axis=1) / lengths
    seen[seen * lengths <= rounding] = 0
    return np.compress((lengths > rounding) & np.isfinite(seen), seen)


def steepest_curvature(trail: Trail) -> float:
    """Estimate eta times the largest curvature at the start, by power iteration."""
    return trail.remember("steepest", lambda: _power_iteration(trail))


def _power_iteration(trail: Trail) -> float:
    start, root, gradient = trail.start, np.sqrt(trail.eta), trail.problem.gradient
    direction = np.random.default_rng(0).normal(size=start.shape)
    here, size = gradient(start), 0.0
    # No curvature at all, or the domain's edge, makes NaN and so ends the search.
    with np.errstate(all="ignore"), suppress(InputError):
        for _ in range(min(10, 3 * start.size - 2)):
            move = root * direction / np.linalg.norm(direction)
            reach = 1e-6 * (np.abs(start).max() or 1) / np.abs(move).max()
            direction = root * (gradient(start + reach * move) - here) / reach
            size = float(np.linalg.norm(direction))
    return size if math.isfinite(size) else 0.0


def _ratio(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.0f}" if value < 1e9 else f"{value:.0e}"


def _eta(eta: Array) -> str:
    return f"eta = {_numbers(eta, digits=2)}"


def _numbers(values: Array, digits: int = 4) -> str:
    shown = [f"{value:.{digits}g}" for value in np.ravel(values)[:12]]
    return (
        shown[0] if len(shown) == 1 else f"[{', '.join(shown)}{', ...' * (np.size(values) > 12)}]"
    )
