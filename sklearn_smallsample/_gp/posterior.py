"""The one posterior: kernel regression with a free intercept, on a kernel's matrix.

With A = K + diag(noise), it solves [[0, 1'], [1, A]] [b; a] = [0; y]. That is the
LS-SVM, and also a Gaussian process with a flat prior on its mean. P denotes the
lower right block of that system's inverse, so that a = P y.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from .._core import Array
from .._core.arrays import EPS, reciprocal

_PANEL = 1024  # Columns per call of LAPACK: a fraction of a second at 20,000 rows.
OVERFLOW = (
    "The kernel overflows. Standardise X, or lower gamma or the polynomial's degree."
)


@dataclass
class Posterior:
    """A solved system. Outputs are columns, and share the kernel."""

    factor: Array  # The lower triangle holds the Cholesky factor of A.
    ones: Array  # inv(A) @ 1
    dual: Array
    intercept: Array
    centred: Array  # The targets less a constant, with one row per output.

    @cached_property
    def scale(self) -> Array:
        """Per output, the variance that one unit of A stands for."""
        n = len(self.ones)
        return np.abs(np.dot(self.centred * self.dual.T, np.ones(n))) / max(n - 1, 1)

    def evidence_slopes(self, out: Array) -> Array:
        """Write W, such that the evidence falls by sum(W * dK) / 2 if K moves by dK.

        That is P less a a' / scale, summed over the outputs that vary. It uses up the
        factor, since a new array of this size costs as much as the sums.
        """
        precisions = reciprocal(self.scale)
        count = np.count_nonzero(precisions)
        lowering = np.empty((len(self.ones), len(precisions) + 1), order="F")
        lowering[:, 0] = self.ones * np.sqrt(count / self.ones.sum())
        lowering[:, 1:] = self.dual * np.sqrt(precisions)
        half = lapack.dpotri(self.factor, lower=1, overwrite_c=1)[0]
        half = blas.dsyrk(-1.0, lowering, count, half, lower=1, overwrite_c=1)
        np.add(half, half.T, out=out)
        np.einsum("ii->i", out)[...] /= 2
        return out

    @cached_property
    def loo_variance(self) -> Array:
        """The variance of each leave-one-out residual in units of A: 1 / diag(P)."""
        if len(self.ones) == 1:
            return np.zeros(1)
        inverse = lapack.dtrtri(self.factor, lower=1)[0]
        diagonal = np.einsum("ij,ij->j", inverse, inverse)
        return reciprocal(diagonal - self.ones**2 / self.ones.sum())

    def loo_residuals(self, blocks: Array | None = None) -> Array:
        """Return each target minus the prediction of a fit without its row or block."""
        if blocks is None or len(np.unique(blocks)) in (1, len(blocks)):
            return self.dual * self.loo_variance[:, None]
        inverse, residuals = lapack.dtrtri(self.factor, lower=1)[0].T, self.dual.copy()
        _, codes, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
        order, ones = np.argsort(codes), self.ones / np.sqrt(self.ones.sum())
        for size in np.unique(sizes):  # Blocks of one size are solved as one stack.
            rows = order[sizes[codes[order]] == size].reshape(-1, size)
            P = inverse[rows] @ inverse[rows].swapaxes(1, 2)
            P -= ones[rows, None] * ones[rows][:, None]
            residuals[rows] = np.linalg.solve(P, self.dual[rows])
        return residuals

    def log_evidence(self) -> Array:
        """Return each output's log marginal likelihood, up to a term in n alone."""
        log_det = 2 * np.log(self.factor.diagonal()).sum() + np.log(self.ones.sum())
        return -0.5 * ((len(self.ones) - 1) * np.log(self.scale + 1e-300) + log_det)

    def mean(self, k: Array) -> Array:
        """Predict from the kernel between new rows and the training rows."""
        return np.dot(k, self.dual) + self.intercept

    def explained(self, k: Array, level: float = 1.0) -> tuple[Array, Array]:
        """Return W and d: new rows' covariance is their own, less W' W, plus d d'."""
        whitened = blas.dtrsm(1.0, self.factor, k.T, lower=1)
        return whitened, (level - k @ self.ones) / np.sqrt(self.ones.sum())

    def variance(self, k: Array, prior: Array, level: float = 1.0) -> Array:
        """Return the variance left at new rows, in units of A, from their own.

        For a difference between rows, the intercept cancels, and ``level`` is 0.
        """
        whitened, drift = self.explained(k, level)
        return (
            np.maximum(prior - np.einsum("ij,ij->j", whitened, whitened), 0) + drift**2
        )


def finite(values: Array) -> Array:
    """Return the values, unless the kernel overflowed on the way to them."""
    if not np.isfinite(values).all():
        raise np.linalg.LinAlgError(OVERFLOW)
    return values


def _cholesky(A: Array) -> Array:
    """Factor a Fortran-ordered lower triangle in place, and clear the upper one."""
    n = len(A)
    if n <= 4 * _PANEL:
        factor, info = lapack.dpotrf(A, lower=1, overwrite_a=1)
        if info or not math.isfinite(factor[-1, -1]):
            finite(factor)
            raise np.linalg.LinAlgError("The kernel is not positive semi-definite.")
        return factor
    # Panel by panel, so that Ctrl-C is heard between the calls.
    for start in range(0, n, _PANEL):
        end = start + _PANEL
        panel = A[start:, start:end]
        panel -= A[start:, :start] @ A[start:end, :start].T
        panel[:_PANEL] = top = _cholesky(np.asfortranarray(panel[:_PANEL]))
        if end < n:
            panel[_PANEL:] = blas.dtrsm(
                1.0, top, panel[_PANEL:], side=1, lower=1, trans_a=1
            )
        A[:start, start:end] = 0
    return A


def _add_noise(K: Array, noise: Array | float) -> None:
    # Noise below the rounding error of K would let the factorisation break down.
    diagonal = K.ravel()[:: len(K) + 1]
    diagonal += np.maximum(noise, 16 * len(K) * EPS * diagonal)


def solve(K: Array, noise: Array | float, Y: Array) -> Posterior:
    """Solve for the columns of Y. Reads the upper triangle of K, and overwrites K."""
    n, K = len(Y), np.ascontiguousarray(K)
    _add_noise(K, noise)
    factor = _cholesky(K.T)
    sides = np.empty((Y.shape[1] + 1, n))
    sides[0], origin = 1.0, Y[n // 2]
    centred = np.subtract(Y.T, origin[:, None], out=sides[1:])
    solved = lapack.dpotrs(factor, sides.T, 1)[0].T
    totals = np.dot(solved, sides[0])
    shift = totals[1:] / totals[0]
    dual = solved[1:] - shift[:, None] * solved[0]
    return Posterior(factor, solved[0], dual.T, origin + shift, centred)
