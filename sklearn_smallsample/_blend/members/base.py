"""What the blend asks of a member."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..views import View

# Votes in the median, which let the members on y itself carry a line beyond the data.
WARPED_VOTE, LOW_VOTE = 0.75, 0.25
_FOLDS = 5


class Predictor(Protocol):
    """A fitted model. It is stored, so it must be a ``@stored`` record."""

    def predict(self, X: Array) -> Array:
        """Return the predictions, one column per output."""


class FittedMember(NamedTuple):
    """A model, and each row's prediction by a fit that did not see its block."""

    model: Predictor
    held_out: Array
    vote: float = 1.0  # Less for a model that is less to be believed beyond the data.
    optimism: float = 0.0  # Over n, the share by which those errors are too small.


class Member(Protocol):
    """A way to fit the rows."""

    @property
    def view(self) -> View:
        """How it wants to see the features."""

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        """Fit to rows in that view."""


def cross_fitted(
    fit: Callable[[Dataset], Predictor], data: Dataset, folds: Folds
) -> FittedMember:
    """Fit to all the rows, and anew without each fold."""
    held_out = np.empty(data.Y.shape)
    for train, test in folds.stratified(_FOLDS):
        held_out[test] = fit(data.take(train)).predict(data.X[test])
    return FittedMember(fit(data), held_out)
