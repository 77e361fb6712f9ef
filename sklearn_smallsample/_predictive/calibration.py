"""Sizing a model's errors from those that it made on held-out rows."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.dataset import Dataset
from .distribution import Distribution, Link
from .errors import ErrorShape
from .limits import Limits

# In rows, how much the prior holds to a constant size and to each other feature. These,
# and the two below, gave the best interval scores on the broad and design tables.
_PRIOR = 0.7 * np.array([3.0, 1.0, 1.0, 1.0])
# Past a quantile of its held-out values, a feature grows as a log, at some pace.
_SPREAD_KNEE, _SPREAD_PACE = 0.9, 3.0
_DISTANCE_KNEE, _DISTANCE_PACE = 0.5, 1.0


class OutputPrediction(NamedTuple):
    """One output's means, the model's spread, and the distance from the data."""

    mean: Array
    spread: Array
    distance: Array


def _damped(values: Array, knee: float, pace: float) -> Array:
    excess = np.maximum(values - knee, 0) * reciprocal(np.array(pace * knee))
    return np.minimum(values, knee) + pace * knee * np.log1p(excess)


class _Features(NamedTuple):
    """What the size of an error may grow with: 1, the height, spread and distance."""

    lowest: float
    link: Link
    spread_knee: float
    distance_knee: float

    def at(self, new: OutputPrediction) -> Array:
        mean, spread, distance = new
        height = np.maximum(mean - self.lowest, 0)
        if self.link.size < np.inf:  # Among ratios, the other choice is a difference.
            height = 1 / np.hypot(mean, self.link.size)
        spread = _damped(spread, self.spread_knee, _SPREAD_PACE)
        distance = _damped(distance, self.distance_knee, _DISTANCE_PACE)
        return np.column_stack([np.ones(len(mean)), height, spread, distance])


def _size_model(features: Array, sizes: Array, weights: Array) -> Array:
    """Return c >= 0 such that ``features @ c`` is the typical size of an error.

    The fit is Laplace's maximum likelihood, with a prior that keeps every feature in
    use. The weights count independent rows.
    """
    if not sizes.any():
        return np.eye(features.shape[1])[0] * 1e-300
    typical = np.average(features, axis=0, weights=weights)
    mean_size, prior = np.average(sizes, weights=weights), _PRIOR * (typical > 0)
    features, sizes = features * reciprocal(typical), sizes / mean_size
    shares = prior / prior.sum()
    for _ in range(50):
        scale = features @ shares
        wanted = shares * (weights * sizes / scale**2 @ features) + prior
        shares = np.sqrt(shares * wanted / (weights / scale @ features + prior.sum()))
    return shares * mean_size * reciprocal(typical)


class Calibration(NamedTuple):
    """How one output's errors grow, their shape, and their root mean square."""

    features: _Features
    coefficients: Array
    shape: ErrorShape
    limits: Limits
    rmse: float

    @classmethod
    def of(
        cls, held_out: OutputPrediction, data: Dataset, link: Link, limits: Limits
    ) -> Calibration:
        """Learn from each row's prediction by a fit without its block."""
        held_out = held_out._replace(mean=held_out.mean.clip(*limits))
        features = _Features(
            float(data.y.min()),
            link,
            float(np.quantile(held_out.spread, _SPREAD_KNEE)),
            float(np.quantile(held_out.distance, _DISTANCE_KNEE)),
        )
        errors = link.apply(data.y) - link.apply(held_out.mean)
        share = data.weights / data.weights.sum()
        coefficients = _size_model(
            own := features.at(held_out), abs(errors), data.worth * share
        )
        shape = ErrorShape.of(errors / (own @ coefficients), data)
        rmse = float(np.sqrt(share @ (data.y - held_out.mean) ** 2))
        return cls(features, coefficients, shape, limits, rmse)

    def distribution(self, new: OutputPrediction) -> Distribution:
        """Return the distribution of y at new rows, before any drift."""
        new = new._replace(mean=new.mean.clip(*self.limits))
        scale = self.features.at(new) @ self.coefficients
        return Distribution(
            new.mean, scale, self.shape, self.features.link, self.limits
        )
