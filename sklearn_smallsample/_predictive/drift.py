"""How far the truth may drift from a model, where no held-out row has been.

Nothing in the training rows can show that, so the rates are those that gave the best
interval scores beyond the data on the broad and design tables.
"""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal, row_keys
from .._core.dataset import Dataset
from .._core.moments import Scaling, moments
from .calibration import OutputPrediction
from .novelty import Novelty
from .replicates.agreement import cluster_errors

_TOWARD_LINE = 1.2  # Of the model's gap from a straight line, on the line's side only.
_SLOPE = 0.47  # Of the line's rise beyond the data, if it explains none of y.
_PER_SD = 0.15  # Held-out RMSEs for each SD by which a column is out of range.
_PER_LOG = 2.0  # And for each factor of e by which a row is further than any was.
_FARTHEST = 100.0  # Beyond this, a distance only shows that an exact relation broke.
# From a mean absolute error to a variance; and a model that took the cells' own
# effects for signal errs by those too.
_NEW_CELL = np.pi / 2 * 1.5
_RIDGES = np.geomspace(1e-3, 3, 8)


class _Line(NamedTuple):
    """A ridge regression on standardised columns, and the share of y that it misses."""

    intercept: float
    slopes: Array
    unexplained: float

    @classmethod
    def of(cls, Z: Array, y: Array, weights: Array) -> _Line:
        """Choose the penalty by leave-one-out."""
        share = weights / weights.sum()
        root, intercept = np.sqrt(share), share @ y
        U, sizes, axes = np.linalg.svd(Z * root[:, None], full_matrices=False)
        target = root * (y - intercept)
        kept = sizes**2 / (sizes**2 + _RIDGES[:, None])
        room = np.maximum(1 - share - kept @ (U * U).T, 1e-9)
        losses = (((target - kept * (target @ U) @ U.T) / room) ** 2).sum(axis=1)
        slopes = sizes / (sizes**2 + _RIDGES[losses.argmin()]) * (target @ U) @ axes
        return cls(intercept, slopes, min(losses.min() / (target @ target or 1.0), 1.0))


def _between_cells(Z: Array, data: Dataset, novelty: Novelty) -> float:
    """Return the variance that a new cell of a design adds to that of a known one."""
    if np.median(novelty.held_out):
        return 0.0  # The held-out rows were new themselves.
    cells = np.unique(row_keys(Z), return_inverse=True)[1]
    if not 1 < cells.max() + 1 < len(Z):
        return 0.0
    counted = Dataset(Z, data.Y, np.ones(len(Z)))
    within, across = cluster_errors(counted, cells)
    return max(float(across[0] ** 2 - within[0] ** 2), 0.0) * _NEW_CELL


class Drift(NamedTuple):
    """One output's drift, from the training rows' range and their line."""

    scaling: Scaling
    low: Array
    high: Array
    line: _Line
    rmse: float
    furthest: float
    between_cells: float
    caution: float

    @classmethod
    def of(cls, data: Dataset, novelty: Novelty, rmse: float, caution: float) -> Drift:
        """Prepare. ``caution`` scales what the line says."""
        scaling, X = moments(data.X, data.weights), data.X
        line = _Line.of(Z := scaling.apply(X), data.y, data.weights)
        cells, ends = _between_cells(Z, data, novelty), (X.min(axis=0), X.max(axis=0))
        return cls(scaling, *ends, line, rmse, novelty.furthest, cells, caution)

    def variances(self, X: Array, new: OutputPrediction) -> tuple[Array, Array]:
        """Return the downward and the upward variance at new rows."""
        line, unit = self.line, reciprocal(self.scaling.scale)
        excess = (X - X.clip(self.low, self.high)) * unit
        outside, relative = np.abs(excess).max(axis=1), new.distance / self.furthest
        slope = _SLOPE * self.caution * line.unexplained**0.25 * (excess @ line.slopes)
        unseen = (_PER_SD * outside) ** 2 + (
            _PER_LOG * np.log(relative.clip(1, _FARTHEST))
        ) ** 2
        both = slope**2 + self.rmse**2 * unseen
        both += self.between_cells * np.minimum(4 * relative, 1) ** 2
        gap = line.intercept + self.scaling.apply(X) @ line.slopes - new.mean
        gap *= _TOWARD_LINE * self.caution * np.minimum(outside, 1)
        return both + np.minimum(gap, 0) ** 2, both + np.maximum(gap, 0) ** 2
