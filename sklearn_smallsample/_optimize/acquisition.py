"""What a trial is worth, and a batch of trials that do not repeat each other."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, ndtr

from .._core import Array


class Belief(NamedTuple):
    """A normal belief about the values at some points, before any noise."""

    mean: Array
    variance: Array
    covariance: Callable[[int], Array]  # Of all the points with one.
    noise: float


def log_expected_improvement(mean: Array, std: Array, best: float) -> Array:
    """Return the log of E max(value - best, 0), which ranks even hopeless points."""
    std = np.maximum(std, 1e-150)
    z = np.maximum((mean - best) / std, -1e6)
    above, below = np.maximum(z, 0), np.minimum(z, 0)
    # Below the best, the two terms of the usual formula cancel.
    tail = 1 / np.sqrt(2 * np.pi) + below / 2 * erfcx(-below / np.sqrt(2))
    head = above * ndtr(above) + np.exp(-(np.minimum(above, 40) ** 2) / 2) / np.sqrt(
        2 * np.pi
    )
    return np.log(std) + np.log(np.where(z > 0, head, tail)) - below**2 / 2


def pick_batch(belief: Belief, best: float, count: int) -> list[int]:
    """Return the points of most expected improvement.

    Each is chosen as if those before it had come out as predicted (Ginsbourger and
    others, 2010), which leaves little to expect of their neighbours.
    """
    mean, variance = belief.mean, belief.variance.copy()
    picks: list[int] = []
    learned = np.empty((0, len(mean)))
    for _ in range(min(count, len(mean))):
        worth = log_expected_improvement(mean, np.sqrt(variance.clip(0)), best)
        worth[picks] = -np.inf
        picks.append(pick := int(worth.argmax()))
        shared = belief.covariance(pick) - learned[:, pick] @ learned
        shared /= np.sqrt(max(variance[pick], 0) + belief.noise)
        variance -= shared**2
        learned, best = np.vstack([learned, shared]), max(best, mean[pick])
    return picks
