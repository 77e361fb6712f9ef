"""Learning a kernel by marginal likelihood, under log-normal priors.

The noise is held fixed and the overall scale is profiled out, so an amplitude is a
signal-to-noise ratio.
"""

from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar, cast

import numpy as np
from scipy.optimize import minimize

from .._core import Array
from .._core.dataset import Dataset
from .kernels import Kernel, Sum
from .noise import SharedNoise
from .posterior import solve

_Kernel = TypeVar("_Kernel", bound=Kernel)
_FEW_FEATURES = 8  # With more, a narrow kernel relates no two rows of a small table.
_NARROWINGS = (0.0, 2.5, 5.0, 7.5)  # The steps in log gamma that are tried as starts.
_REACH = 16.0  # How far a log parameter may move from its prior median.
_UNSOLVABLE = 1e10  # The objective where the kernel cannot be factored.


class Learned(NamedTuple, Generic[_Kernel]):
    """The most probable kernel."""

    kernel: _Kernel
    converged: bool
    odds: float = 0.0  # Of the noise that a block shares, to the rest.


class Objective:
    """Minus the log posterior of the log hyperparameters, with its gradient."""

    def __init__(self, kernel: Kernel, X: Array, noise: Array, Y: Array):
        self.kernel, self.X, self.noise, self.Y = kernel, X, noise, Y
        self.learned = kernel.hyperparameters()
        sizes = [X.shape[1] if h.prior.scatter else 1 for h in self.learned]
        self.slots = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self.start, self.centre, self.widths = np.empty((3, sum(sizes)))
        for (value, prior, is_width), slot in zip(
            self.learned, self.slots, strict=True
        ):
            self.start[slot], self.centre[slot] = np.log(value), np.log(prior.median)
            self.widths[slot] = is_width and prior.spread > 0

    def kernel_at(self, theta: Array) -> Kernel:
        """Return the kernel at these log hyperparameters."""
        values = np.exp(theta)
        return self.kernel.at(
            values[slot] if each.prior.scatter else float(values[slot.start])
            for each, slot in zip(self.learned, self.slots, strict=True)
        )

    def _prior_gradient(self, theta: Array) -> Array:
        pull = theta - self.centre
        for (_, prior, _), slot in zip(self.learned, self.slots, strict=True):
            offset = pull[slot]
            level = offset.sum() / len(offset)
            shared = level / (len(offset) * prior.spread**2 + prior.scatter**2)
            pull[slot] = shared + (offset - level) / (prior.scatter or 1.0) ** 2
        return pull

    def __call__(self, theta: Array, differentiate: bool = True) -> tuple[float, Array]:
        gradient = self._prior_gradient(theta)
        evaluation = self.kernel_at(theta).evaluate(self.X)
        try:
            posterior = solve(evaluation.values.copy(), self.noise, self.Y)
        except np.linalg.LinAlgError:
            return _UNSOLVABLE, np.zeros_like(theta)
        value = gradient @ (theta - self.centre) / 2 - posterior.log_evidence().sum()
        if differentiate:
            # The evidence falls by sum(W * dK) / 2 per output when K moves by dK.
            n_outputs = self.Y.shape[1]
            dual = posterior.dual / np.sqrt(posterior.scale * n_outputs)
            W = posterior.precision()
            W -= np.dot(dual, dual.T.copy())
            for slot, change in zip(self.slots, evaluation.gradient(W), strict=True):
                gradient[slot] += n_outputs * change / 2
        return value, gradient

    def best_start(self) -> Array:
        """Try narrower kernels too: to a wide one, a wiggly signal is noise."""
        if self.X.shape[1] > _FEW_FEATURES or not self.widths.any():
            return self.start
        starts = [self.start + step * self.widths for step in _NARROWINGS]
        return min(starts, key=lambda theta: self(theta, differentiate=False)[0])


def learn(
    kernel: _Kernel, X: Array, noise: Array, Y: Array, tol: float = 1e-2
) -> Learned[_Kernel]:
    """Maximise the posterior until no log hyperparameter has a slope above ``tol``."""
    reach = np.ptp(Y, axis=0)
    Y = (Y - Y[0])[:, reach > 0] / reach[reach > 0]
    objective = Objective(kernel, X, noise, Y)
    if not (Y.size and objective.slots):
        return Learned(kernel, True)
    # L-BFGS-B's first step is as long as the gradient, which grows with the data.
    unit = Y.size / 8

    def scaled(theta: Array) -> tuple[float, Array]:
        value, gradient = objective(theta)
        return value / unit, gradient / unit

    result = minimize(
        scaled,
        objective.best_start(),
        jac=True,
        method="L-BFGS-B",
        bounds=objective.centre[:, None] + [-_REACH, _REACH],
        options={"gtol": tol / unit, "ftol": 1e-3 * tol / unit, "maxls": 8},
    )
    return Learned(cast(_Kernel, objective.kernel_at(result.x)), result.status != 1)


def learn_in_blocks(
    kernel: _Kernel, data: Dataset, noise: Array, limit: int, tol: float = 1e-2
) -> Learned[_Kernel]:
    """Learn from at most ``limit`` rows, with a random effect if they have blocks."""
    part, noise = data.take(rows := data.sample(limit)), noise[rows]
    if part.blocks is None or not data.has_blocks:
        return learn(kernel, part.X, noise, part.Y, tol)
    both = Sum(kernel, SharedNoise(part.blocks, noise))
    found, converged, _ = learn(both, part.X, noise, part.Y, tol)
    odds = cast(SharedNoise, found.right).odds
    return Learned(cast(_Kernel, found.left), converged, odds)
