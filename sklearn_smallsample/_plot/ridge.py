"""The terms of a projection pursuit."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import Array, Estimator, Table
from .._core.arrays import as_columns
from .._core.inputs import check_targets
from .._pursuit.terms import ridge_values
from .canvas import Canvas, Display, expect, name_rows, names_height

_MAX_LOADINGS = 12
_NUMBERED = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")


def _positions(names: list[str]) -> Array | None:
    """Return the features' numbers, if they are many and named by those in order."""
    found = [match for match in map(_NUMBERED.fullmatch, names) if match]
    if len(found) < max(len(names), 2 * _MAX_LOADINGS):
        return None
    steps = np.diff(numbers := np.array([float(match[2]) for match in found]))
    are_alike = len({(match[1], match[3]) for match in found}) == 1
    return numbers if are_alike and ((steps > 0).all() or (steps < 0).all()) else None


@dataclass(eq=False, repr=False)
class RidgeFunctionDisplay(Display):
    """Each term's curve with its partial residuals, above its largest loadings.

    Where many features lie in order, as in a spectrum, all loadings form a curve.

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
        cls,
        estimator: Estimator,
        X: Table,
        y: Table,
        *,
        output: int = 0,
        ax: Canvas = None,
    ) -> Self:
        """Plot a fitted :class:`ProjectionPursuitRegressor`, for one of its outputs."""
        expect(estimator, "ridge_functions_", "ProjectionPursuitRegressor")
        z, functions = np.asarray(estimator.transform(X)), estimator.ridge_functions_
        coef = np.atleast_2d(estimator.term_coef_)[output]
        residuals = as_columns(check_targets(z, y)) - as_columns(estimator.predict(X))
        partial = coef * ridge_values(functions, estimator.ridge_slopes_, z)
        partial += residuals[:, [output]]
        curves = [f * [[1], [c]] for f, c in zip(functions, coef, strict=True)]
        names = estimator.direction_names_
        return cls(curves, z, partial, estimator.directions_, names).plot(ax=ax)

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on two rows of given ones, or within a given one."""
        shown = np.sort(np.argsort(-np.abs(self.loadings).max(axis=0))[:_MAX_LOADINGS])
        names = [self.feature_names[j] for j in shown]
        positions, count = _positions(self.feature_names), len(self.curves)
        height = names_height(names if positions is None else [])
        for term, (top, bottom) in enumerate(self._canvas(ax, 2, count, height, 1).T):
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
            if positions is not None:
                bottom.plot(positions, self.loadings[term])
                bottom.axhline(0, color="0.3", linewidth=0.8)
                bottom.set(xlabel="Feature", ylabel="Loading")
                continue
            bottom.barh(-np.arange(len(shown)), self.loadings[term, shown])
            name_rows(bottom, names)
            bottom.tick_params(labelleft=not term)
            bottom.axvline(0, color="0.3", linewidth=0.8)
            bottom.set(xlim=(-1, 1), xlabel="Loading")
        return self
