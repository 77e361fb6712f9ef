"""Projection pursuit with its defaults."""

from dataclasses import dataclass

from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._pursuit.settings import PursuitSettings
from ..views import View
from .base import FittedMember


@dataclass(frozen=True)
class PursuitMember:
    """Its held-out predictions are those that chose its size."""

    view: View = View.PLAIN

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        from ..._pursuit.selection import fit_pursuit

        result = fit_pursuit(data, folds, PursuitSettings())
        return FittedMember(result.terms, result.choice.held_out)
