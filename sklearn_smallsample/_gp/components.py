"""Kernel principal components."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .kernels import Kernel


@stored("components")
class Components(NamedTuple):
    """The leading principal components of some rows."""

    kernel: Kernel
    rows: Array
    axes: Array
    offset: Array
    shares: Array  # Of the variance of all components, not only of those kept.
    level: float  # The mean of the kernel among the rows.

    def scores(self, X: Array) -> Array:
        """Return the scores of new rows."""
        return self.kernel(X, self.rows) @ self.axes - self.offset

    def project(self, X: Array) -> tuple[Array, Array]:
        """Return the scores, and each row's variance that they leave out."""
        K = self.kernel(X, self.rows)
        scores = K @ self.axes - self.offset
        whole = self.kernel.diagonal(X) - K @ np.full(K.shape[1], 2 / K.shape[1])
        return scores, np.abs(
            whole + self.level - np.einsum("ij,ij->i", scores, scores)
        )


def principal_components(kernel: Kernel, rows: Array, keep: float) -> Components:
    """Keep the fewest components that carry the share ``keep``, or an int's number."""
    K = kernel(rows, rows)
    means = K.mean(axis=0)
    values, vectors = np.linalg.eigh(K - means - means[:, None] + means.mean())
    real = values > 1e-9 * max(values[-1], 1e-3)
    values, vectors = values[real][::-1], vectors[:, real][:, ::-1]
    shares = values / values.sum()
    count = keep if isinstance(keep, int) else (shares.cumsum() < keep - 1e-9).sum() + 1
    # The axes sum to zero, so a new row's kernel needs no centring of its own.
    axes = (vectors / np.sqrt(values))[:, :count]
    return Components(kernel, rows, axes, means @ axes, shares[:count], means.mean())
