"""A Gaussian process, learned by marginal likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..._gp.evidence import Effort, learn_in_blocks
from ..._gp.kernels import Kernel
from ..._gp.noise import SharedNoise
from ..._gp.process import Process
from ..views import View
from .base import FittedMember, cross_fitted

_WHOLE = Effort(rows=500, part=500, tol=0.2)
# With more rows to condition on, rougher hyperparameters predict as well.
_MANY, _IN_PARTS = 1200, Effort(rows=600, part=150, tol=0.4)
_OPTIMISM = 3.0  # The hyperparameters have seen the rows that are held out.


class Unwarping(Protocol):
    """The way back from a transform of y."""

    def expectation(self, mean: Array, variance: float) -> Array:
        """Return the mean of y, if the transformed values are normal."""


@stored("member.kernel")
class KernelModel(NamedTuple):
    """A process on y or on a warp of it, with the variance of its errors there."""

    process: Process
    warp: Unwarping | None
    variance: float

    def expectation(self, mean: Array) -> Array:
        """Return the mean of y, from that of the process."""
        return self.warp.expectation(mean, self.variance) if self.warp else mean

    def predict(self, X: Array) -> Array:
        return self.expectation(self.process.mean(X))


@dataclass(frozen=True)
class KernelMember:
    """``kernel`` gives the start for so many columns. A warp is learned with it."""

    kernel: Callable[[int], Kernel]
    view: View = View.PLAIN
    warps: bool = False
    vote: float = 1.0
    refits: bool = False  # Whether held-out rows are kept from the hyperparameters too.

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        if self.refits:
            return cross_fitted(lambda rows: self._fit(rows).model, data, folds)
        return self._fit(data)

    def _fit(self, data: Dataset) -> FittedMember:
        blocks = Folds.of(data).blocks
        start, w = self.kernel(data.X.shape[1]), data.weights
        noise, effort = w.mean() / w, _WHOLE if len(data) <= _MANY else _IN_PARTS
        kernel, _, odds, warp = learn_in_blocks(start, data, noise, effort, self.warps)
        Y = warp.apply(data.Y) if warp else data.Y
        shared = SharedNoise(blocks, noise, odds) if odds else None
        process = Process.fit(kernel, data.X, Y, noise, shared)
        residuals = process.posterior.loo_residuals(blocks)
        variance = float(np.average((residuals**2).mean(axis=1), weights=w))
        # The copy lets go of the n x n factor.
        model = KernelModel(replace(process), warp, variance)
        return FittedMember(
            model, model.expectation(Y - residuals), self.vote, _OPTIMISM
        )
