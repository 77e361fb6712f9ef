"""From a member's scores to probabilities, by a temperature and a bias per class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..._gp.kernels import Prior
from ..views import View
from .base import FittedMember, Member, Predictor


def base_rates(data: Dataset) -> Array:
    """Return the classes' shares, under Jeffreys' prior."""
    counts = data.counts @ data.Y + 0.5
    return counts / counts.sum()


def _by_class(scores: Array) -> Array:
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


@stored("member.softmax")
class Softmax(NamedTuple):
    """softmax(gain * scores + biases). Of two classes, the model may score the last."""

    model: Predictor
    gain: float
    biases: Array

    def probabilities(self, scores: Array) -> Array:
        """Return one column per class."""
        logits = self.gain * _by_class(scores) + self.biases
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Array) -> Array:
        return self.probabilities(self.model.predict(X))


@dataclass(frozen=True)
class Calibrated:
    """A member whose scores are scaled to the least log loss on held-out rows."""

    member: Member
    gain: Prior
    bias_spread: float = 1.0  # Around the biases that give the base rates.
    one_column: bool = True  # Of two classes, the member needs only the last.

    @property
    def view(self) -> View:
        """The member's view."""
        return self.member.view

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        is_halved = self.one_column and data.Y.shape[1] == 2
        fit = self.member.fit(data.output(1) if is_halved else data, folds)
        weights = data.counts
        centre = weights @ (scores := _by_class(fit.held_out)) / data.worth
        scores, base = scores - centre, np.log(base_rates(data))
        spreads = np.r_[self.gain.spread, np.full(len(base), self.bias_spread)]

        def loss(theta: Array) -> tuple[float, Array]:
            logits = self.gain.median * np.exp(theta[0]) * scores
            logs = log_softmax(logits + base + theta[1:], axis=1)
            misses = (np.exp(logs) - data.Y) * weights[:, None]
            pull = theta / spreads**2
            gradient = np.append((misses * logits).sum(), misses.sum(axis=0)) + pull
            value = pull @ theta / 2 - weights @ (logs * data.Y).sum(axis=1)
            return value / data.worth, gradient / data.worth

        bounds = np.outer(spreads, [-30, 30])
        theta = minimize(
            loss, 0 * spreads, jac=True, method="L-BFGS-B", bounds=bounds
        ).x
        gain = self.gain.median * float(np.exp(theta[0]))
        model = Softmax(fit.model, gain, base + theta[1:] - gain * centre)
        return fit._replace(model=model, held_out=model.probabilities(fit.held_out))
