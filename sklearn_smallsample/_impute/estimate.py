"""What a method of filling gaps is."""

from typing import NamedTuple, Protocol

from .._core import Array
from .._core.records import stored


@stored("imputer.estimate")
class Estimate(NamedTuple):
    """Values, and their variances."""

    mean: Array
    variance: Array


class Fill(NamedTuple):
    """A completed table, and each cell's standard deviation."""

    values: Array
    std: Array


class Filler(Protocol):
    """A fitted method."""

    def fill(self, X: Array, index: Array, innovations: Array | None) -> Fill:
        """Fill X. With standard normal innovations, draw the fills."""
