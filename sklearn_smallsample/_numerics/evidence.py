"""Learning a sum of kernels by marginal likelihood, under log-normal priors.

The noise is held fixed and the overall scale is profiled out, so an amplitude is a
signal-to-noise ratio.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from . import Array
from .kernels import RADIAL, Kernel
from .machine import solve

_FEW_FEATURES = 8
_REACH = 16.0  # How far a log parameter may move from its prior median.


class Prior(NamedTuple):
    """Log parameters share a level, of SD ``spread``, and scatter around it."""

    median: float
    spread: float
    scatter: float = 0.0  # Positive: one parameter per column.


@dataclass(frozen=True)
class Term:
    """A kernel, where learning starts, and priors on the fields to be learned."""

    kernel: Kernel
    amplitude: Prior | None = None
    gamma: Prior | None = None
    values: Array | None = None  # The kernel's values, if they come from elsewhere.


class Learned(NamedTuple):
    """The most probable kernels."""

    kernels: list[Kernel]
    converged: bool


class Objective:
    """Minus the log posterior of the log parameters, with its gradient."""

    def __init__(self, terms: Sequence[Term], X: Array, noise: Array, Y: Array):
        self.terms, self.X, self.noise, self.Y = terms, X, noise, Y
        self.slots: list[tuple[int, str, Prior, slice]] = []
        start: list[float] = []
        for index, term in enumerate(terms):
            for field in ("amplitude", "gamma"):
                if prior := getattr(term, field):
                    size = X.shape[1] if prior.scatter else 1
                    where = slice(len(start), len(start) + size)
                    self.slots.append((index, field, prior, where))
                    start.extend(np.log(getattr(term.kernel, field)) + np.zeros(size))
        self.start = np.array(start)
        self.centre = np.empty_like(self.start)
        for *_, prior, where in self.slots:
            self.centre[where] = np.log(prior.median)

    def kernels(self, theta: Array) -> list[Kernel]:
        """Return the kernels at these log parameters."""
        kernels, values = [term.kernel for term in self.terms], np.exp(theta)
        for index, field, prior, where in self.slots:
            value = values[where] if prior.scatter else float(values[where.start])
            kernels[index] = replace(kernels[index], **{field: value})  # type: ignore[arg-type]
        return kernels

    def _evaluate(self, theta: Array) -> tuple[float, Array, tuple | None]:
        """Return the value, the prior's gradient, and what the rest of it needs."""
        pull = theta - self.centre
        for *_, prior, where in self.slots:
            offset = pull[where]
            level = offset.sum() / len(offset)
            shared = level / (len(offset) * prior.spread**2 + prior.scatter**2)
            pull[where] = shared + (offset - level) / (prior.scatter or 1.0) ** 2
        kernels, parts = self.kernels(theta), []
        K = np.zeros((len(self.Y), len(self.Y)))
        for term, kernel in zip(self.terms, kernels, strict=True):
            if term.values is None:
                g = kernel.geometry(self.X, self.X)
                parts.append((g, kernel.profile(g.copy())))
            else:
                parts.append((term.values, kernel.amplitude * term.values))
            K += parts[-1][1]
        try:
            machine = solve(K, self.noise, self.Y)
        except np.linalg.LinAlgError:
            return 1e10, np.zeros_like(theta), None
        value = pull @ (theta - self.centre) / 2 - machine.log_evidence().sum()
        return value, pull, (machine, kernels, parts)

    def best_start(self) -> Array:
        """Try narrower kernels too: to a wide one, a wiggly signal is noise."""
        narrowing = np.zeros_like(self.start)
        for index, field, prior, where in self.slots:
            is_radial = self.terms[index].kernel.name in RADIAL
            narrowing[where] = field == "gamma" and is_radial and prior.spread > 0
        if self.X.shape[1] > _FEW_FEATURES or not narrowing.any():
            return self.start
        starts = [self.start + 2.5 * step * narrowing for step in range(4)]
        return min(starts, key=lambda theta: self._evaluate(theta)[0])

    def __call__(self, theta: Array) -> tuple[float, Array]:
        value, gradient, solved = self._evaluate(theta)
        if solved is None:
            return value, gradient
        machine, kernels, parts = solved
        # The evidence falls by sum(W * dK) / 2 per output when K moves by dK.
        n_outputs = self.Y.shape[1]
        dual = machine.dual / np.sqrt(machine.scale * n_outputs)
        W = machine.precision()
        W -= np.dot(dual, dual.T.copy())
        for index, field, prior, where in self.slots:
            kernel, (g, values) = kernels[index], parts[index]
            if field == "amplitude":
                change = W.ravel() @ values.ravel()
            elif prior.scatter:
                change = kernel.gamma_gradient(self.X, W * kernel.slope(g, values))
            else:
                change = (W * kernel.slope(g, values)).ravel() @ g.ravel()
            gradient[where] += n_outputs * change / 2
        return value, gradient


def learn(
    terms: Sequence[Term], X: Array, noise: Array, Y: Array, tol: float = 1e-2
) -> Learned:
    """Maximise the posterior until no log parameter has a slope above ``tol``."""
    reach = np.ptp(Y, axis=0)
    Y = (Y - Y[0])[:, reach > 0] / reach[reach > 0]
    objective = Objective(terms, X, noise, Y)
    if not (Y.size and objective.slots):
        return Learned([term.kernel for term in terms], True)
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
    return Learned(objective.kernels(result.x), result.status != 1)
