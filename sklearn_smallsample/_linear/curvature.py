"""The curvature of least squares: to precondition a descent, and to remember rows."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import EPS
from .._core.moments import Scaling, pooled_moments
from .._core.records import stored
from .units import Coefficients, Units

_SAMPLE = 20  # Rows enough to tell what a column was stored as.
_WELL_CONDITIONED = 1e-8  # Above this ratio of eigenvalues, squaring loses too little.


def principal_axes(A: Array) -> tuple[Array, Array]:
    """Return the singular values of A that are not 0, and their axes."""
    if len(A) > A.shape[1]:
        values, vectors = np.linalg.eigh(A.T @ A)
        if values[0] > _WELL_CONDITIONED * values[-1]:
            return np.sqrt(values), vectors.T
    _, sizes, axes = np.linalg.svd(A, full_matrices=False)
    kept = sizes > max(A.shape) * EPS * sizes[0]
    return sizes[kept], axes[kept]


def rounding_of(X: Array, moments: Scaling) -> Array:
    """Return how far rounding may have moved each column, as float32 or in centring."""
    with np.errstate(over="ignore"):
        sample = X[:_SAMPLE]
        is_single = (sample.astype(np.float32) == sample).all(axis=0) & (
            sample % 2**-4
        ).any(axis=0)
    return np.where(is_single, np.finfo(np.float32).eps, 16 * EPS) * np.hypot(*moments)


class Curvature(NamedTuple):
    """The principal axes in which rows A spread at all, with targets B along them."""

    sizes: Array
    axes: Array
    targets: Array

    @classmethod
    def of(cls, A: Array, B: Array, rounding: Array) -> Curvature:
        """Decompose rows that are scaled by the roots of their shares of the weight.

        An axis is left out if it spreads no more than its columns' rounding errors.
        """
        sizes, axes = principal_axes(A)
        kept = sizes > np.abs(axes) @ rounding
        sizes, axes = sizes[kept], axes[kept]
        return cls(sizes, axes, (A @ axes.T / sizes).T @ B)

    def whitening(self, alpha: float) -> tuple[Array, Array]:
        """Return a basis for theta in which the curvature is 1, and its penalties."""
        totals = self.sizes**2 + alpha
        basis = np.zeros((len(totals) + 1, self.axes.shape[1] + 1))
        basis[:-1, :-1], basis[-1, -1] = self.axes / np.sqrt(totals)[:, None], 1
        return basis, np.append(alpha / totals, 0)

    def minimum(self, alpha: float) -> tuple[Array, Array]:
        """Return theta after a whitened step on all rows, and the fall in loss."""
        pulls = self.targets.T * self.sizes
        steps = pulls / (self.sizes**2 + alpha)
        theta = np.column_stack([steps @ self.axes, np.zeros(len(steps))])
        return theta, np.sum(steps * pulls, axis=1) / 2

    def summary(self, units: Units) -> Array:
        """Return a few rows of X and y, in the user's units, with these products."""
        X = self.sizes[:, None] * self.axes * units.x.scale
        return np.hstack([X, self.targets * units.y.scale])


@stored("descent.seen")
class Seen(NamedTuple):
    """The rows so far, for ``partial_fit`` to continue from."""

    moments: Scaling  # Of the columns of X, and then those of y.
    weight: float
    n_rows: int
    summary: Array | None = None  # Only the automatic rate keeps one.
    is_centred: bool = True

    def including(self, more: Seen) -> Seen:
        """Return these rows and some more, without a summary."""
        weight = self.weight + more.weight
        pooled = pooled_moments(self.moments, more.moments, more.weight / weight)
        return Seen(pooled, weight, self.n_rows + more.n_rows)

    def rows(self, whole: Seen, fitted: Coefficients, centre: bool) -> Array:
        """Return rows that stand for these, among all those that ``whole`` has.

        Without a summary they are uncorrelated ones that the coefficients fit.
        """
        (mean, scale), summary = self.moments, self.summary
        if summary is None or self.is_centred != centre:
            X = np.diag(scale[: fitted.coef.shape[1]])
            summary = np.vstack(
                [np.hstack([X, X @ fitted.coef.T]), mean * (not centre)]
            )
        shift = (mean - whole.moments.mean) * centre
        return np.vstack([summary, shift]) * np.sqrt(self.weight / whole.weight)
