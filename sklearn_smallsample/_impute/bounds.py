"""The least and the greatest fill of each column."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._core import Array
from .._table.columns import Column
from .._table.frames import find_column

Bound = ArrayLike | Mapping[Hashable, float] | None


def _apply(given: Bound, side: Array, columns: list[Column], name: str) -> None:
    if hasattr(given, "items"):
        for key, bound in given.items():  # type: ignore[union-attr]
            side[find_column(key, columns, len(columns), name)] = bound
        return
    bounds = np.asarray(given, dtype=object)
    if bounds.ndim and bounds.shape != side.shape:
        raise ValueError(f"{name} needs one value for each of {len(side)} columns.")
    side[:] = np.where(np.equal(bounds, np.array(None)), side, bounds)


def fill_limits(
    columns: list[Column], own: list[int], values: Array, low: Bound, high: Bound
) -> Array:
    """Return the lower bounds of the columns ``own``, above the upper ones."""
    limits = np.tile([[-np.inf], [np.inf]], len(columns))
    limits[0, own] = np.where(np.fmin.reduce(values) >= 0, 0, -np.inf)
    _apply(low, limits[0], columns, "min_value")
    _apply(high, limits[1], columns, "max_value")
    if low is None:
        limits[0, limits[1] < 0] = -np.inf
    for j in own:
        if not limits[0, j] <= limits[1, j]:
            raise ValueError(
                f"min_value must not exceed max_value for {columns[j].label}."
            )
    return limits[:, own]
