"""What a model says about rows, before any calibration."""

from typing import NamedTuple

from .._core import Array


class Prediction(NamedTuple):
    """Means, and the model's own idea of how unsure it is; one column per output."""

    mean: Array
    spread: Array

    @classmethod
    def plain(cls, mean: Array) -> Prediction:
        """Return the prediction of a model that has no such idea."""
        return cls(mean, 0 * mean)
