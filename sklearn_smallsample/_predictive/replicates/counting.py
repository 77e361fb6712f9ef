"""Which rows count as one observation, in a fit and in a split."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.arrays import row_keys
from ..._core.dataset import Dataset, Merged, merge_rows
from .finding import NUMBERS, Columns, Replicates, find_replicates
from .ties import lattice_fill, ties_surprise

_MAX_COPIES = 2000  # Beyond this, copies of rows would only slow the kernel methods.
_AMPLE = 50  # So many cases do not come in round numbers by chance.
_COPIED = 0.1  # From this share of the rows on, copies in a design are no coincidence.


def _copies_are_chance(data: Dataset) -> bool:
    """Return whether y is so coarse that equal rows may be separate observations."""
    for y in data.Y.T:
        levels, codes = np.unique(y, return_inverse=True)
        is_few = len(levels) <= max(10, 0.75 * len(data))
        if not (is_few and lattice_fill(levels, np.bincount(codes)) > 0.5):
            return False
    return True


def _copy_counts(weights: Array) -> Array:
    """Return the least whole numbers in proportion to the weights, or else ones."""
    for scaled in weights, weights / weights.min():
        counts = scaled.round()
        if counts.max() < 2**53 and (np.abs(scaled - counts) < 1e-9 * counts).all():
            return counts / np.gcd.reduce(counts.astype(np.int64))
    return np.ones(len(weights))


def _cases(merged: Merged) -> Array:
    """Return how many cases each distinct row stands for, if its copies are cases."""
    weights, position = merged.dataset.weights, merged.position
    rows, whole = np.bincount(position[position >= 0]), weights.round()
    # Weights that are no counts say so little that they yield to the rows.
    if rows.max() > 1 and not np.allclose(weights, whole, 1e-9, 0):
        return rows * 1.0
    return np.maximum(whole, 1)


def _is_design(data: Dataset, cases: Array) -> bool:
    """Return whether X recurs by design: with another y, or no more than by chance."""
    X = np.nan_to_num(data.X)
    cells = np.unique(row_keys(X), return_inverse=True)[1]
    return int(cells.max()) < 0.75 * len(X) - 1 or not ties_surprise(X, cases, cells)


class Observations(NamedTuple):
    """The rows to fit, each with a block, and where each given row went."""

    dataset: Dataset
    source: Array
    position: Array
    replicates: Replicates | None


def _repeated(merged: Merged, counts: Array) -> Merged:
    data, source, position = merged
    copies = np.ceil(counts * min(1, _MAX_COPIES / counts.sum())).astype(int)
    rows, starts = np.arange(len(data)).repeat(copies), copies.cumsum() - copies
    repeated = replace(data.take(rows), weights=(data.weights / copies)[rows])
    return Merged(repeated, source[rows], np.append(starts, -1)[position])


def observations(given: Dataset, columns: Columns = NUMBERS) -> Observations:
    """Merge copies and find replicates, unless the rows come in blocks already.

    Copies that arise by chance, as with ratings by category, stay apart.
    """
    merged = merge_rows(given)
    data, counts = merged.dataset, _copy_counts(merged.dataset.weights)
    found = find_replicates(replace(data, weights=counts), columns)
    if not found and (cases := _cases(merged)).max() > 1 and _copies_are_chance(data):
        # A factor that all the counts share is a unit of weight, unless it is a
        # balanced design's or a small table's.
        is_ample = counts.max() > 1 and counts.sum() >= _AMPLE
        merged = _repeated(
            merged, counts if is_ample or not _is_design(data, cases) else cases
        )
    data, source, position = merged
    if given.blocks is not None:
        return Observations(data, source, position, None)
    if found and found.blocks.max() + 1 < len(data):
        return Observations(replace(data, blocks=found.blocks), source, position, found)
    blocks = np.arange(len(data))
    return Observations(replace(data, blocks=blocks), source, position, None)


def split_blocks(X: Array, Y: Array, columns: Columns) -> Array | None:
    """Return a block for each row, if some must stay together. Y may have no columns.

    A fit merges copies, so a split has to keep those together too.
    """
    ones = np.ones(len(X))
    data, source, position = merge_rows(Dataset(X, np.c_[Y, ones], ones))
    data = replace(data, Y=Y[source])
    if found := find_replicates(data, columns):
        return found.blocks[position]
    if not Y.size or len(data) >= (1 - _COPIED) * len(X) or _copies_are_chance(data):
        return None
    whole = np.nan_to_num(np.hstack([data.X, data.Y]))
    is_copied = ties_surprise(whole, data.weights, np.arange(len(data)))
    return position if is_copied else None
