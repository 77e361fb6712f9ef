"""The least and the greatest value that y can take, as far as the data shows them."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from .._core import Array
from .._core.arrays import row_keys
from .._core.dataset import Dataset
from .._core.records import stored

_UNLIKELY = np.log(0.05)  # The chance under which an absence counts as evidence.
_SHRINKING = 2.5  # The z statistic from which errors count as shrinking toward an end.
_CEILINGS = (1.0, 100.0)  # Of shares and of percentages.


def _piles_up(heights: Array) -> bool:
    """Return whether the least height is far more common than the other values."""
    sizes = np.unique(heights, return_counts=True)[1]
    if len(sizes) < 5:
        return False
    return bool(sizes[0] >= max(3, 0.05 * len(heights), 3 * sizes[1:4].max()))


def _keeps_off(heights: Array, predicted: Array, n_blocks: int) -> bool:
    """Return whether the rows' heights above some end show that it is a limit."""
    sizes, share = np.abs(heights - predicted), n_blocks / len(heights)
    if not (sizes.any() and np.ptp(predicted)):
        return False
    # In a unit whose squares neither vanish nor overflow.
    heights, predicted, sizes = np.array([heights, predicted, sizes]) / sizes.max()
    # Even noise would have carried some rows across, or the errors shrink toward it.
    if log_ndtr(predicted / np.sqrt(np.mean(sizes**2))).sum() < _UNLIKELY:
        return True
    r = np.corrcoef(np.sqrt(sizes), predicted)[0, 1] if np.ptp(sizes) else 0.0
    is_near = heights.min() < 2 * heights.std()
    return is_near and r * np.sqrt(share * len(heights)) > _SHRINKING


@stored("limits")
class Limits(NamedTuple):
    """Infinite for an open end."""

    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def shown_by(cls, data: Dataset, held_out: Array) -> Limits:
        """Judge from y and its held-out predictions. Positive so far is no floor."""
        y, n_blocks, (low, high) = data.y, data.n_blocks, cls()
        if not np.ptp(y):
            return cls()
        # Repeats of one setting that read the same make no pile.
        distinct = y[np.unique(row_keys(np.c_[data.X, y]), return_index=True)[1]]
        if _piles_up(distinct):
            low = y.min()
        elif y.min() >= 0:
            # Counts are noisier than their rounding, unlike a line read to whole units.
            is_small = max(y.min(), 1) <= np.std(y - held_out)
            is_count = is_small and (y == y.round()).all()
            if is_count or np.sum(y == 0) > 1 or _keeps_off(y, held_out, n_blocks):
                low = 0.0
        top = next((top for top in _CEILINGS if 0 <= y.min() <= y.max() <= top), None)
        if _piles_up(-distinct):
            high = y.max()
        elif top and (
            np.sum(y == top) > 1 or _keeps_off(top - y, top - held_out, n_blocks)
        ):
            high = top
        return cls(float(low), float(high))
