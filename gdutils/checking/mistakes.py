"""Name the mistake behind a wrong gradient, as a teacher would."""

import math

import numpy as np

from gdutils.checking.comparison import Row, Survey
from gdutils.checking.report import Mistake, parameter_names


def name_mistake(surveys: list[Survey]) -> tuple[Mistake, str]:
    """Return the kind of mistake and a likely cause. A pattern must hold in every survey."""
    rows = [row for survey in surveys for row in survey.measured]
    rows = [row for row in rows if row.wrong or math.isfinite(row.yours)]
    first = surveys[0]
    ratio = _common_ratio(rows)
    if ratio == 0:
        return "other", "Yours is zero everywhere: was it stored in an array of integers?"
    if ratio is not None and ratio < 0:
        size = "" if f"{ratio:.3g}" == "-1" else f" It is also {-ratio:.4g} times the true size."
        return "sign", (
            "Yours has the opposite sign in every component: is a subtraction the wrong way "
            f"round, such as y - prediction?{size}"
        )
    if ratio is not None:
        return "scale", f"Yours is {_times(ratio)} the true gradient in every component: " + (
            _cause_of(ratio)
        )
    if all(_is_shuffled(survey) for survey in surveys if survey.wrong):
        return "order", (
            "Yours has the right numbers in the wrong places: does it list the parameters in "
            "theta's order, and is a transpose missing?"
        )
    wrong = {row.members[0]: row for row in rows if row.wrong and len(row.members) == 1}
    if all(abs(row.yours - row.slope) < 1e-4 * abs(row.slope) for row in rows if row.wrong):
        hint = "The difference is slight: is a small penalty, or an epsilon in a log, left out?"
    elif not all(math.isfinite(row.yours) for row in rows):
        hint = "It is not finite where the loss is smooth: look for 0/0 or log(0)."
    else:
        hint = _hint(list(wrong.values()))
    if 2 * len(wrong) <= len(first.rows):
        names = parameter_names(first.theta.shape)
        listed = ", ".join(names[j] for j in sorted(wrong)[:5]) + ", ..." * (len(wrong) > 5)
        return "component", f"Yours is wrong in part: {listed or 'see the groups'}. {hint}"
    return "other", f"Yours differs from the true gradient, and by no single factor. {hint}"


def _common_ratio(rows: list[Row]) -> float | None:
    """Return c if yours = c * slope in all the rows."""
    known = [row for row in rows if row.allowance < 0.1 * abs(row.slope)]
    if not known:
        return None
    sharpest = min(known, key=lambda row: row.allowance / abs(row.slope))
    ratio = sharpest.yours / sharpest.slope
    doubt = sharpest.allowance / abs(sharpest.slope)
    for row in rows:
        allowance = max(1, abs(ratio)) * (row.allowance + doubt * abs(row.slope))
        if math.isfinite(row.slope) and not abs(row.yours - ratio * row.slope) <= allowance:
            return None
    return ratio if abs(ratio - 1) > 3 * doubt else None


def _times(ratio: float) -> str:
    return f"{ratio:.{9 if abs(ratio - 1) < 1e-3 else 4}g} times"


def _cause_of(ratio: float) -> str:
    count = max(ratio, 1 / ratio)
    if abs(count - round(count)) > 1e-3 * count or round(count) == 1:
        return "is a constant factor different in the loss and the gradient?"
    if round(count) == 2 and ratio < 1:
        return "did the square's 2 go missing?"
    if round(count) == 2:
        return "is there a 2 too many, or a 1/2 in the loss that cancels it?"
    if ratio > 1:
        return f"did you take a sum where the loss takes a mean over {round(count):,} samples?"
    return (
        f"is a factor of {round(count):,} from the chain rule missing, "
        "or did you take a mean where the loss takes a sum?"
    )


def _is_shuffled(survey: Survey) -> bool:
    """Tell whether each slope that yours gets wrong stands somewhere else in yours."""
    wrong = [row for row in survey.rows if row.wrong]
    spare = survey.yours.copy()
    spare[[row.members[0] for row in survey.rows if not row.wrong]] = np.nan
    for row in wrong:
        gaps = np.nan_to_num(np.abs(spare - row.slope), nan=np.inf)
        if gaps.min() > row.allowance:
            return False
        spare[gaps.argmin()] = np.nan
    # Among thousands of numbers, a loose match is no evidence.
    return len(wrong) > 1 and any(row.allowance * len(spare) < abs(row.slope) for row in wrong)


def _hint(wrong: list[Row]) -> str:
    ratio = _common_ratio(wrong)
    if ratio == 0:
        return "There it is zero: does a loop or a slice stop short?"
    if ratio is not None and f"{ratio:.3g}" == "-1":
        return "There it has the opposite sign."
    if ratio is not None and len(wrong) > 1:
        return f"There it is {_times(ratio)} the true slope."
    return "Is a term of the loss left out, or an inner derivative of the chain rule?"
