"""What DataFrames have beyond their cells: names, an index and column types."""

from collections.abc import Hashable
from numbers import Integral

import narwhals.stable.v2 as nw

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


def as_frame(
    table: dict[str, Array], library: Table, X: Table, kept: set[int]
) -> Table:
    """Return a DataFrame with X's index, where the columns ``kept`` have X's types."""
    cells = {k: v if v.dtype == float else v.tolist() for k, v in table.items()}
    output = nw.from_dict(cells, backend=library).to_native()
    if library == "pandas" and nw.dependencies.is_pandas_dataframe(X):
        output.index = X.index
    if type(output) is not type(X):
        return output
    given, names = nw.from_native(X, eager_only=True), list(table)
    series = [given[:, j].alias(names[j]) for j in kept]
    whole = [s for s in series if not (s.dtype.is_numeric() and s.null_count())]
    return nw.from_native(output).with_columns(*whole).to_native()
