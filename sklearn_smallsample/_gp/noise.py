"""Noise that the rows of a block partly share: a random effect per block."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._core import Array
from .._core.records import stored
from .kernels import ALL, Evaluation, Hyperparameter, Kernel, Panels, Prior

# Wide enough for both a technical replicate and a group that hardly matters.
_ODDS = Prior(1.0, 3.0)


@stored("kernel.shared_noise")
@dataclass(frozen=True, eq=False)
class SharedNoise(Kernel):
    """Moves a share of each row's noise to its block. It knows the training rows only.

    The total stays the same, so the other kernels' priors keep their meaning.
    """

    blocks: Array
    noise: Array
    odds: float = 1.0
    unit: float = 1.0  # The noise of a row of average weight.

    @property
    def share(self) -> float:
        """The correlation of the noise within a block."""
        return self.odds / (1 + self.odds)

    def panels(self, X: Array, Z: Array) -> Panels:
        numbers = np.arange(len(self.blocks))

        def values(rows: slice, columns: slice) -> Array:
            same = self.blocks[rows, None] == self.blocks[columns]
            own = (numbers[rows, None] == numbers[columns]) * self.noise[rows, None]
            return self.share * (self.unit * same - own)

        return values

    def diagonal(self, X: Array) -> Array:
        return self.share * (self.unit - self.noise)

    def hyperparameters(self) -> list[Hyperparameter]:
        return [Hyperparameter(self.odds, _ODDS)]

    def at(self, values: Iterator[Array | float]) -> Kernel:
        return replace(self, odds=float(next(values)))

    def take(self, rows: Array) -> Kernel:
        return replace(self, blocks=self.blocks[rows], noise=self.noise[rows])

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        values = amplitude * self.panels(X, X)(ALL, ALL)
        return Evaluation(
            values, lambda W: [W.ravel() @ values.ravel() / (1 + self.odds)]
        )
