"""Learning a kernel by marginal likelihood, under log-normal priors.

The noise is held fixed and the overall scale is profiled out, so an amplitude is a
signal-to-noise ratio.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

import numpy as np
from scipy.optimize import minimize

from .._core import Array
from .._core.arrays import block_means, reciprocal
from .._core.dataset import Dataset
from .kernels import Hyperparameter, Kernel, Prior, Sum
from .noise import SharedNoise
from .posterior import solve
from .warp import Warp

_FEW_FEATURES = 8  # With more, a narrow kernel relates no two rows of a small table.
_NARROWINGS = (0.0, 2.5, 5.0, 7.5)  # The steps in log gamma that are tried as starts.
_REACH = 16.0  # How far a log parameter may move from its prior median.
_UNSOLVABLE = 1e10  # The objective where the kernel cannot be factored.
_BEND = Prior(0.37, 1.25)  # Nearly a line, as set on the design and broad tables.
_FEW_SAMPLES = 5
_ONE_READING_ODDS = 3.0  # Much more would let the scatter of X flatten the fit.
_SHARPEST = 8.0  # The reach of a log bend.


class Learned[K: Kernel](NamedTuple):
    """The most probable kernel."""

    kernel: K
    converged: bool
    odds: float = 0.0  # Of the noise that a block shares, to the rest.
    warp: Warp | None = None


class _Subset(NamedTuple):
    kernel: Kernel
    X: Array
    noise: Array
    Y: Array
    room: Array  # Two matrices that every evaluation writes over.

    @classmethod
    def of(cls, kernel: Kernel, X: Array, noise: Array, Y: Array) -> _Subset:
        return cls(kernel, X, noise, Y, np.empty((2, len(X), len(X))))


class Objective:
    """Minus the log posterior of the log hyperparameters, with its gradient.

    The ``parts`` of the rows count as independent. A warp's two bends come last.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Array,
        noise: Array,
        Y: Array,
        parts: Sequence[Array] = (),
        warp: Warp | None = None,
    ):
        self.kernel, self.X, self.warp = kernel, X, warp
        self.parts = [
            _Subset.of(kernel.take(rows), X[rows], noise[rows], Y[rows])
            for rows in parts
        ] or [_Subset.of(kernel, X, noise, Y)]
        self.learned = kernel.hyperparameters()
        if warp:
            self.learned += [Hyperparameter(b, _BEND) for b in (warp.lower, warp.upper)]
        sizes = [X.shape[1] if h.prior.scatter else 1 for h in self.learned]
        self.slots = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self.start, self.centre, self.widths = np.empty((3, sum(sizes)))
        for (value, prior, is_width), slot in zip(
            self.learned, self.slots, strict=True
        ):
            self.start[slot], self.centre[slot] = np.log(value), np.log(prior.median)
            self.widths[slot] = is_width and prior.spread > 0

    def kernel_at(self, theta: Array, kernel: Kernel) -> Kernel:
        """Return the kernel at these log hyperparameters."""
        values = np.exp(theta)
        return kernel.at(
            values[slot] if each.prior.scatter else float(values[slot.start])
            for each, slot in zip(self.learned, self.slots, strict=True)
        )

    def warp_at(self, theta: Array) -> Warp | None:
        """Return the warp likewise, if there is one."""
        if self.warp is None:
            return None
        lower, upper = np.exp(theta[-2:]).tolist()
        return self.warp._replace(lower=lower, upper=upper)

    def _prior_gradient(self, theta: Array) -> Array:
        pull = theta - self.centre
        for (_, prior, _), slot in zip(self.learned, self.slots, strict=True):
            offset = pull[slot]
            level = offset.sum() / len(offset)
            shared = level / (len(offset) * prior.spread**2 + prior.scatter**2)
            pull[slot] = shared + (offset - level) / (prior.scatter or 1.0) ** 2
        return pull

    def _misfit(self, part: _Subset, theta: Array, gradient: Array | None) -> float:
        """Return minus one part's log evidence, and add to the gradient."""
        warp, n = self.warp_at(theta), len(part.Y)
        evaluation = self.kernel_at(theta, part.kernel).evaluate(part.X)
        Y = warp.apply(part.Y) if warp else part.Y
        K, W = part.room
        np.copyto(K, evaluation.values)
        posterior = solve(K, part.noise, Y)
        # A part may hold none of a rare class.
        precisions = reciprocal(posterior.scale)
        value = -float(posterior.log_evidence() @ (precisions > 0))
        if warp:
            slopes, free = warp.slopes(part.Y[:, 0]), 1 - 1 / n  # Less the intercept.
            value -= free * slopes.log_jacobian
        if gradient is None:
            return value
        posterior.evidence_slopes(W)
        for slot, change in zip(self.slots, evaluation.gradient(W), strict=False):
            gradient[slot] += change / 2
        if warp:
            gradient[-2:] += slopes.value_gradients @ posterior.dual[:, 0] * precisions
            gradient[-2:] -= free * slopes.jacobian_gradient
        return value

    def __call__(self, theta: Array, differentiate: bool = True) -> tuple[float, Array]:
        gradient = self._prior_gradient(theta)
        value = float(gradient @ (theta - self.centre)) / 2
        try:
            for part in self.parts:
                value += self._misfit(part, theta, gradient if differentiate else None)
        except np.linalg.LinAlgError:
            return _UNSOLVABLE, np.zeros_like(theta)
        return value, gradient

    def best_start(self) -> Array:
        """Try narrower kernels too: to a wide one, a wiggly signal is noise."""
        if self.X.shape[1] > _FEW_FEATURES or not self.widths.any():
            return self.start
        starts = [self.start + step * self.widths for step in _NARROWINGS]
        return min(starts, key=lambda theta: self(theta, differentiate=False)[0])


