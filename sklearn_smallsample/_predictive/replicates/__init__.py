"""Which rows repeat one observation, and which are observations of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..._core import Array
from ..._core.arrays import block_means, row_keys
from ..._core.dataset import Dataset, Merged, merge_rows
from ..._core.moments import Scaling, observed_moments
from ..._core.records import stored
from .agreement import error_correlation
from .nearness import cluster_radius, clusters
from .ties import lattice_fill, odd_column, serial_columns, ties_surprise

_FEWEST_BLOCKS = 4  # Fewer cannot show whether errors agree.
_MAX_COPIES = 2000  # Beyond this, copies of rows would only slow the kernel methods.
_GAP = 1e3  # Where a gap stands among standardised values: near other gaps only.


class Columns(NamedTuple):
    """The positions of the columns that hold labels' codes, and days."""

    labels: Sequence[int] = ()
    dates: Sequence[int] = ()


NUMBERS = Columns()


def _points(X: Array, scaling: Scaling) -> Array:
    Z = scaling.apply(X)
    return np.where(np.isfinite(Z), Z, _GAP * (scaling.scale > 0))


@stored("replicates")
class Replicates(NamedTuple):
    """Blocks of rows that lie within a radius, in some columns, and err together."""

    scaling: Scaling  # Of scale 0 for a column that does not count.
    radius: float
    points: Array
    blocks: Array
    correlation: float

    def match(self, X: Array) -> Array:
        """Return the block that each new row would belong to, or -1."""
        _, nearest = KDTree(self.points).query(
            _points(X, self.scaling), distance_upper_bound=self.radius + 1e-9
        )
        return np.append(self.blocks, -1)[nearest]


@stored("replicates.effects")
class BlockEffects(NamedTuple):
    """What a model leaves over in each block, for new rows that repeat a known one."""

    replicates: Replicates
    effects: Array  # By block and output, and then zeros for a new block.

    @classmethod
    def of(
        cls, replicates: Replicates, residuals: Array, weights: Array
    ) -> "BlockEffects":
        """Shrink each block's mean residual by how much of it is likely to recur."""
        blocks, shared = replicates.blocks, replicates.correlation
        sizes = np.bincount(blocks, weights / np.median(weights))[:, None]
        effects = block_means(residuals, blocks, weights)
        effects *= shared / (shared + (1 - shared) / sizes)
        return cls(replicates, np.vstack([effects, 0 * effects[:1]]))

    def at(self, X: Array) -> Array:
        """Return the effects for new rows."""
        return self.effects[self.replicates.match(X)]


def _views(data: Dataset, columns: Columns) -> Iterator[Scaling]:
    """Yield the scalings under which to compare rows.

    Replicates may differ in a row number or a date, or in one column such as the
    number of the repeat. Only y can show that such a column does not matter.
    """
    mean, scale = observed_moments(X := np.where(np.isfinite(data.X), data.X, np.nan))
    scale[list(columns.labels)] = 1.0
    yield Scaling(mean, scale)
    X = np.where(np.isnan(X), mean, X)
    ignored = serial_columns(X)
    ignored[list(columns.dates)] = True
    if ignored.any():
        yield Scaling(mean, scale := scale * ~ignored)
    if data.Y.size and (odd := odd_column(X * ~ignored)) is not None:
        yield Scaling(mean, scale * (np.arange(len(scale)) != odd))


def find_replicates(data: Dataset, columns: Columns = NUMBERS) -> Replicates | None:
    """Judge distinct rows, whose weights count their copies. Y may have no columns."""
    best, fewest = None, len(data) + 1
    for scaling in _views(data, columns) if len(data) >= _FEWEST_BLOCKS else ():
        points = _points(data.X, scaling)
        keys = row_keys(points)
        _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        radius = cluster_radius(points[first])
        blocks = clusters(points[first], radius)[cells]
        if not _FEWEST_BLOCKS <= blocks.max() + 1 < min(fewest, data.weights.sum()):
            continue
        used = np.where(np.isfinite(data.X), data.X, scaling.mean)[:, scaling.scale > 0]
        if not (radius or ties_surprise(used, data.weights, cells)):
            continue
        correlation = 1.0
        if data.Y.size:
            near = np.where(points == _GAP, 0, points)
            correlation = error_correlation(data.with_features(near), blocks)
        if correlation:
            best = Replicates(scaling, radius, points, blocks, correlation)
            fewest = blocks.max() + 1
    return best


def copies_are_chance(data: Dataset) -> bool:
    """Return whether y is so coarse that equal rows may be separate observations."""
    for y in data.Y.T:
        levels, codes = np.unique(y, return_inverse=True)
        is_few = len(levels) <= max(10, 0.75 * len(data))
        if not (is_few and lattice_fill(levels, np.bincount(codes)) > 0.5):
            return False
    return True


def copy_counts(weights: Array) -> Array:
    """Return the least whole numbers in proportion to the weights, or else ones."""
    for scaled in weights, weights / weights.min():
        counts = scaled.round()
        if counts.max() < 2**53 and (np.abs(scaled - counts) < 1e-9 * counts).all():
            return counts / np.gcd.reduce(counts.astype(np.int64))
    return np.ones(len(weights))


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
    data, counts = merged.dataset, copy_counts(merged.dataset.weights)
    found = find_replicates(replace(data, weights=counts), columns)
    if not found and counts.max() > 1 and copies_are_chance(data):
        merged = _repeated(merged, counts)
    data, source, position = merged
    if given.blocks is not None:
        return Observations(data, source, position, None)
    if found and found.blocks.max() + 1 < len(data):
        return Observations(replace(data, blocks=found.blocks), source, position, found)
    blocks = np.arange(len(data))
    return Observations(replace(data, blocks=blocks), source, position, None)
