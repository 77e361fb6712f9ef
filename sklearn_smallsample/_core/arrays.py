"""Small operations on the rows of an array."""

from collections.abc import Callable

import numpy as np

from . import Array

EPS = float(np.finfo(float).eps)
_BATCH_CELLS = 2**16  # Half a megabyte of floats, which stays in the processor's cache.


def evenly(n: int, limit: int) -> Array:
    """Return at most ``limit`` evenly spread positions among n."""
    return np.linspace(0, n - 1, min(n, limit)).round().astype(int)


def reciprocal(scale: Array) -> Array:
    """1 / scale, and 0 where the scale is 0, so that constant columns drop out."""
    return 1 / np.where(scale > 0, scale, np.inf)


def row_keys(table: Array) -> Array:
    """One byte string per row; the strings sort as the rows do, column by column."""
    bits = np.ascontiguousarray(table + 0.0).view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    return bits.astype(">i8").view(f"V{8 * table.shape[1]}").ravel()


def block_means(values: Array, blocks: Array, weights: Array) -> Array:
    """Return the weighted mean of each column in each block. Codes count from 0."""
    totals = np.zeros((blocks.max() + 1, values.shape[1]))
    np.add.at(totals, blocks, values * weights[:, None])
    return totals / np.bincount(blocks, weights)[:, None]


def in_batches(function: Callable[[Array], Array], X: Array, width: int) -> Array:
    """Apply a row-wise function that needs ``width`` numbers per row, in batches."""
    step = max(64, _BATCH_CELLS // width)
    if len(X) <= step:
        return function(X)
    return np.concatenate([function(X[i : i + step]) for i in range(0, len(X), step)])


def as_columns(y: Array) -> Array:
    """Return y with one column per output."""
    return y.reshape(len(y), -1)


def like_target(values: Array, y_ndim: int) -> Array:
    """Drop the last axis, that of the outputs, if y came without one."""
    return values if y_ndim == 2 else values[..., 0][()]
