"""The replicates in a user's table, which a split must keep on one side."""

import narwhals.stable.v2 as nw
import numpy as np

from .._core import Array, Table
from .._predictive.replicates import Columns, split_blocks
from .._table.columns import Column, as_labels, read_columns
from .._table.kinds import Dates, Labels
from .._table.schema import Schema, kind_of

_MAX_CLASSES = 20  # Each is judged as an output of its own.
_FEWEST_PER_CLASS = 3  # With fewer clusters, they are what a class looks like.


def _as_table(rows: Table) -> Table:
    if nw.dependencies.is_into_dataframe(rows):
        return rows
    cells = np.asarray(rows, dtype=object if isinstance(rows, list | tuple) else None)
    return cells.reshape(len(cells), -1)


def _codes(column: Column) -> Array:
    return np.unique(as_labels(column.values), return_inverse=True)[1]


def _inputs(columns: list[Column]) -> tuple[Array, Columns]:
    """Read the columns as a regressor would; one that it would refuse is labels."""
    kinds, values, ones = [], [], np.ones(columns[0].n_rows)
    for column in columns:
        try:
            kind = kind_of(column, ones, len(columns) > 1)
            values.append(kind.read(column))
        except ValueError:
            values.append((kind := Labels.detect(column, ones)).read(column))
        kinds.append(kind)
    schema = Schema(kinds)
    return np.transpose(values), Columns(*map(schema.positions, (Labels, Dates)))


def _targets(columns: list[Column], n_rows: int) -> Array:
    """Return the outputs that have no gap as numbers, and a column for each class."""
    outputs = [np.empty((n_rows, 0))]
    for column in columns:
        if column.codes is None:
            outputs.append(column.cells[:, None])
        else:
            codes = _codes(column)[:, None]
            outputs.append(codes == np.arange(min(codes.max() + 1, _MAX_CLASSES)))
    Y = np.hstack(outputs)
    return Y[:, np.isfinite(Y).all(axis=0)]


def _are_classes(blocks: Array, y: Column) -> bool:
    """Return whether y holds classes, and holding a block out would hold one out."""
    if y.codes is None:
        levels = np.unique(y.cells)
        are_codes = not (levels % 1).any() and np.ptp(levels) <= len(levels)
        if not are_codes or len(levels) > _MAX_CLASSES:
            return False
    codes = _codes(y)
    n_classes = int(codes.max()) + 1
    spans = np.bincount(np.unique(blocks * n_classes + codes) % n_classes)
    return n_classes > 1 and float(np.median(spans[codes])) < _FEWEST_PER_CLASS


def replicate_blocks(X: Table, y: Table, n_folds: int) -> Array | None:
    """Return each row's block; None if no rows share one, or there are too few."""
    try:
        table, kinds = _inputs(read_columns(_as_table(X)))
        outputs = [] if y is None else read_columns(_as_table(y))
        Y = _targets(outputs, len(table))
    except TypeError, ValueError:
        return None  # A splitter takes anything with rows, such as images or signals.
    blocks = split_blocks(table, Y, kinds)
    if blocks is None or blocks.max() + 1 < n_folds:
        return None
    return None if any(_are_classes(blocks, y) for y in outputs) else blocks
