"""From refits of a model without some of its rows to the distribution at new ones."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.folds import Folds, Split
from .._core.tasks import TaskRunner
from .calibration import Calibration, OutputPrediction
from .conformal import rows_needed
from .distribution import Distribution
from .drift import Drift
from .horizon import Horizon, persistence_rate, shortfall
from .limits import Limits
from .novelty import Novelty
from .prediction import Prediction
from .replicates import Observations, observations

if TYPE_CHECKING:
    from .model import PredictiveModel

_ORIGINS = 6  # The moments from which forecasts are tried.


class Queries(NamedTuple):
    """New rows as they were read, as the model takes them, and their times."""

    table: Array
    features: Array
    times: Array | None
    is_foreign: Array | bool = False  # They hold what the features cannot show.


def _trial(model: PredictiveModel, data: Dataset, split: Split) -> Prediction:
    return model.refit(data.take(split.train).divisible())(data.X[split.test])


class _Reference(NamedTuple):
    """Some training rows' novelty, and each output's calibration and drift."""

    novelty: Novelty
    calibrations: list[Calibration]
    drifts: list[Drift]

    @classmethod
    def of(
        cls,
        model: PredictiveModel,
        rows: Dataset,
        novelty: Novelty,
        held_out: Prediction,
    ) -> _Reference:
        calibrations, drifts = [], []
        for j, (mean, spread) in enumerate(np.transpose(held_out, (2, 0, 1))):
            own, seen = rows.output(j), OutputPrediction(mean, spread, novelty.held_out)
            limits = model.known_limits() or Limits.shown_by(own, mean)
            calibrations.append(Calibration.of(seen, own, model.link(own.y), limits))
            drifts.append(Drift.of(own, novelty, calibrations[-1].rmse, model.caution))
        return cls(novelty, calibrations, drifts)

    def distributions(
        self, X: Array, prediction: Prediction, is_foreign: Array | bool = False
    ) -> list[Distribution]:
        distance, found = self.novelty.distance(X, is_foreign), []
        for j, calibration in enumerate(self.calibrations):
            new = OutputPrediction(
                prediction.mean[:, j], prediction.spread[:, j], distance
            )
            drift = self.drifts[j].variances(X, new)
            found.append(calibration.distribution(new).widened(*drift))
        return found


class Uncertainty:
    """What a model's refits have shown so far. None of it is stored."""

    def __init__(self, model: PredictiveModel):
        self.model = model
        self._held_out: Prediction | None = None
        self._reference: _Reference | None = None
        self._horizons: list[Horizon] | None = None

    @cached_property
    def observations(self) -> Observations:
        """The rows with their blocks, and where the model's rows are among them."""
        data = self.model.data
        if data.blocks is not None:
            return Observations(data, np.arange(len(data)), np.arange(len(data)), None)
        found = observations(data.with_features(self.model.coordinates(data.X)))
        return found._replace(dataset=found.dataset.with_features(data.X[found.source]))

    @cached_property
    def _placed(self) -> Dataset:
        data = self.observations.dataset
        return data.with_features(self.model.coordinates(data.X))

    @cached_property
    def novelty(self) -> Novelty:
        """The measure of how unlike the training rows a row is."""
        return Novelty.of(self._placed)

    def supports(self, level: float) -> bool:
        """Return whether there can be a finite interval at this level.

        Independent rows promise it without any assumption, so they need to be enough.
        """
        data = self.observations.dataset
        return (
            self.model.is_grouped or data.has_blocks or len(data) >= rows_needed(level)
        )

    def _trials(self, splits: list[Split], run: TaskRunner) -> list[Prediction]:
        data = self.observations.dataset
        return run([partial(_trial, self.model, data, split) for split in splits])

    def held_out(self, run: TaskRunner) -> Prediction:
        """Return each observation's prediction by a refit without its fold."""
        if self._held_out is None:
            data = self.observations.dataset
            rng = np.random.default_rng(self.model.fold_seed())
            every = np.arange(len(data))
            n_folds = 10 if len(data) <= self.model.few_rows else 5
            splits = Folds.of(data).shuffled(n_folds, rng)
            parts = self._trials(splits := splits or [Split(every, every)], run)
            order = np.argsort(np.concatenate([split.test for split in splits]))
            self._held_out = Prediction(
                *(np.vstack(f)[order] for f in zip(*parts, strict=True))
            )
        return self._held_out

    def _calibrated(self, run: TaskRunner) -> _Reference:
        if self._reference is None:
            self._reference = _Reference.of(
                self.model, self._placed, self.novelty, self.held_out(run)
            )
        return self._reference

    def _forecasts(self, times: Array, run: TaskRunner) -> list[Horizon]:
        """Forecast from several past moments, and see what the intervals lacked."""
        rows, calibrations = self._placed, self._calibrated(run).calibrations
        if not (splits := Folds.of(rows).forward(_ORIGINS)):
            return [Horizon()] * len(calibrations)
        shortfalls, days = [], []
        for (train, test), prediction in zip(
            splits, self._trials(splits, run), strict=True
        ):
            past = rows.take(train)
            known = Prediction(*(a[train] for a in self.held_out(run)))
            then = _Reference.of(self.model, past, Novelty.of(past), known)
            found = then.distributions(rows.X[test], prediction)
            shortfalls.append(list(map(shortfall, found, rows.Y[test].T, strict=True)))
            days.append(times[test] - times[train].max())
        weights = np.concatenate([rows.weights[split.test] for split in splits])
        ahead, horizons = np.concatenate(days), []
        for j, own in enumerate(np.hstack(shortfalls)):
            rate = persistence_rate(rows.output(j), times, calibrations[j].rmse)
            horizons.append(Horizon.of(own, ahead, weights, rate))
        return horizons

    def distributions(self, queries: Queries, run: TaskRunner) -> list[Distribution]:
        """Return each output's distribution at new rows."""
        model, times = self.model, self._placed.times
        mean, spread = model.predict(queries.features)
        prediction = Prediction(mean + model.known_effect(queries.table), spread)
        found = self._calibrated(run).distributions(
            model.coordinates(queries.features), prediction, queries.is_foreign
        )
        if times is None or queries.times is None:
            return found
        days = queries.times - np.fmax.reduce(times)
        if not (days > 0).any():
            return found
        if self._horizons is None:
            self._horizons = self._forecasts(times, run)
        added = [horizon.variance(days) for horizon in self._horizons]
        return [
            each.widened(more, more) for each, more in zip(found, added, strict=True)
        ]
