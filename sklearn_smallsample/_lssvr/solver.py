"""Fitting an LS-SVR: what is left open is learned, and outliers are reweighted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.dataset import Dataset
from .._gp.evidence import Effort, learn_in_blocks
from .._gp.kernels import Kernel, Prior, Scaled
from .._gp.noise import SharedNoise
from .._gp.posterior import OVERFLOW
from .._gp.process import Process
from .._gp.profiles import ProfileKernel, Radial
from .given import Function, Precomputed
from .settings import BUILT_IN, LSSVRSettings

_LEARNING_ROWS = 2000  # More would cost seconds a step, and hardly move C and gamma.
_OUTLIER = 2.5  # Suykens et al. (2002) lower a weight from this many robust SDs.
_ROBUST_ROUNDS = 30


class _Priors(NamedTuple):
    """Of gamma times the total variance, and of the ratio of signal to noise."""

    width: Prior
    amplitude: Prior


# Set on the design and the broad tables. Most tables are smooth, and a gamma for each
# column needs firm priors; a wiggle in one column needs the weak ones.
_WEAK = _Priors(Prior(0.1, 2.5, 1.5), Prior(30.0, 4.0))
_FIRM = _Priors(Prior(0.04, 0.8, 1.2), Prior(10.0, 2.0))
_CLEARLY = 3.0  # The gain in log evidence for which the weak ones are taken.


class Solution(NamedTuple):
    """A solved LS-SVR."""

    process: Process
    C: float
    converged: bool = True
    outlier_share: float = 0.0


def _with_priors(
    data: Dataset, kernel: Kernel, settings: LSSVRSettings, priors: _Priors
) -> Scaled:
    """Return the kernel to learn. Its amplitude stands for C times the mean weight."""
    weights, C = data.weights, settings.C
    width, amplitude = priors
    if isinstance(kernel, ProfileKernel) and (settings.learns_gamma or settings.ard):
        gamma = float(np.mean(kernel.gamma))
        if settings.learns_gamma:
            gamma = width.median / (data.X.var(axis=0).sum() or 1.0)
        prior = Prior(
            gamma, width.spread * settings.learns_gamma, width.scatter * settings.ard
        )
        kernel = replace(kernel, gamma=gamma, prior=prior)
    if C is not None:
        return Scaled(kernel, C * weights.mean())
    size, least = kernel.diagonal(data.X).mean(), 0.0
    if not np.isfinite(size):
        raise np.linalg.LinAlgError(OVERFLOW)
    if isinstance(kernel, Precomputed):
        size -= data.X[:, :-1].mean() + kernel.lift
        sample = data.X[data.sample(_LEARNING_ROWS)]
        least = np.linalg.eigvalsh(kernel(sample, sample))[0] * weights.max()
    ratio = (amplitude.median if isinstance(kernel, Radial) else 3.0) / (
        size if size > 0 else 1.0
    )
    # An indefinite kernel can only be solved with enough noise.
    start = ratio / max(1.0, -4 * ratio * least / weights.mean())
    return Scaled(kernel, start, Prior(ratio, amplitude.spread))


def _solve(
    data: Dataset, kernel: Kernel, settings: LSSVRSettings, weights: Array
) -> Solution:
    """Solve under these weights, which may be lower than the dataset's."""
    weak = _solve_under(data, kernel, settings, weights, _WEAK)
    if not settings.ard:
        return weak
    firm = _solve_under(data, kernel, settings, weights, _FIRM)
    evidence = [each.process.posterior.log_evidence().mean() for each in (weak, firm)]
    return weak if evidence[0] > evidence[1] + _CLEARLY else firm


def _solve_under(
    data: Dataset,
    kernel: Kernel,
    settings: LSSVRSettings,
    weights: Array,
    priors: _Priors,
) -> Solution:
    C, converged, odds, unit = settings.C or 0.0, True, 0.0, 1.0
    if settings.learns:
        start, unit = _with_priors(data, kernel, settings, priors), data.weights.mean()
        found, converged, odds, _ = learn_in_blocks(
            start, data, unit / weights, Effort(_LEARNING_ROWS, _LEARNING_ROWS)
        )
        kernel, C = found.kernel, C or found.amplitude / unit
    noise, shared = 1 / (C * weights), None
    if odds and data.blocks is not None:
        shared = SharedNoise(data.blocks, noise, odds, 1 / (C * unit))
    return Solution(Process.fit(kernel, data.X, data.Y, noise, shared), C, converged)


def _robust_factors(solution: Solution, weights: Array) -> Array:
    """Return factors in (0, 1] from the standardised leave-one-out residuals."""
    posterior, noise = solution.process.posterior, solution.process.noise
    variance = np.maximum(posterior.loo_variance - noise, 0) + 1 / (
        solution.C * weights
    )
    size = np.abs(posterior.loo_residuals()) / np.sqrt(variance)[:, None]
    z = (size * reciprocal(np.median(size, axis=0) / 0.6745)).max(axis=1)
    return (_OUTLIER / np.clip(z, _OUTLIER, 100 * _OUTLIER)) ** 4


def solve_lssvr(data: Dataset, kernel: Kernel, settings: LSSVRSettings) -> Solution:
    """Fit with this kernel to rows that are scaled already."""
    solution = _solve(data, kernel, settings, data.weights)
    if not settings.robust:
        return solution
    factors = np.ones(len(data))
    for done in range(_ROBUST_ROUNDS):
        proposed = _robust_factors(solution, data.weights)
        # Ever shorter steps settle the rows that sit on the threshold.
        step = (proposed / factors) ** min(1.0, 3 / (done + 1))
        if np.abs(factors * (step - 1)).max() < 0.02 and step.min() > 0.5:
            break
        factors = factors * step
        solution = _solve(data, kernel, settings, data.weights * factors)
    else:
        solution = solution._replace(converged=False)
    return solution._replace(outlier_share=float((factors < 0.5).mean()))


def fit_lssvr(data: Dataset, settings: LSSVRSettings) -> Solution:
    """Fit to scaled rows or, if the kernel is precomputed, to their square matrix."""
    if settings.kernel in BUILT_IN:
        return solve_lssvr(data, settings.built_in_kernel(), settings)
    function, X = settings.kernel, data.X
    values = Function(function)(X, X) if callable(function) else X
    kernel = Precomputed.of(values)
    solution = solve_lssvr(data.with_features(kernel.rows(values)), kernel, settings)
    if callable(function):  # It was called once, for all the rounds of learning.
        process = solution.process.restated(Function(function, kernel.lift), X)
        return solution._replace(process=process)
    return solution
