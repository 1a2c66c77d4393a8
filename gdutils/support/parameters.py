"""Flatten a student's parameters into one vector, and give them back in their own form."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gdutils.support.arrays import Array, InputError, as_numbers

FLOAT = np.dtype(float)


class ShapeError(InputError):
    """A result that should have theta's shape has another."""


class ArrayForm:
    """Parameters in one number or one array."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self.size: int = math.prod(shape)

    def restore(self, flat: Array) -> Any:
        """Return a copy of a flat vector in this form."""
        if flat.shape == self.shape:  # the usual form, and this runs twice in every step
            return flat.copy()
        return flat.reshape(self.shape).copy() if self.shape else flat[0]

    def flatten(self, result: Any, source: str, name: str = "theta") -> Array:
        """Return a flat copy of what a student's function returned in this form."""
        if type(result) is np.ndarray and result.shape == self.shape and result.dtype == FLOAT:
            return result.flatten()  # the usual result, at half the cost
        numbers = returned_numbers(result, source)
        if numbers.shape != self.shape and not numbers.size == self.size == 1:
            raise ShapeError(
                f"{source} returned shape {numbers.shape}, but {name} has shape {self.shape}. "
                "They must match. Print the shapes on the way there, to see where it goes astray."
            )
        return numbers.ravel()

    def names(self, name: str = "theta") -> list[str]:
        """Name each number, in flat order."""
        return [f"{name}{list(at) if at else ''}" for at in np.ndindex(self.shape)]


class PartsForm:
    """Parameters in a dict, or in a tuple or list of unlike arrays."""

    def __init__(self, kind: type, parts: dict[Any, "Form"]) -> None:
        self._kind, self._parts = kind, parts
        self._ends = np.cumsum([part.size for part in parts.values()])
        self.size: int = int(self._ends[-1])
        self.shape: tuple[int, ...] = (self.size,)

    def restore(self, flat: Array) -> Any:
        """Return a copy of a flat vector in this form."""
        values = [
            part.restore(flat[end - part.size : end])
            for part, end in zip(self._parts.values(), self._ends, strict=True)
        ]
        if self._kind is dict:
            return dict(zip(self._parts, values, strict=True))
        return getattr(self._kind, "_make", self._kind)(values)  # a named tuple has _make

    def flatten(self, result: Any, source: str, name: str = "theta") -> Array:
        """Return a flat copy of what a student's function returned in this form."""
        given = dict(enumerate(result)) if isinstance(result, tuple | list) else result
        if not isinstance(given, Mapping) or set(given) != set(self._parts):
            found = f"the parts {list(given)}" if isinstance(given, Mapping) else f"{result!r:.40}"
            raise ShapeError(
                f"{source} returned {found}, but {name} is a {self._kind.__name__} with the parts "
                f"{list(self._parts)}. Return one of the same form."
            )
        parts = self._parts.items()
        return np.concatenate([p.flatten(given[k], source, self._name(k, name)) for k, p in parts])

    def names(self, name: str = "theta") -> list[str]:
        """Name each number after its part, in flat order."""
        return [n for key, part in self._parts.items() for n in part.names(self._name(key, name))]

    def _name(self, key: Any, name: str) -> str:
        return key if isinstance(key, str) and name == "theta" else f"{name}[{key!r}]"


Form = ArrayForm | PartsForm


def read_parameters(theta: Any, name: str) -> tuple[Form, Array]:
    """Return the form of a student's parameters, and their values as a flat vector."""
    if not _has_parts(theta):
        numbers = as_numbers(theta, name)
        return ArrayForm(numbers.shape), numbers.ravel()
    kind = dict if isinstance(theta, Mapping) else type(theta)
    items = theta.items() if kind is dict else enumerate(theta)
    read = {key: read_parameters(part, f"{name}[{key!r}]") for key, part in items}
    if not read:
        raise InputError(f"{name} is empty.")
    form = PartsForm(kind, {key: form for key, (form, _) in read.items()})
    return form, np.concatenate([flat for _, flat in read.values()])


def _has_parts(theta: Any) -> bool:
    if not isinstance(theta, tuple | list):
        return isinstance(theta, Mapping)
    try:
        np.shape(theta)
    except ValueError:  # the parts differ in shape
        return True
    return hasattr(theta, "_make") or any(isinstance(part, Mapping) for part in theta)


def returned_numbers(result: Any, source: str) -> Array:
    """Return a float copy of a student's result. It may hold NaN and infinity."""
    if result is None:
        raise InputError(f"{source} returned None. Is a return missing?")
    try:
        numbers = np.asarray(result)
        if numbers.dtype.kind == "c":  # the root of a negative number: outside the domain
            return np.where(numbers.imag == 0, numbers.real, np.nan)
        return numbers.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{source} must return numbers, not {result!r:.60}.") from None
