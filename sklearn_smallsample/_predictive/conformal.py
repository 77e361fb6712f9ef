"""Distribution-free bounds from out-of-sample errors."""

import math

import numpy as np

from .._core import Array


def rows_needed(level: float) -> int:
    """Return the fewest errors that give a finite bound at this level."""
    return max(math.ceil(level / (1 - level) - 1e-9), 1)


def weighted_quantile(values: Array, weights: Array, levels: Array | float) -> Array:
    """Return the least values that have these shares of the weight at or below them."""
    order = values.argsort()
    wanted = np.minimum(levels, 1 - 1e-6) - 1e-9
    return values[
        order[np.searchsorted(weights[order].cumsum() / weights.sum(), wanted)]
    ]


def upper_bound(scores: Array, level: float, weights: Array | None = None) -> float:
    """Return what a further score stays under with this chance."""
    if len(scores) < rows_needed(level):
        return np.inf
    share = np.ones(len(scores)) if weights is None else weights
    share = share / share.sum()
    return float(weighted_quantile(scores, share, level * (1 + share @ share)))
