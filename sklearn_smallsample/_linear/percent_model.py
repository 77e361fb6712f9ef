"""The rows and the objective of a percent model, in the units that it is solved in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.moments import Scaling, moments
from .._core.records import stored
from .._predictive.distribution import Link
from .._predictive.model import PredictiveModel
from .._predictive.prediction import Prediction
from .percent_loss import Loss
from .units import Coefficients, Units, standard


class Output(NamedTuple):
    """One output's scaled rows, whose X is the design, and its loss in those units."""

    data: Dataset
    loss: Loss


@stored("percent")
@dataclass(frozen=True, eq=False)
class PercentModel(PredictiveModel):
    """The distinct training rows, the settings, and the coefficients."""

    loss: Loss
    alpha: float
    fit_intercept: bool
    coefficients: Coefficients

    def features(self, X: Array) -> Array:
        """Return what the coefficients multiply."""
        return np.log(X) if self.loss.log else X

    def scaled(self) -> tuple[Units, list[Output]]:
        """Return the units of X and of the linear predictor, and each output."""
        X, weights, loss = self.features(self.data.X), self.data.weights, self.loss
        size = weights @ np.abs(self.data.Y) / weights.sum()
        size[(size == 0) | loss.log] = 1.0
        x_units = standard(moments(X, weights), self.fit_intercept)
        units = Units(x_units, Scaling(0 * size, size))
        Z = units.design(X, self.fit_intercept)
        return units, [
            Output(
                Dataset(Z, y[:, None] / s, weights),
                Loss(loss.p, loss.epsilon / s, loss.log),
            )
            for y, s in zip(self.data.Y.T, size.tolist(), strict=True)
        ]

    def predict(self, X: Array) -> Prediction:
        coef, intercept = self.coefficients
        return Prediction.plain(
            self.loss.prediction(self.features(X) @ coef.T + intercept)
        )

    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        from .percent_solvers import quick_solution

        model = replace(self, data=data)
        units, outputs = model.scaled()
        theta = np.array([quick_solution(output, self.alpha) for output in outputs])
        theta[:, -1] *= self.fit_intercept
        return replace(model, coefficients=units.to_user(theta)).predict

    def coordinates(self, X: Array) -> Array:
        return self.features(X)

    def link(self, y: Array) -> Link:
        """Errors are ratios, as the loss has them, unless y changes its sign."""
        if y.min() < 0 < y.max() or not y.any():
            return Link()
        return Link(
            max(self.loss.epsilon, 2 * float(np.quantile(abs(y[y != 0]), 0.05)))
        )
