"""What fills must keep to: identities among the columns, and each column's bounds."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.records import stored
from .estimate import Estimate

_ROUNDS = 8  # Each holds at their bounds the cells that the last one took past them.
_RIDGE = 1e-13  # Identities may repeat each other, on the gaps of one row.
_LEAST_SHARE = (
    1e-9  # Of the greatest variance in its row, or a cell could not give way.
)
_VAGUE = 1e4  # Times its variance, at which a total's estimate no longer counts.
_BATCH_CELLS = 2**20


@stored("imputer.identities")
class Identities(NamedTuple):
    """``coefficients @ row`` equals ``constants``, to within the tolerances."""

    coefficients: Array
    constants: Array
    tolerances: Array

    @classmethod
    def none(cls, n_columns: int) -> Identities:
        """Return no identities."""
        return cls(np.empty((0, n_columns)), np.empty(0), np.empty(0))

    @property
    def is_tied(self) -> Array:
        """A mask of the columns that are in some identity."""
        return np.count_nonzero(self.coefficients, axis=0) > 0

    def pivots(self, scale: Array) -> Array:
        """Return a mask of the columns that follow from the others, such as totals."""
        rows, is_pivot = self.coefficients * scale, np.zeros(len(scale), bool)
        for i, row in enumerate(rows):
            is_pivot[j := np.abs(row / np.abs(row).max()).round(9).argmax()] = True
            rows[i + 1 :] -= np.outer(rows[i + 1 :, j] / row[j], row)
        return is_pivot

    def misses(self, X: Array) -> Array:
        """Return by how much each row exceeds each constant."""
        return X @ self.coefficients.T - self.constants

    def gains(self, variance: Array) -> Array:
        """Return how each row's cells share out a miss of each identity."""
        A = self.coefficients
        pulls = A * variance[:, None]
        scale = reciprocal(np.sqrt(variance @ (A * A).T))[:, :, None]
        gram = scale * (pulls @ A.T) * scale.transpose(0, 2, 1) + _RIDGE * np.eye(
            len(A)
        )
        return scale * np.linalg.solve(gram, scale * pulls)

    def condition(self, cells: Estimate, limits: Array) -> Estimate:
        """Return the nearest rows that keep the identities, if the limits let them."""
        mean, variance = cells.mean.copy(), cells.variance.copy()
        free, rows = variance.copy(), np.arange(len(mean))
        limits = np.broadcast_to(limits, (2, *mean.shape))
        for attempt in range(_ROUNDS):
            gains, found = self.gains(free[rows]), mean[rows]
            for _ in range(2):  # The second mends what the ridge and rounding left.
                found -= np.einsum("ik,ikj->ij", self.misses(found), gains)
            if not attempt:
                variance *= np.abs(
                    1 - np.einsum("ikj,kj->ij", gains, self.coefficients)
                )
            mean[rows] = np.where(
                free[rows] > 0, found.clip(*limits[:, rows]), mean[rows]
            )
            is_held = (mean[rows] != found) & (free[rows] > 0)
            free[rows] *= ~is_held
            if not len(rows := rows[is_held.any(axis=1)]):
                break
        return Estimate(mean, variance)


