"""The kind of each column, learned in ``fit``, by which later tables are read."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .columns import Column
from .kinds import DETECTORS, Dates, Ignored, Kind, Labels, Numbers


def kind_of(column: Column, weights: Array, may_ignore: bool = True) -> Kind:
    """Return how to read a column, of which each row counts by its weight."""
    for detect in DETECTORS:
        kind = detect(column, weights)
        if kind is not None and (may_ignore or not isinstance(kind, Ignored)):
            return kind
    return Labels.detect(column, weights)


@stored("schema")
class Schema(NamedTuple):
    """The kinds of a table's columns."""

    kinds: list[Kind]

    @classmethod
    def of(cls, columns: list[Column], weights: Array) -> Schema:
        """Learn from the rows that have any weight. A sole column is never left out."""
        if not weights.all():
            rows = np.flatnonzero(weights)
            columns, weights = [column.take(rows) for column in columns], weights[rows]
        return cls([kind_of(c, weights, len(columns) > 1) for c in columns])

    def positions(self, kind: type) -> list[int]:
        """Return the positions of the columns of one kind."""
        return [j for j, each in enumerate(self.kinds) if isinstance(each, kind)]

    def describe(self, names: Sequence[Hashable]) -> dict[Hashable, str]:
        """Return how each column is read."""
        return {name: k.description for name, k in zip(names, self.kinds, strict=True)}

    def read(self, columns: list[Column]) -> Array:
        """Return one number per cell: itself, its day, or its label's code."""
        table = np.empty((len(columns), columns[0].n_rows))
        for j, (column, kind) in enumerate(zip(columns, self.kinds, strict=True)):
            table[j] = kind.read(column)
        return table.T


def time_kind(column: Column) -> Dates | Numbers:
    """Return how to read a time axis. It is in UTC, which has no summer time."""
    column, ones = column._replace(categorical=False), np.ones(column.n_rows)
    if dates := Dates.detect(column, ones):
        return Dates(dates.format, zone=0.0)
    numbers = Numbers.detect(column, ones)
    return numbers._replace(has_levels=False) if numbers else Dates(zone=0.0)
