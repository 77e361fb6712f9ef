"""Weighting models by their held-out errors."""

import numpy as np
from scipy.optimize import nnls

from .._core import Array

_PRIOR_ROWS = 100.0  # What the prior is worth, as chosen on the design tables.
_SHARPNESS = {True: 0.25, False: 0.15}  # Of the prior, for amounts and for classes.


def blend_weights(
    errors: Array, row_weights: Array, worth: float, is_tailed: bool
) -> Array:
    """Return weights that sum to 1, from held-out errors with one column per model.

    This is stacking, shrunk toward weights that follow each model's own error.
    The rows are ``worth`` so many independent ones.
    """
    n, count = errors.shape
    size = np.abs(errors).mean(axis=1)
    if not size.any():
        return np.full(count, 1 / count)
    row_weights = row_weights / row_weights.mean()
    typical = row_weights @ size / n
    # Rows that every model misses by far would otherwise decide alone.
    damped = row_weights / (1 + is_tailed * size / typical)
    errors = errors / typical * np.sqrt(damped)[:, None]
    losses = (errors**2).mean(axis=0) + 1e-20
    prior = (losses.min() / losses) ** (_SHARPNESS[is_tailed] * np.sqrt(worth))
    prior = prior / prior.sum() + 1e-9
    stiffness, total = np.sqrt(_PRIOR_ROWS * n / worth / (count * prior)), 1e4
    system = np.vstack(
        [errors / np.sqrt(losses.min()), np.diag(stiffness), np.full(count, total)]
    )
    wanted = np.r_[np.zeros(n), stiffness * prior, total]
    weights = nnls(system, wanted, maxiter=1000)[0]
    weights[weights < 0.02] = 0  # Such a member is not worth its time in predicting.
    return weights / weights.sum()
