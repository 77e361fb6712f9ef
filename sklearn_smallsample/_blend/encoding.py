"""From a table that has been read to complete numeric features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core import Array
from .._core.arrays import evenly
from .._core.moments import Scaling, observed_moments
from .._core.records import stored
from .._table.expansion import Expansion
from .._table.schema import Schema
from .filling import Filler

_FILLER_ROWS = 500  # More would hardly change a covariance.


@stored("features")
@dataclass(frozen=True, eq=False)
class Encoder:
    """Expands dates and labels, drops constants, and fills the gaps."""

    expansion: Expansion
    scaling: Scaling
    training: Array

    @classmethod
    def of(cls, table: Array, schema: Schema) -> Encoder:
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

    def departs(self, table: Array) -> Array:
        """Return a mask of the rows with a change in a constant."""
        return self.scaling.departs(self.expansion.apply(table))

    @cached_property
    def _filler(self) -> Filler:
        """Fitted at the first gap, which for many tables never comes."""
        return Filler.of(self.training)

    def features(self, table: Array) -> Array:
        """Return complete features: at least one, even if nothing varies."""
        X = self.expansion.apply(table)[:, self.kept]
        if not X.shape[1]:
            return np.zeros((len(X), 1))
        return self._filler.fill(X) if np.count_nonzero(np.isnan(X)) else X
