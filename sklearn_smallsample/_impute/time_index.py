"""Where rows sit in a panel. The time index gives each a time and a group's code.

Times count steps from the middle of the training rows, and are all 0 without a time
axis. Codes are all 0 without groups, and -1 for a group that training did not see.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.moments import observed_moments
from .._gp.profiles import Matern

TREND = 3  # The position of the straight line among the kernels.


def span_of(index: Array) -> float:
    """Return the length of the time axis in steps, or 0 if there is none."""
    return float(np.ptp(index[:, 0]) + 1) if index[:, 0].any() else 0.0


def index_kernels(a: Array, b: Array, training: Array) -> Array:
    """Return a stack of kernels between the entries a and b, which broadcast.

    They are a random walk, a smooth trend, a short cycle and a line, within a group;
    then for a panel a walk and a line that all groups share, and a level per group.
    Each is sized to move a series by somewhat under 1 in one step.
    """
    span, same = span_of(training), (a[..., 1] == b[..., 1]) * 1.0
    kernels = []
    if span:
        gap = np.abs(a[..., 0] - b[..., 0])
        kernels = [
            0.3 * span * np.exp(-gap / (2 * span)),
            0.6 * span**2 * (1 + gap / span) * np.exp(-gap / span),
            0.3 * Matern().profile(gap * gap),
            0.3 * a[..., 0] * b[..., 0],
        ]
    if training[:, 1].any():
        common = [kernels[0], kernels[TREND]] if span else []
        kernels = [*(k * same for k in kernels), *common, same * (span**2 / 4 or 0.5)]
    return np.reshape(kernels, (len(kernels), *same.shape))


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


def run_lengths(X: Array, index: Array, new_index: Array) -> Array:
    """Return the length in steps, at least 1, of the gap that holds each new cell."""
    lengths = np.full((len(new_index), X.shape[1]), max(span_of(index), 1))
    for asked, j, times, _ in _series(X, index, new_index):
        new = new_index[asked, 0]
        after = np.searchsorted(times, new)
        start = np.where(after > 0, times[after - 1], new - 1)
        end = np.where(after < len(times), times[after % len(times)], new + 1)
        lengths[asked, j] = np.maximum(end - start - 1, 1)
    return lengths
