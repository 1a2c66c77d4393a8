"""Read a student's features and target, and refuse a table that was read in wrongly."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from gdutils.support.arrays import Array, InputError, as_numbers, column_label

LARGEST_VALUE = 1e100  # leaves room to square and sum
YEARS = range(1800, 2101)  # the numbers that people do use as column names
FEWEST_ADDENDS = 3  # not counting zeros: with two, data as plain as 0, 1, 2, 3 has a total
EXACT_TOTAL = 1e-5  # a cell this close to a sum is no coincidence
ROUNDED_TOTAL = 0.01  # how far a total may be from the sum of the rounded cells above it
STANDS_OUT = 2.5  # times the largest other cell; data that doubles at each row reaches only 2


class Table(NamedTuple):
    """Clean data: one row per sample, and a name for each column."""

    values: Array
    names: list[str]


def as_samples(X: Any, y: Any, x_name: str = "X") -> tuple[Table, Table]:
    """Return the features, and the target as a table of one column."""
    if isinstance(X, Table) and isinstance(y, Table):
        return X, y
    features, target = _as_table(X, x_name), as_column(y, "y")
    rows = len(target.values)
    if len(features.values) != rows:
        hint = f" Try {x_name}.T." if features.values.shape[1] == rows else ""
        raise InputError(f"{x_name} has {len(features.values)} rows but y has {rows}.{hint}")
    for row, rest in ((rows - 1, slice(-1)), (0, slice(1, None))):
        if rows > FEWEST_ADDENDS and _holds_totals([target, features], row, rest):
            raise InputError(
                f"Row {row} (counting from 0) holds the totals of the other rows, as in a "
                "spreadsheet. If it is a real sample, move it to the middle. If not, drop it:\n"
                f"    df = df.iloc[{':-1' if row else '1:'}]"
            )
    return features, target


def as_column(values: Any, name: str) -> Table:
    """Return one number per sample, given flat, as a column or as a row."""
    table, names = _as_table(values, name)
    if 1 not in table.shape:
        raise InputError(f"{name} needs one number per sample, but has shape {table.shape}.")
    return Table(table.reshape(-1, 1), names if len(names) == 1 else [name])


def _as_table(values: Any, name: str) -> Table:
    table = as_numbers(values, name)
    if table.ndim not in (1, 2):
        raise InputError(f"{name} needs one row per sample, but has shape {table.shape}.")
    if max(table.max(), -table.min()) > LARGEST_VALUE:
        raise InputError(f"{name} holds values beyond {LARGEST_VALUE:g}. Use larger units.")
    table = table.reshape(len(table), -1)
    width = table.shape[1]
    if column_label(values, (0, 0)) is None:
        return Table(table, [name.lower()] if width == 1 else [f"x{j + 1}" for j in range(width)])
    labels = [column_label(values, (0, j)) for j in range(width)]
    _refuse_data_as_labels(labels, table, name)
    return Table(table, [str(label) for label in labels])


def _refuse_data_as_labels(labels: list[Any], table: Array, name: str) -> None:
    """Catch a file with no header, whose first row pandas has taken for the column names."""
    # pandas tells equal names apart by adding .1, .2 and so on.
    number = re.compile(r"\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)(\.\d+)?\s*")
    matches = [number.fullmatch(label) if isinstance(label, str) else None for label in labels]
    if not all(matches):
        return
    for match, column in zip(filter(None, matches), table.T, strict=True):
        value, low, high = float(match[1]), column.min(), column.max()
        fits_in = 2 * low - high <= value <= 2 * high - low
        if fits_in and value not in YEARS and not np.isin(column, (0, 1)).all():
            raise InputError(
                f"A column of {name} is named {match[0]!r}, which looks like one of its values. If "
                "the file has no header, its first row was lost: give pd.read_csv header=None, and "
                'names=["x", "y"] or the like. If that really is its name, rename the column.'
            )


def _holds_totals(tables: list[Table], row: int, rest: slice) -> bool:
    """Tell whether a row has the sum of the rest in some columns, and their mean in the others."""
    any_sum = False
    for column in (column for table in tables for column in table.values.T):
        cell, total = column[row], column[rest].sum()
        is_sum = math.isclose(cell, total, rel_tol=EXACT_TOTAL)
        if not is_sum and math.isclose(cell, total, rel_tol=ROUNDED_TOTAL):
            is_sum = abs(cell) > STANDS_OUT * np.abs(column[rest]).max()
        is_mean = math.isclose(cell, total / (len(column) - 1), rel_tol=ROUNDED_TOTAL)
        if not (is_sum or is_mean):
            return False
        any_sum |= bool(is_sum and total and np.count_nonzero(column[rest]) >= FEWEST_ADDENDS)
    return any_sum
