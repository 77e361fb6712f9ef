"""The least and the greatest fill of each column, as given or as its values suggest."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._core import Array
from .._core.moments import observed_moments
from .._table.columns import Column
from .._table.frames import find_column
from .constraints import Constraints, Identities

Bound = ArrayLike | Mapping[Hashable, float] | None
_FULL_MARKS = 1.0, 100.0  # What shares and rates approach without having to reach it.
_NEAR = 0.03  # Of the way from the least value to the full mark.
_PILE = 3  # The fewest values that make one.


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
    if counts[-1] >= max(_PILE, 2.5 * counts[-5:-1].mean()):
        return values[-1]
    for mark in _FULL_MARKS:
        near = counts[values >= mark - _NEAR * (mark - values[0])].sum()
        if values[-1] <= mark and near >= max(_PILE, 0.12 * counts.sum()):
            return mark
    return np.inf


def constraints_of(
    X: Array, given: Array, identities: Identities, with_ceilings: bool
) -> Constraints:
    """Add the bounds that the values suggest, unless those given say otherwise."""
    floors = np.where(np.fmin.reduce(X) >= 0, 0, -np.inf)
    ceilings = np.array([_ceiling(c) if with_ceilings else np.inf for c in X.T])
    hard = np.where(np.isnan(given), [[-np.inf], [np.inf]], given)
    floors[floors > hard[1]] = -np.inf
    ceilings = np.where(ceilings < hard[0], np.inf, ceilings)
    bounds = np.where(np.isnan(given), [floors, ceilings], given)
    piles = np.sum(X[:, None] == bounds, axis=0) >= _PILE
    return Constraints(identities, bounds, hard, piles, observed_moments(X).scale)
