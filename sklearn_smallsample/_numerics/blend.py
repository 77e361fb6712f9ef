"""Weighting models by their held-out errors, and sizing the errors of the blend."""

import numpy as np
from scipy.optimize import nnls

from . import Array

_PRIOR_ROWS = 100.0


def blend_weights(errors: Array, row_weights: Array) -> Array:
    """Return weights that sum to 1, from held-out errors with one column per model.

    This is stacking, shrunk toward weights that follow each model's own error.
    """
    n, count = errors.shape
    size = np.abs(errors).mean(axis=1)
    if not size.any():
        return np.full(count, 1 / count)
    row_weights = row_weights / row_weights.mean()
    typical = row_weights @ size / n
    # Rows that every model misses by far would otherwise decide alone.
    errors = errors / typical * np.sqrt(row_weights / (1 + size / typical))[:, None]
    losses = (errors**2).mean(axis=0) + 1e-20
    prior = (losses.min() / losses) ** (0.2 * np.sqrt(n))
    prior = prior / prior.sum() + 1e-9
    stiffness, total = np.sqrt(_PRIOR_ROWS / (count * prior)), 1e4
    system = np.vstack(
        [errors / np.sqrt(losses.min()), np.diag(stiffness), np.full(count, total)]
    )
    weights = nnls(system, np.r_[np.zeros(n), stiffness * prior, total], maxiter=1000)[
        0
    ]
    weights[weights < 0.01] = 0  # Such a member is not worth its time in predicting.
    return weights / weights.sum()


def error_model(clues: Array, sizes: Array, weights: Array) -> Array:
    """Return non-negative c such that ``clues @ c`` is the typical size of an error.

    The first clue is a constant. The fit is Laplace's maximum likelihood, with a prior
    worth a few rows that keeps every clue in use.
    """
    if not sizes.any():
        return np.eye(clues.shape[1])[0] * 1e-300
    w = weights / weights.mean()
    typical, mean_size = w @ clues / len(w), w @ sizes / len(w)
    per_clue = mean_size / np.where(typical > 0, typical, np.inf)
    clues, sizes = clues * per_clue / mean_size, sizes / mean_size
    prior = np.r_[3.0, np.ones(clues.shape[1] - 1)]
    shares = prior / prior.sum()
    for _ in range(100):
        scale = clues @ shares
        wanted = shares * (w * sizes / scale**2 @ clues) + prior
        shares = np.sqrt(shares * wanted / (w / scale @ clues + prior.sum()))
    return shares * per_clue
