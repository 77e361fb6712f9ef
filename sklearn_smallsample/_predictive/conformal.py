"""Distribution-free bounds from out-of-sample errors."""

import math
import warnings

import numpy as np

from .._core import Array
from .._core.arguments import check_level


def rows_needed(level: float) -> int:
    """Return the fewest errors that give a finite bound at this level."""
    return math.ceil(level / (1 - level) - 1e-9)


def check_support(level: float, n_errors: int) -> None:
    """Check a confidence level, and warn if so few errors cannot support it."""
    check_level(level)
    if n_errors < rows_needed(level):
        warnings.warn(
            f"The interval is infinite: confidence_level={level} needs "
            f"{rows_needed(level)} distinct training rows, and there are {n_errors}.",
            stacklevel=3,
        )


def upper_bound(scores: Array, level: float, weights: Array | None = None) -> Array:
    """Return what a further score stays under with this chance, along the last axis."""
    n = scores.shape[-1]
    if n < rows_needed(level) or not n:
        return np.full(scores.shape[:-1], np.inf)
    if weights is None or weights.min() == weights.max():
        rank = min(max(math.ceil(level * (n + 1) - 1e-9), 1), n) - 1
        return np.partition(scores, rank, axis=-1)[..., rank]
    share, order = weights / weights.sum(), scores.argsort(axis=-1)
    wanted = min(level * (1 + share @ share), 1 - 1e-6) - 1e-9
    ranks = (share[order].cumsum(axis=-1) < wanted).sum(axis=-1, keepdims=True)
    return np.take_along_axis(scores, np.take_along_axis(order, ranks, -1), -1)[..., 0]


def jackknife_plus(
    centre: Array, influence: Array, loo: Array, level: float, weights: Array
) -> Array:
    """Return jackknife+ bounds for a linear smoother, of shape (n, 2, n_outputs).

    Leaving row i out moves a prediction by -influence[:, i] * loo[i].
    """
    bounds = np.empty((len(centre), 2, loo.shape[1]))
    for output, residuals in enumerate(loo.T):
        moved, size = influence * residuals, np.abs(residuals)
        bounds[:, 0, output] = -upper_bound(size + moved, level, weights)
        bounds[:, 1, output] = upper_bound(size - moved, level, weights)
    return bounds + centre[:, None]
