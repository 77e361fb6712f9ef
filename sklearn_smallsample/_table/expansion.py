"""From a table that has been read to numeric features: dummies, ranks and cycles."""

from typing import NamedTuple, cast

import numpy as np

from .._core import Array
from .._core.records import stored
from .kinds import UNSEEN, Dates, Kind, Labels
from .schema import Schema

_COMMON = 0.1  # From this share on, the commonest label can stand for the norm.
_QUARTER = 100  # In days, with room to spare.
YEAR, _WEEK = 365.2425, 7
_CYCLES = {YEAR: "year", _WEEK: "week", 1: "day"}

FLAGGED_GAPS = 3  # From so many on, that a value is missing is a feature.


@stored("features.one_hot")
class OneHot(NamedTuple):
    """The dummy of each label's code, and each dummy's share of the rows."""

    column: int
    dummies: Array
    shares: Array
    references: list[int]  # The dummy that is left out, if any.

    @classmethod
    def of(cls, column: int, codes: Array) -> OneHot:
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

    def suffixes(self, kind: Kind) -> list[str]:
        """Return what follows the column's name in each feature's."""
        labels = cast(Labels, kind).labels[: len(self.shares)]
        return [f"={each}" for k, each in enumerate(labels) if k not in self.references]


@stored("features.rank")
class Rank(NamedTuple):
    """A column of ordered labels."""

    column: int

    def expand(self, table: Array) -> Array:
        """Return the places in the order, with a gap for a label that has none."""
        codes = table[:, [self.column]]
        return np.where(codes == UNSEEN, np.nan, codes)

    def suffixes(self, kind: Kind) -> list[str]:
        """Return nothing to follow the column's name."""
        return [""]


@stored("features.calendar")
class Calendar(NamedTuple):
    """A column of days, and the cycles that it is fine enough to show."""

    column: int
    periods: list[float]
    has_weekend: bool

    @classmethod
    def of(cls, column: int, days: Array) -> Calendar:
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

    def suffixes(self, kind: Kind) -> list[str]:
        """Return what follows the column's name in each feature's."""
        waves = [
            f", {w} of {_CYCLES[p]}" for p in self.periods for w in ("sine", "cosine")
        ]
        return waves + [", weekend"] * self.has_weekend


@stored("features.expansion")
class Expansion(NamedTuple):
    """The columns that are kept, those whose gaps are flagged, and the expanded."""

    numeric: Array
    flagged: Array
    expanded: list[Calendar | OneHot | Rank]

    @classmethod
    def of(cls, table: Array, schema: Schema) -> Expansion:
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
        return cls(numeric, np.isnan(table).sum(axis=0) >= FLAGGED_GAPS, expanded)

    def apply(self, table: Array) -> Array:
        """Return the features, gaps and all."""
        parts = [table[:, self.numeric], np.isnan(table[:, self.flagged])]
        return np.concatenate(parts + [each.expand(table) for each in self.expanded], 1)

    def sources(self, schema: Schema) -> list[tuple[int, str]]:
        """Return each feature's column, and what follows that one's name in its own."""
        found = [(j, "") for j in np.flatnonzero(self.numeric).tolist()]
        found += [(j, ", missing") for j in np.flatnonzero(self.flagged).tolist()]
        for each in self.expanded:
            found += [
                (each.column, s) for s in each.suffixes(schema.kinds[each.column])
            ]
        return found
