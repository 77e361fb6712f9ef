"""Kernels that the user gives, as a matrix or as a function.

Each is lifted by a constant. That changes no fit, since the intercept absorbs it, and
lets kernels that are only conditionally positive definite be factored.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.records import stored
from .._gp.kernels import Kernel, Panels
from .settings import KernelFunction

_CHECKED_ROWS = 500  # Enough to notice a matrix that is not a kernel's.


@stored("kernel.precomputed")
@dataclass(frozen=True, eq=False)
class Precomputed(Kernel):
    """A row holds its values against the training rows. Those end in their number."""

    lift: float

    @classmethod
    def of(cls, values: Array) -> Precomputed:
        """Check the matrix of the training rows, and choose its lift."""
        step = len(values) // _CHECKED_ROWS + 1
        sample = values[::step, ::step]
        if np.abs(sample - sample.T).max() > 1e-5 * np.abs(sample).max():
            raise ValueError("The kernel matrix is not symmetric.")
        return cls(10 * float(np.abs(sample).max()) * bool(sample.min() < 0))

    @staticmethod
    def rows(values: Array) -> Array:
        """Return the training rows of this square matrix."""
        return np.column_stack([values, np.arange(len(values))])

    def panels(self, X: Array, Z: Array) -> Panels:
        numbers = Z[:, -1].astype(int)
        return lambda rows, columns: X[rows].take(numbers[columns], axis=1) + self.lift

    def diagonal(self, X: Array) -> Array:
        """Only training rows have one."""
        return X[np.arange(len(X)), X[:, -1].astype(int)] + self.lift


@stored("lssvr.columns")
class KernelColumns(NamedTuple):
    """Picks, from a precomputed kernel, the columns of the rows that were fitted."""

    source: Array

    def apply(self, X: Array) -> Array:
        """Return those columns."""
        return X.take(self.source, axis=1)


@stored("kernel.function")
@dataclass(frozen=True, eq=False)
class Function(Kernel):
    """The user's function of two tables."""

    function: KernelFunction
    lift: float = 0.0

    def _values(self, X: Array, Z: Array) -> Array:
        values = np.asarray(self.function(X, Z), dtype=float)
        if values.shape != (len(X), len(Z)) or not np.isfinite(values).all():
            raise ValueError(
                f"The kernel function must return a finite matrix of shape "
                f"{(len(X), len(Z))}; it returned shape {values.shape}."
            )
        return values + self.lift

    def panels(self, X: Array, Z: Array) -> Panels:
        return lambda rows, columns: self._values(X[rows], Z[columns])

    def diagonal(self, X: Array) -> Array:
        return in_batches(lambda A: self._values(A, A).diagonal(), X, 1024)
