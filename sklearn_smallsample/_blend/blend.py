"""One output's blend of members."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.prediction import Prediction
from .ensemble import Ensemble, MemberFits
from .flattening import Flattening
from .members import regressors

_LEASH = 4.0  # In held-out RMSEs: the least that cost nothing on the broad tables.


@stored("blend")
class Blend(NamedTuple):
    """A weighted mean of members.

    Members that fit the data equally well may part widely beyond it. So none counts as
    further from their median than ``leash``.
    """

    flattening: Flattening
    ensemble: Ensemble
    leash: float

    def _median(self, each: Array) -> Array:
        votes = np.array([part.vote for part in self.ensemble.parts])
        # It is the least prediction with half of the votes at or below it.
        below = np.einsum("i,ijk->jk", votes, each[:, None] <= each)
        return np.where(below >= votes.sum() / 2, each, np.inf).min(axis=0)

    def predict(self, X: Array) -> Prediction:
        """Return the blend, and how far the members are from it."""
        each = self.ensemble.predictions(self.flattening.apply(X))[..., 0]
        mean = (weights := self.ensemble.weights) @ each
        # Only rows with a member beyond half of the leash from the mean can feel it.
        if np.count_nonzero(is_far := 2 * abs(each - mean) > self.leash):
            median = self._median(apart := each[:, (rows := is_far.any(axis=0))])
            mean[rows] = median + weights @ (apart - median).clip(
                -self.leash, self.leash
            )
        return Prediction(mean[:, None], np.sqrt(weights @ (each - mean) ** 2)[:, None])


class FittedBlend(NamedTuple):
    """A blend, all the weights by name, and the blend of held-out predictions."""

    blend: Blend
    weights: dict[str, float]
    held_out: Array


def fit_blend(data: Dataset, seed: int, run: TaskRunner) -> FittedBlend:
    """Fit every member to one output, and weight them."""
    rows = data.divisible()
    folds, named = Folds.of(rows), regressors(len(rows), seed)
    fitted = MemberFits.of(list(named.values()), rows, folds, run)
    weights = fitted.weights(rows, is_tailed=True)
    misses = weights @ fitted.held_out[..., 0] - rows.y
    leash = _LEASH * float(np.sqrt(np.average(misses**2, weights=rows.weights)))
    blend = Blend(Flattening.of(rows, folds), fitted.ensemble(weights), leash)
    by_name = dict.fromkeys(regressors(0, seed), 0.0)
    by_name.update(zip(named, weights.tolist(), strict=True))
    return FittedBlend(blend, by_name, (rows.y + misses)[: len(data)])
