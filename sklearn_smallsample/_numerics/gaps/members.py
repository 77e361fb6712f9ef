"""One member of the imputer's ensemble: a kernel regression for every column.

A column is regressed on its place in time and, unless the member is a plain one, on
the other columns: linearly, and through a nonlinear kernel. A member works on the
values as they are, where sums hold exactly, or on logs, where growth is steady. An
input that is itself a fill adds its variance to the noise of its row.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import Array
from ..kernels import Kernel, cross, gram
from ..kpca import principal_components, scores
from ..machine import solve
from ..tables import evenly, reciprocal, standardise
from ..variances import NOISE_FLOOR

_LANDMARKS = 100
_CACHE_BYTES = 2**27


class Member(NamedTuple):
    """Its units for each column, and what it learned."""

    logged: Array
    floor: Array  # The least value whose log is taken.
    centre: Array
    step: Array
    std: Array
    noise: float  # The size of the white-noise kernel.
    logs: Array  # Log variances: noise, place kernels, nonlinear kernel, coefficients.
    gamma: Array  # Row j weights the inputs of column j's nonlinear kernel.
    n_components: float | None  # None uses the whole nonlinear kernel.


def scaled(member: Member, X: Array) -> Array:
    """Return values in the member's units."""
    values = np.maximum(X, member.floor)
    np.log(values, out=values, where=member.logged)
    return standardise(values, member.centre, member.step)


def inputs_of(member: Member, mean: Array, variance: Array) -> tuple[Array, Array]:
    """Return estimates and their variances in the member's units."""
    if not member.gamma.size:
        return mean[:, :0], variance[:, :0]
    lifted = np.maximum(mean, member.floor)
    # A value too small to have a usable log counts as an uncertain one.
    variance = variance + 100 * (lifted - mean) ** 2
    relative = variance / np.where(member.logged, lifted, 1.0) ** 2
    doubt = np.where(member.logged, np.log1p(relative), variance)
    return scaled(member, lifted), doubt * reciprocal(member.step) ** 2


def nonlinear(
    member: Member, j: int, inputs: Array, amplitude: float = 1.0
) -> tuple[Kernel, Callable[[Array], Array]]:
    """Return column j's nonlinear kernel, and what maps inputs to its arguments."""
    if member.n_components is None:
        return Kernel("exponential", member.gamma[j], amplitude), np.asarray
    kernel = Kernel("rbf", member.gamma[j])
    rows = inputs[evenly(len(inputs), _LANDMARKS)]
    components = principal_components(kernel, rows, member.n_components)
    return Kernel("linear", amplitude), lambda X: scores(kernel, rows, components, X)


def _weighted(weights: Array, stack: Array) -> Array:
    count, n_rows, n_columns = stack.shape
    return np.dot(weights, stack.reshape(count, n_rows * n_columns)).reshape(n_rows, -1)


class Queries(NamedTuple):
    """Rows to predict."""

    between: Array  # The place kernels from them to the training rows.
    own: Array  # The place kernels from each to itself.
    inputs: Array
    doubt: Array


class Regressions:
    """A member's regressions on a training table, each solved when first needed."""

    def __init__(self, member: Member, X: Array, estimates: tuple, shared: Array):
        self.member, self.shared = member, shared
        self.targets = scaled(member, X)
        self.inputs, self.doubt = inputs_of(member, *estimates)
        self.solved: dict[int, Callable[[Queries], tuple[Array, Array]]] = {}
        # An extrapolated log must not explode.
        low, high = np.fmin.reduce(self.targets), np.fmax.reduce(self.targets)
        room = np.where(
            member.logged, 2 * (high - low + reciprocal(member.step)), np.inf
        )
        self.limits = np.column_stack([low - room, high + room])

    def _solve(self, j: int) -> Callable[[Queries], tuple[Array, Array]]:
        seen, m = ~np.isnan(self.targets[:, j]), len(self.shared)
        variances = np.exp(self.member.logs[j])
        noise = variances[0] * self.member.noise + NOISE_FLOOR
        timing, coefficients = variances[1 : m + 1], variances[m + 2 :]
        K = _weighted(timing, self.shared)
        K, terms = K.compress(seen, axis=0).compress(seen, axis=1), []
        if coefficients.size:
            linear = Kernel("linear", coefficients), np.asarray
            bent = nonlinear(self.member, j, self.inputs, variances[m + 1])
            for kernel, arguments in linear, bent:
                terms.append((kernel, arguments, rows := arguments(self.inputs[seen])))
                K += gram([kernel], rows)
        noises = noise + self.doubt[seen] @ coefficients
        machine = solve(K, noises, self.targets[seen, j, None])

        def predict(queries: Queries) -> tuple[Array, Array]:
            k = _weighted(timing, queries.between).compress(seen, axis=1)
            prior = timing @ queries.own
            for kernel, arguments, rows in terms:
                new = arguments(queries.inputs)
                k += cross([kernel], new, rows)
                prior += kernel.diagonal(new)
            variance = machine.variance(k, prior) + noise + queries.doubt @ coefficients
            return machine.predict(k)[:, 0], variance

        if 8 * self.targets.size * len(self.targets) < _CACHE_BYTES:
            self.solved[j] = predict
        return predict

    def predict(self, j: int, queries: Queries) -> tuple[Array, Array]:
        """Return column j in the user's units, and its (or its log's) variance."""
        value, variance = (self.solved.get(j) or self._solve(j))(queries)
        member, (low, high) = self.member, self.limits[j]
        held = np.minimum(np.maximum(value, low), high)
        variance = (variance + (value - held) ** 2) * member.step[j] ** 2
        value = member.centre[j] + member.step[j] * held
        return np.exp(value) if member.logged[j] else value, variance
