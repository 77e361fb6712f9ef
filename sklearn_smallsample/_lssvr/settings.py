"""An LS-SVR's parameters, and the kernel and the scaling that they stand for."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core import Array
from .._core.dataset import Dataset
from .._core.moments import Scaling, moments
from .._core.records import stored
from .._gp.profiles import RBF, Linear, Matern, Polynomial, ProfileKernel

RADIAL = ("rbf", "matern")
BUILT_IN = (*RADIAL, "linear", "poly")
type KernelFunction = Callable[[Array, Array], ArrayLike]


@stored("lssvr.settings")
class LSSVRSettings(NamedTuple):
    """The parameters of ``LSSVR``."""

    C: float | None
    kernel: str | KernelFunction
    gamma: float | None
    degree: int
    coef0: float
    ard: bool
    robust: bool
    standardize: bool

    @property
    def has_gamma(self) -> bool:
        """Whether the kernel has a width."""
        return self.kernel in (*RADIAL, "poly")

    @property
    def learns_gamma(self) -> bool:
        """Whether the typical width is left to the data."""
        return self.gamma is None and self.has_gamma

    @property
    def learns(self) -> bool:
        """Whether anything is left to the data."""
        return self.C is None or self.ard or self.learns_gamma

    def built_in_kernel(self) -> ProfileKernel:
        """Return the named kernel, at gamma = 1 if that is not given."""
        gamma = self.gamma or 1.0
        if self.kernel == "poly":
            return Polynomial(gamma, None, self.degree, self.coef0)
        if self.kernel == "linear":
            return Linear()
        return RBF(gamma) if self.kernel == "rbf" else Matern(gamma)

    def scaling(self, data: Dataset) -> Scaling:
        """Return the shift and the scale that X gets before the kernel sees it."""
        mean, scale = standard = moments(data.X, data.weights)
        if self.standardize:
            return standard
        # Centring costs these kernels nothing, and keeps their precision on offsets.
        return Scaling(mean * (self.kernel in (*RADIAL, "linear")), np.ones_like(scale))
