"""What a fitted regressor must offer, to get its uncertainty in return."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from .._core import Array
from .._core.dataset import Dataset
from .distribution import Link
from .limits import Limits
from .prediction import Prediction
from .uncertainty import Uncertainty


@dataclass(frozen=True, eq=False)
class PredictiveModel(ABC):
    """A fitted model and its distinct rows. If those lack blocks, none were sought."""

    data: Dataset
    is_grouped: bool  # The user gave the blocks.
    # How much a straight line beyond the data adds to what the model knows.
    caution: ClassVar[float] = 1.0
    # Up to here, ten refits are quick, and a tenth of the rows matters. Then five do.
    few_rows: ClassVar[int] = 300

    @abstractmethod
    def predict(self, X: Array) -> Prediction:
        """Predict for rows of a new block."""

    @abstractmethod
    def refit(self, data: Dataset) -> Callable[[Array], Prediction]:
        """Fit anew to some of the rows, and return how that predicts."""

    def coordinates(self, X: Array) -> Array:
        """Return the columns in which a row is near to others, or far."""
        return X

    def link(self, y: Array) -> Link:
        """Return the scale on which this output's errors are alike."""
        return Link()

    def known_limits(self) -> Limits | None:
        """Return the limits of y, unless they are still to be found."""
        return None

    def known_effect(self, table: Array) -> Array | float:
        """Return what to add for rows, as the user has them, of a known block."""
        return 0.0

    def fold_seed(self) -> int:
        """Return the seed of the folds that it is calibrated on."""
        return 0

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """Works out each of its parts on first use."""
        return Uncertainty(self)
