"""A prediction with its uncertainty."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .conformal import upper_bound


class Distribution(NamedTuple):
    """For each row, mean + scale * error, where errors of both signs have ``sizes``."""

    mean: Array
    scale: Array
    sizes: Array
    weights: Array

    def interval(self, level: float) -> Array:
        """Return the central interval, of shape (n, 2)."""
        reach = upper_bound(self.sizes, level, self.weights)
        return self.mean[:, None] + np.outer(self.scale, [-reach, reach])
