"""How well a table's gaps get filled, from refits with some known cells hidden."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import Array, Run
from .places import interpolate

_FOLDS = 10
_ENOUGH_ROWS = 300


class Audit(NamedTuple):
    """Mean absolute errors per column, and all errors over their claimed SDs."""

    n_cells: Array
    error: Array
    interpolation_error: Array
    ratios: Array


def _trial(fit: Callable[..., Any], X: Array, places: Array, hidden: Array) -> Array:
    rest = np.where(hidden, np.nan, X)
    mean, std = fit(rest, places).fill(rest, places, None)
    misses = np.abs([mean - X, interpolate(rest, places, places) - X])
    return np.where(hidden, [*misses, std], 0.0)


def audit(fit: Callable[..., Any], X: Array, places: Array, run: Run) -> Audit:
    """Hide a tenth of each column at a time, and ``fit(X, places)`` the rest."""
    rng, folds = np.random.default_rng(0), np.full(X.shape, -1)
    for j, seen in enumerate(~np.isnan(X.T)):
        if seen.sum() > 1:
            folds[seen, j] = (rng.permutation(seen.sum()) + j) % _FOLDS
    masks = [folds == k for k in range(min(_FOLDS, 1 + _ENOUGH_ROWS // len(X)))]
    ours, plain, std = np.sum(run(_trial, [(fit, X, places, m) for m in masks]), axis=0)
    counts = np.sum(masks, axis=(0, 1))
    errors = np.array([ours, plain]).sum(axis=1) / np.where(counts, counts, np.nan)
    telling = std > 0  # A constant column is filled exactly, and says nothing.
    return Audit(counts, errors[0], errors[1], ours[telling] / std[telling])
