"""Turn what people type into clean float arrays, or say what is wrong with it."""

import sys
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[np.float64]]

EPS = float(np.finfo(float).eps)  # the share of a number that rounding may change


class InputError(ValueError):
    """A fault in an argument, as opposed to one raised inside a student's function."""


def as_numbers(values: Any, name: str) -> Array:
    """Return a finite float copy of a number, list, array, Series or DataFrame."""
    if type(values) in (int, float) and abs(values) <= sys.float_info.max:  # at a fifth of the cost
        return np.array(float(values))
    try:
        cells = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} have different lengths.") from None
    if cells.size == 0:
        raise InputError(f"{name} is empty.")
    if cells.dtype.kind == "c":
        raise InputError(f"{name} must hold real numbers, not {cells.dtype}.")
    if cells.dtype.kind in "mM":  # NumPy would turn dates into nanoseconds without a word
        cells = cells.astype(f"{cells.dtype.kind}8[us]").astype(object)
    try:
        numbers = cells.astype(float)
    except OverflowError:
        raise InputError(f"{name} holds a number that is too large for a float.") from None
    except (TypeError, ValueError):
        numbers = np.array([_read_cell(values, name, cells, at) for at in np.ndindex(cells.shape)])
        numbers = numbers.reshape(cells.shape)
    if hasattr(values, "filled"):  # a masked array
        numbers[np.ma.getmaskarray(values)] = np.nan
    if not np.isfinite(numbers).all():
        at = tuple(np.argwhere(~np.isfinite(numbers))[0])
        fault = "missing (NaN)" if np.isnan(numbers[at]) else "infinite"
        raise InputError(f"{name} is {fault}{_place(values, at)}.")
    return numbers


def _read_cell(values: Any, name: str, cells: Any, at: tuple[int, ...]) -> float:
    cell = cells.item(at)
    if str(cell) in ("None", "<NA>", "NaT"):
        return np.nan
    try:
        return float(cell)
    except (TypeError, ValueError):
        shown = repr(cell) if isinstance(cell, str) else str(cell)
    raise InputError(f"{name} holds {shown:.60}{_place(values, at)}, but needs real numbers.")


def column_label(values: Any, at: tuple[int, ...]) -> Any:
    """Return the pandas name of the column that holds a cell, or None."""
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
    label = column_label(values, at)
    if label is not None:
        return f"{place}, column {label!r}"
    return f"{place}, column {at[1]}" if len(at) > 1 else place


def as_positive(values: Any, name: str, shape: tuple[int, ...] = ()) -> Array:
    """Return one positive number, or one for each place in `shape`."""
    numbers = as_numbers(values, name)
    if (least := numbers.flat[numbers.argmin()]) <= 0:
        raise InputError(f"{name} must be positive, not {least:g}.")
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
