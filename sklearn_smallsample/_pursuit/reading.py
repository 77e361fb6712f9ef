"""A table with labels, text or dates, as the features that a pursuit projects."""

from typing import NamedTuple

import numpy as np

from .._core import Array, Table
from .._core.cells import refuse_cells
from .._core.records import stored
from .._table.columns import Column
from .._table.expansion import Expansion
from .._table.kinds import UNSEEN, Ignored, Labels
from .._table.schema import Schema


@stored("pursuit.reader")
class Reader(NamedTuple):
    """The kinds of the columns, and the features that they make."""

    schema: Schema
    expansion: Expansion

    @classmethod
    def of(cls, columns: list[Column], weights: Array) -> Reader:
        """Learn from the rows that have any weight."""
        schema = Schema.of(columns, weights)
        table = schema.read(
            [column.take(np.flatnonzero(weights)) for column in columns]
        )
        expansion = Expansion.of(np.unique(table, axis=0), schema)
        numeric, none = expansion.numeric.copy(), np.zeros(len(columns), bool)
        numeric[schema.positions(Ignored)] = False
        if (
            not (expansion := expansion._replace(numeric=numeric, flagged=none))
            .apply(table)
            .size
        ):
            raise ValueError("X has no column that says anything about a new row.")
        return cls(schema, expansion)

    def read(self, X: Table, columns: list[Column]) -> Array:
        """Return one number per cell. Only an unordered label may be missing."""
        table = self.schema.read(columns)
        is_gap = np.isnan(table)
        for j, kind in enumerate(self.schema.kinds):
            if isinstance(kind, Labels) and kind.is_ordered:
                if (is_new := table[:, j] == UNSEEN).any():
                    cell = columns[j].by_row(np.arange(len(columns[j].cells)))[is_new][
                        0
                    ]
                    columns[j].refuse(cell, "has no place in the order of the labels.")
            elif isinstance(kind, Ignored | Labels):
                is_gap[:, j] = False
        advice = (
            "NaN is not supported. Fill the gaps first, for example with KPCAImputer"
        )
        refuse_cells(is_gap, X, "X", advice)
        return table

    def names(self, columns: list[str]) -> list[str]:
        """Return the features' names."""
        return [
            f"{columns[j]}{suffix}" for j, suffix in self.expansion.sources(self.schema)
        ]

    def by_column(self, shares: Array) -> Array:
        """Add up the features' shares for each column."""
        sources = [j for j, _ in self.expansion.sources(self.schema)]
        return np.bincount(sources, shares, len(self.schema.kinds))
