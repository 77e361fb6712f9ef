"""The automatic classifier's rows, and its blend of probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from .._core import Array
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._gp.kernels import Prior
from .._predictive.prediction import Prediction
from .ensemble import Ensemble, MemberFits
from .members import classifiers
from .members.calibrated import base_rates
from .rows import Output, RowModel, known_effects

_DOUBT = 0.1  # In rows: the evidence that is granted to every class, anywhere.
_WORST_RATIO = 1e-3  # Or one confident miss would outweigh any number of hits.
_LEAST = 1e-12  # The probability of a class whose weight is 0.
# A mean of calibrated members is too unsure. The powers that are tried to mend that,
# and their prior, as set on the benchmark tables.
_POWERS, _POWER = np.linspace(0.85, 1.45, 13), Prior(1.14, 0.08)


def _sharpened(chances: Array, rates: Array, power: float) -> Array:
    odds = rates * (chances.clip(0) / rates) ** power
    return odds / odds.sum(axis=1, keepdims=True)


@stored("classifier.blend")
class ClassBlend(NamedTuple):
    """The members' mean, mixed with the base rates by the chance that X is noise."""

    ensemble: Ensemble
    rates: Array
    null: float  # That chance.
    power: float

    def predict(self, X: Array) -> Prediction:
        """Return one column per class."""
        found = _sharpened(self.ensemble.mean(X), self.rates, self.power)
        return Prediction.plain((1 - self.null) * found + self.null * self.rates)


@stored("classifier")
@dataclass(frozen=True, eq=False)
class ClassModel(RowModel):
    """Y has a column of 0 or 1 for each class. ``tilt`` holds the classes' weights."""

    blend: ClassBlend
    tilt: Array

    def predict(self, X: Array) -> Prediction:
        return self.blend.predict(X)

    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        return _blend(data, self.seed, TaskRunner()).blend.predict

    def finish(self, mean: Array) -> Array:
        floor = _DOUBT / (len(self.data) * (mean.shape[1] - 1))
        odds = (np.maximum(mean, 0) + floor) * self.tilt
        odds = odds / odds.sum(axis=1, keepdims=True) + _LEAST
        return odds / odds.sum(axis=1, keepdims=True)


class _Weighted(NamedTuple):
    blend: ClassBlend
    weights: dict[str, float]


def _blend(data: Dataset, seed: int, run: TaskRunner) -> _Weighted:
    """Fit every member, and weight them by their held-out Brier scores.

    The base rates get the posterior chance that they beat that blend on new rows.
    """
    rows = data.divisible()
    named = classifiers(rows, seed)
    fitted = MemberFits.of(list(named.values()), rows, Folds.of(rows), run)
    weights, rates = fitted.weights(rows, is_tailed=False), base_rates(rows)
    held_out = np.tensordot(weights, fitted.held_out, 1)

    def evidence(power: float) -> float:
        """Return the held-out log likelihood, less that of the base rates."""
        ratios = (rows.Y * _sharpened(held_out, rates, power) / rates).sum(axis=1)
        return rows.counts @ np.log(ratios + _WORST_RATIO)

    doubts = (np.log(_POWERS / _POWER.median) / _POWER.spread) ** 2 / 2
    power = float(softmax([*map(evidence, _POWERS)] - doubts) @ _POWERS)
    null = float(expit(-evidence(1.0)))
    by_name = dict(zip(named, ((1 - null) * weights).tolist(), strict=True))
    blend = ClassBlend(fitted.ensemble(weights), rates, null, power)
    return _Weighted(blend, {"base rates": null} | by_name)


class FittedClasses(NamedTuple):
    """A model, and its members' weights."""

    model: ClassModel
    weights: dict[str, float]


def fit_classes(
    output: Output, tilt: Array, seed: int, run: TaskRunner
) -> FittedClasses:
    """Fit to the distinct rows."""
    rows = output.observations()
    blend, weights = _blend(data := rows.dataset, seed, run)
    effects = known_effects(rows, blend.predict)
    model = ClassModel(
        data, output.is_grouped, seed, effects, rows.position, blend, tilt
    )
    return FittedClasses(model, weights)
