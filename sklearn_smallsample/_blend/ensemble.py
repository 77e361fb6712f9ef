"""Members fitted side by side, for a blend to weight."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._core.records import stored
from .._core.tasks import TaskRunner
from .members.base import FittedMember, Member, Predictor
from .views import View, Views
from .weights import blend_weights


@stored("blend.part")
class Part(NamedTuple):
    """A member's model, its view, its weight, and its say in the members' median."""

    model: Predictor
    view: int
    weight: float
    vote: float


@stored("blend.ensemble")
class Ensemble(NamedTuple):
    """The members that have any weight, and the ways in which they see X."""

    views: Views
    parts: list[Part]

    @property
    def weights(self) -> Array:
        """The parts' weights, which sum to 1."""
        return np.array([part.weight for part in self.parts])

    def predictions(self, X: Array) -> Array:
        """Return an array of shape (parts, rows, outputs)."""
        seen = self.views.apply(X, {part.view for part in self.parts})
        return np.array([part.model.predict(seen[part.view]) for part in self.parts])

    def mean(self, X: Array) -> Array:
        """Return the weighted mean of the predictions."""
        return np.tensordot(self.weights, self.predictions(X), 1)


class MemberFits(NamedTuple):
    """Every member's fit, before they are weighted."""

    views: Views
    members: list[Member]
    fits: list[FittedMember]

    @classmethod
    def of(
        cls, members: list[Member], data: Dataset, folds: Folds, run: TaskRunner
    ) -> MemberFits:
        """Fit each member in its view."""
        views = Views.of(data.X, data.weights)
        seen = views.apply(data.X, set(View))
        tasks = [
            partial(m.fit, data.with_features(seen[m.view]), folds) for m in members
        ]
        return cls(views, members, run(tasks))

    @property
    def held_out(self) -> Array:
        """The held-out predictions, of shape (members, rows, outputs)."""
        return np.array([fit.held_out for fit in self.fits])

    def weights(self, data: Dataset, is_tailed: bool) -> Array:
        """Weight the members by their errors, which may have heavy tails."""
        optimism = np.array([fit.optimism for fit in self.fits]) / len(data)
        errors = (self.held_out - data.Y).reshape(len(self.fits), -1).T * (1 + optimism)
        row_weights = data.weights.repeat(data.Y.shape[1])
        return blend_weights(errors, row_weights, data.worth, is_tailed)

    def ensemble(self, weights: Array) -> Ensemble:
        """Return the members under these weights."""
        parts = [
            Part(fit.model, int(member.view), weight, weight * fit.vote)
            for member, fit, weight in zip(
                self.members, self.fits, weights.tolist(), strict=True
            )
            if weight
        ]
        return Ensemble(self.views, parts)
