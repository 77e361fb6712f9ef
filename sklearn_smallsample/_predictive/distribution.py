"""A prediction with its uncertainty."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._core import Array
from .errors import ErrorShape
from .limits import Limits

_NODES = (np.arange(100) + 0.5) / 100  # The quantiles that a mean square is taken over.


class Link(NamedTuple):
    """The scale of the errors: differences below ``size``, and ratios well above it."""

    size: float = np.inf

    def apply(self, y: Array) -> Array:
        """Return y on that scale."""
        return y if self.size == np.inf else np.arcsinh(y / self.size)

    def undo(self, values: Array) -> Array:
        """Return y."""
        return (
            values if self.size == np.inf else self.size * np.sinh(values.clip(-99, 99))
        )


class Distribution(NamedTuple):
    """Of one output, at each of some rows.

    Around the prediction lie the errors seen on held-out rows, times ``scale``. Beyond
    the data, a drift that no held-out row has shown widens each side.
    """

    prediction: Array
    scale: Array
    shape: ErrorShape
    link: Link
    limits: Limits
    downward: Array | float = 0.0  # The drift's variances.
    upward: Array | float = 0.0

    def widened(self, downward: Array, upward: Array) -> Distribution:
        """Return this distribution with more drift."""
        return self._replace(
            downward=self.downward + downward, upward=self.upward + upward
        )

    def quantiles(self, levels: Array) -> Array:
        """Return one column per level. They never cross."""
        errors = np.outer(self.shape.quantiles(np.append(levels, 0.5)), self.scale)
        *values, median = self.link.undo(self.link.apply(self.prediction) + errors)
        columns = [
            median + np.sign(z) * np.hypot(value - median, z * np.sqrt(drift))
            for value, z in zip(values, ndtri(levels), strict=True)
            for drift in [self.upward if z > 0 else self.downward]
        ]
        return np.column_stack(columns).clip(*self.limits)

    def std(self) -> Array:
        """Return the standard deviation."""
        return self.quantiles(_NODES).std(axis=1)
