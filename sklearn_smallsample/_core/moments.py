"""Column means and standard deviations, and standardising by them."""

from typing import NamedTuple

import numpy as np

from . import Array
from .arrays import EPS, reciprocal
from .records import stored

_SINGLE_EPS = float(np.finfo(np.float32).eps)


@stored("scaling")
class Scaling(NamedTuple):
    """A shift and a scale for each column. A scale of 0 marks a constant."""

    mean: Array
    scale: Array

    def apply(self, X: Array) -> Array:
        """Return (X - mean) / scale, as a new array."""
        Z = X - self.mean
        Z *= reciprocal(self.scale)
        return Z

    def departs(self, X: Array) -> Array:
        """Return a mask of the rows that have another value in a constant column."""
        constant = self.mean[self.scale == 0]
        return (abs(X[:, self.scale == 0] - constant) > 1e-6 * abs(constant)).any(
            axis=1
        )

    def of_columns(self, columns: slice) -> Scaling:
        """Return the scaling of some of the columns."""
        return Scaling(self.mean[columns], self.scale[columns])


def _beyond_rounding(X: Array, reach: Array) -> Array:
    """Judge columns that would not vary if they were fractions held as float32."""
    with np.errstate(over="ignore"):
        is_single = (X.astype(np.float32) == X).all(axis=0) & (X % 0.25).any(axis=0)
    return ~is_single & (reach > 8 * EPS * np.abs(X[0]))


def moments(X: Array, weights: Array) -> Scaling:
    """Weighted mean and standard deviation, which is exactly 0 for a constant."""
    share = weights / weights.sum()
    # An offset such as 1e9 cancels here without rounding. Long rows are also faster.
    shifted = np.subtract(X.T, X[0, :, None], order="C")
    reach = np.maximum(shifted.max(axis=1), -shifted.min(axis=1))
    varies = reach > 8 * _SINGLE_EPS * np.abs(X[0])
    if not varies.all():
        varies[~varies] = _beyond_rounding(X[:, ~varies], reach[~varies])
    shifted *= 1 / np.where(varies, reach, np.inf)[:, None]
    mean = shifted @ share
    shifted -= mean[:, None]
    shifted *= shifted
    return Scaling(X[0] + mean * reach, np.sqrt(shifted @ share) * reach)


def observed_moments(X: Array) -> Scaling:
    """Return ``moments`` of the cells that are not NaN; zeros for an empty column."""
    seen = ~np.isnan(X)
    first = np.nan_to_num(X[seen.argmax(axis=0), np.arange(X.shape[1])])
    count = np.maximum(seen.sum(axis=0), 1)
    mean = first + np.nansum(X - first, axis=0) / count
    std = moments(np.where(seen, X, mean), np.ones(len(X))).scale
    return Scaling(mean, std * np.sqrt(len(X) / count))


def pooled_moments(first: Scaling, second: Scaling, share: float) -> Scaling:
    """Combine two sets of rows, of which the second has this share of the weight."""
    gap = second.mean - first.mean
    within = np.hypot(np.sqrt(1 - share) * first.scale, np.sqrt(share) * second.scale)
    between = np.sqrt(share * (1 - share)) * gap
    return Scaling(first.mean + share * gap, np.hypot(within, between))
