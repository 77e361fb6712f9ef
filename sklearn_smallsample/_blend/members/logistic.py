"""Logistic regression of each class on the rest, with a learned prior per feature."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..._gp.kernels import Prior
from ..views import View
from .base import FittedMember, cross_fitted

# Of the coefficients' variance, times their number. Set on the classification tables.
_PRIOR = Prior(5.0, 3.0, 2.0)
_INTERCEPT_PRECISION = 0.05  # It keeps the intercept of a class without rows finite.
_LEARNING_STEPS, _STEPS = range(1, 13), 16
_LONGEST_STEP = 4.0  # In logits. Newton's steps overshoot where the classes separate.
_MOST_FEATURES = 150  # More are replaced by so many principal components.
_AXES_ROWS = 1000


@stored("member.lines")
class Lines(NamedTuple):
    """A line for each class."""

    intercept: Array
    slopes: Array

    def predict(self, X: Array) -> Array:
        return X @ self.slopes + self.intercept


def _step(sizes: Array, resolved: Array, offsets: Array, spread: float) -> Array:
    """Return a damped Newton step up the evidence, for log variances under a prior."""
    slope = (sizes - resolved) / 2 - offsets / spread**2
    return np.clip(slope / (sizes / 2 + 1 / spread**2), -1, 1)


class _OneClass(NamedTuple):
    coef: Array
    held_out: Array  # One Newton step toward the fit without each row.


def _one_class(design: Array, y: Array, weights: Array) -> _OneClass:
    """Alternate Newton's steps with MacKay's updates of the variances."""
    p = design.shape[1] - 1
    coef, level, offsets = np.zeros(p + 1), np.zeros(()), np.zeros(p)
    precision, logits = np.full(p + 1, _INTERCEPT_PRECISION), np.zeros(len(y))
    for step in range(_STEPS):
        precision[1:] = p / _PRIOR.median / np.exp(level + offsets)
        chances = expit(logits)
        scaled = design * np.sqrt(weights * chances * (1 - chances))[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precision))
        move = covariance @ ((weights * (y - chances)) @ design - precision * coef)
        coef += move / max(1, np.abs(design @ move).max() / _LONGEST_STEP)
        logits = design @ coef
        if step in _LEARNING_STEPS:
            sizes = (precision * coef**2)[1:]
            resolved = (1 - precision * covariance.diagonal())[1:]
            level = level + _step(sizes.sum(), resolved.sum(), level, _PRIOR.spread)
            offsets += _step(sizes, resolved, offsets, _PRIOR.scatter)
            offsets -= offsets.mean()
    variances, chances = ((design @ covariance) * design).sum(axis=1), expit(logits)
    room = np.maximum(1 - weights * chances * (1 - chances) * variances, 1e-3)
    return _OneClass(coef, logits - weights * (y - chances) * variances / room)


def _fit(data: Dataset) -> FittedMember:
    design = np.c_[np.ones(len(data)), data.X]
    classes = [_one_class(design, y, data.counts) for y in data.Y.T]
    coef, held_out = map(np.column_stack, zip(*classes, strict=True))
    return FittedMember(Lines(coef[0], coef[1:]), held_out)


@dataclass(frozen=True)
class LogisticMember:
    """Its scores are the logits."""

    view: View = View.PLAIN
    refits: bool = False  # Whether held-out rows are kept from the prior too.

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        if (p := data.X.shape[1]) > _MOST_FEATURES:
            sample = data.X[data.sample(_AXES_ROWS)]
            axes = np.linalg.svd(sample, full_matrices=False)[2][:_MOST_FEATURES].T
            axes *= np.sqrt(axes.shape[1] / p)
            fit = self.fit(data.with_features(data.X @ axes), folds)
            intercept, slopes = cast(Lines, fit.model)
            return fit._replace(model=Lines(intercept, axes @ slopes))
        if self.refits or data.has_blocks:
            return cross_fitted(lambda rows: _fit(rows).model, data, folds)
        return _fit(data)
