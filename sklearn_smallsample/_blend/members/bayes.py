"""Naive Bayes with heavy tails, which needs fewer rows than any other member."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..views import View
from .base import FittedMember, cross_fitted

# In rows, how firmly a class holds to the overall mean, and to the pooled variance.
_MEAN_ROWS, _VARIANCE_ROWS = 2.0, 5.0
_LEAST_VARIANCE = 0.05  # Added to the pooled one, for a feature that a class fixes.
_FREEDOM = 7.0  # Of Student's t.


@stored("member.densities")
class Densities(NamedTuple):
    """A mean and a variance for each class and feature."""

    means: Array
    variances: Array

    def predict(self, X: Array) -> Array:
        """Return the log densities, less their mean over the classes."""
        tails = []
        for mean, variance in zip(*self, strict=True):
            squares = np.minimum(np.abs(X - mean), 1e6) ** 2 / (_FREEDOM * variance)
            tails.append(np.log1p(squares).sum(axis=1))
        logs = (_FREEDOM + 1) * np.transpose(tails) + np.log(self.variances).sum(axis=1)
        return (logs.mean(axis=1, keepdims=True) - logs) / 2


def _densities(data: Dataset) -> Densities:
    shares = data.Y.T * data.counts
    counts = shares.sum(axis=1, keepdims=True)
    means = shares @ data.X / (counts + _MEAN_ROWS)
    squares = shares @ data.X**2 - means**2 * (counts + _MEAN_ROWS)
    pooled = squares.sum(axis=0) / data.worth + _LEAST_VARIANCE
    return Densities(
        means, (squares + _VARIANCE_ROWS * pooled) / (counts + _VARIANCE_ROWS)
    )


@dataclass(frozen=True)
class BayesMember:
    """Its scores are far too sure, until they are calibrated."""

    view: View = View.RANKED

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        return cross_fitted(_densities, data, folds)
