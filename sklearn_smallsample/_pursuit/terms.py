"""A fitted sum of ridge functions."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.records import stored

_CELLS_PER_KNOT = 16  # Then most cells hold none, and need no search.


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
        weights = self.directions / self.scale
        if np.count_nonzero(np.abs(self.mean) > 1e4 * self.scale):  # It would cancel.
            return (X - self.mean) @ weights.T
        return (weights @ X.T - (weights @ self.mean)[:, None]).T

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
    from .lookup import read_curve

    values = np.array(projections.T, order="C")
    for curve, ends, z in zip(curves, slopes, values, strict=True):
        n_cells = min(_CELLS_PER_KNOT * curve.shape[1], len(z))
        read_curve(
            np.ascontiguousarray(curve), ends, np.empty(n_cells + 2, np.uint64), z
        )
    return values.T
