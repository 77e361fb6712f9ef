"""A Gaussian process on the user's columns, for uncertainty that rows share."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly, in_batches
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._gp.columnwise import Columnwise
from .._gp.evidence import Effort, learn_in_blocks
from .._gp.kernels import Kernel, Prior, Scaled
from .._gp.noise import SharedNoise
from .._gp.process import Process
from .._gp.profiles import Linear
from .._gp.warp import Warp
from .._optimize.acquisition import Belief
from .._predictive.warps import InputWarp
from .._table.expansion import FLAGGED_GAPS
from .._table.kinds import Labels
from .._table.schema import Schema

MAX_ROWS = 5000
_SCALING_ROWS = 2000
_FLAG = 2.0  # How far a gap is from a value, in SDs.
_EFFORT = Effort(rows=300, part=300, tol=0.1)
# These did best on simulated experiments and on the arylation pool. The odds are the
# prior's for a few columns, and are shared out among more.
_RATE, _AMPLITUDE = 1.1, Prior(100.0, 2.0)
_TREND = Prior(1.0, 4.0)  # A line, so that a clear trend goes on beyond the rows.
_NUMBER_ODDS, _LABEL_ODDS, _FEW_COLUMNS = 2.0, 0.1, 6


def unordered_labels(schema: Schema) -> list[int]:
    """Return the positions of the columns whose values are only equal or not."""
    return [
        j
        for j, k in enumerate(schema.kinds)
        if isinstance(k, Labels) and not k.is_ordered
    ]


class Coordinates(NamedTuple):
    """The numbers, unskewed and standardised; flags of their gaps; labels' codes."""

    numbers: list[int]
    flagged: list[int]
    labels: list[int]
    middles: Array  # They stand in for gaps.
    warp: InputWarp

    @classmethod
    def of(cls, schema: Schema, rows: Array, *candidates: Array) -> Coordinates:
        """Learn from the training rows, and the scales also from any candidates."""
        gaps, table = np.isnan(rows).sum(axis=0), np.vstack([rows, *candidates])
        flagged = np.flatnonzero((gaps >= FLAGGED_GAPS) & (gaps < len(rows))).tolist()
        varies = np.fmax.reduce(table) > np.fmin.reduce(table)
        labels = [j for j in unordered_labels(schema) if varies[j]]
        numbers = [j for j in np.flatnonzero(varies).tolist() if j not in labels]
        # Sorted, so that the order of the rows does not matter.
        X, middles = table[:, numbers], np.nanmedian(table[:, numbers], axis=0)
        X = np.sort(np.where(np.isnan(X), middles, X), axis=0)
        X = X[evenly(len(X), _SCALING_ROWS)]
        warp = InputWarp.of(X, np.ones(len(X)), True)
        return cls(numbers, flagged, labels, middles, warp)

    @property
    def n_numeric(self) -> int:
        """How many coordinates come before the labels'."""
        return len(self.numbers) + len(self.flagged)

    def apply(self, table: Array) -> Array:
        """Return the rows' coordinates: at least one."""
        X = table[:, self.numbers]
        X = self.warp.apply(np.where(np.isnan(X), self.middles, X))
        flags = _FLAG * np.isnan(table[:, self.flagged])
        X = np.hstack([X, flags, np.nan_to_num(table[:, self.labels], nan=-1)])
        return X if X.size else np.zeros((len(X), 1))


class Surface(NamedTuple):
    """The process, which may be on a warp of y."""

    coordinates: Coordinates
    process: Process
    warp: Warp | None

    @classmethod
    def of(
        cls, rows: Dataset, coordinates: Coordinates, warps: bool = False
    ) -> Surface:
        """Fit to rows as they were read."""
        data = rows.with_features(coordinates.apply(rows.X))
        n_labels = len(coordinates.labels)
        p, noise = data.X.shape[1], data.weights.mean() / data.weights
        odds = _NUMBER_ODDS * (_LABEL_ODDS / _NUMBER_ODDS) ** (n_labels / p)
        odds *= min(1, _FEW_COLUMNS / p)
        effects = Columnwise(odds, _RATE, 1.0, Prior(odds, 0.5, 1.0), n_labels)
        trend = Linear((np.arange(p) < p - n_labels) / p)
        start: Kernel = Scaled(effects, _AMPLITUDE.median, _AMPLITUDE)
        start = start + Scaled(trend, _TREND.median, _TREND)
        kernel, _, shared_odds, warp = learn_in_blocks(
            start, data, noise, _EFFORT, warps
        )
        shared = None
        if shared_odds:
            shared = SharedNoise(Folds.of(data).blocks, noise, shared_odds)
        Y = warp.apply(data.Y) if warp else data.Y
        return cls(coordinates, Process.fit(kernel, data.X, Y, noise, shared), warp)

    def moments(self, table: Array) -> Array:
        """Return the process's means and SDs at these rows, before any noise."""

        def both(rows: Array) -> Array:
            belief = Belief.of(self.process, self.coordinates.apply(rows))
            return np.column_stack([belief.mean, np.sqrt(belief.variance)])

        return in_batches(both, table, len(self.process.X) // 8 + 1).T
