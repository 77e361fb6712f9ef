"""Whether the rows of a cluster err together."""

import numpy as np
from scipy.special import fdtrc

from ..._core import Array
from ..._core.arrays import block_means, evenly
from ..._core.dataset import Dataset
from ..._gp.posterior import solve
from ..._gp.profiles import RBF, Linear

_CLUSTERS = 200  # The most that the reference model is fitted to.
# Its settings, from a line to a close fit: gamma times the columns, and the noise.
_WIDTHS, _NOISES = (0.05, 0.5, 3.0), (10.0, 1.0, 0.1, 0.01, 1e-3)
# Under this correlation, or without this significance, repeats count as independent.
_WEAKEST, _SIGNIFICANCE = 0.3, 0.05
_EXACT = 1 - 1e-9


def _held_out_means(centres: Array, means: Array) -> Array:
    """Predict each cluster's mean from the others, by the best of a few models."""
    p = max(centres.var(axis=0).sum(), 1e-12)
    errors = np.array(
        [
            solve(K.copy(), noise, means).loo_residuals()
            for width in _WIDTHS
            for K in [(Linear(1 / p) + RBF(width / p))(centres, centres)]
            for noise in _NOISES
        ]
    )
    best = np.abs(errors).sum(axis=1).argmin(axis=0)
    return means - errors[best, :, np.arange(means.shape[1])].T


def _are_two_valued(Y: Array) -> Array:
    return ((Y.min(axis=0) == Y) | (Y.max(axis=0) == Y)).all(axis=0)


def cluster_errors(data: Dataset, codes: Array) -> tuple[Array, Array]:
    """Return each output's mean error from a row's own cluster, and from the others.

    X is standardised, and the weights count observations. The errors are absolute
    values, so that a few wild rows do not decide. Outputs of two values have no wild
    rows, and get root mean squares: by absolute values, two coins would seem to agree.
    """
    sizes = np.bincount(codes, data.weights)
    means = block_means(data.Y, codes, data.weights)
    # The clusters with repeats go first, since only they can be judged.
    repeated, single = np.flatnonzero(sizes > 1), np.flatnonzero(sizes <= 1)
    repeated = repeated[evenly(len(repeated), _CLUSTERS * 3 // 4)]
    rows = np.isin(codes, repeated)
    Y, own = data.Y[rows], codes[rows]
    # Each cluster counts once, however often it was repeated.
    share = data.weights[rows] / sizes[own] / len(repeated)
    power = np.where(_are_two_valued(data.Y), 2.0, 1.0)
    within = np.abs(Y - means[own]) * np.sqrt(sizes[own] / (sizes[own] - 1))[:, None]
    used = np.r_[repeated, single[evenly(len(single), _CLUSTERS - len(repeated))]]
    centres = block_means(data.X, codes, data.weights)[used]
    means[used] = _held_out_means(centres, means[used])
    across = np.abs(Y - means[own])
    return (share @ within**power) ** (1 / power), (share @ across**power) ** (
        1 / power
    )


def error_correlation(data: Dataset, codes: Array) -> float:
    """Return the share of the errors' variance that clusters share, or 0 if unclear."""
    typical = np.empty((codes.max() + 1, data.Y.shape[1]))
    typical[codes] = data.Y
    if (typical[codes] == data.Y).all():
        return _EXACT
    within, across = cluster_errors(data, codes)
    ratio = (within / (across + 1e-300))[np.ptp(data.Y, axis=0) > 0].min()
    if _are_two_valued(data.Y).all():  # Classes, of which a rare one shows little.
        ratio = np.linalg.norm(within) / (np.linalg.norm(across) + 1e-300)
    correlation = float(np.clip(1 - min(ratio, 1) ** 2, 0, _EXACT))
    sizes = np.bincount(codes, data.weights)
    sizes = sizes[sizes > 1]
    F = 1 + sizes.mean() * correlation / (1 - correlation)
    chance = fdtrc(len(sizes), (sizes - 1).sum(), F)
    return correlation if correlation > _WEAKEST and chance < _SIGNIFICANCE else 0.0
