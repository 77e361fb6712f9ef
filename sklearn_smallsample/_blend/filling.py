"""Filling the gaps of features from the other features, at any width."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.moments import Scaling, observed_moments
from .._core.records import stored

_ROUNDS = 6  # Of filling the training rows, and learning from them again.
_MAX_AXES = 100  # The strongest directions; the rest count as noise.
_SHRINKAGES = np.geomspace(1e-3, 1, 10)
_PROBES = 20  # The columns on which a shrinkage is tried.


def _shrinkage(Z: Array, seen: Array) -> float:
    """Return the ridge under which some columns best predict their held-out cells."""
    n, errors = len(Z), np.zeros(len(_SHRINKAGES))
    U, s, _ = np.linalg.svd(Z, full_matrices=False)
    probes = np.argsort(seen.sum(axis=0), kind="stable")[:_PROBES]
    z, counts = Z[:, probes], seen[:, probes]
    for k, ridge in enumerate(n * _SHRINKAGES):
        # With G the inverse of ZZ' + ridge, less one column's part by Sherman-Morrison.
        gain = s**2 / (s**2 + ridge)
        Gz = (z - U @ (gain[:, None] * (U.T @ z))) / ridge
        rest = np.maximum(1 - (z * Gz).sum(axis=0), 1e-12)
        diagonal = (1 - U**2 @ gain)[:, None] / ridge + Gz**2 / rest
        errors[k] = (np.abs(Gz / rest / diagonal) * counts).sum()
    return float(_SHRINKAGES[errors.argmin()])


@stored("features.filler")
class Filler(NamedTuple):
    """The mean of the gaps given the other cells, under a shrunk covariance.

    Its inverse is in proportion to I - loadings @ loadings.T.
    """

    scaling: Scaling
    loadings: Array

    @classmethod
    def of(cls, X: Array) -> Filler:
        """Learn from rows that may have gaps themselves."""
        scaling, seen = observed_moments(X), ~np.isnan(X)
        Z = np.nan_to_num(scaling.apply(X))
        for _ in range(1 if seen.all() else _ROUNDS):
            ridge = len(Z) * _shrinkage(Z, seen)
            s, axes = (a[:_MAX_AXES] for a in np.linalg.svd(Z, full_matrices=False)[1:])
            filler = cls(scaling, axes.T * s / np.sqrt(s**2 + ridge))
            Z = scaling.apply(filler.fill(X))
        return filler

    def _gap_values(self, Z: Array) -> Array:
        """Return the fills of rows that all have the same number of gaps."""
        gaps = np.isnan(Z)
        own = self.loadings[np.nonzero(gaps)[1].reshape(len(Z), -1)]
        pull = (np.where(gaps, 0, Z) @ self.loadings)[..., None]
        turned = own.swapaxes(1, 2)
        _, n_gaps, n_axes = own.shape
        if n_gaps <= n_axes:
            return np.linalg.solve(np.eye(n_gaps) - own @ turned, own @ pull)[..., 0]
        return (own @ np.linalg.solve(np.eye(n_axes) - turned @ own, pull))[..., 0]

    def fill(self, X: Array) -> Array:
        """Return a complete copy."""
        gaps, Z = np.isnan(X), self.scaling.apply(X)
        counts = gaps.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            rows, width = counts == count, X.shape[1] + count * self.loadings.shape[1]
            Z[gaps & rows[:, None]] = in_batches(
                self._gap_values, Z[rows], width
            ).ravel()
        return np.where(gaps, self.scaling.mean + Z * self.scaling.scale, X)
