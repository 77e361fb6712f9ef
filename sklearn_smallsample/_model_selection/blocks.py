"""The replicates in a user's table, which a split must keep on one side."""

from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from .._core import Array, Table
from .._core.dataset import Dataset, merge_rows
from .._predictive.replicates import Columns, copies_are_chance, find_replicates
from .._predictive.replicates.ties import ties_surprise
from .._table.columns import Column, as_labels, as_times, read_columns

_MAX_CLASSES = 20  # Each is judged as an output of its own.
_COPIED = 0.1  # From this share of the rows on, copies in a design are no coincidence.


def _columns(table: Table) -> list[Column]:
    """Return the columns of anything that holds rows; none if that is no table."""
    if not nw.dependencies.is_into_dataframe(table):
        if table is None or issparse(table):
            return []
        is_list = isinstance(table, list | tuple)
        table = np.asarray(table, dtype=object if is_list else None)
        if not table.size or table.dtype.kind == "c":
            return []
        table = table.reshape(len(table), -1)
    return read_columns(table) if table.shape[1] else []


def _is_number(column: Column) -> bool:
    is_number = (
        v is None or isinstance(v, int | float | np.number) for v in column.values
    )
    return column.values.dtype == float or all(is_number)


def _codes(column: Column) -> Array:
    return np.unique(as_labels(column.values), return_inverse=True)[1]


def _inputs(columns: list[Column]) -> tuple[Array, Columns]:
    X, labels, dates = np.empty((len(columns[0].values), len(columns))), [], []
    for j, column in enumerate(columns):
        if _is_number(column) and not column.categorical:
            X[:, j] = column.values
        elif column.holds_dates:
            X[:, j] = as_times(column)
            dates.append(j)
        else:
            X[:, j] = _codes(column)
            labels.append(j)
    return X, Columns(labels, dates)


def _targets(columns: list[Column], n_rows: int) -> Array:
    """Return the outputs that have no gap as numbers, and a column for each class."""
    outputs = [np.empty((n_rows, 0))]
    for column in columns:
        if _is_number(column):
            outputs.append(column.values.astype(float)[:, None])
        else:
            codes = _codes(column)[:, None]
            outputs.append(codes == np.arange(min(codes.max() + 1, _MAX_CLASSES)))
    Y = np.hstack(outputs)
    return Y[:, np.isfinite(Y).all(axis=0)]


def replicate_blocks(X: Table, y: Table, n_folds: int) -> Array | None:
    """Return each row's block; None if no rows share one, or there are too few."""
    if not (columns := _columns(X)):
        return None
    table, kinds = _inputs(columns)
    Y, ones = _targets(_columns(y), len(table)), np.ones(len(table))
    data, source, position = merge_rows(Dataset(table, np.c_[Y, ones], ones))
    data, blocks = replace(data, Y=Y[source]), None
    if found := find_replicates(data, kinds):
        blocks = found.blocks[position]
    elif (
        Y.size
        and len(data) < (1 - _COPIED) * len(table)
        and not copies_are_chance(data)
    ):
        whole = np.nan_to_num(np.hstack([data.X, data.Y]))
        blocks = (
            position
            if ties_surprise(whole, data.weights, np.arange(len(data)))
            else None
        )
    return blocks if blocks is not None and blocks.max() + 1 >= n_folds else None
