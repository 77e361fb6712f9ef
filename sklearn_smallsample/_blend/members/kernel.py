"""A linear kernel and perhaps a radial one, with a weight per feature in each."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..._gp.evidence import learn
from ..._gp.kernels import Kernel, Prior, Scaled
from ..._gp.process import Process
from ..._gp.profiles import Linear, Radial
from ..._predictive.warps import TargetWarp
from .base import FittedMember

_LEARNING_ROWS = 600  # More would cost seconds, and hardly move the hyperparameters.


@stored("member.kernel")
class KernelModel(NamedTuple):
    """A process on a power of y, with the variance of its errors there."""

    process: Process
    warp: TargetWarp
    variance: float

    def predict(self, X: Array) -> Array:
        return self.warp.expectation(self.process.mean(X), self.variance)


@dataclass(frozen=True)
class KernelMember:
    """Learned by marginal likelihood, on a power of y."""

    radial: type[Radial] | None
    power: float = 1.0
    unskews: bool = False

    def _kernel(self, p: int) -> Kernel:
        """Return the kernel on p columns. The priors were set on the design tables."""
        if self.radial is None:
            return Linear(3 / p, Prior(3 / p, 3.0, 2.5))
        radial = self.radial(0.15 / p, Prior(0.15 / p, 1.2, 1.0))
        linear = Linear(3 / p, Prior(3 / p, 3.0, 1.5))
        return linear + Scaled(radial, 3.0, Prior(3.0, 2.5))

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        warp, X, w = TargetWarp.of(data.y, self.power), data.X, data.weights
        Y, noise, rows = warp.apply(data.Y), w.mean() / w, data.sample(_LEARNING_ROWS)
        start = self._kernel(X.shape[1])
        kernel = learn(start, X[rows], noise[rows], Y[rows], tol=0.2).kernel
        process = Process.fit(kernel, X, Y, noise)
        residuals = process.posterior.loo_residuals()[:, 0]
        variance = float(np.average(residuals**2, weights=w))
        # The copy lets go of the n x n factor.
        model = KernelModel(replace(process), warp, variance)
        return FittedMember(model, warp.expectation(Y[:, 0] - residuals, variance))
