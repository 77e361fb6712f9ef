"""The least and the greatest fill of each column, as given or as its values suggest."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._core import Array
from .._core.moments import observed_moments
from .._table.columns import Column
from .._table.frames import find_column
from .constraints import Constraints, Identities

type Bound = ArrayLike | Mapping[Hashable, float] | None
# What counts as a pile. Each is the least that simulated trends seldom gave by chance.
_FULL_MARKS = 1.0, 100.0  # What shares and rates approach without having to reach it.
_NEAR = 0.03  # Of the way from the least value to the full mark.
_CROWD = 0.12  # The share of the values that are so near.
_PILE = 4  # The fewest values that make one; one less will do on a full mark.
_STEEP = 2.5  # Ties on the top value, over those on each of the next four.
_TWIN = 0.98  # The correlation of the changes of two columns that are one quantity.


def _apply(given: Bound, side: Array, columns: list[Column], name: str) -> None:
    if hasattr(given, "items"):
        for key, bound in given.items():  # type: ignore[union-attr]
            side[find_column(key, columns, len(columns), name)] = bound
        return
    bounds = np.asarray(given, dtype=object)
    if bounds.ndim and bounds.shape != side.shape:
        raise ValueError(f"{name} needs one value for each of {len(side)} columns.")
    side[:] = np.where(np.equal(bounds, np.array(None)), side, bounds)


def given_bounds(
    columns: list[Column], own: list[int], is_number: Array, low: Bound, high: Bound
) -> Array:
    """Return the lower bounds of the columns ``own`` above the upper; NaN for none.

    Labels and dates have no bounds, whatever is given for all columns.
    """
    bounds = np.full((2, len(columns)), np.nan)
    _apply(low, bounds[0], columns, "min_value")
    _apply(high, bounds[1], columns, "max_value")
    others = np.array(own, int)[~is_number]
    for given in low, high:
        for key in given.keys() if hasattr(given, "items") else []:  # type: ignore[union-attr]
            if find_column(key, columns, len(columns), "bound") in others:
                raise ValueError(
                    f"X column {key!r} holds no numbers, so it takes no bound."
                )
    bounds[:, others] = [[-np.inf], [np.inf]]
    for j in own:
        if bounds[0, j] > bounds[1, j]:
            raise ValueError(
                f"min_value must not exceed max_value for {columns[j].label}."
            )
    return bounds[:, own]


def _ceiling(column: Array) -> float:
    """Return the value that a column piles up against, or infinity."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(values) < 2:
        return np.inf
    # A rate that is set from time to time has its plateaus below the top as well.
    if counts[-1] >= max(
        _PILE - (values[-1] in _FULL_MARKS), _STEEP * counts[-5:-1].mean()
    ):
        return values[-1]
    for mark in _FULL_MARKS:
        near = counts[values >= mark - _NEAR * (mark - values[0])].sum()
        if values[-1] <= mark and near >= max(_PILE, _CROWD * counts.sum()):
            return mark
    return np.inf


def _ceilings(X: Array) -> Array:
    """A pause is no ceiling if a column that has none pauses with it."""
    ceilings = np.array([_ceiling(column) for column in X.T])
    is_open = np.isinf(ceilings)
    for j in np.flatnonzero(~is_open):
        changes = np.diff(X[~np.isnan(X[:, j])], axis=0)
        others, own = changes[:, is_open], changes[:, [j]]
        pair = np.array(np.broadcast_arrays(own + 0 * others, others))
        counts = np.sum(~np.isnan(others), axis=0)
        u, v = np.nan_to_num(pair - np.nansum(pair, 1, keepdims=True) / counts.clip(1))
        sizes = np.linalg.norm(u, axis=0) * np.linalg.norm(v, axis=0)
        if (
            (np.abs(np.sum(u * v, axis=0)) > _TWIN * sizes) & (counts > 2 * _PILE)
        ).any():
            ceilings[j] = np.inf
    return ceilings


def constraints_of(
    X: Array, given: Array, identities: Identities, with_ceilings: bool
) -> Constraints:
    """Add the bounds that the values suggest, unless those given say otherwise."""
    floors = np.where(np.fmin.reduce(X) >= 0, 0, -np.inf)
    ceilings = _ceilings(X) if with_ceilings else np.full(X.shape[1], np.inf)
    hard = np.where(np.isnan(given), [[-np.inf], [np.inf]], given)
    floors[floors > hard[1]] = -np.inf
    ceilings = np.where(ceilings < hard[0], np.inf, ceilings)
    bounds = np.where(np.isnan(given), [floors, ceilings], given)
    piles = np.sum(X[:, None] == bounds, axis=0) >= _PILE
    scale = observed_moments(X).scale
    return Constraints(identities, bounds, hard, piles, scale, identities.pivots(scale))
