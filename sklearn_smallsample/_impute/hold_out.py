"""How well a table's gaps get filled, from refits with some known cells hidden."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.folds import Folds
from .._core.tasks import TaskRunner
from .method import Method
from .time_index import interpolate

_FOLDS = 10
_ENOUGH_ROWS = 300  # Refits stop once they have hidden a tenth of so many rows' cells.
type Fit = Callable[[Array, Array], Method]


class HoldOutErrors(NamedTuple):
    """Mean absolute errors per column, and all errors over their claimed SDs.

    A wrong label is an error of 1.
    """

    n_cells: Array
    error: Array
    interpolation_error: Array
    ratios: Array


def _trial(fit: Fit, X: Array, index: Array, hidden: Array) -> Array:
    method = fit(rest := np.where(hidden, np.nan, X), index)
    (mean, std), dummies = method.fill(rest, index), method.dummies
    lines = dummies.narrow(interpolate(dummies.widen(rest), index, index))
    misses = np.abs([mean - X, lines - X])
    misses = np.where(dummies.first(dummies.is_number), misses, misses > 0)
    return np.where(hidden, [*misses, std], 0.0)


def hold_out_errors(fit: Fit, X: Array, index: Array, run: TaskRunner) -> HoldOutErrors:
    """Hide a tenth of each column at a time, and ``fit(X, index)`` the rest."""
    rng, masks = np.random.default_rng(0), np.zeros((_FOLDS, *X.shape), bool)
    for j, seen in enumerate(map(np.flatnonzero, ~np.isnan(X.T))):
        # Short columns start at different folds, so that every refit hides some cells.
        for k, split in enumerate(Folds(np.arange(len(seen))).shuffled(_FOLDS, rng), j):
            masks[k % _FOLDS, seen[split.test], j] = True
    masks = masks[: 1 + _ENOUGH_ROWS // len(X)]
    trials = run([partial(_trial, fit, X, index, mask) for mask in masks])
    (ours, plain, std), counts = np.sum(trials, axis=0), masks.sum(axis=(0, 1))
    errors = np.array([ours, plain]).sum(axis=1) / np.where(counts, counts, np.nan)
    telling = std > 0  # A constant column is filled exactly, and says nothing.
    return HoldOutErrors(counts, errors[0], errors[1], ours[telling] / std[telling])
