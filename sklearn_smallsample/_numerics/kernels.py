"""Kernels, as a profile applied to weighted squared distances or dot products."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import Array

RADIAL = ("rbf", "matern", "exponential")


@dataclass(frozen=True)
class Kernel:
    """amplitude * profile(g), where g sums gamma * (x - z)**2, or gamma * x * z.

    ``gamma`` is a number or holds one weight per column.
    """

    name: str
    gamma: Array | float = 1.0
    amplitude: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def factors(self, X: Array, Z: Array) -> tuple[Array, Array]:
        """Return A and B such that A @ B.T holds g for every pair of rows."""
        weighted = X * self.gamma
        if self.name not in RADIAL:
            return weighted, Z
        # Columns must be centred: the expanded square cancels badly on offset data.
        A, B = np.ones((len(X), X.shape[1] + 2)), np.ones((len(Z), X.shape[1] + 2))
        A[:, 2:], B[:, 2:] = -2 * weighted, Z
        A[:, 0] = np.einsum("ij,ij->i", weighted, X)
        B[:, 1] = np.einsum("ij,ij->i", Z * self.gamma, Z)
        return A, B

    def geometry(self, X: Array, Z: Array) -> Array:
        """Return g for every pair of rows."""
        A, B = self.factors(X, Z)
        return A @ B.T

    def profile(self, g: Array) -> Array:
        """Turn g into kernel values. ``g`` is overwritten."""
        if self.name == "rbf":
            np.exp(np.negative(g, out=g), out=g)
        elif self.name == "matern":
            r = np.sqrt(np.abs(g, out=g) * 10)
            g *= 10 / 3
            g += r
            g += 1
            g *= np.exp(np.negative(r, out=r), out=r)
        elif self.name == "exponential":
            # The root would magnify rounding errors near 0, so its cusp is rounded off.
            np.abs(g, out=g)
            g += 1e-4
            np.exp(np.subtract(1e-2, np.sqrt(g, out=g), out=g), out=g)
        elif self.name == "poly":
            g += self.coef0
            base = g.copy()
            for _ in range(self.degree - 1):
                g *= base
        if self.amplitude != 1:
            g *= self.amplitude
        return g

    def slope(self, g: Array, values: Array) -> Array | float:
        """Return the derivative of the kernel's ``values`` with respect to g."""
        if self.name == "rbf":
            return -values
        if self.name == "matern":
            near = 1 + np.sqrt(10 * np.abs(g))
            return values * near / (-0.6 * near - 2 * g)
        if self.name == "exponential":
            return values / (-2 * np.sqrt(np.abs(g) + 1e-4))
        if self.name == "poly":
            return self.amplitude * self.degree * (g + self.coef0) ** (self.degree - 1)
        return self.amplitude

    def gamma_gradient(self, X: Array, weight: Array) -> Array:
        """Return the derivative of sum(weight * g) by each column's log gamma."""
        paired = np.einsum("ij,ij->j", X, weight @ X)
        if self.name in RADIAL:
            paired = 2 * (weight.sum(axis=1) @ (X * X) - paired)
        return self.gamma * paired

    def diagonal(self, X: Array) -> Array:
        """Return k(x, x) for each row."""
        if self.name in RADIAL:
            return np.full(len(X), self.amplitude)
        return self.profile(np.einsum("ij,ij->i", X * self.gamma, X))


def cross(kernels: Sequence[Kernel], X: Array, Z: Array) -> Array:
    """Return the sum of the kernels between the rows of X and those of Z."""
    total = kernels[0].profile(kernels[0].geometry(X, Z))
    for kernel in kernels[1:]:
        total += kernel.profile(kernel.geometry(X, Z))
    return total


def gram(kernels: Sequence[Kernel], X: Array) -> Array:
    """Return the sum of the kernels on X. Only the upper triangle is complete."""
    n = len(X)
    if n <= 128:
        return cross(kernels, X, X)
    K = np.zeros((n, n))
    for kernel in kernels:
        A, B = kernel.factors(X, X)
        for i in range(0, n, 32):
            K[i : i + 32, i:] += kernel.profile(A[i : i + 32] @ B[i:].T)
    return K
