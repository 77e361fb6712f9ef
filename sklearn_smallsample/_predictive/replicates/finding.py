"""Finding blocks of rows that lie together and err together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..._core import Array
from ..._core.arrays import row_keys
from ..._core.dataset import Dataset
from ..._core.moments import Scaling, observed_moments
from ..._core.records import stored
from .agreement import error_correlation
from .nearness import cluster_radius, clusters
from .ties import odd_column, repeat_numbers, serial_columns, ties_surprise

_FEWEST_BLOCKS = 4  # Fewer cannot show whether errors agree.
_MISSING = 1e3  # Where a gap stands among standardised values: near other gaps only.


class Columns(NamedTuple):
    """The positions of the columns that hold labels' codes, and days."""

    labels: Sequence[int] = ()
    dates: Sequence[int] = ()


NUMBERS = Columns()


def _points(X: Array, scaling: Scaling) -> Array:
    Z = scaling.apply(X)
    return np.where(np.isfinite(Z), Z, _MISSING * (scaling.scale > 0))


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
    if not data.Y.size:
        return
    if (odd := odd_column(X * ~ignored)) is not None:
        yield Scaling(mean, scale * (np.arange(len(scale)) != odd))
    elif (repeats := repeat_numbers(X * ~ignored)).any():
        yield Scaling(mean, scale * ~repeats)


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
            near = np.where(points == _MISSING, 0, points)
            correlation = error_correlation(data.with_features(near), blocks)
        if correlation:
            best = Replicates(scaling, radius, points, blocks, correlation)
            fewest = blocks.max() + 1
    return best
