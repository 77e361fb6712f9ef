"""Predictions with their intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import Array, Estimator, Table
from .._core.arrays import as_columns
from .._core.inputs import check_targets
from .._predictive.reach import predict_interval
from .canvas import Canvas, Display


@dataclass(eq=False, repr=False)
class IntervalDisplay(Display):
    """Predictions in rising order, with their intervals and the true values.

    Parameters
    ----------
    predictions : ndarray of shape (n_samples,)
        The predictions.
    bounds : ndarray of shape (n_samples, 2)
        Their intervals.
    y_true : ndarray of shape (n_samples,) or None
        The true values, if known.
    confidence_level : float
        The level of the intervals.
    """

    predictions: Array
    bounds: Array
    y_true: Array | None
    confidence_level: float

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Table,
        y: Table = None,
        *,
        confidence_level: float = 0.9,
        output: int = 0,
        ax: Canvas = None,
    ) -> Self:
        """Plot any model that :func:`predict_interval` takes."""
        bounds = predict_interval(estimator, X, confidence_level)
        truth = None if y is None else as_columns(check_targets(X, y))[:, output]
        predictions, bounds = as_columns(estimator.predict(X)), np.atleast_3d(bounds)
        return cls(
            predictions[:, output], bounds[:, :, output], truth, confidence_level
        ).plot(ax=ax)

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on a new Axes or the given one."""
        panel = self._canvas(ax, height=4.0)[0, 0]
        order, ranks = np.argsort(self.predictions), np.arange(len(self.predictions))
        lower, upper = self.bounds[order].T
        label = f"{100 * self.confidence_level:g}% interval"
        panel.vlines(ranks, lower, upper, alpha=0.3, linewidth=3, label=label)
        panel.plot(ranks, self.predictions[order], "_-", label="Prediction")
        if self.y_true is not None:
            truth = self.y_true[order]
            inside = (lower <= truth) & (truth <= upper)
            panel.plot(ranks[inside], truth[inside], "k.", label="Observed, inside")
            panel.plot(ranks[~inside], truth[~inside], "C3x", label="Observed, outside")
            panel.set_title(f"{inside.sum()} of {len(inside)} inside")
        panel.set(xlabel="Rows, by prediction", ylabel="Target")
        panel.legend()
        return self
