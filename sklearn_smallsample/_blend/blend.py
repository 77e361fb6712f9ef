"""One output's blend of members."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.prediction import Prediction
from .._predictive.warps import InputWarp
from .flattening import Flattening
from .members import members
from .members.base import Predictor
from .weights import blend_weights

_LEASH = 4.0  # In held-out RMSEs: the least that cost nothing on the broad tables.


@stored("blend.part")
class Part(NamedTuple):
    """A member's model, its weight, and its say in the members' median."""

    model: Predictor
    unskews: bool
    weight: float
    vote: float


@stored("blend")
class Blend(NamedTuple):
    """The members that have any weight, and the ways in which they see X.

    Members that fit the data equally well may part widely beyond it. So none counts as
    further from their median than ``leash``.
    """

    flattening: Flattening
    plain: InputWarp
    unskewed: InputWarp
    parts: list[Part]
    leash: float

    def _member_predictions(self, X: Array) -> Array:
        X = self.flattening.apply(X)
        views = self.plain.apply(X), self.unskewed.apply(X)
        return np.hstack([p.model.predict(views[p.unskews]) for p in self.parts])

    def _median(self, each: Array) -> Array:
        order, votes = (
            each.argsort(axis=1),
            np.array([part.vote for part in self.parts]),
        )
        middle = (votes[order].cumsum(axis=1) < votes.sum() / 2).sum(axis=1)
        rows = np.arange(len(each))
        return each[rows, order[rows, middle], None]

    def predict(self, X: Array) -> Prediction:
        """Return the blend, and how far the members are from it."""
        each = in_batches(self._member_predictions, X, max(100, X.shape[1]))
        weights, median = (
            np.array([[part.weight] for part in self.parts]),
            self._median(each),
        )
        mean = median + (each - median).clip(-self.leash, self.leash) @ weights
        return Prediction(mean, np.sqrt((each - mean) ** 2 @ weights))


class FittedBlend(NamedTuple):
    """A blend, all the weights by name, and the blend of held-out predictions."""

    blend: Blend
    weights: dict[str, float]
    held_out: Array


def fit_blend(data: Dataset, seed: int, run: TaskRunner) -> FittedBlend:
    """Fit every member to one output, and weight them."""
    rows = data.take(np.zeros(2, int)) if len(data) == 1 else data
    folds = Folds.of(rows := rows.divisible())
    plain, unskewed = (InputWarp.of(rows.X, rows.weights, u) for u in (False, True))
    views = [rows.with_features(warp.apply(rows.X)) for warp in (plain, unskewed)]
    named = members(rows, seed)
    tasks = {m: partial(m.fit, views[m.unskews], folds) for m in named.values()}
    fitted = dict(zip(tasks, run(list(tasks.values())), strict=True))
    fits = [fitted[member] for member in named.values()]
    errors = np.transpose([fit.held_out for fit in fits]) - rows.Y
    weights = blend_weights(errors, rows.weights, rows.worth).tolist()
    parts = [
        Part(fit.model, member.unskews, weight, weight * fit.vote)
        for member, fit, weight in zip(named.values(), fits, weights, strict=True)
        if weight
    ]
    misses = errors @ weights
    leash = _LEASH * float(np.sqrt(np.average(misses**2, weights=rows.weights)))
    blend = Blend(Flattening.of(rows, folds), plain, unskewed, parts, leash)
    by_name = dict(zip(named, weights, strict=True))
    return FittedBlend(blend, by_name, (rows.y + misses)[: len(data)])
