"""Where rows sit in a panel. The time index gives each a time and a group's code.

Times count steps from the middle of the training rows, and are all 0 without a time
axis. Codes are all 0 without groups, and negative for one that training did not see.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.moments import observed_moments


def entry_keys(index: Array) -> Array:
    """Return group + i time, since complex numbers sort by group and then by time."""
    return index[:, 1] + 1j * index[:, 0]


def span_of(index: Array) -> float:
    """Return the length of the time axis in steps, or 0 if there is none."""
    return float(np.ptp(index[:, 0]) + 1) if index[:, 0].any() else 0.0


def typical_steps(X: Array, index: Array) -> Array:
    """Return how much each column moves in one step, beyond its drift.

    Rows are sorted by group and time. Without a time axis this is the column's SD.
    """
    sizes = observed_moments(X).scale
    for j in range(X.shape[1] if span_of(index) else 0):
        seen = ~np.isnan(X[:, j])
        elapsed, other_group = np.diff(index[seen], axis=0).T
        paired = other_group == 0
        moves = np.diff(X[seen, j])[paired] / np.maximum(elapsed[paired], 1) ** 0.75
        if len(moves) and sizes[j]:
            moves /= sizes[j]
            sizes[j] *= np.hypot(moves.std(), moves.mean() / len(moves)) + 0.01
    return sizes


class _Series(NamedTuple):
    """What was observed of one column in one group, and the new rows of that group."""

    asked: Array
    column: int
    times: Array
    values: Array


def _series(X: Array, index: Array, new_index: Array) -> Iterator[_Series]:
    for group in np.unique(new_index[:, 1]):
        asked, own = new_index[:, 1] == group, index[:, 1] == group
        for j, column in enumerate(X[own].T):
            if (seen := ~np.isnan(column)).any():
                yield _Series(asked, j, index[own, 0][seen], column[seen])


def interpolate(X: Array, index: Array, new_index: Array) -> Array:
    """Return every column at new entries, by straight lines in time within a group.

    Without a time axis it gives the group's mean, and failing that the column's.
    """
    filled = np.tile(observed_moments(X).mean, (len(new_index), 1))
    for asked, j, times, values in _series(X, index, new_index):
        times, tie = np.unique(times, return_inverse=True)
        means = np.bincount(tie, values) / np.bincount(tie)
        filled[asked, j] = np.interp(new_index[asked, 0], times, means)
    return filled


class GapShapes(NamedTuple):
    """For each cell, its gap's length in steps, and whether that is an open end.

    In an open end, the length counts only as far as the cell.
    """

    lengths: Array
    is_open: Array


def gap_shapes(X: Array, index: Array, new_index: Array, asked: Array) -> GapShapes:
    """Return the shapes of the gaps of X that the cells under a mask fall into."""
    lengths, is_open = np.ones(asked.shape), np.zeros(asked.shape, bool)
    keys, entries = entry_keys(index), entry_keys(new_index)
    for j in np.flatnonzero(asked.any(axis=0) & bool(span := span_of(index))):
        known = np.concatenate([[np.nan], keys[~np.isnan(X[:, j])], [np.nan]])
        new = entries[rows := asked[:, j]]
        after = 1 + np.searchsorted(known[1:-1], new)
        apart = np.array([new - known[after - 1], known[after] - new])
        has_side = apart.real == 0
        steps = np.sum(apart.imag, axis=0, where=has_side) - has_side.all(axis=0)
        lengths[rows, j] = np.where(has_side.any(axis=0), np.maximum(steps, 1), span)
        is_open[rows, j] = ~has_side.all(axis=0)
    return GapShapes(lengths, is_open)
