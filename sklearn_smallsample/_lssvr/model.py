"""A fitted LS-SVR, which takes rows as the user has them."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches
from .._core.moments import Scaling
from .._core.records import stored
from .._gp.posterior import finite
from .._gp.process import Process
from .._predictive.conformal import jackknife_plus
from .given import KernelColumns
from .settings import LSSVRSettings


@stored("lssvr")
class LSSVRModel(NamedTuple):
    """The process on the distinct rows, and what leads from the user's rows to it."""

    settings: LSSVRSettings
    inputs: Scaling | KernelColumns
    process: Process
    weights: Array
    noise: float  # Of a new row of average weight.

    def mean(self, X: Array) -> Array:
        """Return the predictions, one column per output."""
        process, inputs = self.process, self.inputs
        with np.errstate(over="ignore", invalid="ignore"):
            return finite(
                in_batches(lambda A: process.mean(inputs.apply(A)), X, len(process.X))
            )

    def std(self, X: Array) -> Array:
        """Return the standard deviation of a new observation."""
        variance = self.process.variance(self.inputs.apply(X)) + self.noise
        return np.sqrt(np.outer(variance, self.process.posterior.scale))

    def interval(self, X: Array, level: float) -> Array:
        """Return jackknife+ bounds, of shape (n, 2, n_outputs)."""
        process, posterior = self.process, self.process.posterior

        def bounds(rows: Array) -> Array:
            k = process.kernel(self.inputs.apply(rows), process.X)
            centre, loo = posterior.mean(k), posterior.loo_residuals()
            return jackknife_plus(
                centre, posterior.influence(k), loo, level, self.weights
            )

        return in_batches(bounds, X, len(process.X))
