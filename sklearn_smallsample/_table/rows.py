"""What is known of a table's rows apart from their cells: groups, and a time index."""

import re
from contextlib import suppress

import narwhals.stable.v2 as nw
import numpy as np

from .._core import Array, Table
from .._core.cells import refuse_cells
from .columns import Column, as_labels
from .schema import time_kind

_ISO_START = re.compile(r"[12]\d{3}(-\d\d\b|[ -]?Q[1-4])")


def group_codes(groups: Table, n_rows: int) -> Array:
    """Return a code from 0 for each row's group."""
    if np.ndim(groups) == 0:
        raise ValueError(f"groups needs one label per row, got {groups!r}.")
    if isinstance(groups, list | tuple):  # Or a gap among text would become "nan".
        groups = np.array(groups, dtype=object)
    labels = as_labels(groups, "groups")
    if len(labels) != n_rows:
        raise ValueError(
            f"groups has {len(labels)} labels, but there are {n_rows} rows."
        )
    refuse_cells(
        labels == "", None, "groups", "a missing value; every row needs a group"
    )
    return np.unique(labels, return_inverse=True)[1]


def index_times(X: Table) -> Array | None:
    """Return the days of a pandas index, or level, of dates, periods or ISO text."""
    if nw.dependencies.is_pandas_dataframe(X):
        for level in range(X.index.nlevels):
            values = X.index.get_level_values(level)
            if hasattr(values[0], "year") or _ISO_START.match(str(values[0])):
                with suppress(ValueError):  # Such as for a last row named "total".
                    column = Column.of(values.name, values)
                    return time_kind(column).read(column)
    return None
