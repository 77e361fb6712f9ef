"""Telling a mistyped y from a heavy tail, or from one excellent experiment."""

import numpy as np

from .._core import Array
from .._core.dataset import Dataset
from .._core.moments import moments

_FEWEST_ROWS = 8  # With fewer, the other errors say too little.
_MOST = 5  # Suspects; and at most one row in 15.
_SUSPECT, _ISOLATED = 4.0, 8.0  # How many times the next error a row's must be.
# The rest was set on typos in the broad tables, against simulated heavy tails.
_TAIL = 0.3  # The share of the rows that shows how heavy the tail is.
_GROSS_CHANCE, _SLIP_CHANCE = 0.007, 0.02  # Of so wide a gap, under that tail.
_GROSS = 10.0  # A value this many ranges of the other values away is no result.
_PRECISE = 0.25  # The relative error up to which y counts as predicted closely.


def _before_the_gap(sizes: Array) -> Array:
    """Return the rows above the widest gap among the largest sizes, if it is wide."""
    top = np.argsort(-sizes)[: 2 + min(_MOST - 1, len(sizes) // 15)]
    ratios = sizes[top[:-1]] / np.maximum(sizes[top[1:]], 1e-6 * sizes[top[0]] + 1e-300)
    wide = np.flatnonzero(ratios > _SUSPECT)
    return top[: wide[-1] + 1] if len(wide) else top[:0]


def _log_ratios(y: Array, predictions: Array, least: float) -> Array:
    return np.log(y / np.maximum(predictions, least))


def suspects(data: Dataset, held_out: Array, copies: Array) -> Array:
    """Return the rows that stand apart by value or by error, and have no witness.

    A witness is a copy, or another such row that is its nearest neighbour.
    """
    if len(data) < _FEWEST_ROWS:
        return np.empty(0, int)
    sizes = [np.abs(data.y - np.median(data.y)), np.abs(data.y - held_out)]
    if data.y.min() > 0:
        sizes.append(np.abs(_log_ratios(data.y, held_out, data.y.min())))
    rows = np.unique(np.concatenate([*map(_before_the_gap, sizes)]))
    if not len(rows):
        return rows
    Z = moments(data.X, data.weights).apply(data.X)
    distances = np.array([((Z - Z[row]) ** 2).sum(axis=1) for row in rows])
    distances[np.arange(len(rows)), rows] = np.inf
    is_nearest = distances[:, rows] <= 4 * distances.min(axis=1, keepdims=True)
    excess = data.y[rows] - np.median(data.y)
    agrees = np.abs(excess - excess[:, None]) < np.abs(excess[:, None]) / 2
    # Different samples with the very same wild value share a code for "missing".
    if data.blocks is not None:
        agrees &= (excess != excess[:, None]) | (
            data.blocks[rows] == data.blocks[rows, None]
        )
    is_confirmed = (is_nearest & agrees).any(axis=1) | (
        copies[rows] > np.median(copies)
    )
    return rows[~is_confirmed]


def _gap_chance(sizes: Array, others: Array) -> Array:
    """Return the chance that the others' tail, by Hill, reaches each size."""
    k = max(3, int(_TAIL * len(others)))
    tail = np.log(np.sort(np.abs(others))[::-1][: k + 1] + 1e-300)
    spacings = -np.diff(tail) @ (np.arange(k) + 1 + len(sizes))
    gaps = np.maximum(np.log(np.abs(sizes) + 1e-300) - tail[0], 0)
    return (1 + gaps / (spacings + 1e-9)) ** -k


def are_gross(y: Array, predictions: Array, rest: Dataset, held_out: Array) -> Array:
    """Judge suspects by a fit to the other rows, and by its held-out predictions.

    An isolated error is gross if it is far outside all of y, or if moving the decimal
    point or the sign gives what was predicted.
    """
    errors, centre = rest.y - held_out, np.median(rest.y)
    if 2 * np.sum(rest.y == centre) > len(rest):
        return np.zeros(len(y), bool)  # Among equal values, the odd one is the signal.
    # Where the inputs point beyond the other rows, the error may grow in proportion.
    beyond = np.maximum(abs(predictions - centre) / abs(rest.y - centre).max(), 1) ** 2
    misses, rmse = (y - predictions) / beyond, np.sqrt(np.mean(errors**2))
    with np.errstate(divide="ignore", invalid="ignore"):
        places = np.log10(abs(y / predictions)).round()
        mended = np.copysign(y, predictions) / 10**places
    chance = _gap_chance(misses, errors)
    is_slip = (abs(mended - predictions) < 3 * rmse) & (
        rmse < _PRECISE * abs(predictions)
    )
    is_gross = is_slip & (chance < _SLIP_CHANCE)
    chance = np.minimum(chance, _gap_chance((y - centre) / beyond, rest.y - centre))
    is_gross |= (abs(misses) > _GROSS * np.ptp(rest.y)) & (chance < _GROSS_CHANCE)
    is_gross &= abs(misses) > _ISOLATED * abs(errors).max()
    if (least := rest.y.min()) > 0 and y.min() > 0:  # In a skewed y, errors are ratios.
        errors = _log_ratios(rest.y, held_out, least)
        misses = _log_ratios(y, predictions, least)
        rmse = np.sqrt(np.mean(errors**2))
        is_slip = abs(misses - places * np.log(10)) < 3 * rmse
        is_slip &= (places > 1) | (rmse < _PRECISE)
        is_gross |= is_slip & (
            abs(misses) / beyond > max(6 * rmse, 2 * abs(errors).max())
        )
    return is_gross
