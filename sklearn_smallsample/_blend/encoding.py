"""From a table that has been read to complete numeric features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly
from .._core.moments import Scaling, observed_moments
from .._core.records import stored
from .._table.kinds import UNSEEN, Dates, Labels
from .._table.schema import Schema
from .filling import Filler

_FILLER_ROWS = 500  # More would hardly change a covariance.
_COMMON = 0.1  # From this share on, the commonest label can stand for the norm.
_QUARTER = 100  # In days, with room to spare.
YEAR, _WEEK = 365.2425, 7


@stored("features.one_hot")
class OneHot(NamedTuple):
    """The dummy of each label's code, and each dummy's share of the rows."""

    column: int
    dummies: Array
    shares: Array
    references: list[int]  # The dummy that is left out, if any.

    @classmethod
    def of(cls, column: int, codes: Array) -> "OneHot":
        """Learn from the codes of the training rows."""
        counts = np.bincount(codes.astype(int))
        shares = counts / counts.sum()
        references = [int(shares.argmax())] if shares.max() >= _COMMON else []
        return cls(column, np.arange(len(counts)), shares, references)

    def expand(self, table: Array) -> Array:
        """Return the dummies; their means for an unknown label."""
        codes = table[:, self.column]
        known, marks = codes >= 0, np.zeros((len(table), len(self.shares)))
        marks[known, self.dummies[codes[known].astype(int)]] = 1
        marks[~known] = self.shares
        return np.delete(marks, self.references, axis=1)


@stored("features.rank")
class Rank(NamedTuple):
    """A column of ordered labels."""

    column: int

    def expand(self, table: Array) -> Array:
        """Return the places in the order, with a gap for a label that has none."""
        codes = table[:, [self.column]]
        return np.where(codes == UNSEEN, np.nan, codes)


@stored("features.calendar")
class Calendar(NamedTuple):
    """A column of days, and the cycles that it is fine enough to show."""

    column: int
    periods: list[float]
    has_weekend: bool

    @classmethod
    def of(cls, column: int, days: Array) -> "Calendar":
        """Learn from the days of the training rows."""
        days = np.unique(days[~np.isnan(days)])
        finest = np.diff(days).min(initial=np.inf)
        has_hours = finest < _WEEK and len(np.unique((days % 1).round(5))) > 2
        shown = {YEAR: finest < _QUARTER, _WEEK: finest < _WEEK, 1: has_hours}
        return cls(column, [p for p in shown if shown[p]], bool(shown[_WEEK]))

    def expand(self, table: Array) -> Array:
        """Return the phase of each cycle, and the weekend."""
        days, parts = table[:, self.column], [table[:, :0]]
        for period in self.periods:
            turns = (np.floor(days) if period == _WEEK else days) / period
            parts += [wave(2 * np.pi * turns) for wave in (np.sin, np.cos)]
        if self.has_weekend:
            parts.append(np.where(np.isnan(days), np.nan, (days + 3) % _WEEK >= 5))
        return np.column_stack(parts)


@stored("features.expansion")
class Expansion(NamedTuple):
    """The columns that are kept, those whose gaps are flagged, and the expanded."""

    numeric: Array
    flagged: Array
    expanded: list[Calendar | OneHot | Rank]

    @classmethod
    def of(cls, table: Array, schema: Schema) -> "Expansion":
        """Learn from distinct rows."""
        expanded: list[Calendar | OneHot | Rank] = []
        for j, kind in enumerate(schema.kinds):
            if isinstance(kind, Dates):
                expanded.append(Calendar.of(j, table[:, j]))
            elif isinstance(kind, Labels):
                expanded.append(
                    Rank(j) if kind.is_ordered else OneHot.of(j, table[:, j])
                )
        numeric = ~np.isin(np.arange(table.shape[1]), schema.positions(Labels))
        return cls(numeric, np.isnan(table).sum(axis=0) >= 3, expanded)

    def apply(self, table: Array) -> Array:
        """Return the features, gaps and all."""
        parts = [table[:, self.numeric], np.isnan(table[:, self.flagged])]
        return np.hstack(parts + [each.expand(table) for each in self.expanded])


@stored("features")
@dataclass(frozen=True, eq=False)
class Encoder:
    """Expands dates and labels, drops constants, and fills the gaps."""

    expansion: Expansion
    scaling: Scaling
    training: Array

    @classmethod
    def of(cls, table: Array, schema: Schema) -> "Encoder":
        """Learn from distinct rows."""
        expansion = Expansion.of(table, schema)
        X = expansion.apply(table)
        scaling = observed_moments(X)
        return cls(
            expansion, scaling, X[evenly(len(X), _FILLER_ROWS)][:, scaling.scale > 0]
        )

    @property
    def kept(self) -> Array:
        """A mask of the expanded columns that vary."""
        return self.scaling.scale > 0

    def unseen(self, table: Array) -> Array:
        """Return a mask of the cells that hold a label that ``fit`` never saw."""
        return (table == UNSEEN) & ~self.expansion.numeric

    def is_foreign(self, table: Array) -> Array:
        """Return a mask of the rows with a new label, or a change in a constant."""
        is_changed = self.scaling.departs(self.expansion.apply(table))
        return is_changed | self.unseen(table).any(axis=1)

    @cached_property
    def _filler(self) -> Filler:
        """Fitted at the first gap, which for many tables never comes."""
        return Filler.of(self.training)

    def features(self, table: Array) -> Array:
        """Return complete features: at least one, even if nothing varies."""
        X = self.expansion.apply(table)[:, self.kept]
        if not X.shape[1]:
            return np.zeros((len(X), 1))
        return self._filler.fill(X) if np.isnan(X).any() else X
