"""A kernel conditioned on training rows, which answers for new rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from .._core import Array
from .._core.arrays import in_batches
from .._core.records import stored
from .kernels import Kernel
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

    @classmethod
    def fit(cls, kernel: Kernel, X: Array, Y: Array, noise: Array) -> "Process":
        """Condition on these rows."""
        posterior = solve(kernel.gram(X), noise, Y)
        process = cls(kernel, X, Y, noise, posterior.dual, posterior.intercept)
        vars(process)["posterior"] = posterior
        return process

    def restated(self, kernel: Kernel, X: Array) -> "Process":
        """Return this process with other rows, on which the kernel is the same."""
        process = replace(self, kernel=kernel, X=X)
        vars(process)["posterior"] = self.posterior
        return process

    @cached_property
    def posterior(self) -> Posterior:
        """The solved system."""
        return solve(self.kernel.gram(self.X), self.noise, self.Y)

    def _batched(self, function: Callable[[Array], Array], X: Array) -> Array:
        return in_batches(function, X, len(self.X))

    def mean(self, X: Array) -> Array:
        """Return the predictions, one column per output."""
        effect = self._batched(lambda new: self.kernel.dot(new, self.X, self.dual), X)
        return effect + self.intercept

    def variance(self, X: Array) -> Array:
        """Return the variance of the mean, in the units of ``noise``."""

        def left(new: Array) -> Array:
            k, prior = self.kernel(new, self.X), self.kernel.diagonal(new)
            return self.posterior.variance(k, prior)

        return self._batched(left, X)
