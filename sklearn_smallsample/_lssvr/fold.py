"""Predictions under many settings from one split, whose distances are found once."""

import numpy as np
from scipy.linalg import lapack

from .._core import Array
from .._core.dataset import Dataset
from .._gp.kernels import Kernel, Panels
from .._gp.posterior import solve
from .._gp.profiles import ProfileKernel
from .model import block_effects, training_rows
from .settings import BUILT_IN, RADIAL, LSSVRSettings
from .solver import Solution, fit_lssvr, solve_lssvr


class _Scaled:
    """The training rows and the queries, as some settings prepare them."""

    def __init__(self, given: Dataset, queries: Array, settings: LSSVRSettings):
        self.rows = training_rows(given, settings)
        scaling = settings.scaling(data := self.rows.dataset)
        self.data = data.with_features(scaling.apply(data.X))
        self.queries, self._geometry = scaling.apply(queries), np.empty(0)

    def geometry(self, kernel: ProfileKernel) -> Array:
        """Return the queries against the rows, then the packed triangle among those."""
        if not self._geometry.size:
            plain, X = type(kernel)(), self.data.X
            among = lapack.dtrttp(plain.geometry(X, X).T, uplo="L")[0]
            between = plain.geometry(self.queries, X).ravel()
            self._geometry = np.concatenate([between, among])
        return self._geometry


class _Tabulated(Kernel):
    """A built-in kernel that knows only the training rows and the queries."""

    def __init__(self, kernel: ProfileKernel, rows: _Scaled):
        self.kernel = kernel
        self.values = kernel.profile(kernel.gamma * rows.geometry(kernel))
        self.cut = len(rows.data) * len(rows.queries)

    def gram(self, X: Array) -> Array:
        return lapack.dtpttr(len(X), self.values[self.cut :], "L")[0].T

    def panels(self, X: Array, Z: Array) -> Panels:
        return lambda rows, columns: self(X, Z)[rows, columns]

    def __call__(self, X: Array, Z: Array) -> Array:
        return self.values[: self.cut].reshape(len(X), len(Z))

    def diagonal(self, X: Array) -> Array:
        return self.kernel.diagonal(X)


class Fold:
    """Training rows, and the rows to predict."""

    def __init__(self, data: Dataset, queries: Array, keeps: bool):
        self.data, self.queries, self.keeps = data, queries, keeps
        self._scaled: dict[tuple[str, bool, bool], _Scaled] = {}

    def release(self) -> None:
        """Free the distances, unless they are to be kept."""
        if not self.keeps:
            self._scaled.clear()

    def fit_predict(self, settings: LSSVRSettings) -> tuple[Solution | None, Array]:
        """Fit as ``LSSVR.fit`` does; return what it tuned, and the predictions."""
        name = settings.kernel if isinstance(settings.kernel, str) else "function"
        learns = settings.learns
        key = "radial" if name in RADIAL else name, settings.standardize, learns
        if key not in self._scaled:
            self._scaled[key] = _Scaled(self.data, self.queries, settings)
        rows = self._scaled[key]
        if learns or name not in BUILT_IN:
            solution = fit_lssvr(rows.data, settings)
        else:
            kernel = _Tabulated(settings.built_in_kernel(), rows)
            if settings.C and not settings.robust:  # One solve, with no record of it.
                X, noise = rows.data.X, 1 / (settings.C * rows.data.weights)
                posterior = solve(kernel.gram(X), noise, rows.data.Y)
                return None, posterior.mean(kernel(rows.queries, X))
            solution = solve_lssvr(rows.data, kernel, settings)
        process = solution.process
        k = process.kernel(rows.queries, process.X)
        mean, effects = process.posterior.mean(k), block_effects(rows.rows, process)
        return solution, mean + effects.at(self.queries) if effects else mean
