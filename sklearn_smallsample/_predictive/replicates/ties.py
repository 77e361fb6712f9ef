"""Whether rows are equal more often than chance or a design would make them."""

import numpy as np

from ..._core import Array

_SURPRISE = 2.0  # Ties count once they are this many times as common as by chance.
_MOST_REPEATS = 10


def _pairs(sizes: Array) -> float:
    return float(sizes @ (sizes - 1) / 2)


def lattice_fill(levels: Array, sizes: Array) -> float:
    """Return how much of their grid some sorted levels take up.

    It is near 1 for codes, counts and the levels of a design, which recur by chance,
    and near 0 for measurements, which do not.
    """
    if len(levels) < 3:
        return 1.0
    gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    return float(np.average(nearest.min() / nearest, weights=sizes))


def _factors(X: Array) -> list[Array]:
    """Return the columns, with each run of one-hot columns as one column of codes."""
    factors: list[Array] = []
    takes_more = False
    for column in X.T:
        marks = column > column.min()
        is_dummy = bool(marks.any()) and not np.ptp(column[marks])
        if is_dummy and takes_more and not factors[-1][marks].any():
            factors[-1][marks] = factors[-1].max() + 1
        else:
            factors.append(marks * 1.0 if is_dummy else column)
        takes_more = is_dummy
    return factors


def ties_surprise(X: Array, counts: Array, cells: Array) -> bool:
    """Return whether independent columns would put far fewer rows in the same cell."""
    observed, every = _pairs(np.bincount(cells, counts)), _pairs(counts.sum()[None])
    expected, grids = every, []
    for factor in _factors(X) if observed else ():
        levels, codes = np.unique(factor, return_inverse=True)
        sizes = np.bincount(codes, counts)
        fill = lattice_fill(levels, sizes)
        grids.append((codes, _pairs(sizes) / every * fill, fill == 1))
    grids.sort(key=lambda grid: -grid[0].max())
    finest = next((codes for codes, _, is_code in grids if is_code), cells * 0)
    for codes, chance, is_code in grids:
        # A code that follows from a finer one, as a continent does, adds no surprise.
        implied = len(np.unique(finest * (codes.max() + 1) + codes)) == finest.max() + 1
        expected *= 1.0 if is_code and implied and codes is not finest else chance
    return observed > _SURPRISE * (expected + np.sqrt(expected))


def serial_columns(X: Array) -> Array:
    """Return a mask of the columns that could number the rows: distinct integers."""
    serial = (X.round() == X).all(axis=0)
    serial[serial] = np.diff(np.sort(X[:, serial], axis=0), axis=0).all(axis=0)
    return serial


def repeat_numbers(X: Array) -> Array:
    """Return a mask of the columns that could count the repeats of noisy readings.

    They run 0, 1, 2 or 1, 2, 3, each about as often as the last and no more often.
    """
    could = (X.round() == X).all(axis=0) & (np.abs(X).max(axis=0) <= _MOST_REPEATS)
    for j in np.flatnonzero(could):
        sizes = np.bincount((X[:, j] - X[:, j].min()).astype(int))
        could[j] = len(sizes) > 1 and 0.8 * sizes[0] <= sizes.min() == sizes[-1]
    if could.any() and not np.diff(np.sort(X, axis=0), axis=0).all(axis=0).any():
        could[:] = False
    return could


def odd_column(X: Array) -> int | None:
    """Return the one column that tells the most rows apart that are otherwise equal."""
    ordered = np.sort(X, axis=0)
    if X.shape[1] < 2 or np.diff(ordered, axis=0).all(axis=0).sum() > 1:
        return None
    ranks = np.array(
        [np.searchsorted(*pair) for pair in zip(ordered.T, X.T, strict=True)]
    )
    keys = np.random.default_rng(0).integers(2**62, size=(len(ranks), 1)) * ranks
    without = np.sort(np.vstack([keys.sum(axis=0) - keys, keys.sum(axis=0)]), axis=1)
    *n_cells, whole = np.count_nonzero(np.diff(without, axis=1), axis=1)
    return int(np.argmin(n_cells)) if min(n_cells) < 0.75 * whole else None
