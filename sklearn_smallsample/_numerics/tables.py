"""Column moments, a canonical row order, and row blocks of bounded size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import Array

EPS = float(np.finfo(float).eps)
_MAX_COPIES = 2000


def moments(X: Array, weights: Array) -> tuple[Array, Array]:
    """Weighted mean and standard deviation, which is exactly 0 for a constant."""
    share = weights / weights.sum()
    # An offset such as 1e9 cancels here without rounding. Long rows are also faster.
    shifted = np.subtract(X.T, X[0, :, None], order="C")
    reach = np.maximum(shifted.max(axis=1), -shifted.min(axis=1))
    varies = reach > 8 * EPS * np.abs(X[0])
    shifted *= 1 / np.where(varies, reach, np.inf)[:, None]
    mean = shifted @ share
    shifted -= mean[:, None]
    shifted *= shifted
    return X[0] + mean * reach, np.sqrt(shifted @ share) * reach


def observed_moments(X: Array) -> tuple[Array, Array]:
    """Return ``moments`` of the cells that are not NaN; zeros for an empty column."""
    seen = ~np.isnan(X)
    first = np.nan_to_num(X[seen.argmax(axis=0), np.arange(X.shape[1])])
    count = np.maximum(seen.sum(axis=0), 1)
    mean = first + np.nansum(X - first, axis=0) / count
    std = moments(np.where(seen, X, mean), np.ones(len(X)))[1]
    return mean, std * np.sqrt(len(X) / count)


def evenly(n: int, limit: int) -> Array:
    """Return at most ``limit`` evenly spread positions among n."""
    return np.linspace(0, n - 1, min(n, limit)).round().astype(int)


def reciprocal(scale: Array) -> Array:
    """1 / scale, and 0 where the scale is 0, so that constant columns drop out."""
    return 1 / np.where(scale > 0, scale, np.inf)


def standardise(X: Array, mean: Array, scale: Array) -> Array:
    """(X - mean) / scale, as a new array."""
    Z = X - mean
    Z *= reciprocal(scale)
    return Z


def row_keys(table: Array) -> Array:
    """One byte string per row; the strings sort as the rows do, column by column."""
    bits = np.ascontiguousarray(table + 0.0).view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    return bits.astype(">i8").view(f"V{8 * table.shape[1]}").ravel()


class Rows(NamedTuple):
    """Distinct rows of positive weight, sorted by their targets."""

    X: Array
    Y: Array
    weights: Array
    source: Array  # For each of these rows, its first position in the input.
    position: Array  # For each input row, its position here; -1 at zero weight.


def _chance_copies(X: Array, Y: Array, weights: Array) -> Array:
    """Return how many observations each distinct row stands for.

    That is 1, unless y takes few values and the same X often recurs with another y, as
    with ratings by category. Whole weights then count independent observations.
    """
    counts, n = weights.round(), len(X)
    if (
        np.ptp(weights) > 0
        and np.abs(weights / np.maximum(counts, 1) - 1).max() < 1e-9
        and (n < 20 or len(np.unique(row_keys(Y))) <= 0.75 * n)
        and len(np.unique(row_keys(X))) <= 0.9 * n
    ):
        counts /= np.gcd.reduce(counts.astype(np.int64))
        return np.ceil(counts * min(1, _MAX_COPIES / counts.sum())).astype(int)
    return np.ones(n, int)


def merge_rows(X: Array, Y: Array, weights: Array) -> Rows:
    """Merge identical rows, adding their weights.

    A fit on the result cannot depend on row order, treats a weight of 2 as two
    copies, and never finds the copy of a held-out row among the training rows.
    Only where copies arise by chance do they stay separate observations.
    """
    kept = np.flatnonzero(weights)
    source = kept[np.argsort(Y[kept, 0])]
    first_target = Y[source, 0]
    position = np.full(len(X), -1)
    if (first_target[1:] > first_target[:-1]).all():
        position[source] = np.arange(len(source))
        return Rows(X[source], Y[source], weights[source], source, position)
    keys = row_keys(np.hstack([Y, X])[kept])
    _, first, position[kept] = np.unique(keys, return_index=True, return_inverse=True)
    source = kept[first]
    merged: Array = np.bincount(position[kept], weights[kept])
    copies = _chance_copies(X[source], Y[source], merged)
    position[kept] = (copies.cumsum() - copies)[position[kept]]
    source, merged = source.repeat(copies), (merged / copies).repeat(copies)
    return Rows(X[source], Y[source], merged, source, position)


def in_blocks(function: Callable[[Array], Array], X: Array, width: int) -> Array:
    """Apply a row-wise function that needs ``width`` numbers per row, in blocks."""
    step = max(64, 2**16 // width)
    if len(X) <= step:
        return function(X)
    return np.concatenate([function(X[i : i + step]) for i in range(0, len(X), step)])


def pooled_moments(first: tuple, second: tuple) -> tuple[float, Array, Array]:
    """Combine the (total weight, mean, standard deviation) of two sets of rows."""
    total = first[0] + second[0]
    share, gap = second[0] / total, second[1] - first[1]
    within = np.hypot(np.sqrt(1 - share) * first[2], np.sqrt(share) * second[2])
    between = np.sqrt(share * (1 - share)) * gap
    return total, first[1] + share * gap, np.hypot(within, between)
