"""A linear kernel and perhaps a radial one, with a weight per feature in each."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..._gp.evidence import learn_in_blocks
from ..._gp.kernels import Kernel, Prior, Scaled
from ..._gp.noise import SharedNoise
from ..._gp.process import Process
from ..._gp.profiles import Linear, Radial
from ..._predictive.warps import TargetWarp
from .base import FittedMember

_LEARNING_ROWS = 600  # More would cost seconds, and hardly move the hyperparameters.
# Enough for the members on y itself to carry a straight line beyond the data.
_WARPED_VOTE = 0.75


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
        warp, w = TargetWarp.of(data.y, self.power), data.weights
        warped, noise = replace(data, Y=warp.apply(data.Y)), w.mean() / w
        start = self._kernel(data.X.shape[1])
        kernel, _, odds = learn_in_blocks(start, warped, noise, _LEARNING_ROWS, tol=0.2)
        shared = SharedNoise(folds.blocks, noise, odds) if odds else None
        process = Process.fit(kernel, data.X, warped.Y, noise, shared)
        residuals = process.posterior.loo_residuals(folds.blocks)[:, 0]
        variance = float(np.average(residuals**2, weights=w))
        # The copy lets go of the n x n factor.
        model = KernelModel(replace(process), warp, variance)
        held_out = warp.expectation(warped.y - residuals, variance)
        return FittedMember(model, held_out, 1.0 if self.power == 1 else _WARPED_VOTE)
