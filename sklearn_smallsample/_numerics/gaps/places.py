"""Where rows sit in a panel. A place is a pair: a time, and the code of a group.

Times count steps from the middle of the training rows, and are all 0 without a time
axis. Codes are all 0 without groups, and -1 for a group that training did not see.
"""

from collections.abc import Iterator

import numpy as np

from .. import Array
from ..kernels import Kernel
from ..tables import observed_moments

TREND = 3  # The position of the straight line among the kernels.


def span_of(places: Array) -> float:
    """Return the length of the time axis in steps, or 0 if there is none."""
    return float(np.ptp(places[:, 0]) + 1) if places[:, 0].any() else 0.0


def place_kernels(a: Array, b: Array, training: Array) -> Array:
    """Return a stack of kernels between the places a and b, which broadcast.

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
            Kernel("matern", 0.06, 0.3).profile(gap * gap),
            0.3 * a[..., 0] * b[..., 0],
        ]
    if training[:, 1].any():
        common = [kernels[0], kernels[TREND]] if span else []
        kernels = [*(k * same for k in kernels), *common, same * (span**2 / 4 or 0.5)]
    return np.reshape(kernels, (len(kernels), *same.shape))


def typical_steps(X: Array, places: Array) -> Array:
    """Return how much each column moves in one step, beyond its drift.

    Rows are sorted by group and time. Without a time axis this is the column's SD.
    """
    sizes = observed_moments(X)[1]
    for j in range(X.shape[1] if span_of(places) else 0):
        seen = ~np.isnan(X[:, j])
        elapsed, other_group = np.diff(places[seen], axis=0).T
        paired = other_group == 0
        moves = np.diff(X[seen, j])[paired] / np.maximum(elapsed[paired], 1) ** 0.75
        if len(moves) and sizes[j]:
            moves /= sizes[j]
            sizes[j] *= np.hypot(moves.std(), moves.mean() / len(moves)) + 0.01
    return sizes


def _series(X: Array, places: Array, new_places: Array) -> Iterator[tuple]:
    """Yield (new rows, column, times, values) for each observed series of a group."""
    for group in np.unique(new_places[:, 1]):
        asked, own = new_places[:, 1] == group, places[:, 1] == group
        for j, column in enumerate(X[own].T):
            if (seen := ~np.isnan(column)).any():
                yield asked, j, places[own, 0][seen], column[seen]


def interpolate(X: Array, places: Array, new_places: Array) -> Array:
    """Return every column at new places, by straight lines in time within a group.

    Without a time axis it gives the group's mean, and failing that the column's.
    """
    filled = np.tile(observed_moments(X)[0], (len(new_places), 1))
    for asked, j, times, values in _series(X, places, new_places):
        times, tie = np.unique(times, return_inverse=True)
        means = np.bincount(tie, values) / np.bincount(tie)
        filled[asked, j] = np.interp(new_places[asked, 0], times, means)
    return filled


def run_lengths(X: Array, places: Array, new_places: Array) -> Array:
    """Return the length in steps, at least 1, of the gap that holds each new cell."""
    lengths = np.full((len(new_places), X.shape[1]), max(span_of(places), 1))
    for asked, j, times, _ in _series(X, places, new_places):
        new = new_places[asked, 0]
        after = np.searchsorted(times, new)
        start = np.where(after > 0, times[after - 1], new - 1)
        end = np.where(after < len(times), times[after % len(times)], new + 1)
        lengths[asked, j] = np.maximum(end - start - 1, 1)
    return lengths
