"""Read a student's features and target, with a name for each column."""

from typing import Any, NamedTuple

from gdutils.support.arrays import Array, InputError, as_numbers, column_label

LARGEST_VALUE = 1e100  # leaves room to square and sum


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
    refuse_reordered_rows(X, y, x_name)
    return features, target


def refuse_reordered_rows(X: Any, y: Any, x_name: str) -> None:
    """Catch two parts of one pandas table, of which only one has been sorted or shuffled."""
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or X.index.equals(y.index):
        return
    if set(X.index) == set(y.index):
        raise InputError(
            f"{x_name} and y have the same row labels in another order, and rows are paired by "
            "position. Take both from the table after it has been sorted or shuffled."
        )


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
    return Table(table, [str(column_label(values, (0, j))) for j in range(width)])
