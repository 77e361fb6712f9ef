"""A fitted projection pursuit, with the rows that its intervals need."""

from collections.abc import Callable
from dataclasses import dataclass

from .._core import Array
from .._core.dataset import Dataset
from .._core.folds import Folds
from .._core.records import stored
from .._predictive.model import PredictiveModel
from .._predictive.prediction import Prediction
from .settings import PursuitSettings
from .terms import RidgeTerms


@stored("pursuit")
@dataclass(frozen=True, eq=False)
class PursuitModel(PredictiveModel):
    """A refit makes every choice anew that the settings leave open."""

    settings: PursuitSettings
    terms: RidgeTerms

    def predict(self, X: Array) -> Prediction:
        return Prediction.plain(self.terms.predict(X))

    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        from .selection import fit_pursuit

        terms = fit_pursuit(data, Folds.of(data), self.settings).terms
        return lambda X: Prediction.plain(terms.predict(X))
