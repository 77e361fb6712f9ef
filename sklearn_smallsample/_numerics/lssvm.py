"""Fitting an LS-SVM: what is left open is learned, and outliers are reweighted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import Array
from .evidence import Prior, Term, learn
from .kernels import RADIAL, Kernel, gram
from .machine import Machine, solve
from .tables import evenly, reciprocal

LEARNING_ROWS = 2000
_OUTLIER = 2.5
_ROBUST_ROUNDS = 30


class Problem(NamedTuple):
    """Centred rows and the kernel. With ``values``, X is not used."""

    X: Array
    Y: Array
    weights: Array
    kernel: Kernel
    values: Array | None = None


class Fit(NamedTuple):
    """A solved LS-SVM."""

    machine: Machine
    kernel: Kernel
    C: float
    converged: bool
    outlier_share: float


def _term(problem: Problem, C: float | None, learn_gamma: bool, ard: bool) -> Term:
    """Return the priors. The kernel's amplitude stands for C times the mean weight."""
    X, _, weights, kernel, values = problem
    gamma_prior = None
    if learn_gamma or ard:
        gamma = float(np.mean(kernel.gamma))
        if learn_gamma:
            gamma = 0.1 / (X.var(axis=0).sum() or 1.0)
        kernel = replace(kernel, gamma=gamma)
        level = 2.5 if learn_gamma and (C or kernel.name != "linear") else 0.0
        gamma_prior = Prior(gamma, level, 1.5 * ard)
    if C is not None:
        return Term(replace(kernel, amplitude=C * weights.mean()), None, gamma_prior)
    if values is None:
        size = kernel.diagonal(X).mean()
    else:
        size = values.diagonal().mean() - values.mean()
    ratio = (30.0 if kernel.name in RADIAL else 3.0) / (size if size > 0 else 1.0)
    start = ratio
    if values is not None:  # An indefinite kernel can only be solved with enough noise.
        rows = evenly(len(values), LEARNING_ROWS)
        least = np.linalg.eigvalsh(values[np.ix_(rows, rows)])[0] * weights.max()
        start /= max(1.0, -4 * ratio * least / weights.mean())
    return Term(replace(kernel, amplitude=start), Prior(ratio, 4.0), gamma_prior)


def _solve(problem: Problem, term: Term | None, C: float, trust: Array) -> Fit:
    X, Y, weights, kernel, values = problem
    converged = True
    if term:
        rows = evenly(len(Y), LEARNING_ROWS)
        if values is not None:
            term = replace(term, values=values[np.ix_(rows, rows)])
        noise = weights.mean() / (weights * trust)
        (kernel,), converged = learn([term], X[rows], noise[rows], Y[rows])
        C = C or kernel.amplitude / weights.mean()
        kernel = replace(kernel, amplitude=1.0)
    K = gram([kernel], X) if values is None else values.copy()
    return Fit(
        solve(K, 1 / (C * weights * trust), Y),
        kernel,
        C,
        converged,
        (trust < 0.5).mean(),
    )


def _trust(fit: Fit, weights: Array, trust: Array) -> Array:
    """Return new weights in (0, 1] from the standardised leave-one-out residuals."""
    noise = 1 / (fit.C * weights)
    variance = np.maximum(fit.machine.loo_variance - noise / trust, 0) + noise
    size = np.abs(fit.machine.loo_residuals()) / np.sqrt(variance)[:, None]
    z = (size * reciprocal(np.median(size, axis=0) / 0.6745)).max(axis=1)
    return (_OUTLIER / np.clip(z, _OUTLIER, 100 * _OUTLIER)) ** 4


def fit_lssvm(
    problem: Problem, C: float | None, learn_gamma: bool, ard: bool, robust: bool
) -> Fit:
    """Fit, learning C if it is None, and gamma as the flags say."""
    learns = C is None or learn_gamma or ard
    term = _term(problem, C, learn_gamma, ard) if learns else None
    trust = np.ones(len(problem.Y))
    fit = _solve(problem, term, C or 0.0, trust)
    if not robust:
        return fit
    for done in range(_ROBUST_ROUNDS):
        proposed = _trust(fit, problem.weights, trust)
        # Ever shorter steps settle the rows that sit on the threshold.
        step = (proposed / trust) ** min(1.0, 3 / (done + 1))
        if np.abs(trust * (step - 1)).max() < 0.02 and step.min() > 0.5:
            return fit
        trust = trust * step
        fit = _solve(problem, term, C or 0.0, trust)
    return fit._replace(converged=False)
