"""What a kernel is, and how kernels add and multiply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.records import stored

ALL = slice(None)
# Returns a new array of a kernel's values between some rows of X and some rows of Z.
type Panels = Callable[[slice, slice], Array]
# Returns one column per output at some rows.
type Expansion = Callable[[Array], Array]
_WHOLE_ROWS, _PANEL_ROWS = 128, 32  # Measured: above the first, skipping half pays.


@stored("prior")
class Prior(NamedTuple):
    """Log values share a level, of SD ``spread``, and scatter around it."""

    median: float
    spread: float
    scatter: float = 0.0  # Positive: one value per column.


class Hyperparameter(NamedTuple):
    """A positive value to be learned, starting from where it is."""

    value: Array | float
    prior: Prior
    is_width: bool = False  # Raising it makes the kernel narrower.


class Evaluation(NamedTuple):
    """A kernel's matrix on some rows, which must not be changed, and its gradient.

    ``gradient(W)`` lists the derivatives of sum(W * values) by the log of each
    hyperparameter, for a symmetric W.
    """

    values: Array
    gradient: Callable[[Array], list[Array | float]]


class Kernel(ABC):
    """A covariance between rows. A field that has a prior beside it is learned."""

    @abstractmethod
    def panels(self, X: Array, Z: Array) -> Panels:
        """Prepare to give the values between the rows of X and those of Z."""

    @abstractmethod
    def diagonal(self, X: Array) -> Array:
        """Return k(x, x) for each row."""

    def hyperparameters(self) -> list[Hyperparameter]:
        """Return what is to be learned."""
        return []

    def at(self, values: Iterator[Array | float]) -> Kernel:
        """Return this kernel with the next of the values as its hyperparameters."""
        return self

    def take(self, rows: Array) -> Kernel:
        """Return this kernel for some of the training rows, if it knows them."""
        return self

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        """Return the whole matrix on X times an amplitude, and its gradient."""
        return Evaluation(amplitude * self(X, X), lambda W: [])

    def __call__(self, X: Array, Z: Array) -> Array:
        return self.panels(X, Z)(ALL, ALL)

    def gram(self, X: Array) -> Array:
        """Return the matrix on X. Only the upper triangle is complete."""
        n, panels = len(X), self.panels(X, X)
        if n <= _WHOLE_ROWS:
            return panels(ALL, ALL)
        K = np.zeros((n, n))
        for i in range(0, n, _PANEL_ROWS):
            rows, columns = slice(i, i + _PANEL_ROWS), slice(i, None)
            K[rows, columns] = panels(rows, columns)
        return K

    def expansion(self, Z: Array, dual: Array) -> Expansion:
        """Return the function from X to k(X, Z) @ dual."""
        return lambda X: in_batches(lambda rows: np.dot(self(rows, Z), dual), X, len(Z))

    def __add__(self, other: Kernel) -> Kernel:
        return Sum(self, other)

    def __mul__(self, other: Kernel) -> Kernel:
        return Product(self, other)


@stored("kernel.scaled")
@dataclass(frozen=True, eq=False)
class Scaled(Kernel):
    """A kernel times an amplitude."""

    kernel: Kernel
    amplitude: float
    prior: Prior | None = None

    def panels(self, X: Array, Z: Array) -> Panels:
        inner = self.kernel.panels(X, Z)

        def scaled(rows: slice, columns: slice) -> Array:
            values = inner(rows, columns)
            values *= self.amplitude
            return values

        return scaled

    def diagonal(self, X: Array) -> Array:
        return self.amplitude * self.kernel.diagonal(X)

    def expansion(self, Z: Array, dual: Array) -> Expansion:
        return self.kernel.expansion(Z, self.amplitude * dual)

    def hyperparameters(self) -> list[Hyperparameter]:
        own = [Hyperparameter(self.amplitude, self.prior)] if self.prior else []
        return own + self.kernel.hyperparameters()

    def at(self, values: Iterator[Array | float]) -> Kernel:
        amplitude = float(next(values)) if self.prior else self.amplitude
        return Scaled(self.kernel.at(values), amplitude, self.prior)

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        inner = self.kernel.evaluate(X, amplitude * self.amplitude)

        def gradient(W: Array) -> list[Array | float]:
            own = [W.ravel() @ inner.values.ravel()] if self.prior else []
            return own + inner.gradient(W)

        return Evaluation(inner.values, gradient)


@dataclass(frozen=True, eq=False)
class _Pair(Kernel):
    left: Kernel
    right: Kernel
    _combine: ClassVar[np.ufunc]

    def panels(self, X: Array, Z: Array) -> Panels:
        left, right = self.left.panels(X, Z), self.right.panels(X, Z)

        def combined(rows: slice, columns: slice) -> Array:
            values = left(rows, columns)
            return self._combine(values, right(rows, columns), values)

        return combined

    def diagonal(self, X: Array) -> Array:
        return self._combine(self.left.diagonal(X), self.right.diagonal(X))

    def hyperparameters(self) -> list[Hyperparameter]:
        return self.left.hyperparameters() + self.right.hyperparameters()

    def at(self, values: Iterator[Array | float]) -> Kernel:
        return type(self)(self.left.at(values), self.right.at(values))

    def take(self, rows: Array) -> Kernel:
        return type(self)(self.left.take(rows), self.right.take(rows))


@stored("kernel.sum")
class Sum(_Pair):
    """The sum of two kernels: two independent effects."""

    _combine = np.add

    def expansion(self, Z: Array, dual: Array) -> Expansion:
        left, right = (k.expansion(Z, dual) for k in (self.left, self.right))
        return lambda X: left(X) + right(X)

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        left, right = (k.evaluate(X, amplitude) for k in (self.left, self.right))
        return Evaluation(
            left.values + right.values, lambda W: left.gradient(W) + right.gradient(W)
        )


@stored("kernel.product")
class Product(_Pair):
    """The product of two kernels: rows are alike only if both say so."""

    _combine = np.multiply

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        left, right = self.left.evaluate(X, amplitude), self.right.evaluate(X)
        return Evaluation(
            left.values * right.values,
            lambda W: left.gradient(W * right.values) + right.gradient(W * left.values),
        )
