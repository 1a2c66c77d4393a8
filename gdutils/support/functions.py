"""Call a student's loss and gradient, and say what is wrong with the way they are written."""

import inspect
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from gdutils.support.arrays import Array, InputError
from gdutils.support.parameters import Form, returned_numbers

Function = Callable[[Any], Any]

# The math module's own words for log(-1) and the like: before Python 3.14, and since.
OUTSIDE_DOMAIN = re.compile(
    "math domain error|expected (a (positive|nonnegative|finite) input|argument value >"
    "|a number (in range from|between) -1).*, got"
)


def as_function(function: Any, name: str) -> Callable[..., Any]:
    """Catch `loss(theta)` passed where `loss` was meant."""
    if not callable(function):
        raise InputError(f"{name} must be a function, such as {name} rather than {name}(theta).")
    return function  # type: ignore[no-any-return]


def required_arguments(function: Callable[..., Any]) -> list[str]:
    """Return the names of the arguments that a call must give by position."""
    try:
        arguments = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return []
    return [a.name for a in arguments if a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD]


def as_function_of_theta(function: Any, name: str) -> Function:
    """Catch a function that needs more than theta."""
    needed = required_arguments(as_function(function, name))
    if len(needed) > 1:
        raise InputError(
            f"The {name} must be a function of theta alone, but it takes ({', '.join(needed)}). "
            "Wrap it, as in one of these examples:\n"
            "    lambda theta: f(theta, X, y)  # if the other arguments are data\n"
            "    lambda theta: f(theta[0], theta[1])  # if each argument is a parameter"
        )
    return function  # type: ignore[no-any-return]


class Objective:
    """A student's loss and gradient as functions of a flat vector, which they cannot change.

    One function that returns the pair (loss, gradient) may stand for both.
    """

    def __init__(self, loss: Function, gradient: Function, form: Form) -> None:
        self.functions, self.form = (loss, gradient), form
        self._paired: tuple[bytes, Any] | None = None  # a gradient that came with the last loss

    def loss(self, theta: Array) -> float:
        """Return the loss, which must be one number. Outside its domain it is NaN."""
        value = self._call(self.functions[0], theta)
        if isinstance(value, float):
            return float(value)
        if self._is_pair(value):
            value, self._paired = value[0], (theta.tobytes(), value[1])
        elif isinstance(value, tuple):
            raise InputError(
                "The loss must return one number, not a tuple. A function that returns "
                "(loss, gradient) works if you pass it twice, as the loss and as the gradient."
            )
        number = returned_numbers(value, "The loss")
        if number.size != 1:
            advice = "Return the loss first." if self._paired else "Is a sum or a mean missing?"
            raise InputError(
                f"The loss must return one number, shape (), but for theta of shape "
                f"{self.form.shape} it returned shape {number.shape}. {advice}"
            )
        return float(number.item())

    def gradient(self, theta: Array) -> Array:
        """Return the gradient, which must have theta's form. Outside its domain it is NaN."""
        paired, self._paired = self._paired, None
        if paired and paired[0] == theta.tobytes():
            return self.form.flatten(paired[1], "The gradient")
        value = self._call(self.functions[1], theta)
        if value is math.nan:
            return np.full(theta.size, np.nan)
        return self.form.flatten(value[1] if self._is_pair(value) else value, "The gradient")

    def both(self, theta: Array) -> tuple[float, Array]:
        """Return the loss and then the gradient: a backward pass may rely on a forward one."""
        return self.loss(theta), self.gradient(theta)

    def probe_loss(self, theta: Array) -> float:
        """Return the loss at a point of our choosing, where it is free to fail."""
        try:
            return self.loss(theta)
        except Exception:
            return math.nan

    def probe_gradient(self, theta: Array) -> Array:
        """Return the gradient at a point of our choosing."""
        return self.probe_both(theta)[1]

    def probe_both(self, theta: Array) -> tuple[float, Array]:
        """Return the loss and the gradient at a point of our choosing."""
        try:
            return self.both(theta)
        except Exception:
            return math.nan, np.full(theta.size, np.nan)

    def _is_pair(self, value: Any) -> bool:
        loss, gradient = self.functions
        return loss == gradient and isinstance(value, tuple | list) and len(value) == 2

    def _call(self, function: Function, theta: Array) -> Any:
        """Give NaN outside the domain, as NumPy does, also where the math module would raise."""
        try:
            return function(self.form.restore(theta))
        except (ArithmeticError, ValueError) as error:
            outside = OUTSIDE_DOMAIN.match(str(error))
            if isinstance(error, ValueError) and not outside and np.isfinite(theta).all():
                raise
            return math.nan
