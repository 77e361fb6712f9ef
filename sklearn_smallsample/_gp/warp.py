"""A transform of y that is learned with the kernel."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored

# Undone, it grows as an exponential this far past the training range, then as a line.
_REACH = 1.0
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Slopes(NamedTuple):
    """A warp's log Jacobian; its derivatives, and the values', by the log bends."""

    log_jacobian: float
    jacobian_gradient: Array
    value_gradients: Array


@stored("warp.bounded")
class Warp(NamedTuple):
    """ln(1 + lower * z) - ln(1 + upper * (1 - z)), where z spans [0, 1] in training.

    This is Johnson's bounded family. Small bends give a line, a large ``lower`` a log,
    and two large ones a logit. Neither the origin nor the unit of y matters.
    """

    low: float
    span: float
    lower: float
    upper: float
    inner: Array  # The least and the greatest z at which a density is taken.

    @classmethod
    def of(cls, y: Array, bend: float) -> Warp:
        """Start from equal bends."""
        low, span = float(y.min()), float(np.ptp(y)) or 1.0
        z = (np.unique(y) - low) / span
        # At the very ends a log has any density, above all where values pile up.
        return cls(low, span, bend, bend, np.array([z[:2].mean(), z[-2:].mean()]))

    def apply(self, y: Array) -> Array:
        """Return the transformed training targets."""
        z = (y - self.low) / self.span
        return np.log1p(self.lower * z) - np.log1p(self.upper * (1 - z))

    def slopes(self, y: Array) -> Slopes:
        """Return what the likelihood of these targets needs beside the values."""
        z, bends = (y - self.low) / self.span, np.array([[self.lower], [self.upper]])
        inside = z.clip(*self.inner)
        rises, sums = bends * [z, 1 - z], 1 + bends * [inside, 1 - inside]
        parts = bends / sums
        slope = parts[0] + parts[1]
        return Slopes(
            np.log(slope).sum(),
            parts / sums @ (1 / slope),
            rises / (1 + rises) * [[1], [-1]],
        )

    def undo(self, values: Array) -> Array:
        """Return y."""
        a, b = self.lower, self.upper
        inside = np.minimum(
            np.maximum(values, -np.log1p(b) - _REACH), np.log1p(a) + _REACH
        )
        e = np.exp(inside)
        divisor = a + b * e
        z = (
            e * (1 + b) - 1 + (values - inside) * e * (a + b + a * b) / divisor
        ) / divisor
        return self.low + self.span * np.minimum(np.maximum(z, -1 / a), 1 + 1 / b)

    def expectation(self, mean: Array, variance: Array | float) -> Array:
        """Return the mean of y, if the transformed values are normal."""
        return self.undo(mean[..., None] + variance**0.5 * _NODES) @ _WEIGHTS
