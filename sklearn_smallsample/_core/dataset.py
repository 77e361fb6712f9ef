"""The training rows, as every method receives them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from . import Array
from .arrays import evenly, row_keys
from .records import stored

_MAX_COPIES = 2000  # Beyond this, copies of rows would only slow the kernel methods.


@stored("dataset")
@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in any order. Y has one column per output."""

    X: Array
    Y: Array
    weights: Array
    blocks: Array | None = None  # Rows of one code are held out together.
    times: Array | None = None

    def __len__(self) -> int:
        return len(self.Y)

    @property
    def y(self) -> Array:
        """The first output."""
        return self.Y[:, 0]

    def take(self, rows: Array) -> "Dataset":
        """Return these rows."""
        blocks, times = (a if a is None else a[rows] for a in (self.blocks, self.times))
        return Dataset(self.X[rows], self.Y[rows], self.weights[rows], blocks, times)

    def followed_by(self, other: "Dataset") -> "Dataset":
        """Return these rows and then the others, without blocks or times."""
        X, Y = np.vstack([self.X, other.X]), np.vstack([self.Y, other.Y])
        return Dataset(X, Y, np.concatenate([self.weights, other.weights]))

    def output(self, column: int) -> "Dataset":
        """Return the rows with one output alone."""
        return replace(self, Y=self.Y[:, column, None])

    def with_features(self, X: Array) -> "Dataset":
        """Return the same rows, described by other columns."""
        return Dataset(X, self.Y, self.weights, self.blocks, self.times)

    def sample(self, limit: int) -> Array:
        """Return the positions of at most ``limit`` rows, spread evenly over y."""
        return np.argsort(self.y, kind="stable")[evenly(len(self), limit)]


class Merged(NamedTuple):
    """Distinct rows of positive weight, and where they came from."""

    dataset: Dataset
    source: Array  # For each of these rows, its first position in the input.
    position: Array  # For each input row, its position here; -1 at zero weight.


def _chance_copies(data: Dataset) -> Array:
    """Return how many observations each distinct row stands for.

    That is 1, unless y takes few values and the same X often recurs with another y, as
    with ratings by category. Whole weights then count independent observations.
    """
    counts, n = data.weights.round(), len(data)
    if (
        np.ptp(data.weights) > 0
        and np.abs(data.weights / np.maximum(counts, 1) - 1).max() < 1e-9
        and (n < 20 or len(np.unique(row_keys(data.Y))) <= 0.75 * n)
        and len(np.unique(row_keys(data.X))) <= 0.9 * n
    ):
        counts /= np.gcd.reduce(counts.astype(np.int64))
        return np.ceil(counts * min(1, _MAX_COPIES / counts.sum())).astype(int)
    return np.ones(n, int)


def merge_rows(data: Dataset) -> Merged:
    """Merge identical rows, adding their weights, and put them in one fixed order.

    A fit on the result cannot depend on row order, treats a weight of 2 as two
    copies, and never finds the copy of a held-out row among the training rows.
    Only where copies arise by chance do they stay separate observations.
    """
    kept = np.flatnonzero(data.weights)
    source = kept[np.argsort(data.y[kept])]
    ordered, position = data.y[source], np.full(len(data), -1)
    if (ordered[1:] > ordered[:-1]).all():
        position[source] = np.arange(len(source))
        return Merged(data.take(source), source, position)
    keys = row_keys(np.hstack([data.Y, data.X])[kept])
    _, first, position[kept] = np.unique(keys, return_index=True, return_inverse=True)
    source, weights = kept[first], np.bincount(position[kept], data.weights[kept])
    copies = _chance_copies(replace(data.take(source), weights=weights))
    position[kept] = (copies.cumsum() - copies)[position[kept]]
    source, shared = source.repeat(copies), (weights / copies).repeat(copies)
    return Merged(replace(data.take(source), weights=shared), source, position)
