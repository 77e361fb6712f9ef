"""The kind of each column, learned in ``fit``, by which later tables are read."""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from .._core import Array
from .._core.records import stored
from .columns import Column, as_labels, as_numbers, as_times, codes

_FORMATTED = re.compile(r"[-+\d\s,./:%$€£¥]+")


class Kind(Protocol):
    """A way to read a column."""

    def read(self, column: Column, strict: bool) -> Array:
        """Return one number per cell.

        Unless ``strict``, new words in a column that was always text count as gaps.
        """


def _leniently(read: Callable[[Column], Array], column: Column) -> Array:
    """Read with NaN for a cell that cannot be read."""
    with suppress(ValueError):
        return read(column)
    values = np.full(len(column.values), np.nan)
    for i in range(len(values)):
        with suppress(ValueError):
            values[i] = read(column._replace(values=column.values[i : i + 1]))[0]
    return values


@stored("column.numbers")
class Numbers(NamedTuple):
    """Numbers, booleans and durations, as themselves."""

    is_text: bool = False

    def read(self, column: Column, strict: bool) -> Array:
        is_lenient = self.is_text and not strict
        return _leniently(as_numbers, column) if is_lenient else as_numbers(column)


@stored("column.dates")
class Dates(NamedTuple):
    """Dates, as days since 1970."""

    is_text: bool = False

    def read(self, column: Column, strict: bool) -> Array:
        is_lenient = self.is_text and not strict
        return _leniently(as_times, column) if is_lenient else as_times(column)


@stored("column.labels")
class Labels(NamedTuple):
    """Labels, as their positions among the sorted known ones; -1 for a new one."""

    labels: Array

    def read(self, column: Column, strict: bool) -> Array:
        return codes(as_labels(column.values), self.labels)


@stored("column.empty")
class Empty(NamedTuple):
    """A column that had no value in ``fit``, and is all gaps ever after."""

    def read(self, column: Column, strict: bool) -> Array:
        return np.full(len(column.values), np.nan)


def _kind_of(column: Column, rows: Array) -> Kind:
    is_float = column.values.dtype == float
    if is_float and not column.categorical and not np.isnan(column.values).all():
        return Numbers()
    labels = np.unique(as_labels(column.values[rows]))
    if not any(labels):
        return Empty()
    if column.categorical:
        return Labels(labels)
    if column.holds_dates:
        return Dates()
    if not all(isinstance(value, Hashable) for value in column.values):
        return Numbers()  # Reading it reports the list or dict in it.
    distinct = column._replace(values=labels[labels != ""].astype(object))
    is_text = any(isinstance(value, str) for value in column.values)
    numeric = np.isfinite(_leniently(as_numbers, distinct)).mean()
    # A stray word among many numbers is a mistake, which reading the column reports.
    if numeric == 1 or (numeric > 0.8 and len(labels) > 10):
        return Numbers(is_text)
    if not numeric and np.isfinite(_leniently(as_times, distinct)).all():
        return Dates(is_text)
    formatted = [str(label) for label in labels if _FORMATTED.fullmatch(label)]
    if len(formatted) > max(10, rows.sum() / 2):
        raise ValueError(
            f"{column.label} holds formatted numbers or dates, such as "
            f"{formatted[0]!r}. Convert them, or make the column categorical."
        )
    return Labels(labels)


@stored("schema")
class Schema(NamedTuple):
    """The kinds of a table's columns."""

    kinds: list[Kind]

    @classmethod
    def of(cls, columns: list[Column], rows: Array) -> "Schema":
        """Learn from the rows where the mask ``rows`` is true."""
        return cls([_kind_of(column, rows) for column in columns])

    def positions(self, kind: type) -> list[int]:
        """Return the positions of the columns of one kind."""
        return [j for j, each in enumerate(self.kinds) if isinstance(each, kind)]

    def read(self, columns: list[Column], strict: bool = False) -> Array:
        """Return one number per cell: itself, its day, or its label's code."""
        table = np.empty((len(columns[0].values), len(columns)))
        for j, (column, kind) in enumerate(zip(columns, self.kinds, strict=True)):
            table[:, j] = kind.read(column, strict)
        return table
