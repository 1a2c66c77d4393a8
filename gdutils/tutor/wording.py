"""The checkers' sentences. A pattern is stated as a fact, and its possible sources as questions."""

import math
from collections.abc import Sequence

from gdutils.support.text import digits_to_tell, listed, number
from gdutils.tutor.mistakes import TIGHT, Pattern

GRADIENT = {
    "right": "Your gradient matches the measured slopes of the loss.",
    "not_finite": "The loss is not finite at this theta. Try a theta inside its domain, and look "
    "for missing values in its data.",
    "gradient_not_finite": "Yours is not finite where the loss is smooth: look for 0/0 or log(0).",
    "random_loss": "The loss is random: it gave two values for the same theta. Try fixing the "
    "seed, or the batch, inside it.",
    "random_gradient": "Your gradient changes from call to call at the same theta. If it draws a "
    "batch, try fixing the batch. If not, look for something that it keeps between calls.",
    "growing_gradient": "Your gradient changes from call to call at the same theta: each call adds "
    "the same amount. Does it add into an array that is never set back to zero?",
    "constant_loss": "The loss does not depend on theta: it gave the same value at every theta "
    "that was tried. Does it read a variable from outside in place of its argument?",
    "constant_gradient": "Your gradient gave the same numbers at another theta, where the slopes "
    "differ. Does it read a variable from outside in place of its argument?",
    "saturated": "Yours is right nearer to zero but not around theta, and further out the loss is "
    "not finite. It may be losing its digits here, as log(1 - sigmoid(z)) does for a large z. Try "
    "a smaller theta, or write the loss with np.logaddexp.",
    "borderline": "Yours differs by little more than float32 rounding would explain. Try float64 "
    "data. If it is that already, look for a very small term that is left out.",
    "kink": "The loss has a kink here, so no one gradient is true. Try another theta.",
    "kink_in": "The loss has a kink here in {name}: its slope is {left} on the left and {right} on "
    "the right, so no one gradient is true. Try another theta.",
    "edge": "This theta is at the edge of a domain: the loss or the gradient stops being finite, "
    "so there is no slope to compare. Try another theta.",
    "noise": "The slopes are too small to tell from noise: the loss is flat, jumpy or coarsely "
    "rounded here. Try float64 throughout, or another theta.",
    "partly": "Nothing that could be measured is wrong, but rounding leaves too much doubt about "
    "{names} to vouch for it. Try standardised float64 data, or another theta.",
    "one_point": "Yours matches at this theta, but could not be compared at a second one, and one "
    "point proves little. Try another theta too.",
    "column": "Your gradient passes with a flat theta of shape {flat}, but not with this one, of "
    "shape {shape}. A column minus a flat array broadcasts to a square. Use theta.ravel(), or give "
    "y the shape (n, 1) too.",
}

LOOP = {
    "right": "Your loop took the steps of gradient descent in every trial.",
    "raised": "Your loop raised {error}",
    "uncalled": "The gradient is a function. Call it at the current theta: gradient(theta).",
    "endless": "Your loop was stopped: it had not ended after {calls:,} calls of the gradient, "
    "with n_iters = {n_iters}. Does it count its steps, and stop at n_iters?",
    "unreadable": "Your loop must return the last theta, of shape {shape}, or a history with a row "
    "for each step. It returned {result}.",
    "unused": "Your loop never called the gradient that it was given. Does it call another one?",
    "elsewhere": "Your loop first asked for the gradient at {asked}, not at the start. Does it "
    "replace the theta that it is given, or change it before the first gradient?",
    "sign": "Your step goes uphill, with the gradient. Subtract eta times the gradient.",
    "without_eta": "Your step has the right direction, but eta is left out.",
    "eta_twice": "Your step has the right direction, but eta is used twice.",
    "scale": "Your step has the right direction, but is {factor} times as long as eta times the "
    "gradient. Use the eta that is given, once, with no other factor.",
    "recorded": "Your loop asks for the gradient at all the right places, so its steps are right. "
    "But it returns {result}, not {right}. Does it keep and return theta itself?",
    "ends": "With n_iters = {n_iters}, your loop ends at {result}, not {right}. It gives no result "
    "for fewer steps, so the first wrong step cannot be shown.",
    "stale": "This step uses the gradient at {asked}, where theta no longer is. Ask for the "
    "gradient inside the loop, at the current theta.",
    "not_kept": "The new theta is lost: the gradient is asked for at the start every time. "
    "Assign the new theta to the variable that the next step reads, and return that variable.",
    "one_by_one": "Later components see the new values of earlier ones. Take the whole gradient "
    "first, and then change every component.",
    "component": "{pattern} The other components take the right step.",
    "other": "This is not theta - eta * gradient(theta). {pattern}",
    "count": "Your steps are right, but with n_iters = {n_iters} you end after {taken}. Look at "
    "the range, and at where the return and any append stand.",
    "rows": "Your steps are right, but with n_iters = {n_iters} your history has {rows} rows. Keep "
    "one for each step, in order, and the start too if you like.",
    "integers": "From a start of integers, your steps are cut off to whole numbers: you end at "
    "{result}, not {right}. Begin with theta = np.array(theta, dtype=float).",
    "same_array": "Every row of your history is the same array, changed in place. Make a new one "
    "in each step: theta = theta - ..., not theta -= ...",
    "start_changed": "Your steps are right, but they change the caller's start in place. Make a "
    "new array in each step: theta = theta - ..., not theta -= ...",
}

