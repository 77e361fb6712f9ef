"""The training rows, as every method receives them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from . import Array
from .arrays import evenly, row_keys
from .records import stored

_RUN = 4  # A sample takes this many rows of a block at a time.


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

    @property
    def n_blocks(self) -> int:
        """The number of blocks. Without any, each row is one."""
        return len(self if self.blocks is None else np.unique(self.blocks))

    @property
    def has_blocks(self) -> bool:
        """Whether there are several blocks, and some rows share one."""
        return 1 < self.n_blocks < len(self)

    @property
    def worth(self) -> float:
        """About how many independent rows these are worth."""
        return float(np.sqrt(len(self) * self.n_blocks))

    @property
    def counts(self) -> Array:
        """The weights, scaled so that they sum to ``worth``."""
        return self.weights * (self.worth / self.weights.sum())

    def divisible(self) -> Dataset:
        """Return these rows; if they are all of one block, as blocks of their own.

        A lone row is doubled.
        """
        if len(self) == 1:
            return self.take(np.zeros(2, int)).divisible()
        return self if self.n_blocks > 1 else replace(self, blocks=np.arange(len(self)))

    def take(self, rows: Array) -> Dataset:
        """Return these rows."""
        blocks, times = (a if a is None else a[rows] for a in (self.blocks, self.times))
        return Dataset(self.X[rows], self.Y[rows], self.weights[rows], blocks, times)

    def followed_by(self, more: Dataset) -> Dataset:
        """Return these rows and some more: one new block, if these have blocks."""
        blocks, times = self.blocks, None
        if blocks is not None:
            blocks = np.append(blocks, np.full(len(more), blocks.max() + 1))
        if self.times is not None and more.times is not None:
            times = np.append(self.times, more.times)
        X, Y = np.vstack([self.X, more.X]), np.vstack([self.Y, more.Y])
        return Dataset(X, Y, np.append(self.weights, more.weights), blocks, times)

    def output(self, column: int) -> Dataset:
        """Return the rows with one output alone."""
        return replace(self, Y=self.Y[:, column, None])

    def with_features(self, X: Array) -> Dataset:
        """Return the same rows, described by other columns."""
        return Dataset(X, self.Y, self.weights, self.blocks, self.times)

    def sample(self, limit: int) -> Array:
        """Return the positions of at most ``limit`` rows, spread evenly over y.

        Rows of a block come in runs, so that what they share still shows.
        """
        order = np.argsort(self.y, kind="stable")
        if len(self) <= limit or self.blocks is None or not self.has_blocks:
            return order[evenly(len(self), limit)]
        starts = evenly(len(self) - _RUN + 1, limit // _RUN)
        order = order[np.argsort(self.blocks[order], kind="stable")]
        return order[np.unique(starts[:, None] + np.arange(_RUN))]


class Merged(NamedTuple):
    """Distinct rows of positive weight, and where they came from."""

    dataset: Dataset
    source: Array  # For each of these rows, its first position in the input.
    position: Array  # For each input row, its position here; -1 at zero weight.


def merge_rows(data: Dataset) -> Merged:
    """Merge identical rows, adding their weights, and put them in one fixed order.

    A fit on the result cannot depend on row order, treats a weight of 2 as two
    copies, and never finds the copy of a held-out row among the training rows.
    Rows of different blocks stay apart, and a merged row has its latest time.
    """
    kept = np.flatnonzero(data.weights)
    source = kept[np.argsort(data.y[kept])]
    ordered, position = data.y[source], np.full(len(data), -1)
    if (ordered[1:] > ordered[:-1]).all():
        position[source] = np.arange(len(source))
        return Merged(data.take(source), source, position)
    blocks = [] if data.blocks is None else [data.blocks]
    keys = row_keys(np.column_stack([data.Y, data.X, *blocks])[kept])
    _, first, position[kept] = np.unique(keys, return_index=True, return_inverse=True)
    source, weights = kept[first], np.bincount(position[kept], data.weights[kept])
    merged = replace(data.take(source), weights=weights)
    if merged.times is not None and data.times is not None:
        np.fmax.at(merged.times, position[kept], data.times[kept])
    return Merged(merged, source, position)
