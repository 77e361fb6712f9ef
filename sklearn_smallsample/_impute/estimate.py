"""What a method of filling gaps is."""

from typing import NamedTuple, Protocol

import numpy as np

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


class Sampling(NamedTuple):
    """What to draw."""

    n_draws: int
    rng: np.random.Generator
    spread: float  # Scales the errors of a method that has no posterior of its own.


class Filler(Protocol):
    """A fitted method."""

    def fill(self, X: Array, index: Array) -> Fill:
        """Fill each row of X on its own."""

    def inflation(self, X: Array, index: Array) -> Array | float:
        """Return by how much the SD of each gap understates its error."""

    def draw(self, X: Array, index: Array, sampling: Sampling) -> Array:
        """Return a stack of tables, with the gaps drawn at random."""
