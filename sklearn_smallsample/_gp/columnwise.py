"""A product of one kernel per column, which holds effects of every order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._core import Array
from .._core.records import stored
from .kernels import Evaluation, Expansion, Hyperparameter, Kernel, Panels, Prior

_FARTHEST = 300.0  # In u, so that a product of two exponentials is still a float.
_TILE = 512  # Training rows whose points stay in the processor's cache.


@stored("kernel.columnwise")
@dataclass(frozen=True, eq=False)
class Columnwise(Kernel):
    """The product over the columns of 1 - r + r * (1 + slope * d) * exp(-d).

    d is ``rate`` times |x - z|, and ``odds`` is r / (1 - r). With small odds the
    effects nearly add, and with large ones they interact. A slope of 0 gives Matérn's
    1/2, and one of 1 his 3/2. Centre the columns.
    """

    odds: Array | float
    rate: float
    slope: float = 0.0
    prior: Prior | None = None
    n_labels: int = 0  # The last so many columns are codes: equal, or far apart.

    def _points(self, X: Array) -> Array:
        points = np.empty((X.shape[1], 3, len(X)))
        points[:, 0] = u = np.minimum(
            np.maximum(self.rate * X.T, -_FARTHEST), _FARTHEST
        )
        np.divide(1.0, np.exp(u, out=points[:, 1]), out=points[:, 2])
        if self.n_labels:
            points[-self.n_labels :, 0] = X.T[-self.n_labels :]
        return points

    def _slopes(self, X: Array) -> Array:
        return np.where(np.arange(-X.shape[1], 0) < -self.n_labels, self.slope, -1.0)

    def _shares(self, X: Array) -> Array:
        return np.full(X.shape[1], self.odds / (1 + self.odds))

    def panels(self, X: Array, Z: Array) -> Panels:
        from .columnwise_loops import values

        U, V, shares = self._points(X), self._points(Z), self._shares(X)
        slopes = self._slopes(X)

        def panel(rows: slice, columns: slice) -> Array:
            u, v = (np.ascontiguousarray(a) for a in (U[..., rows], V[..., columns]))
            out = np.empty((u.shape[2], v.shape[2]))
            values(u, v, shares, slopes, out)
            return out

        return panel

    def expansion(self, Z: Array, dual: Array) -> Expansion:
        from .columnwise_loops import add_weighted

        shares, slopes = self._shares(Z), self._slopes(Z)
        tiles = [
            (self._points(Z[i : i + _TILE]), dual[i : i + _TILE].T.copy())
            for i in range(0, len(Z), _TILE)
        ]

        def effect(X: Array) -> Array:
            U, out = self._points(X), np.zeros((len(X), dual.shape[1]))
            for V, weights in tiles:
                add_weighted(U, V, shares, slopes, weights, np.empty(V.shape[2]), out)
            return out

        return effect

    def diagonal(self, X: Array) -> Array:
        return np.ones(len(X))

    def hyperparameters(self) -> list[Hyperparameter]:
        return [Hyperparameter(self.odds, self.prior)] if self.prior else []

    def at(self, values: Iterator[Array | float]) -> Kernel:
        return replace(self, odds=next(values)) if self.prior else self

    def evaluate(self, X: Array, amplitude: float = 1.0) -> Evaluation:
        from .columnwise_loops import add_gradient, symmetric_values

        U, shares, slopes = self._points(X), self._shares(X), self._slopes(X)
        K = np.empty((len(X), len(X)))
        symmetric_values(U, shares, slopes, amplitude, K)

        def gradient(W: Array) -> list[Array | float]:
            if self.prior is None:
                return []
            odds, each = np.full(len(U), self.odds), np.zeros(len(U))
            add_gradient(
                U, odds, slopes, np.ascontiguousarray(W), K, np.empty(len(X)), each
            )
            return [each if self.prior.scatter else each.sum()]

        return Evaluation(K, gradient)
