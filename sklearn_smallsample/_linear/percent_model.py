"""The rows and the objective of a percent model, in the units that it is solved in."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.moments import Scaling, moments
from .._core.records import stored
from .percent_loss import Loss
from .units import Units, standard


class Output(NamedTuple):
    """One output's scaled rows, whose X is the design, and its loss in those units."""

    data: Dataset
    loss: Loss


@stored("percent")
@dataclass(frozen=True, eq=False)
class PercentModel:
    """The distinct training rows, and the settings that they were fitted under."""

    data: Dataset
    loss: Loss
    alpha: float
    fit_intercept: bool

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
                Dataset(Z, y[:, None] / s, weights, self.data.blocks),
                Loss(loss.p, loss.epsilon / s, loss.log),
            )
            for y, s in zip(self.data.Y.T, size.tolist(), strict=True)
        ]

    @cached_property
    def held_out_errors(self) -> Array:
        """Each row's |e| under a fit without its fold, one row per output."""
        from .percent_solvers import held_out_errors

        return np.array([held_out_errors(o, self.alpha) for o in self.scaled()[1]])
