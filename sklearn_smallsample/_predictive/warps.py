"""Logs of skewed columns, which extrapolate like lines."""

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
    def of(cls, X: Array, weights: Array, unskew: bool) -> InputWarp:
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
        if np.count_nonzero(bent):
            ratio = above[:, bent] / shift[bent]
            above[:, bent] = np.log1p(np.maximum(ratio, 0)) + np.minimum(ratio, 0) / 2
        return above

    def apply(self, X: Array) -> Array:
        """Return the warped columns."""
        return self.scaling.apply(self._bend(X, self.low, self.shift))
