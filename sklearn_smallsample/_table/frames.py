"""What DataFrames have beyond their cells: names, an index and column types."""

from collections.abc import Hashable
from numbers import Integral

import narwhals.stable.v2 as nw
import numpy as np

from .._core import Array, Table
from .columns import Column


def with_index(X: Table, columns: list[Column]) -> list[Column]:
    """Return the columns, followed by the levels of a pandas index."""
    if not nw.dependencies.is_pandas_dataframe(X):
        return columns
    levels = [X.index.get_level_values(i) for i in range(X.index.nlevels)]
    return columns + [Column.of(level.name, level) for level in levels]


def find_column(
    key: Hashable, candidates: list[Column], n_columns: int, role: str
) -> int:
    """Return the position of a column or index level, given its name or position."""
    names = [column.name for column in candidates]
    if isinstance(key, Integral) and -n_columns <= int(key) < n_columns:
        return int(key) % n_columns
    if key not in names:
        raise ValueError(
            f"{role}={key!r} is not the name or position of a column of X."
        )
    return names.index(key)


def cells_of(X: Table, position: int) -> Array | None:
    """Return a DataFrame's column as the objects that it holds."""
    if not nw.dependencies.is_into_dataframe(X):
        return None
    return np.fromiter(
        nw.from_native(X, eager_only=True)[:, position].to_list(), object
    )


def _typed(cells: Array, like: nw.Series[Table]) -> nw.Series[Table]:
    """Return these cells as a column of another's type."""
    native, dtype = like.to_native(), like.to_native().dtype
    if not nw.dependencies.is_pandas_series(native):
        return nw.from_native(
            type(native)(like.name, cells.tolist(), dtype), series_only=True
        )
    if hasattr(
        dtype, "categories"
    ):  # A later table may lack the one that is filled in.
        new = [c for c in dict.fromkeys(cells) if c not in dtype.categories]
        dtype = native.cat.add_categories(new).dtype
    return nw.from_native(
        type(native)(cells, native.index, dtype, like.name), series_only=True
    )


def as_frame(
    table: dict[str, Array], library: Table, X: Table, kept: set[int], typed: set[int]
) -> Table:
    """Return a DataFrame with X's index.

    The columns ``kept`` are X's own, and those ``typed`` have the types of X's.
    """
    cells = {k: v if v.dtype == float else v.tolist() for k, v in table.items()}
    output = nw.from_dict(cells, backend=library).to_native()
    if library == "pandas" and nw.dependencies.is_pandas_dataframe(X):
        output.index = X.index
    if type(output) is not type(X):
        return output
    given, names, own = nw.from_native(X, eager_only=True), list(table), []
    for j in kept | typed:
        series = given[:, j].alias(names[j])
        n_gaps, is_plain = series.null_count(), series.dtype in (nw.Object, nw.Unknown)
        if j in kept:
            own.append(series)
        # A column of nothing but gaps may have been given any type.
        elif j in typed and (
            n_gaps < len(series) or not (series.dtype.is_numeric() or is_plain)
        ):
            own.append(_typed(table[names[j]], series))
    return nw.from_native(output).with_columns(*own).to_native()
