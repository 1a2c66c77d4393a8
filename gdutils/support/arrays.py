"""Turn what people type into clean float arrays, or say what is wrong with it."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[np.float64]]
Function = Callable[[Any], Any]

LARGEST_VALUE = 1e100  # leaves room to square and sum


class InputError(ValueError):
    """A fault in an argument, as opposed to one raised inside a student's function."""


def as_numbers(values: Any, name: str) -> Array:
    """Return a finite float copy of a number, list, array, Series or DataFrame."""
    try:
        cells = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} have different lengths.") from None
    if cells.size == 0:
        raise InputError(f"{name} is empty.")
    if cells.dtype.kind in "cmM":
        raise InputError(f"{name} must hold real numbers, not {cells.dtype}.")
    try:
        numbers = cells.astype(float)
    except (TypeError, ValueError):
        numbers = np.array([_read_cell(values, name, cells, at) for at in np.ndindex(cells.shape)])
        numbers = numbers.reshape(cells.shape)
    if hasattr(values, "filled"):  # a masked array
        numbers[np.ma.getmaskarray(values)] = np.nan
    if not np.isfinite(numbers).all():
        at = tuple(np.argwhere(~np.isfinite(numbers))[0])
        missing = np.isnan(numbers[at])
        fault = f"{name} is {'missing (NaN)' if missing else 'infinite'}{_place(values, at)}."
        if missing and name in ("X", "x", "y"):
            fault += " Drop such rows first, with df.dropna() in pandas."
        raise InputError(fault)
    return numbers


def _read_cell(values: Any, name: str, cells: Any, at: tuple[int, ...]) -> float:
    cell = cells.item(at)
    if str(cell) in ("None", "<NA>", "NaT"):
        return np.nan
    try:
        return float(cell)
    except (TypeError, ValueError):
        fault = f"{name} holds {cell!r:.60}{_place(values, at)}, which is not a number."
    column = _column(values, at)
    if not isinstance(cell, str) or column is None:
        raise InputError(fault)
    if re.fullmatch(r"-?[\d.,]*\d", cell):
        cure = 'If it is meant as one, give pd.read_csv decimal="," or thousands=",".'
    elif any(re.fullmatch(r"[-+\d. eE]*\d ?", str(other)) for other in cells[:, *at[1:]][:1000]):
        cure = (
            f"You can mend it with df[{column!r}] = "
            f'pd.to_numeric(df[{column!r}], errors="coerce") and then df = df.dropna().'
        )
    else:
        cure = "Leave the column out, or turn its categories into numbers with pd.get_dummies."
    raise InputError(f"{fault} {cure}")


def _column(values: Any, at: tuple[int, ...]) -> Any:
    if hasattr(values, "columns"):
        label = values.columns[at[1]]
        return label.item() if isinstance(label, np.generic) else label
    return getattr(values, "name", None)


def _place(values: Any, at: tuple[int, ...]) -> str:
    if not at:
        return ""
    place = f" in row {at[0]} (counting from 0)"
    if hasattr(values, "iloc") and str(values.index[at[0]]) != str(at[0]):
        place += f", labelled {values.index[at[0]]}"
    column = _column(values, at)
    if column is not None:
        return f"{place}, column {column!r}"
    return f"{place}, column {at[1]}" if len(at) > 1 else place


def as_table(values: Any, name: str) -> tuple[Array, list[str]]:
    """Return data as one row per sample, with a name for each column."""
    table = as_numbers(values, name)
    if table.ndim not in (1, 2):
        raise InputError(f"{name} needs one row per sample, but has shape {table.shape}.")
    if max(table.max(), -table.min()) > LARGEST_VALUE:
        raise InputError(f"{name} holds values beyond {LARGEST_VALUE:g}. Use larger units.")
    table = table.reshape(len(table), -1)
    width = table.shape[1]
    labels = [_column(values, (0, j)) for j in range(width)]
    plain = [name.lower()] if width == 1 else [f"x{j + 1}" for j in range(width)]
    return table, [
        p if label is None else str(label) for label, p in zip(labels, plain, strict=True)
    ]


def as_column(values: Any, name: str) -> tuple[Array, str]:
    """Return one number per sample, given flat, as a column or as a row, and its name."""
    table, labels = as_table(values, name)
    if 1 not in table.shape:
        raise InputError(f"{name} needs one number per sample, but has shape {table.shape}.")
    return table.ravel(), labels[0] if len(labels) == 1 else name


def as_positive(values: Any, name: str, shape: tuple[int, ...] = ()) -> Array:
    """Return one positive number, or one for each place in `shape`."""
    numbers = as_numbers(values, name)
    if numbers.min() <= 0:
        raise InputError(f"{name} must be positive, not {numbers.min():g}.")
    if numbers.size == 1:
        return numbers.reshape(())
    if numbers.squeeze().shape != tuple(length for length in shape if length != 1):
        raise InputError(
            f"{name} has shape {numbers.shape}. Give one number, or one per parameter: {shape}."
        )
    return numbers.reshape(shape)


def as_count(value: Any, name: str, least: int = 0) -> int:
    """Return a whole number; 1e4 is one."""
    number = as_numbers(value, name)
    if number.size != 1 or number.item() < least or number.item() % 1:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r:.40}.")
    return int(number.item())


def as_function(function: Any, name: str) -> Function:
    """Catch `loss(theta)` passed where `loss` was meant."""
    if not callable(function):
        raise InputError(f"{name} must be a function, such as {name} rather than {name}(theta).")
    return function  # type: ignore[no-any-return]


def loss_at(loss: Function, theta: Array) -> float:
    """Call a student's loss on a copy of theta, and insist on one number."""
    value = _call(loss, theta, ())
    if isinstance(value, float):
        return float(value)
    number = _returned(value, "The loss")
    if number.size != 1:
        raise InputError(
            f"The loss must return one number, shape (), but for theta of shape {theta.shape} "
            f"it returned shape {number.shape}. Is a sum or a mean missing?"
        )
    return float(number.item())


class ShapeError(InputError):
    """A result that should have theta's shape has another."""


def like_theta(value: Any, theta: Array, source: str) -> Array:
    """Return a copy of a student's result, which must have theta's shape."""
    numbers = _returned(value, source)
    if numbers.shape == theta.shape:
        return numbers
    if numbers.size == theta.size == 1:
        return numbers.reshape(theta.shape)
    raise ShapeError(
        f"{source} returned shape {numbers.shape}, but theta has shape {theta.shape}. "
        "They must match: look for a column such as y of shape (n, 1), or a missing sum."
    )


def gradient_at(gradient: Function, theta: Array) -> Array:
    """Call a student's gradient on a copy of theta, and insist on theta's shape."""
    return like_theta(_call(gradient, theta, theta.shape), theta, "The gradient")


def _call(function: Function, theta: Array, shape: tuple[int, ...]) -> Any:
    """Give NaN outside the domain, as NumPy does, also where the math module would raise."""
    try:
        return function(theta.copy()[()])
    except (ArithmeticError, ValueError) as error:
        outside = re.match("math domain error|expected a .* got", str(error))
        if isinstance(error, ValueError) and not outside and np.isfinite(theta).all():
            raise
        return np.full(shape, np.nan)


def _returned(value: Any, source: str) -> Array:
    if value is None:
        raise InputError(f"{source} returned None. Is a return missing?")
    try:
        numbers = np.asarray(value)
        if numbers.dtype.kind == "c":  # the root of a negative number: outside the domain
            return np.where(numbers.imag == 0, numbers.real, np.nan)
        return numbers.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{source} must return numbers, not {value!r:.60}.") from None
