"""One member of the imputer's ensemble: a kernel regression for every column.

A column is regressed on its time index and, unless the member is a plain one, on
the other columns: linearly, and through a nonlinear kernel. A member works on the
values as they are, where sums hold exactly, or on logs, where growth is steady. An
input that is itself a fill adds its variance to the noise of its row.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly, reciprocal
from .._core.moments import Scaling
from .._core.records import stored
from .._gp.components import principal_components
from .._gp.kernels import Kernel, Scaled
from .._gp.posterior import solve
from .._gp.profiles import RBF, Exponential, Linear
from .estimate import Estimate
from .variances import NOISE_FLOOR

_LANDMARKS = 100  # The rows that the principal components are taken from.
_CACHE_BYTES = 2**27  # Solved regressions are kept only while all of them fit in this.


@stored("imputer.member")
class EnsembleMember(NamedTuple):
    """Its units for each column, and what it learned."""

    logged: Array
    floor: Array  # The least value whose log is taken.
    centre: Array
    step: Array
    std: Array
    noise: float  # The size of the white-noise kernel.
    logs: Array  # Log variances: noise, index kernels, nonlinear kernel, coefficients.
    gamma: Array  # Row j weights the inputs of column j's nonlinear kernel.
    n_components: float | None  # None uses the whole nonlinear kernel.


def scaled(member: EnsembleMember, X: Array) -> Array:
    """Return values in the member's units."""
    values = np.maximum(X, member.floor)
    np.log(values, out=values, where=member.logged)
    return Scaling(member.centre, member.step).apply(values)


def inputs_of(member: EnsembleMember, cells: Estimate) -> Estimate:
    """Return estimates in the member's units."""
    mean, variance = cells
    if not member.gamma.size:
        return Estimate(mean[:, :0], variance[:, :0])
    lifted = np.maximum(mean, member.floor)
    # A value too small to have a usable log counts as an uncertain one.
    variance = variance + 100 * (lifted - mean) ** 2
    relative = variance / np.where(member.logged, lifted, 1.0) ** 2
    variance = np.where(member.logged, np.log1p(relative), variance)
    return Estimate(scaled(member, lifted), variance * reciprocal(member.step) ** 2)


def nonlinear(
    member: EnsembleMember, j: int, inputs: Array
) -> tuple[Kernel, Callable[[Array], Array]]:
    """Return column j's nonlinear kernel, and what maps inputs to its arguments."""
    if member.n_components is None:
        return Exponential(member.gamma[j]), np.asarray
    rows = inputs[evenly(len(inputs), _LANDMARKS)]
    components = principal_components(RBF(member.gamma[j]), rows, member.n_components)
    return Linear(), components.scores


def _weighted(weights: Array, stack: Array) -> Array:
    count, n_rows, n_columns = stack.shape
    return np.dot(weights, stack.reshape(count, n_rows * n_columns)).reshape(n_rows, -1)


class Queries(NamedTuple):
    """Rows to predict."""

    between: Array  # The index kernels from them to the training rows.
    own: Array  # The index kernels from each to itself.
    inputs: Estimate


class Regressions:
    """A member's regressions on a training table, each solved when first needed."""

    def __init__(
        self, member: EnsembleMember, X: Array, cells: Estimate, shared: Array
    ):
        self.member, self.shared = member, shared
        self.targets = scaled(member, X)
        self.inputs, self.input_variance = inputs_of(member, cells)
        self.solved: dict[int, Callable[[Queries], Estimate]] = {}
        # An extrapolated log must not explode.
        low, high = np.fmin.reduce(self.targets), np.fmax.reduce(self.targets)
        room = np.where(
            member.logged, 2 * (high - low + reciprocal(member.step)), np.inf
        )
        self.limits = np.column_stack([low - room, high + room])

    def _solve(self, j: int) -> Callable[[Queries], Estimate]:
        seen, m = ~np.isnan(self.targets[:, j]), len(self.shared)
        variances = np.exp(self.member.logs[j])
        noise = variances[0] * self.member.noise + NOISE_FLOOR
        timing, coefficients = variances[1 : m + 1], variances[m + 2 :]
        K = _weighted(timing, self.shared)
        K, terms = K.compress(seen, axis=0).compress(seen, axis=1), []
        if coefficients.size:
            bent, to_arguments = nonlinear(self.member, j, self.inputs)
            for kernel, arguments in (
                (Linear(coefficients), np.asarray),
                (Scaled(bent, variances[m + 1]), to_arguments),
            ):
                terms.append((kernel, arguments, rows := arguments(self.inputs[seen])))
                K += kernel.gram(rows)
        noises = noise + self.input_variance[seen] @ coefficients
        posterior = solve(K, noises, self.targets[seen, j, None])

        def predict(queries: Queries) -> Estimate:
            k = _weighted(timing, queries.between).compress(seen, axis=1)
            prior = timing @ queries.own
            for kernel, arguments, rows in terms:
                new = arguments(queries.inputs.mean)
                k += kernel(new, rows)
                prior += kernel.diagonal(new)
            variance = (
                posterior.variance(k, prior)
                + noise
                + queries.inputs.variance @ coefficients
            )
            return Estimate(posterior.mean(k)[:, 0], variance)

        if 8 * self.targets.size * len(self.targets) < _CACHE_BYTES:
            self.solved[j] = predict
        return predict

    def predict(self, j: int, queries: Queries) -> Estimate:
        """Return column j in the user's units, and its (or its log's) variance."""
        value, variance = (self.solved.get(j) or self._solve(j))(queries)
        member, (low, high) = self.member, self.limits[j]
        held = np.minimum(np.maximum(value, low), high)
        variance = (variance + (value - held) ** 2) * member.step[j] ** 2
        value = member.centre[j] + member.step[j] * held
        return Estimate(np.exp(value) if member.logged[j] else value, variance)
