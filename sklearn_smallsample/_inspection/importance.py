"""How the held-out error grows when a model is refitted without some columns."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from .._blend.class_model import ClassModel
from .._core import Array
from .._core.arrays import block_means, reciprocal
from .._core.dataset import Dataset
from .._core.folds import Folds, Split
from .._core.tasks import TaskRunner
from .._predictive.model import PredictiveModel

_FOLDS = 5
_FEW_ROWS = 60  # Up to here one draw of the folds would decide, so there are two.
_NEGLIGIBLE = 1e-6  # Of y's variance. Errors below this are all as good as none.


class Growth(NamedTuple):
    """The RMSE's relative growth, with its bounds."""

    estimate: float = 0.0
    low: float = 0.0
    high: float = 0.0


class LogRatio(NamedTuple):
    """The log of a ratio of mean square errors, with its standard error."""

    value: float
    error: float
    freedom: int


def _losses(model: PredictiveModel, data: Dataset, split: Split) -> Array:
    found = model.refit(data.take(split.train).divisible())(data.X[split.test])
    return (found.mean - data.Y[split.test]) ** 2


class Ablation:
    """Refits one model on the same folds, with and without features."""

    def __init__(
        self, model: PredictiveModel, rng: np.random.Generator, run: TaskRunner
    ):
        data = model.uncertainty.observations.dataset.divisible()
        self.model, self.data, self.run = model, data, run
        self.blocks = (folds := Folds.of(data)).blocks
        repeats = range(2 if len(data) <= _FEW_ROWS else 1)
        self.splits = [each for _ in repeats for each in folds.shuffled(_FOLDS, rng)]

    @cached_property
    def full(self) -> Array:
        """Each row's held-out loss with all the features."""
        return self._held_out(np.zeros(self.data.X.shape[1], bool))

    def _held_out(self, without: Array) -> Array:
        data = self.data.with_features(self.data.X * ~without)
        found = self.run([partial(_losses, self.model, data, s) for s in self.splits])
        rows = np.concatenate([split.test for split in self.splits])
        variances = data.Y.var(axis=0)
        losses = block_means(np.concatenate(found), rows, np.ones(len(rows)))
        losses += _NEGLIGIBLE * variances
        # The Brier score adds the classes as they are. Other outputs have their units.
        if isinstance(self.model, ClassModel):
            return losses.sum(axis=1)
        return losses @ reciprocal(variances)

    def log_ratio(self, without: Array) -> LogRatio:
        """Compare the mean square errors without these features and with them."""
        shares = self.data.weights / self.data.weights.sum()
        if not (without.any() and np.ptp(self.data.Y, axis=0).any()):
            return LogRatio(0.0, 0.0, 1)
        reduced, count = self._held_out(without), self.blocks.max() + 1
        pulls = reduced / (shares @ reduced) - self.full / (shares @ self.full)
        # Rows of a block err together, so each block is one observation.
        sums = np.bincount(self.blocks, shares * pulls)
        # The rows cannot show how the fits vary, which is worth about one parameter.
        variance = sums @ sums * count / (count - 1) + 1 / count**2
        value = np.log(shares @ reduced / (shares @ self.full))
        return LogRatio(float(value), float(np.sqrt(variance)), int(count) - 1)


def growth(ratios: list[LogRatio], level: float) -> Growth:
    """Average over the outputs, as if their errors went together."""
    # A constant output has nothing to explain.
    if not (ratios := [ratio for ratio in ratios if ratio.error]):
        return Growth()
    value, error, _ = np.mean(ratios, axis=0)
    reach = stdtrit(min(ratio.freedom for ratio in ratios), (1 + level) / 2) * error
    logs = (value + np.array([0, -reach, reach])).clip(max=1e3)
    return Growth(*np.expm1(logs / 2).tolist())
