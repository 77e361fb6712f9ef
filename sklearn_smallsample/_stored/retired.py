"""Records that no fit makes any more, but that stored models hold."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored


@stored("warp.target")
class PowerWarp(NamedTuple):
    """The Box-Cox transform of (y + shift) / unit, with a power of 1, 0.5 or 0."""

    power: float
    shift: float
    unit: float
    top: float  # The greatest (y + shift) / unit in training.

    def apply(self, y: Array) -> Array:
        """Return the transformed targets."""
        ratio = (y + self.shift) / self.unit
        return ratio**self.power if self.power else np.log(ratio)

    def expectation(self, mean: Array, variance: float) -> Array:
        """Return the mean of y. Past the training range it grows only linearly."""
        if self.power == 1:
            return mean
        if self.power:
            inside = mean.clip(0, np.sqrt(self.top))
            ratio = inside * (2 * mean - inside) + variance
        else:
            inside = np.minimum(mean, np.log(self.top))
            ratio = np.exp(inside + variance / 2) * (1 + mean - inside)
        return ratio * self.unit - self.shift
