"""The symmetric percent error, and the loss built on it."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored

_TINY = 1e-300  # Makes 0 / 0 equal 0.


def percent_error(y: Array, prediction: Array, epsilon: float) -> Array:
    """Return e = (prediction - y) / (|prediction| + |y| + epsilon)."""
    return (prediction - y) / (np.abs(prediction) + (np.abs(y) + (epsilon + _TINY)))


@stored("percent.loss")
class Loss(NamedTuple):
    """|e|**p as a function of the linear predictor, which is ln(prediction) if log."""

    p: float
    epsilon: float
    log: bool

    def prediction(self, linear: Array) -> Array:
        """Return the prediction that a linear predictor stands for."""
        return np.exp(np.minimum(linear, 700)) if self.log else linear

    def values(self, y: Array, linear: Array) -> Array:
        """Return |e|**p."""
        e = percent_error(y, self.prediction(linear), self.epsilon)
        return e * e if self.p == 2 else np.abs(e) ** self.p
