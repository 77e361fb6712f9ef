"""A joint normal model of the columns, which fills all the gaps of a row at once.

Regressions of one column at a time pass their errors to each other, so they approach
near-exact relations among many columns only slowly. This one starts them off there.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.moments import Scaling, observed_moments
from .._core.records import stored
from .estimate import Estimate

_STEPS = 12  # Of EM, which is only a start for the regressions.
_RIDGES = np.geomspace(1e-7, 1e3, 60)
_CAUTION = 2.0  # A row's other fills saw the cell that is left out.


class _Conditional(NamedTuple):
    """Rows with equally many gaps, the columns of those, and their covariances."""

    rows: Array
    columns: Array
    covariances: Array


def _conditionals(precision: Array, Z: Array, gaps: Array) -> Iterator[_Conditional]:
    """Fill the gaps of centred rows in place."""
    pulls, counts = np.where(gaps, 0, Z) @ precision, gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)[:, None]
        for rows in np.array_split(
            alike, min(len(alike), 1 + len(alike) * count**2 // 2**20)
        ):
            columns = gaps[rows[:, 0]].nonzero()[1].reshape(len(rows), count)
            covariances = np.linalg.inv(
                precision[columns[:, :, None], columns[:, None]]
            )
            Z[rows, columns] = -(covariances @ pulls[rows, columns, None])[:, :, 0]
            yield _Conditional(rows, columns, covariances)


@stored("imputer.joint")
class Joint(NamedTuple):
    """The inverse of the standardised columns' scatter, and what calibrates it."""

    columns: Array  # Those that it knows.
    mean: Array
    std: Array
    precision: Array
    inflation: Array  # Per column, its leave-one-out variance over the model's.

    def fill(self, X: Array) -> Estimate:
        """Return X with its gaps at their conditional means, and their variances."""
        cells, X = np.zeros((2, *X.shape)), X[:, self.columns]
        Z = np.nan_to_num(Scaling(self.mean, self.std).apply(X))
        variance = np.zeros_like(X)
        for rows, columns, covariances in _conditionals(self.precision, Z, np.isnan(X)):
            variance[rows, columns] = np.einsum("ijj->ij", covariances)
        remoteness = 1 + np.einsum("ij,ij->i", Z @ self.precision, Z)[:, None]
        variance = np.abs(variance * remoteness) * self.inflation * self.std**2
        cells[:, :, self.columns] = self.mean + Z * self.std, variance
        return Estimate(*cells)


def fit_joint(X: Array, own: Array) -> Joint:
    """Fit by EM, under an inverse Wishart prior of the most probable scale."""
    X = X[:, own]
    (mean, std), gaps, (n, p) = observed_moments(X), np.isnan(X), X.shape
    Z = np.nan_to_num(Scaling(mean, std).apply(X))
    unexplained = np.diag(gaps.sum(axis=0) * 1.0)
    freedom, varies = p + 2, int(np.count_nonzero(std)) or 1
    for _ in range(_STEPS if gaps.any() else 1):
        mean, Z = mean + Z.mean(axis=0) * std, Z - Z.mean(axis=0)
        values, vectors = np.linalg.eigh(Z.T @ Z + unexplained)
        volumes = np.log(_RIDGES[:, None] + np.abs(values[-varies:])).sum(axis=1)
        evidence = freedom * varies * np.log(_RIDGES) - (freedom + n) * volumes
        precision = vectors / (np.abs(values) + _RIDGES[evidence.argmax()]) @ vectors.T
        fitted, unexplained = Z.copy(), np.zeros((p, p))
        for _, columns, covariances in _conditionals(precision, Z, gaps):
            np.add.at(
                unexplained, (columns[:, :, None], columns[:, None]), covariances / n
            )
    pulls, diagonal = fitted @ precision, precision.diagonal()
    room = np.maximum(1 - 1 / n - np.einsum("ij,ij->i", pulls, fitted), 1e-12)[:, None]
    squares = np.where(gaps, 0, pulls / (room * diagonal + pulls**2)) ** 2
    # One more error, of the column's own size, keeps a few lucky rows from counting.
    count = (~gaps).sum(axis=0)
    variance = (squares.sum(axis=0) + 0.1**count) / np.maximum(count - 1, 1)
    return Joint(own, mean, std, precision, _CAUTION * variance * diagonal)