@stored("imputer.constraints")
class Constraints(NamedTuple):
    """Bounds are lower above upper. An identity overrides all but the given ones."""

    identities: Identities
    bounds: Array
    given: Array
    piles: Array  # Whether observed values sit on each bound.
    scale: Array
    pivots: Array

    def reconcile(self, cells: Estimate, gaps: Array) -> Estimate:
        """Enforce the constraints on estimates that were made column by column.

        A total's estimate only repeats those of its parts. Taken as further evidence,
        it would halve their variance, so it follows them instead.
        """
        if self.pivots.any():
            vague = _VAGUE * np.maximum(cells.variance, _LEAST_SHARE * self.scale**2)
            cells = cells._replace(
                variance=np.where(gaps & self.pivots, vague, cells.variance)
            )
        return self.enforce(cells, gaps)

    def enforce(self, cells: Estimate, gaps: Array) -> Estimate:
        """Move the gaps as little as their variances allow, to keep the constraints."""
        mean = np.where(gaps, cells.mean.clip(*self.bounds), cells.mean)
        own = self.identities.is_tied
        if not len(rows := np.flatnonzero(gaps[:, own].any(axis=1))):
            return Estimate(mean, cells.variance)
        variance = cells.variance.copy()
        identities = self.identities._replace(
            coefficients=self.identities.coefficients[:, own]
        )
        n_batches = 1 + len(rows) * identities.coefficients.size // _BATCH_CELLS
        for batch in np.array_split(rows, n_batches):
            at = batch[:, None], np.flatnonzero(own)
            share = variance[at] / self.scale[own] ** 2 + _LEAST_SHARE**2
            share = np.maximum(share, _LEAST_SHARE * share.max(axis=1, keepdims=True))
            start = Estimate(mean[at], share * self.scale[own] ** 2 * gaps[at])
            bounds, given = self.bounds[:, None, own], self.given[:, None, own]
            found = identities.condition(start, bounds)
            is_broken = np.abs(identities.misses(found.mean)) > identities.tolerances
            if (yields := is_broken @ (identities.coefficients != 0) & gaps[at]).any():
                found = identities.condition(start, np.where(yields, given, bounds))
            mean[at], variance[at] = found
        return Estimate(mean, variance)

    def deduce(self, X: Array) -> Array:
        """Return X with those gaps filled that the identities leave no choice in."""
        if not len(self.identities.constants):
            return X
        gaps = np.isnan(X)
        start = Estimate(np.nan_to_num(X), gaps * self.scale**2)
        mean, variance = self.enforce(start, gaps)
        is_settled = variance < 1e-11 * start.variance
        return np.where(is_settled, mean, X)

    @property
    def _free(self) -> Constraints:
        """Those of the columns in no identity. ``enforce`` sees to the others."""
        is_tied = self.identities.is_tied
        return self._replace(bounds=np.where(is_tied, self.given, self.bounds))

    def clip(self, values: Array) -> Array:
        """Keep values within all the bounds that no identity can override."""
        return values.clip(*self._free.bounds)

    def reflect_free(self, draws: Array) -> Array:
        """Keep draws within those bounds."""
        return self._free.reflect(draws)

    def rounding(self) -> Array:
        """Return how far a deduced cell of each column may be from the truth."""
        A, _, tolerances = self.identities
        return tolerances @ reciprocal(np.abs(A))

    def limits(self, X: Array, fills: Array) -> Array:
        """Return the least and the greatest value that each gap could have."""
        is_beyond = np.array([fills < self.bounds[0], fills > self.bounds[1]])
        is_beyond &= self.identities.is_tied
        limits = np.where(is_beyond, self.given[:, None], self.bounds[:, None])
        limits = np.where(np.isnan(X), limits, X)
        for row, constant, tolerance in zip(*self.identities, strict=True):
            for j in (own := np.flatnonzero(row)):
                others = own[own != j]
                ends = np.sort(limits[:, :, others] * -row[others] / row[j], axis=0)
                low, high = ends.sum(axis=2) + constant / row[j]
                slack = tolerance / abs(row[j])
                limits[0, :, j].clip(
                    np.minimum(low - slack, fills[:, j]), None, limits[0, :, j]
                )
                limits[1, :, j].clip(
                    None, np.maximum(high + slack, fills[:, j]), limits[1, :, j]
                )
        return limits

    def reflect(self, draws: Array, columns: Array | slice = np.s_[:]) -> Array:
        """Let draws bounce off a bound, unless observed values pile up on it."""
        low, high = np.where(self.piles, [[-np.inf], [np.inf]], self.bounds)[:, columns]
        return (2 * draws.clip(low, high) - draws).clip(*self.bounds[:, columns])