def learn[K: Kernel](
    kernel: K,
    X: Array,
    noise: Array,
    Y: Array,
    tol: float = 1e-2,
    parts: Sequence[Array] = (),
    warp: Warp | None = None,
) -> Learned[K]:
    """Maximise the posterior until no log hyperparameter has a slope above ``tol``."""
    reach = np.ptp(Y, axis=0)
    Y = Y[:, reach > 0] if warp else (Y - Y[0])[:, reach > 0] / reach[reach > 0]
    objective = Objective(kernel, X, noise, Y, parts, warp)
    if not (Y.size and objective.slots):
        return Learned(kernel, True, warp=warp)
    # L-BFGS-B's first step is as long as the gradient, which grows with the data.
    unit = Y.size / 8

    def scaled(theta: Array) -> tuple[float, Array]:
        value, gradient = objective(theta)
        return value / unit, gradient / unit

    bounds = objective.centre[:, None] + [-_REACH, _REACH]
    if warp:
        bounds[-2:] = objective.centre[-1] + np.array([-_SHARPEST, _SHARPEST])
    result = minimize(
        scaled,
        objective.best_start(),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"gtol": tol / unit, "ftol": 1e-3 * tol / unit, "maxls": 8},
    )
    found = cast(K, objective.kernel_at(result.x, kernel))
    return Learned(found, result.status != 1, warp=objective.warp_at(result.x))


class Effort(NamedTuple):
    """The most rows that are learned from, the most in one part, and the tolerance."""

    rows: int
    part: int
    tol: float = 1e-2


def _neighbourhoods(data: Dataset, rows: Array, count: int) -> list[Array]:
    """Halve the rows across their longest axis, so that parts show fine detail too."""
    if count == 1:
        return [rows]
    Z = data.X[rows] - data.X[rows].mean(axis=0)
    if data.has_blocks:
        codes = np.unique(cast(Array, data.blocks)[rows], return_inverse=True)[1]
        Z = block_means(Z, codes, np.ones(len(Z)))[codes]
    along = Z @ np.linalg.svd(Z, full_matrices=False)[2][0]
    along *= np.copysign(1, along @ np.arange(len(rows)))
    rows, half = rows[along.round(6).argsort(kind="stable")], count // 2
    first, second = np.split(rows, [len(rows) * half // count])
    return _neighbourhoods(data, first, half) + _neighbourhoods(
        data, second, count - half
    )


def _samples(data: Dataset, noise: Array) -> Dataset | None:
    """Return the blocks' mean rows, if each block has a single y.

    That is one reading of y, copied. As several, it would show that X has no effect.
    """
    if data.blocks is None or not data.has_blocks or data.n_blocks < _FEW_SAMPLES:
        return None
    _, first, codes = np.unique(data.blocks, return_index=True, return_inverse=True)
    if (data.Y[first][codes] != data.Y).any():
        return None
    X, weights = block_means(data.X, codes, data.weights), 1 / noise
    return Dataset(X, data.Y[first], np.bincount(codes, weights) / np.bincount(codes))


def learn_in_blocks[K: Kernel](
    kernel: K, data: Dataset, noise: Array, effort: Effort, warps: bool = False
) -> Learned[K]:
    """Learn from some of the rows, with a random effect if they have blocks."""
    if samples := _samples(data, noise):
        pooled = learn_in_blocks(kernel, samples, 1 / samples.weights, effort, warps)
        return pooled._replace(odds=_ONE_READING_ODDS)
    some, noise = data.take(rows := data.sample(effort.rows)), noise[rows]
    count = -(-len(rows) // effort.part)
    parts = _neighbourhoods(some, np.arange(len(rows)), count) if count > 1 else []
    warp = Warp.of(data.y, _BEND.median) if warps else None
    is_shared = some.blocks is not None and data.has_blocks
    start: Kernel = (
        Sum(kernel, SharedNoise(cast(Array, some.blocks), noise))
        if is_shared
        else kernel
    )
    found = learn(start, some.X, noise, some.Y, effort.tol * count**0.5, parts, warp)
    if not is_shared:
        return cast(Learned[K], found)
    both = cast(Sum, found.kernel)
    odds = cast(SharedNoise, both.right).odds
    return Learned(cast(K, both.left), found.converged, odds, found.warp)
