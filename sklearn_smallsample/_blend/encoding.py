"""From a table that has been read to complete numeric features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import OneHotEncoder

from .._core import Array
from .._core.arrays import evenly
from .._core.moments import Scaling, observed_moments
from .._core.records import stored
from .._impute.estimator import KPCAImputer
from .._table.schema import Dates, Labels, Schema

_MAX_CATEGORIES = 30
_IMPUTER_ROWS, _IMPUTER_COLUMNS = 500, 100  # Beyond these it would outlast the fit.
_YEAR, _QUARTER, _WEEK = 365.2425, 100, 7  # In days; the second, with room to spare.


@stored("features.one_hot")
class OneHot(NamedTuple):
    """The dummy of each label's code. Last is that of a new label, or -1 for none."""

    column: int
    dummies: Array

    @classmethod
    def of(cls, column: int, encoder: OneHotEncoder, n_labels: int) -> "OneHot":
        """Tabulate an encoder that was fitted to the codes."""
        marks = encoder.transform(np.r_[:n_labels, -1.0][:, None])
        return cls(column, np.where(marks.any(axis=1), marks.argmax(axis=1), -1))

    def expand(self, table: Array) -> Array:
        """Return the dummies, with gaps for an unknown label. Two labels need one."""
        own = self.dummies[table[:, self.column].astype(int)][:, None]
        marks = np.where(own < 0, np.nan, own == np.arange(self.dummies.max() + 1))
        return marks[:, 1:] if marks.shape[1] == 2 else marks


@stored("features.calendar")
class Calendar(NamedTuple):
    """A column of days, and the least step between two of them."""

    column: int
    finest: float

    def expand(self, table: Array) -> Array:
        """Return the season and the weekend, where the dates are that fine."""
        days, parts = table[:, self.column], [table[:, :0]]
        if self.finest < _QUARTER:
            parts += [wave(2 * np.pi * days / _YEAR) for wave in (np.sin, np.cos)]
        if self.finest < _WEEK:
            parts.append(np.where(np.isnan(days), np.nan, (days + 3) % _WEEK >= 5))
        return np.column_stack(parts)


@stored("features.expansion")
class Expansion(NamedTuple):
    """The columns that are kept, those whose gaps are flagged, and the expanded."""

    numeric: Array
    flagged: Array
    expanded: list[Calendar | OneHot]

    @classmethod
    def of(cls, table: Array, schema: Schema) -> "Expansion":
        """Learn from distinct rows."""
        expanded: list[Calendar | OneHot] = []
        for j in schema.positions(Dates):
            steps = np.diff(np.unique(table[:, j]))
            expanded.append(Calendar(j, float(np.fmin.reduce(steps, initial=np.inf))))
        for j in (labelled := schema.positions(Labels)):
            encoder = OneHotEncoder(
                sparse_output=False,
                handle_unknown="infrequent_if_exist",
                min_frequency=2,
                max_categories=_MAX_CATEGORIES,
            ).set_output(transform="default")
            n_labels = int(table[:, j].max()) + 1
            expanded.append(OneHot.of(j, encoder.fit(table[:, [j]]), n_labels))
        numeric = ~np.isin(np.arange(table.shape[1]), labelled)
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
            expansion, scaling, X[evenly(len(X), _IMPUTER_ROWS)][:, scaling.scale > 0]
        )

    @property
    def kept(self) -> Array:
        """A mask of the expanded columns that vary."""
        return self.scaling.scale > 0

    def is_foreign(self, table: Array) -> Array:
        """Return a mask of the rows that change what never varied."""
        return self.scaling.departs(self.expansion.apply(table))

    @cached_property
    def imputer(self) -> KPCAImputer:
        """Fitted at the first gap, which for many tables never comes."""
        return KPCAImputer(time=None).set_output(transform="default").fit(self.training)

    def features(self, table: Array) -> Array:
        """Return complete features: at least one, even if nothing varies."""
        X = self.expansion.apply(table)[:, self.kept]
        if not X.shape[1]:
            return np.zeros((len(X), 1))
        if not (gaps := np.isnan(X)).any():
            return X
        if X.shape[1] > _IMPUTER_COLUMNS:
            return np.where(gaps, self.scaling.mean[self.kept], X)
        return self.imputer.transform(X)
