"""One output of the automatic regressor: its rows, its blend and its limits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.limits import Limits
from .._predictive.prediction import Prediction
from .._predictive.replicates import (
    Observations,
)
from .blend import Blend, FittedBlend, fit_blend
from .outliers import are_gross, suspects
from .rows import Output, RowModel, known_effects


@stored("automatic")
@dataclass(frozen=True, eq=False)
class BlendModel(RowModel):
    """A blend, and the limits of y."""

    blend: Blend
    limits: Limits | None
    caution = 0.5  # A line is among its members, and shows in their spread.

    def predict(self, X: Array) -> Prediction:
        return self.blend.predict(X)

    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        return fit_blend(data, self.seed, TaskRunner()).blend.predict

    def known_limits(self) -> Limits | None:
        return self.limits

    def finish(self, mean: Array) -> Array:
        return mean if self.limits is None else mean.clip(*self.limits)


class _Attempt(NamedTuple):
    rows: Observations
    fit: FittedBlend


def _attempt(output: Output, without: Array, seed: int, run: TaskRunner) -> _Attempt:
    rows = output.observations(~without)
    return _Attempt(rows, fit_blend(rows.dataset, seed, run))


def _without_slips(
    output: Output, first: _Attempt, seed: int, run: TaskRunner
) -> tuple[_Attempt, Array]:
    """Return the fit without the rows that prove gross errors, and a mask of those."""
    rows, fit = first
    data = rows.dataset
    # Rows, since a weight is no second reading.
    given = np.bincount(rows.source[rows.position[rows.position >= 0]])
    copies = given[rows.source]
    doubted = suspects(data, fit.held_out, copies)
    while len(doubted):
        without = np.isin(rows.position, doubted)
        rest = _attempt(output, without, seed, run)
        predictions = rest.fit.blend.predict(data.X[doubted]).mean[:, 0]
        is_gross = are_gross(
            data.y[doubted], predictions, rest.rows.dataset, rest.fit.held_out
        )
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
    (rows, fit), outliers = _without_slips(output, first, seed, run.quiet())
    data, blend = rows.dataset, fit.blend
    limits = bounds or Limits.shown_by(data, fit.held_out)
    effects = known_effects(rows, blend.predict)
    model = BlendModel(
        data, output.is_grouped, seed, effects, rows.position, blend, limits
    )
    return FittedOutput(model, fit.weights, outliers)
