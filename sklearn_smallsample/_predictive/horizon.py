"""How much more a forecast errs than a prediction among the training rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._core import Array
from .._core.arrays import block_means
from .._core.dataset import Dataset
from .conformal import weighted_quantile
from .distribution import Distribution

_LEVEL = 0.9  # The share of past forecasts that the added variance is to cover.
# Past forecasts are one path, and a poor guide to the next. These two were set
# on simulated walks and trends, and on the yearbook tables.
_MARGIN = 2.0  # On the variance that they lacked.
_PERSISTENT = 1.0  # Held-out variances added per step, if y is wholly persistent.
_HEAD_START = 0.25  # Of the mean horizon: even the next moment is a forecast.


def shortfall(distribution: Distribution, y: Array) -> Array:
    """Return the variance that each row's interval lacked to reach y."""
    low, median, high = distribution.quantiles(
        np.array([1 - _LEVEL, 1, 1 + _LEVEL]) / 2
    ).T
    reach = np.where(y > median, high, low) - median
    return np.maximum((y - median) ** 2 - reach**2, 0) / ndtri((1 + _LEVEL) / 2) ** 2


def persistence_rate(data: Dataset, times: Array, rmse: float) -> float:
    """Return a variance per day for a y that follows its last value, and else 0."""
    known = ~np.isnan(times)
    moments, codes = np.unique(times[known], return_inverse=True)
    if len(moments) < 4:
        return 0.0
    path = block_means(data.Y[known], codes, data.weights[known])[:, 0]
    path -= path.mean()
    correlation = path[1:] @ path[:-1] / (path @ path or 1.0) - len(path) ** -0.5
    return _PERSISTENT * (max(correlation, 0) * rmse) ** 2 / np.median(np.diff(moments))


class Horizon(NamedTuple):
    """A random walk from the last training row on: a variance per day, and a start."""

    rate: float = 0.0
    start: float = 0.0

    @classmethod
    def of(cls, shortfalls: Array, days: Array, weights: Array, rate: float) -> Horizon:
        """Add to a rate what would have covered past forecasts, so many days ahead."""
        head_start = _HEAD_START * days.mean()
        lacking = weighted_quantile(shortfalls / (days + head_start), weights, _LEVEL)
        return cls(
            rate + _MARGIN * float(lacking), _MARGIN * float(lacking) * head_start
        )

    def variance(self, days: Array) -> Array:
        """Return the variance to add, so many days after the last training row."""
        return np.where(days > 0, self.start + self.rate * days, 0.0)
