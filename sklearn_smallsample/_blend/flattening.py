"""A curve that flattens toward the edge of the data goes on flattening beyond it."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._core.moments import moments
from .._core.records import stored

_CLEAR_BEND = 2.5  # A t statistic. Less bent too many straight lines in simulations.
_SPARE_ROWS = 10  # With fewer rows than this to spare, no bend can be told.


def _flat_sides(data: Dataset, folds: Folds) -> Array:
    """Return, per column, a t statistic that is positive if y flattens as it rises."""
    n, p = data.X.shape
    if n < p + _SPARE_ROWS:
        return np.zeros(p)
    root = np.sqrt(data.weights / data.weights.mean())[:, None]
    Z = moments(data.X, data.weights).apply(data.X)
    design = root * np.c_[np.ones(n), Z]
    wanted = root * np.c_[data.Y - data.Y[0], Z * Z]
    coef = np.linalg.solve(design.T @ design + 1e-9 * np.eye(p + 1), design.T @ wanted)
    rest = wanted - design @ coef
    sizes = np.linalg.norm(rest, axis=0)
    rest *= reciprocal(sizes * (sizes > 1e-6 * np.linalg.norm(wanted, axis=0)))
    r = rest[:, 0] @ rest[:, 1:]
    freedom = (n - p - 2) * folds.n_blocks / n
    return -np.sign(coef[1:, 0]) * r * np.sqrt(freedom / np.maximum(1 - r * r, 1e-9))


@stored("blend.flattening")
class Flattening(NamedTuple):
    """Past these ends, a column grows only as a log. Infinite ends change nothing."""

    low: Array
    high: Array
    span: Array

    @classmethod
    def of(cls, data: Dataset, folds: Folds) -> Flattening:
        """Find the columns, and the side of each, where a line clearly overshoots."""
        low = data.X.min(axis=0)
        high = data.X.max(axis=0)
        side = _flat_sides(data, folds)
        return cls(
            np.where(side < -_CLEAR_BEND, low, -np.inf),
            np.where(side > _CLEAR_BEND, high, np.inf),
            np.where(high > low, high - low, 1.0),
        )

    def apply(self, X: Array) -> Array:
        """Return X with the values beyond the ends drawn in."""
        inside = np.minimum(np.maximum(X, self.low), self.high)
        if not np.count_nonzero(beyond := X - inside):
            return X
        return inside + np.copysign(
            self.span * np.log1p(abs(beyond) / self.span), beyond
        )
