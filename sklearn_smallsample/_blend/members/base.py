"""What the blend asks of a member."""

from typing import NamedTuple, Protocol

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds


class Predictor(Protocol):
    """A fitted model. It is stored, so it must be a ``@stored`` record."""

    def predict(self, X: Array) -> Array:
        """Return the predictions, as one column."""


class FittedMember(NamedTuple):
    """A model, and each row's prediction by a fit that did not see its block."""

    model: Predictor
    held_out: Array
    vote: float = 1.0  # Less for a model that is less to be believed beyond the data.


class Member(Protocol):
    """A way to fit one output. Members that are equal are fitted once."""

    @property
    def unskews(self) -> bool:
        """Whether it wants skewed columns made symmetric before they are scaled."""

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        """Fit to standardised rows."""
