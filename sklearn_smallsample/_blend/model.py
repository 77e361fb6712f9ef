"""One output of the automatic regressor: its rows, its blend and its limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.limits import Limits
from .._predictive.model import PredictiveModel
from .._predictive.prediction import Prediction
from .._predictive.replicates import (
    BlockEffects,
    Columns,
    Observations,
    observations,
)
from .blend import Blend, FittedBlend, fit_blend
from .outliers import are_gross, suspects


@stored("automatic")
@dataclass(frozen=True, eq=False)
class BlendModel(PredictiveModel):
    """Its rows are features. ``position`` finds the user's among them, or is -1."""

    blend: Blend
    seed: int
    limits: Limits | None
    effects: BlockEffects | None
    position: Array
    caution = 0.5  # A line is among its members, and shows in their spread.
    few_rows = 60

    def predict(self, X: Array) -> Prediction:
        return self.blend.predict(X)

    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        return fit_blend(data, self.seed, TaskRunner()).blend.predict

    def fold_seed(self) -> int:
        return self.seed

    def known_limits(self) -> Limits | None:
        return self.limits

    def known_effect(self, table: Array) -> Array | float:
        return self.effects.at(table) if self.effects else 0.0

    def within_limits(self, mean: Array) -> Array:
        """Return predictions as the user gets them."""
        return mean if self.limits is None else mean.clip(*self.limits)


class Output(NamedTuple):
    """One output's rows as they were read, with their features and kinds of column."""

    table: Dataset
    features: Array
    columns: Columns


class _Attempt(NamedTuple):
    rows: Observations
    data: Dataset
    fit: FittedBlend


def _attempt(output: Output, without: Array, seed: int, run: TaskRunner) -> _Attempt:
    weights = output.table.weights * ~without
    rows = observations(replace(output.table, weights=weights), output.columns)
    data = rows.dataset.with_features(output.features[rows.source])
    return _Attempt(rows, data, fit_blend(data, seed, run))


def _without_slips(
    output: Output, first: _Attempt, seed: int, run: TaskRunner
) -> tuple[_Attempt, Array]:
    """Return the fit without the rows that prove gross errors, and a mask of those."""
    rows, data, fit = first
    # Rows, since a weight is no second reading.
    given = np.bincount(rows.source[rows.position[rows.position >= 0]])
    copies = given[rows.source]
    doubted = suspects(data, fit.held_out, copies)
    while len(doubted):
        without = np.isin(rows.position, doubted)
        rest = _attempt(output, without, seed, run)
        predictions = rest.fit.blend.predict(data.X[doubted]).mean[:, 0]
        is_gross = are_gross(data.y[doubted], predictions, rest.data, rest.fit.held_out)
        if is_gross.all():
            return rest, without
        doubted = doubted[is_gross]
    return first, np.zeros(len(output.table), bool)


class FittedOutput(NamedTuple):
    """A model, its members' weights, and a mask of the rows that it distrusts."""

    model: BlendModel
    weights: dict[str, float]
    outliers: Array


def fit_output(
    output: Output, bounds: Limits | None, seed: int, run: TaskRunner
) -> FittedOutput:
    """Fit within the bounds or, if there are none, within what the data shows."""
    first = _attempt(output, np.zeros(len(output.table), bool), seed, run)
    (rows, data, fit), outliers = _without_slips(output, first, seed, run.quiet())
    limits, effects = bounds or Limits.shown_by(data, fit.held_out), None
    if rows.replicates:
        residuals = data.Y - fit.blend.predict(data.X).mean
        effects = BlockEffects.of(rows.replicates, residuals, data.weights)
    is_grouped = output.table.blocks is not None
    model = BlendModel(
        data, is_grouped, fit.blend, seed, limits, effects, rows.position
    )
    return FittedOutput(model, fit.weights, outliers)
