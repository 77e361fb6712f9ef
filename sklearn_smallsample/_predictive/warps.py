"""Logs and roots of skewed columns and targets, which extrapolate like lines."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.moments import Scaling, moments
from .._core.records import stored

# Multiples of a column's median: from a strong log to nearly no bend.
_SHIFTS = np.geomspace(0.2, 50, 16)


@stored("warp.inputs")
class InputWarp(NamedTuple):
    """Standardised ln(1 + (x - low) / shift), or x for an infinite shift."""

    low: Array
    shift: Array
    scaling: Scaling

    @classmethod
    def of(cls, X: Array, weights: Array, unskew: bool) -> "InputWarp":
        """Choose the shifts that leave the least skew. No origin or unit matters."""
        low, shift = X.min(axis=0), np.full(X.shape[1], np.inf)
        for j, above in enumerate((X - low).T if unskew else ()):
            if len(np.unique(above)) > 2:
                shifts = np.median(above[above > 0]) * _SHIFTS
                logs = np.log1p(above[:, None] / shifts)
                z = moments(logs, weights).apply(logs)
                shift[j] = shifts[np.abs(weights @ (z * z * z)).argmin()]
        bent = cls._bend(X, low, shift)
        (mean, scale), top = moments(bent, weights), bent.max(axis=0)
        # By its own small SD, a rare label would seem far off, and escape shrinkage.
        is_dummy = ((bent == 0) | (bent == top)).all(axis=0) & (scale > 0)
        return cls(low, shift, Scaling(mean, np.where(is_dummy, top / 2, scale)))

    @staticmethod
    def _bend(X: Array, low: Array, shift: Array) -> Array:
        above, bent = X - low, np.isfinite(shift)
        if bent.any():
            ratio = above[:, bent] / shift[bent]
            above[:, bent] = np.log1p(np.maximum(ratio, 0)) + np.minimum(ratio, 0) / 2
        return above

    def apply(self, X: Array) -> Array:
        """Return the warped columns."""
        return self.scaling.apply(self._bend(X, self.low, self.shift))


@stored("warp.target")
class TargetWarp(NamedTuple):
    """The Box-Cox transform of (y + shift) / unit, with a power of 1, 0.5 or 0."""

    power: float
    shift: float
    unit: float
    top: float  # The greatest (y + shift) / unit in training.

    @classmethod
    def of(cls, y: Array, power: float) -> "TargetWarp":
        """Fit to y, which must not be negative or all zero unless the power is 1."""
        if power == 1:
            return cls(1.0, 0.0, 1.0, np.inf)
        shift = 0.0 if y.min() > 0 else 0.1 * float(np.median(y[y > 0]))
        unit = float(np.mean(y + shift))
        return cls(power, shift, unit, float(y.max() + shift) / unit)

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
