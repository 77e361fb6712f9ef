"""A fitted sum of ridge functions. Predicting from it needs no compiler."""

from typing import NamedTuple

import numpy as np

from . import Array


class Terms(NamedTuple):
    """intercept + coef @ f(directions @ ((x - mean) / scale))."""

    mean: Array
    scale: Array
    directions: Array
    curves: list[Array]  # Per term, its knots above its values.
    slopes: Array  # Per term, its slope below and above the knots.
    coef: Array
    intercept: Array


def project(terms: Terms, X: Array) -> Array:
    """Return the projections, one column per term."""
    return (X - terms.mean) @ (terms.directions / terms.scale).T


def ridge_values(terms: Terms, projections: Array) -> Array:
    """Return each ridge function at its column of projections."""
    values = np.empty_like(projections)
    for term, (knots, heights) in enumerate(terms.curves):
        z, (below, above) = projections[:, term], terms.slopes[term]
        ends = below * np.minimum(z - knots[0], 0) + above * np.maximum(
            z - knots[-1], 0
        )
        values[:, term] = np.interp(z, knots, heights) + ends
    return values


def predict_terms(terms: Terms, X: Array) -> Array:
    """Return the predictions, one column per output."""
    return ridge_values(terms, project(terms, X)) @ terms.coef.T + terms.intercept
