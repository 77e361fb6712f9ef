"""What a trial is worth, and a batch of trials that do not repeat each other."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import erfcx, ndtr

from .._core import Array
from .._gp.process import Process


class Belief(NamedTuple):
    """A normal belief about the values at some points, before any noise."""

    mean: Array
    variance: Array
    covariance: Callable[[int], Array]  # Of all the points with one.
    noise: float

    @classmethod
    def of(cls, process: Process, points: Array) -> Belief:
        """Return what a process believes of its first output."""
        kernel, posterior = process.kernel, process.posterior
        k, scale = kernel(points, process.X), float(posterior.scale[0]) or 1.0
        whitened, drift = posterior.explained(k)

        def covariance(i: int) -> Array:
            prior = kernel(points, points[[i]])[:, 0]
            return scale * (prior - whitened[:, i] @ whitened + drift * drift[i])

        variance = scale * posterior.variance(k, kernel.diagonal(points))
        return cls(posterior.mean(k)[:, 0], variance, covariance, scale)


def log_expected_improvement(mean: Array, std: Array, best: float) -> Array:
    """Return the log of E max(value - best, 0), which ranks even hopeless points."""
    std = np.maximum(std, 1e-150)
    z = np.maximum((mean - best) / std, -1e6)
    above, below = np.maximum(z, 0), np.minimum(z, 0)
    # Below the best, the two terms of the usual formula cancel.
    peak = 1 / np.sqrt(2 * np.pi)
    tail = peak + below / 2 * erfcx(-below / np.sqrt(2))
    head = above * ndtr(above) + peak * np.exp(-(np.minimum(above, 40) ** 2) / 2)
    return np.log(std) + np.log(np.where(z > 0, head, tail)) - below**2 / 2


class Goal(Protocol):
    """What trials are for."""

    def worth(self, mean: Array, std: Array) -> Array:
        """Return something that ranks trials of such values, the best highest."""

    def after(self, value: float) -> Goal:
        """Return the goal once a trial has given this value."""


class Exceed(NamedTuple):
    """To beat the best value, by as much as possible."""

    best: float

    def worth(self, mean: Array, std: Array) -> Array:
        return log_expected_improvement(mean, std, self.best)

    def after(self, value: float) -> Goal:
        return Exceed(max(self.best, value))


class Hit(NamedTuple):
    """To come nearer to a target than ``miss``."""

    target: float
    miss: float

    def worth(self, mean: Array, std: Array) -> Array:
        """Return the log of E max(miss - |value - target|, 0)."""
        # That tent is the sum of three ramps. From below, the first is the largest.
        below, ends = -np.abs(mean - self.target), (-self.miss, 0, self.miss)
        first, second, third = (log_expected_improvement(below, std, e) for e in ends)
        share = 1 - 2 * np.exp(second - first) + np.exp(third - first)
        return first + np.log(np.maximum(share, 1e-12))

    def after(self, value: float) -> Goal:
        return self


class Explore:
    """To learn, wherever the least is known."""

    def worth(self, mean: Array, std: Array) -> Array:
        return std.copy()

    def after(self, value: float) -> Goal:
        return self


def pick_batch(
    belief: Belief,
    goal: Goal,
    count: int,
    shunned: Callable[[list[int]], Array] | None = None,
) -> list[int]:
    """Return the points that are worth the most.

    Each is chosen as if those before it had come out as predicted (Ginsbourger and
    others, 2010), which leaves little to expect of their neighbours. ``shunned`` ranks
    the points, given the picks so far, and only those of the lowest rank may be next.
    """
    mean, variance = belief.mean, belief.variance.copy()
    picks: list[int] = []
    learned = np.empty((count := min(count, len(mean)), len(mean)))
    for k in range(count):
        ranks = np.zeros(len(mean)) + (shunned(picks) if shunned else 0)
        ranks[picks] = np.inf
        worth = goal.worth(mean, np.sqrt(variance.clip(0)))
        pick = int(np.where(ranks == ranks.min(), worth, -np.inf).argmax())
        picks.append(pick)
        shared = belief.covariance(pick) - learned[:k, pick] @ learned[:k]
        learned[k] = shared / np.sqrt(max(variance[pick], 0) + belief.noise)
        variance -= learned[k] ** 2
        goal = goal.after(mean[pick])
    return picks
