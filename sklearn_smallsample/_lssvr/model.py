"""A fitted LS-SVR."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._core import Array
from .._core.arrays import evenly, in_batches
from .._core.dataset import Dataset, merge_rows
from .._core.moments import Scaling
from .._core.records import stored
from .._gp.posterior import finite
from .._gp.process import Process
from .._predictive.model import PredictiveModel
from .._predictive.prediction import Prediction
from .._predictive.replicates import BlockEffects, Observations, observations
from .given import KernelColumns
from .settings import BUILT_IN, LSSVRSettings
from .solver import fit_lssvr, solve_lssvr

_RELEARNING_ROWS = 500  # With more, a fold hardly moves C and gamma, at a high price.
_LANDMARKS = 25  # Of a precomputed kernel's columns, those that place a row.


def _prediction(process: Process, X: Array) -> Prediction:
    with np.errstate(over="ignore", invalid="ignore"):
        return Prediction.plain(finite(process.mean(X)))


@stored("lssvr")
@dataclass(frozen=True, eq=False)
class LSSVRModel(PredictiveModel):
    """The process on the distinct rows, and what leads from the user's rows to it."""

    settings: LSSVRSettings
    inputs: Scaling | KernelColumns
    process: Process
    C: float
    effects: BlockEffects | None = None

    def mean(self, X: Array) -> Array:
        """Return the predictions for rows as the user has them."""

        def new_block(rows: Array) -> Array:
            return self.predict(self.inputs.apply(rows)).mean

        return in_batches(new_block, X, len(self.data)) + self.known_effect(X)

    def known_effect(self, table: Array) -> Array | float:
        return self.effects.at(table) if self.effects else 0.0

    def predict(self, X: Array) -> Prediction:
        return _prediction(self.process, X)

    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        if self.settings.kernel in BUILT_IN and len(self.data) <= _RELEARNING_ROWS:
            process = fit_lssvr(data, self.settings).process
        else:
            fixed = self.settings._replace(C=self.C, gamma=1.0, ard=False)
            process = solve_lssvr(data, self.process.kernel, fixed).process
        return lambda X: _prediction(process, X)

    def coordinates(self, X: Array) -> Array:
        if isinstance(self.inputs, Scaling):
            return X
        n = len(self.inputs.source)
        return X[:, evenly(n, min(_LANDMARKS, 1 + n // 10))]


def training_rows(given: Dataset, settings: LSSVRSettings) -> Observations:
    """Return the rows to solve on. With nothing to learn, replicates do not matter."""
    if settings.learns:
        return observations(given)
    return Observations(*merge_rows(given), None)


def block_effects(rows: Observations, process: Process) -> BlockEffects | None:
    """Return what the process leaves over in each block of replicates."""
    if rows.replicates is None:
        return None
    residuals = process.Y - process.mean(process.X)
    return BlockEffects.of(rows.replicates, residuals, rows.dataset.weights)
