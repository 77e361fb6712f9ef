"""One output's blend of members, and its errors under cross-validation."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.dataset import Dataset
from .._core.folds import Folds, Split
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.calibration import Prediction
from .._predictive.warps import InputWarp
from .members import members
from .members.base import Predictor
from .weights import blend_weights

_FEW_ROWS = 300  # Up to here, ten refits are quick, and a tenth of the rows matters.


@stored("blend.part")
class Part(NamedTuple):
    """A member's model, and its weight."""

    model: Predictor
    unskews: bool
    weight: float


@stored("blend")
class Blend(NamedTuple):
    """The members that have any weight, and the two ways in which they see X."""

    plain: InputWarp
    unskewed: InputWarp
    parts: list[Part]
    lowest: float

    def _member_predictions(self, X: Array) -> Array:
        views = self.plain.apply(X), self.unskewed.apply(X)
        return np.hstack([p.model.predict(views[p.unskews]) for p in self.parts])

    def predict(self, X: Array) -> Prediction:
        """Predict. Errors may grow with the height, and with the members' spread."""
        each = in_batches(self._member_predictions, X, max(100, X.shape[1]))
        weights = np.array([part.weight for part in self.parts])
        mean = each[:, 0] + (each - each[:, :1]) @ weights
        spread = np.sqrt((each - mean[:, None]) ** 2 @ weights)
        height = np.maximum(mean - self.lowest, 0)
        return Prediction(mean, np.column_stack([np.ones(len(X)), height, spread]))


def fit_blend(
    data: Dataset, seed: int, run: TaskRunner
) -> tuple[Blend, dict[str, float]]:
    """Fit every member to one output; return the blend, and all weights by name."""
    if len(data) == 1:
        data = data.take(np.zeros(2, int))
    plain, unskewed = (InputWarp.of(data.X, data.weights, u) for u in (False, True))
    views = [data.with_features(warp.apply(data.X)) for warp in (plain, unskewed)]
    named, folds = members(data, seed), Folds.of(data)
    tasks = {m: partial(m.fit, views[m.unskews], folds) for m in named.values()}
    fits = dict(zip(tasks, run(list(tasks.values())), strict=True))
    held_out = np.transpose([fits[member].held_out for member in named.values()])
    weights = blend_weights(held_out - data.Y, data.weights).tolist()
    parts = [
        Part(fits[member].model, member.unskews, weight)
        for member, weight in zip(named.values(), weights, strict=True)
        if weight
    ]
    blend = Blend(plain, unskewed, parts, float(data.y.min()))
    return blend, dict(zip(named, weights, strict=True))


def _held_out(data: Dataset, seed: int, split: Split) -> Prediction:
    blend, _ = fit_blend(data.take(split.train), seed, TaskRunner())
    return blend.predict(data.X[split.test])


def cross_predict(data: Dataset, seed: int, run: TaskRunner) -> Prediction:
    """Return each row's prediction by a whole refit without its fold."""
    n_folds, every = 10 if len(data) <= _FEW_ROWS else 5, np.arange(len(data))
    splits = Folds.of(data).shuffled(n_folds, np.random.default_rng(seed))
    splits = splits or [Split(every, every)]
    parts = run([partial(_held_out, data, seed, split) for split in splits])
    order = np.argsort(np.concatenate([split.test for split in splits]))
    return Prediction(*(np.concatenate(f)[order] for f in zip(*parts, strict=True)))
