"""What descent works on: a loss together with its gradient."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdutils.minimum import Minimum, curvatures_of
from gdutils.support.arrays import Array, InputError
from gdutils.support.functions import Function, Objective, as_function, as_function_of_theta
from gdutils.support.parameters import read_parameters
from gdutils.support.tables import Table, as_samples
from gdutils.support.text import listed


class Model(NamedTuple):
    """What a picture of the fit needs. `predict` takes theta and rows like those of `inputs`."""

    inputs: Table
    target: Table
    predict: Callable[[Any, Array], Any]
    is_linear: bool = False  # the fit is a sum of terms, one for each parameter
    classes: Sequence[str] = ()  # if the target is text: the labels that 0, 1, ... stand for


class Problem:
    """Any loss and its gradient, both functions of theta. `names` label the parameters.

    With `data=(x, y)` and `predict(theta, x)`, pictures show the fit too.

    >>> bowl = Problem(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))
    >>> bowl.loss(1)
    4.0
    """

    # If the loss is |residual_matrix @ (theta, 1)|², many steps can be taken at once.
    residual_matrix: Array | None = None
    intercept = False  # whether theta[0] is known to be one

    def __init__(
        self,
        loss: Function,
        gradient: Function,
        names: Sequence[str] = (),
        *,
        data: tuple[Any, Any] | None = None,
        predict: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        self.functions = (
            as_function_of_theta(loss, "loss"),
            as_function_of_theta(gradient, "gradient"),
        )
        self.names = [str(name) for name in ([names] if isinstance(names, str) else names)]
        self.model: Model | None = None
        if data is not None or predict is not None:
            if predict is None or not isinstance(data, tuple | list) or len(data) != 2:
                raise InputError("The fit picture needs both data=(x, y) and predict(theta, x).")
            y, classes = _as_codes(data[1])
            inputs, target = as_samples(data[0], y, x_name="x")
            inputs = inputs._replace(values=inputs.values.reshape(np.shape(data[0])))
            self.model = Model(inputs, target, as_function(predict, "predict"), classes=classes)

    def loss(self, theta: Any) -> float:
        """Return the loss at theta."""
        objective, flat = self.prepare(theta)
        with np.errstate(all="ignore"):
            return objective.loss(flat)

    def gradient(self, theta: Any) -> Any:
        """Return the gradient at theta, in theta's form."""
        objective, flat = self.prepare(theta)
        with np.errstate(all="ignore"):
            return objective.form.restore(objective.gradient(flat))

    def prepare(self, theta: Any, name: str = "theta") -> tuple[Objective, Array]:
        """Return the loss and gradient as functions of a flat vector, and theta as one."""
        form, flat = read_parameters(theta, name)
        if self.names and flat.size != len(self.names):
            raise InputError(
                f"{name} has length {flat.size}, but needs {len(self.names)}: "
                f"one number for each of {listed(self.names)}."
            )
        return Objective(*self.functions, form), flat

    @property
    def exact_minimum(self) -> Minimum | None:
        """The minimum, if a formula gives it. Otherwise it has to be searched for."""
        return None

    @property
    def labels(self) -> list[str]:
        """What pictures call the parameters."""
        return self.names

    def coefficients(self, theta: Array) -> dict[str, Array]:
        """Return the columns of the table that a run prints."""
        return {"theta": theta}

    def rescaled_curvatures(self, minimum: Minimum) -> Array:
        """Return the curvatures that the best choice of units for each parameter would give."""
        return curvatures_of(minimum.root / minimum.lengths, minimum.rank)


def _as_codes(y: Any) -> tuple[Any, list[str]]:
    """Number text labels in their sorted order. Return any other target as it is."""
    cells = np.ravel(np.asarray(y, dtype=object))
    if not all(isinstance(cell, str) for cell in cells) or not len(cells):
        return y, []
    codes = {label: code for code, label in enumerate(sorted(set(cells)))}
    return y.map(codes.get) if hasattr(y, "map") else [codes[c] for c in cells], list(codes)
