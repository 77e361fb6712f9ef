"""The shape of a model's errors, once their size has been divided out."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .._core import Array
from .._core.arrays import block_means
from .._core.dataset import Dataset
from .conformal import upper_bound, weighted_quantile

# With this many rows, half of the offset, and of the skew, that they show is believed.
_OFFSET_ROWS, _SKEW_ROWS = 20, 40
_FEW_BLOCKS = 8  # So few cannot rank a tenth of the errors, and are taken as normal.


class ErrorShape(NamedTuple):
    """An error is ``offset`` plus a size times ``skew``, or minus a size over it."""

    offset: float
    skew: float
    sizes: Array
    weights: Array
    n_blocks: int
    shared: float  # The blocks' share of the variance, which only so many witness.

    @classmethod
    def of(cls, errors: Array, data: Dataset) -> ErrorShape:
        """Learn from the held-out errors of rows with blocks."""
        w, worth = data.weights / data.weights.sum(), data.worth
        offset = weighted_quantile(errors, w, 0.5) * worth / (worth + _OFFSET_ROWS)
        errors, skew, shared = errors - offset, 1.0, 0.0
        below, above = (w * side for side in (errors < 0, errors > 0))
        if below @ errors**2 and above @ errors**2:
            ratio = np.divide(
                *(np.average(errors**2, weights=s) for s in (above, below))
            )
            skew = ratio ** (0.25 * worth / (worth + _SKEW_ROWS))
        if errors.any() and (data.has_blocks or data.n_blocks <= _FEW_BLOCKS):
            blocks = np.unique(np.asarray(data.blocks), return_inverse=True)[1]
            shared = w @ block_means(errors[:, None], blocks, w)[blocks, 0] ** 2
            shared /= w @ errors**2
        sizes = np.maximum(errors / skew, -errors * skew)
        return cls(float(offset), float(skew), sizes, w, data.n_blocks, float(shared))

    def _reach(self, level: float) -> float:
        """Return the size that this share of new errors stays under."""
        if not level:
            return 0.0
        z = ndtri((1 + level) / 2)
        size = z * np.sqrt(self.weights @ self.sizes**2)
        if self.n_blocks > _FEW_BLOCKS:
            ranked = upper_bound(self.sizes, level, self.weights)
            largest = weighted_quantile(self.sizes, self.weights, 1.0)
            size = ranked if ranked < np.inf else max(size, largest)
        t = stdtrit(max(self.n_blocks - 1, 1), (1 + level) / 2)
        return size * np.sqrt(self.shared * (t / z) ** 2 + 1 - self.shared)

    def quantiles(self, levels: Array) -> Array:
        """Return the quantiles of a new error. They are finite at any level."""
        reach = np.array(
            [self._reach(abs(2 * level - 1)) for level in levels.round(14)]
        )
        return self.offset + np.where(
            levels > 0.5, reach * self.skew, -reach / self.skew
        )
