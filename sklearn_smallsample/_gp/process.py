"""A kernel conditioned on training rows, which answers for new rows."""

from dataclasses import dataclass, replace
from functools import cached_property

from .._core import Array
from .._core.records import stored
from .kernels import Expansion, Kernel
from .noise import SharedNoise
from .posterior import Posterior, solve


@stored("process")
@dataclass(frozen=True, eq=False)
class Process:
    """Its mean needs only the dual. The n x n factor is not stored, but redone."""

    kernel: Kernel
    X: Array
    Y: Array
    noise: Array
    dual: Array
    intercept: Array
    shared: SharedNoise | None = None

    @classmethod
    def fit(
        cls,
        kernel: Kernel,
        X: Array,
        Y: Array,
        noise: Array,
        shared: SharedNoise | None = None,
    ) -> Process:
        """Condition on these rows."""
        posterior = solve((kernel + shared if shared else kernel).gram(X), noise, Y)
        process = cls(kernel, X, Y, noise, posterior.dual, posterior.intercept, shared)
        vars(process)["posterior"] = posterior
        return process

    def restated(self, kernel: Kernel, X: Array) -> Process:
        """Return this process with other rows, on which the kernel is the same."""
        process = replace(self, kernel=kernel, X=X)
        vars(process)["posterior"] = self.posterior
        return process

    @cached_property
    def posterior(self) -> Posterior:
        """The solved system."""
        return self.fit(self.kernel, self.X, self.Y, self.noise, self.shared).posterior

    @cached_property
    def _effect(self) -> Expansion:
        return self.kernel.expansion(self.X, self.dual)

    def mean(self, X: Array) -> Array:
        """Return the predictions for a new block, one column per output."""
        return self._effect(X) + self.intercept
