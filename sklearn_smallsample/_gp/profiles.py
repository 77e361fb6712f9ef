"""Kernels that are a profile applied to weighted squared distances or dot products."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.records import stored
from .kernels import Evaluation, Expansion, Hyperparameter, Kernel, Panels, Prior

# The root would magnify rounding errors near 0, so the exponential's cusp is rounded.
_CUSP = 1e-2


@dataclass(frozen=True, eq=False)
class ProfileKernel(Kernel):
    """profile(g), where g sums a term per column, each weighted by its ``gamma``."""

    gamma: Array | float = 1.0
    prior: Prior | None = None

    @abstractmethod
    def left(self, X: Array) -> Array:
        """Return A, such that A @ B.T holds g for every pair of rows of X and Z."""

    @abstractmethod
    def right(self, Z: Array) -> Array:
        """Return that B."""

    @abstractmethod
    def profile(self, g: Array) -> Array:
        """Turn g into kernel values. ``g`` is overwritten."""

    @abstractmethod
    def slope(self, g: Array, values: Array, amplitude: float) -> Array | float:
        """Return the derivative by g of ``values``, which are amplitude * profile."""

    @abstractmethod
    def column_sums(self, X: Array, W: Array) -> Array:
        """Return sum(W * term) for each column's term of g, before its weight."""

    def geometry(self, X: Array, Z: Array) -> Array:
        """Return g for every pair of rows."""
        return self.left(X) @ self.right(Z).T

    def panels(self, X: Array, Z: Array) -> Panels:
        A, B = self.left(X), self.right(Z)
        return lambda rows, columns: self.profile(A[rows] @ B[columns].T)

    def expansion(self, Z: Array, dual: Array) -> Expansion:
        B = self.right(Z).T

        def effect(rows: Array) -> Array:
            return np.dot(self.profile(self.left(rows) @ B), dual)

        return lambda X: in_batches(effect, X, len(Z))

    def hyperparameters(self) -> list[Hyperparameter]:
        if self.prior is None:
            return []
        return [Hyperparameter(self.gamma, self.prior, isinstance(self, Radial))]

    def at(self, values: Iterator[Array | float]) -> Kernel:
        return replace(self, gamma=next(values)) if self.prior else self

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        g = self.geometry(X, X)
        values = self.profile(g.copy())
        if amplitude != 1:
            values *= amplitude

        def gradient(W: Array) -> list[Array | float]:
            if self.prior is None:
                return []
            slopes = self.slope(g, values, amplitude)
            slopes *= W
            if self.prior.scatter:
                return [self.gamma * self.column_sums(X, slopes)]
            return [slopes.ravel() @ g.ravel()]

        return Evaluation(values, gradient)


class Radial(ProfileKernel):
    """g sums gamma * (x - z)**2. Centre the columns: it cancels badly on offsets."""

    def left(self, X: Array) -> Array:
        A, weighted = np.ones((len(X), X.shape[1] + 2)), X * self.gamma
        A[:, 0], A[:, 2:] = np.einsum("ij,ij->i", weighted, X), -2 * weighted
        return A

    def right(self, Z: Array) -> Array:
        B = np.ones((len(Z), Z.shape[1] + 2))
        B[:, 1], B[:, 2:] = np.einsum("ij,ij->i", Z * self.gamma, Z), Z
        return B

    def column_sums(self, X: Array, W: Array) -> Array:
        return 2 * (W.sum(axis=1) @ (X * X) - np.einsum("ij,ij->j", X, W @ X))

    def diagonal(self, X: Array) -> Array:
        return np.ones(len(X))


@stored("kernel.rbf")
class RBF(Radial):
    """exp(-g)."""

    def profile(self, g: Array) -> Array:
        return np.exp(np.negative(g, out=g), out=g)

    def slope(self, g: Array, values: Array, amplitude: float) -> Array:
        return -values


@stored("kernel.matern")
class Matern(Radial):
    """Matérn 5/2, with the length scale of the RBF kernel of the same gamma."""

    def profile(self, g: Array) -> Array:
        r = np.sqrt(np.abs(g, out=g) * 10)
        g *= 10 / 3
        g += r
        g += 1
        g *= np.exp(np.negative(r, out=r), out=r)
        return g

    def slope(self, g: Array, values: Array, amplitude: float) -> Array:
        near = 1 + np.sqrt(10 * np.abs(g))
        return values * near / (-0.6 * near - 2 * g)


@stored("kernel.exponential")
class Exponential(Radial):
    """exp(-sqrt(g)), whose paths are rough."""

    def profile(self, g: Array) -> Array:
        from .profile_loops import decay

        decay(values := g.ravel(), _CUSP)
        return values.reshape(g.shape)

    def slope(self, g: Array, values: Array, amplitude: float) -> Array:
        roots = np.abs(g)
        roots += _CUSP**2
        np.sqrt(roots, out=roots)
        roots *= -2
        return np.divide(values, roots, out=roots)


class DotProduct(ProfileKernel):
    """g sums gamma * x * z."""

    def left(self, X: Array) -> Array:
        return X * self.gamma

    def right(self, Z: Array) -> Array:
        return Z

    def column_sums(self, X: Array, W: Array) -> Array:
        return np.einsum("ij,ij->j", X, W @ X)

    def diagonal(self, X: Array) -> Array:
        return self.profile(np.einsum("ij,ij->i", X * self.gamma, X))


@stored("kernel.linear")
class Linear(DotProduct):
    """g itself. ``gamma`` is the prior variance of a column's coefficient."""

    def profile(self, g: Array) -> Array:
        return g

    def slope(self, g: Array, values: Array, amplitude: float) -> float:
        return amplitude

    def expansion(self, Z: Array, dual: Array) -> Expansion:
        slopes = (dual.T @ Z * self.gamma).T
        return lambda X: X @ slopes

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        def gradient(W: Array) -> list[Array | float]:
            if self.prior is None:
                return []
            each = amplitude * self.gamma * self.column_sums(X, W)
            return [each if self.prior.scatter else each.sum()]

        return Evaluation(amplitude * self.left(X) @ X.T, gradient)


@stored("kernel.polynomial")
@dataclass(frozen=True, eq=False)
class Polynomial(DotProduct):
    """(g + coef0)**degree."""

    degree: int = 3
    coef0: float = 1.0

    def profile(self, g: Array) -> Array:
        g += self.coef0
        base = g.copy()
        for _ in range(self.degree - 1):
            g *= base
        return g

    def slope(self, g: Array, values: Array, amplitude: float) -> Array:
        return amplitude * self.degree * (g + self.coef0) ** (self.degree - 1)
