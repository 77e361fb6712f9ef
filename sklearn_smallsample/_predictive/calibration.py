"""Sizing a model's errors from those that it made on held-out rows."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .distribution import Distribution


class Prediction(NamedTuple):
    """A model's means, beside non-negative columns that its errors may grow with."""

    mean: Array
    scale_features: Array


def _scale_model(features: Array, sizes: Array, weights: Array) -> Array:
    """Return c >= 0 such that ``features @ c`` is the typical size of an error.

    The first feature is a constant. The fit is Laplace's maximum likelihood, with a
    prior worth a few rows that keeps every feature in use.
    """
    if not sizes.any():
        return np.eye(features.shape[1])[0] * 1e-300
    w = weights / weights.mean()
    typical, mean_size = w @ features / len(w), w @ sizes / len(w)
    per_feature = mean_size / np.where(typical > 0, typical, np.inf)
    features, sizes = features * per_feature / mean_size, sizes / mean_size
    prior = np.r_[3.0, np.ones(features.shape[1] - 1)]
    shares = prior / prior.sum()
    for _ in range(100):
        scale = features @ shares
        wanted = shares * (w * sizes / scale**2 @ features) + prior
        shares = np.sqrt(shares * wanted / (w / scale @ features + prior.sum()))
    return shares * per_feature


class Calibration(NamedTuple):
    """How errors grow with the scale features, and their sizes on that scale."""

    coefficients: Array
    sizes: Array
    weights: Array

    @classmethod
    def of(cls, held_out: Prediction, data: Dataset) -> "Calibration":
        """Learn from each row's prediction by a fit without it."""
        sizes, features = np.abs(held_out.mean - data.y), held_out.scale_features
        coefficients = _scale_model(features, sizes, data.weights)
        return cls(coefficients, sizes / (features @ coefficients), data.weights)

    def distribution(self, new: Prediction) -> Distribution:
        """Return the distribution of y at new rows."""
        scale = new.scale_features @ self.coefficients
        return Distribution(new.mean, scale, self.sizes, self.weights)
