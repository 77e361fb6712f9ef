"""Tables of mixed types, column by column: numbers, dates and labels."""

import re
from collections.abc import Hashable
from datetime import UTC, timedelta
from numbers import Number
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array

from .._core import Array, Table
from .._core.cells import refuse_cells, refuse_text

_QUARTER = re.compile(r"(\d{4})[ -]?Q([1-4])")


class Column(NamedTuple):
    """Floats, or else objects with None for a gap."""

    name: Hashable
    values: Array
    categorical: bool = False

    @property
    def label(self) -> str:
        """How an error refers to it."""
        return f"X column {self.name!r}"

    @property
    def holds_dates(self) -> bool:
        """Whether its first value is a date, a time stamp or a period."""
        first = next((value for value in self.values if value is not None), None)
        return hasattr(first, "year")


def clean(values: Table) -> Array:
    """Return floats, or objects with every kind of missing value as None.

    Durations become days.
    """
    values = np.asarray(values)
    if values.dtype.kind in "fiub":
        return values.astype(float, copy=False)
    if values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "D")
    cells = values.astype(object)
    for i, cell in enumerate(cells):
        if not isinstance(cell, str) and str(cell).lower() in ("nan", "nat", "<na>"):
            cells[i] = None
        elif isinstance(cell, timedelta):
            cells[i] = cell.total_seconds() / 86400
    return cells


def read_columns(X: Table, min_rows: int = 1) -> list[Column]:
    """Split a DataFrame, array or list of rows into columns."""
    if not nw.dependencies.is_into_dataframe(X):
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
            X = np.array(X, dtype=object)  # Or the numbers would turn into text too.
        X = check_array(
            X, dtype=None, ensure_all_finite=False, ensure_min_samples=min_rows
        )
        return [Column(j, clean(values)) for j, values in enumerate(X.T)]
    frame = nw.from_native(X, eager_only=True)
    check_array(np.broadcast_to(0.0, frame.shape), ensure_min_samples=min_rows)
    columns = []
    for series in frame.iter_columns():
        if series.dtype.is_numeric():
            values = series.to_numpy()
        else:
            values = np.fromiter(series.to_list(), object)
        categorical = series.dtype in (nw.Categorical, nw.Enum)
        columns.append(Column(series.name, clean(values), categorical))
    return columns


def as_numbers(column: Column, advice: str = "") -> Array:
    """Return floats with NaN for a gap. Text, dates and infinity are refused."""
    try:
        numbers = column.values.astype(float, copy=False)
    except (TypeError, ValueError):
        refuse_text(column.values, column.label, advice)
        raise
    refuse_cells(np.isinf(numbers), None, column.label, "infinity is not supported")
    return numbers


def is_numeric(column: Column) -> bool:
    """Return whether every value is a number, or the text of one."""
    try:
        column.values.astype(float, copy=False)
    except (TypeError, ValueError):
        return False
    return True


def _moment(value: Table) -> Table:
    if hasattr(value, "to_timestamp"):
        return value.to_timestamp()
    if getattr(value, "tzinfo", None):
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, str) and (match := _QUARTER.fullmatch(value.strip())):
        return f"{match[1]}-{3 * int(match[2]) - 2:02d}"
    return value.removesuffix("Z") if isinstance(value, str) else value


def as_times(column: Column) -> Array:
    """Return numbers as they are, and dates or ISO text as days since 1970."""
    if is_numeric(column):
        return as_numbers(column)
    try:
        moments = np.array([_moment(v) for v in column.values], dtype="datetime64[us]")
    except ValueError as error:
        raise ValueError(
            f"{column.label} cannot be read as times ({error}). Use numbers, dates, "
            "or text such as '2024-03-31', '2024-03' or '2024Q1'."
        ) from None
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def as_labels(values: Table, name: str = "A label column") -> Array:
    """Return text, with "" for a gap. 1, 1.0 and True are the same label."""

    def label(value: Table) -> str:
        if value is None or value != value:
            return ""
        is_whole = isinstance(value, Number | np.bool_) and value % 1 == 0  # type: ignore[operator]
        return str(int(value)) if is_whole else str(value)

    values = np.asarray(values)
    if values.size != len(values):
        raise ValueError(f"{name} needs one label per row, got shape {values.shape}.")
    values = values.ravel()
    exact = values if values.dtype.kind in "iu" else clean(values)
    return np.array([label(value) for value in exact.tolist()], dtype=str)


def codes(labels: Array, known: Array) -> Array:
    """Return each label's position among the sorted known ones, or -1."""
    return np.where(np.isin(labels, known), np.searchsorted(known, labels), -1)
