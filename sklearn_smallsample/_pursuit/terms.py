"""A fitted sum of ridge functions."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.records import stored


@stored("pursuit.terms")
class RidgeTerms(NamedTuple):
    """intercept + coef @ f(directions @ ((x - mean) / scale))."""

    mean: Array
    scale: Array
    directions: Array
    curves: list[Array]  # Per term, its knots above its values.
    slopes: Array  # Per term, its slope below and above the knots.
    coef: Array
    intercept: Array

    def project(self, X: Array) -> Array:
        """Return the projections, one column per term."""
        return (X - self.mean) @ (self.directions / self.scale).T

    def predict(self, X: Array) -> Array:
        """Return the predictions, one column per output."""
        values = ridge_values(self.curves, self.slopes, self.project(X))
        return values @ self.coef.T + self.intercept


def importances(directions: Array, coef: Array, y_scale: Array) -> Array:
    """Return each feature's share of the terms; all 0 if nothing was fitted."""
    sizes = np.linalg.norm(coef * reciprocal(y_scale)[:, None], axis=0)
    loads = sizes @ np.abs(directions)
    return loads / (loads.sum() or 1.0)


def ridge_values(curves: list[Array], slopes: Array, projections: Array) -> Array:
    """Return each ridge function at its column of projections."""
    values = np.empty_like(projections)
    for term, (knots, heights) in enumerate(curves):
        z, (below, above) = projections[:, term], slopes[term]
        under, over = np.minimum(z - knots[0], 0), np.maximum(z - knots[-1], 0)
        values[:, term] = np.interp(z, knots, heights) + (below * under + above * over)
    return values
