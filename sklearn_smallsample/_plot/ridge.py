"""The terms of a projection pursuit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._numerics import Array
from .._numerics.ridge_terms import project, ridge_values
from .._validation import check_new_rows, check_targets, columns
from .canvas import Display, expect, literal

_MAX_LOADINGS = 12


@dataclass(eq=False, repr=False)
class RidgeFunctionDisplay(Display):
    """Each term's curve with its partial residuals, above its largest loadings.

    Parameters
    ----------
    curves : list of ndarray of shape (2, n_knots)
        Each term's knots, and its contribution to y at each.
    projections, partial_residuals : ndarray of shape (n_samples, n_terms)
        The points.
    loadings : ndarray of shape (n_terms, n_features)
        The directions.
    feature_names : list of str
        The names of the features.
    """

    curves: list[Array]
    projections: Array
    partial_residuals: Array
    loadings: Array
    feature_names: list[str]

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, output: int = 0, ax: Any = None
    ) -> Self:
        """Plot a fitted :class:`ProjectionPursuitRegressor`, for one of its outputs."""
        expect(estimator, "ridge_functions_", "ProjectionPursuitRegressor")
        terms, values = estimator._terms(), check_new_rows(estimator, X)
        projections, coef = project(terms, values), terms.coef[output]
        residuals = columns(check_targets(values, y, None)[0]) - columns(
            estimator.predict(X)
        )
        partial = ridge_values(terms, projections) * coef + residuals[:, [output]]
        curves = [
            curve * [[1], [c]] for curve, c in zip(terms.curves, coef, strict=True)
        ]
        names = getattr(
            estimator, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])]
        )
        return cls(curves, projections, partial, terms.directions, list(names)).plot(
            ax=ax
        )

    def plot(self, ax: Any = None) -> Self:
        """Draw on new axes, on two rows of given ones, or within a given one."""
        shown = np.sort(np.argsort(-np.abs(self.loadings).max(axis=0))[:_MAX_LOADINGS])
        names = [self.feature_names[j] for j in shown]
        for term, (top, bottom) in enumerate(self._canvas(ax, 2, len(self.curves)).T):
            top.scatter(
                self.projections[:, term],
                self.partial_residuals[:, term],
                s=12,
                c="0.6",
            )
            top.plot(*self.curves[term], linewidth=2)
            top.set(
                title=f"Term {term + 1}", xlabel="Projection", ylabel="Partial residual"
            )
            bottom.barh(range(len(shown)), self.loadings[term, shown])
            bottom.set_yticks(range(len(shown)), names, **literal())
            bottom.axvline(0, color="0.3", linewidth=0.8)
            bottom.set(xlim=(-1, 1), ylim=(len(shown) - 0.4, -0.6), xlabel="Loading")
        return self