ANSWER = {
    "not_attempted": "Not attempted yet: replace the ... and run this cell again.",
    "helper": "Your function calls {helper}, which reads the {argument} of another cell and not "
    "your argument {argument}. Write the formula out with your own arguments.",
    "unused": "Your function never uses its argument {argument}, and it reads {names} from other "
    "cells. Work from the arguments, which change from test to test.",
    "unbound": "A variable needs a first value before it is read. If it has to last from one step "
    "to the next, set it once, above the loop.",
    "none": "Your function returned None. Is a return missing?",
    "kind": "Your result should be a real number, or real numbers in one array.",
    "part": "Item {j} of your result, counting from 0, is an array where one number is needed. "
    "Does something stand outside a mean or a sum that belongs inside it?",
    "shape": "Your result is {got}, not {right}.",
    "reduce": "Its {reduce} along axis {axis} would be right: combine the samples.",
    "not_finite": "Your result holds NaN or infinity: look for 0/0, log(0) or a negative root.",
    "unchanged": "You return what you were given, unchanged. Return the new values.",
    "differs": "Your result differs from the right one.",
    "no_pattern": "Your result differs from the right one, by no single factor or offset.",
    "bare": "Your answer failed one of the tests.",
}


def describe(pattern: Pattern, names: Sequence[str], yours: str, right: str) -> str:
    """State a pattern, or return nothing if there is none. `yours` starts the sentence."""
    if pattern.kind == "order":
        return f"{yours} has the right numbers in the wrong places."
    if pattern.varies:
        return (
            f"{yours} is {_times(pattern)} {right} here, but the factor changes from one input to "
            "another."
        )
    relation = ""
    if pattern.factor == 0:
        relation = "is zero"
    elif pattern.factor and math.isclose(pattern.factor, -1, rel_tol=TIGHT):
        relation = "has the opposite sign"
    elif pattern.factor and pattern.factor < 0:
        relation = f"has the opposite sign, and is {_times(pattern)} {right}"
    elif pattern.factor:
        relation = f"is {_times(pattern)} {right}"
    elif pattern.offset:
        relation = f"is too {'large' if pattern.offset > 0 else 'small'} by "
        relation += number(abs(pattern.offset))
    if pattern.wrong:
        where = f"{yours} is wrong in part: {listed([names[j] for j in pattern.wrong])}."
        return f"{where} There it {relation}." if relation else where
    where = " in every component" if len(names) > 1 else ""
    if pattern.factor == 0:
        where = " everywhere"
    return f"{yours} {relation}{where}." if relation else ""


def describe_gradient(pattern: Pattern, names: Sequence[str]) -> str:
    """State the pattern in a wrong gradient, and ask about its usual sources."""
    fact = describe(pattern, names, "Yours", "the true gradient")
    fact = fact or "Yours differs from the true gradient, and by no single factor."
    if pattern.kind == "order":
        return f"{fact} Does it list the parameters in theta's order, and is a transpose missing?"
    if pattern.varies:
        return f"{fact} Is the derivative of an outer function, such as a root or a log, missing?"
    if pattern.factor == 0:
        return f"{fact} Does a loop or a slice stop short, or is it stored in an array of integers?"
    if pattern.factor and pattern.factor < 0:
        return f"{fact} Is a subtraction the wrong way round, such as y - prediction?"
    if pattern.factor:
        return f"{fact} {sources_of(pattern.factor)}"
    return f"{fact} Look for a term that is extra or left out, or a missing inner derivative."


def sources_of(factor: float) -> str:
    """Ask about what usually gives such a factor. It is never certain which one did."""
    if math.isclose(factor, 0.5, rel_tol=TIGHT):
        return "Did the square's 2 go missing?"
    if math.isclose(factor, 2, rel_tol=TIGHT):
        return "Is there a 2 too many, or a 1/2 in the loss that cancels it?"
    if factor > 1:
        return "Look for a sum where the loss takes a mean, or a constant from the chain rule."
    return "Look for a mean where the loss takes a sum, or a constant from the chain rule."


def _times(pattern: Pattern) -> str:
    size = abs(pattern.factor or 0)
    return f"{number(size, digits_to_tell(size, 1))} times"
