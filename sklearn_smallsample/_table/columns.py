"""Tables of mixed types, column by column, with each distinct cell held once."""

from collections.abc import Hashable, Iterable
from datetime import timedelta
from numbers import Number
from typing import NamedTuple, NoReturn

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array

from .._core import Array, Table
from .._core.cells import refuse_lazy, row_label, shortened
from .._core.inputs import is_ready

EXACT_INTEGERS = 2**53  # Beyond this, floats no longer tell integers apart.


class Column(NamedTuple):
    """Floats; or else distinct objects, None for a gap, and each row's among them."""

    name: Hashable
    cells: Array
    codes: Array | None = None
    categorical: bool = False
    order: list[str] | None = None  # The labels of ordered categories, least first.
    index: Table = None  # What the user calls the rows.
    was: str = ""  # "boolean" or "duration", if its numbers stand for those.

    @classmethod
    def of(cls, name: Hashable, values: Table) -> Column:
        """Take an array. Durations become days, and every kind of gap None."""
        values = np.asarray(values)
        kind = values.dtype.kind
        if kind == "m":
            return cls(name, values / np.timedelta64(1, "D"), was="duration")
        if kind in "fb" or (kind in "iu" and not _has_huge(values)):
            return cls(
                name, values.astype(float, copy=False), was="boolean" * (kind == "b")
            )
        rows = (values.astype("datetime64[us]") if kind == "M" else values).tolist()
        try:
            known = {cell: code for code, cell in enumerate(dict.fromkeys(rows))}
        except TypeError as error:
            raise TypeError(
                f"X column {name!r}: each argument must be a string, a date or a "
                f"number ({error})."
            ) from None
        codes = np.fromiter(map(known.__getitem__, rows), np.intp, len(rows))
        return cls(name, _cleaned(known), codes, was=_was(known))

    @property
    def n_rows(self) -> int:
        """The length of the table."""
        return len(self.cells if self.codes is None else self.codes)

    @property
    def values(self) -> Array:
        """One cell per row."""
        return self.by_row(self.cells)

    @property
    def label(self) -> str:
        """How an error refers to it."""
        return f"X column {self.name!r}"

    @property
    def holds_dates(self) -> bool:
        """Whether its first value is a date, a time stamp or a period."""
        return hasattr(next((c for c in self.cells if c is not None), None), "year")

    def by_row(self, readings: Array) -> Array:
        """Spread something that was worked out for each cell over the rows."""
        return readings if self.codes is None else readings[self.codes]

    def take(self, rows: Array) -> Column:
        """Keep the rows at these positions, and only the cells that they hold."""
        index = (np.arange(self.n_rows) if self.index is None else self.index)[rows]
        if self.codes is None:
            return self._replace(cells=self.cells[rows], index=index)
        used, codes = np.unique(self.codes[rows] % len(self.cells), return_inverse=True)
        return self._replace(cells=self.cells[used], codes=codes, index=index)

    def refuse(self, cell: int, problem: str) -> NoReturn:
        """Raise, naming the first row that holds the cell at this position."""
        row = int(self.by_row(np.arange(len(self.cells)) == cell).argmax())
        where, shown = row_label(self.index, row), shortened(self.cells.item(cell))
        raise ValueError(f"{self.label}, {where}: {shown} {problem}")


def _has_huge(integers: Array) -> bool:
    return bool((np.abs(integers.astype(float)) >= EXACT_INTEGERS).any())


def _plain(cell: Table) -> Table:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.char}8[us]").item()
    if isinstance(cell, timedelta):
        return cell.total_seconds() / 86400
    if hasattr(cell, "year"):
        return cell if cell == cell else None
    return None if str(cell).lower() in ("nan", "<na>") else cell


def _was(cells: Iterable[Table]) -> str:
    """Return "boolean" or "duration" if all the cells that are no gaps are such."""
    for name, types in (
        ("boolean", bool | np.bool_),
        ("duration", timedelta | np.timedelta64),
    ):
        known = (isinstance(c, types) for c in cells if _plain(c) is not None)
        if next(known, False) and all(known):
            return name
    return ""


def _cleaned(cells: Iterable[Table]) -> Array:
    return np.fromiter((c if type(c) is str else _plain(c) for c in cells), object)


def _from_series(series: nw.Series[Table]) -> Column:
    name, dtype, native = series.name, series.dtype, series.to_native()
    if dtype.is_numeric() and dtype not in (nw.Int128, nw.UInt128):  # NumPy has none.
        values = series.to_numpy()
        if values.dtype.kind in "iu" or not (dtype.is_integer() and _has_huge(values)):
            return Column.of(name, values)
    if nw.dependencies.is_pandas_series(native) and not dtype.is_nested():
        try:
            codes, cells = native.factorize()
        except TypeError:
            return Column.of(name, native)  # It says which cell is no plain value.
        is_text = cells.inferred_type == "string"
        was = "" if is_text else _was(cells := cells.tolist())
        cells = cells.to_numpy(object) if is_text else _cleaned(cells)
        cells = np.append(cells, [None] * int(codes.min() < 0))
        column = Column(name, cells, codes, was=was)
    else:
        column = Column.of(name, np.fromiter(series.to_list(), object))
    if dtype not in (nw.Categorical, nw.Enum):
        return column
    if hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):
        series = nw.from_native(native.array.__arrow_array__(), series_only=True)
    # Of polars' two types, only Enum has an order that the user chose.
    is_polars = nw.dependencies.is_polars_series(native)
    is_ordered = dtype == nw.Enum if is_polars else nw.is_ordered_categorical(series)
    levels = series.cat.get_categories().to_list() if is_ordered else None
    order = None if levels is None else [as_label(level) for level in levels]
    return column._replace(categorical=True, order=order)


def read_columns(X: Table, min_rows: int = 1) -> list[Column]:
    """Split a DataFrame, array or list of rows into columns."""
    if is_ready(X, min_rows) and X.ndim == 2:
        return [Column.of(j, values) for j, values in enumerate(X.T)]
    refuse_lazy(X)
    if not nw.dependencies.is_into_dataframe(X):
        if isinstance(X, list | tuple):
            # As objects, or numbers would turn into text, all as long as the longest.
            X = np.array(X, dtype=object)
        X = check_array(
            X, dtype=None, ensure_all_finite=False, ensure_min_samples=min_rows
        )
        return [_simplest(Column.of(j, values)) for j, values in enumerate(X.T)]
    frame = nw.from_native(X, eager_only=True)
    check_array(np.broadcast_to(0.0, frame.shape), ensure_min_samples=min_rows)
    index = nw.maybe_get_index(frame)
    return [
        _simplest(_from_series(series))._replace(index=index)
        for series in frame.iter_columns()
    ]


def holds_plain_numbers(X: Table) -> bool:
    """Return whether no column is text, dates, durations or categories."""
    if nw.dependencies.is_into_dataframe(X):
        dtypes = nw.from_native(X).collect_schema().dtypes()
        if all(dtype.is_numeric() or dtype == nw.Boolean for dtype in dtypes):
            return True
    elif getattr(getattr(X, "dtype", None), "kind", "O") not in "OUSMm":
        return True
    return all(c.codes is None and c.was != "duration" for c in read_columns(X))


def is_number(cell: Table) -> bool:
    """Return whether the cell is a number already, and not the text of one."""
    return isinstance(cell, Number | np.bool_) and not isinstance(cell, complex)


def _simplest(column: Column) -> Column:
    """Return objects as floats, if that loses nothing."""
    if column.codes is None or column.categorical:
        return column
    for cell in column.cells:
        is_huge = (
            isinstance(cell, int | np.integer) and abs(int(cell)) >= EXACT_INTEGERS
        )
        if is_huge or not (cell is None or is_number(cell)):
            return column
    return Column(
        column.name, column.by_row(column.cells.astype(float)), was=column.was
    )


def as_label(cell: Table) -> str:
    """Return text, with "" for a gap. 1, 1.0 and True are the same label."""
    if cell is None or cell != cell:
        return ""
    return str(int(cell)) if is_number(cell) and cell % 1 == 0 else str(cell)


def as_labels(values: Table, name: str = "A label column") -> Array:
    """Return ``as_label`` of each value, as objects."""
    values = np.asarray(values)
    if values.size != len(values):
        raise ValueError(f"{name} needs one label per row, got shape {values.shape}.")
    column = Column.of(name, values.ravel())
    return column.by_row(np.fromiter(map(as_label, column.cells.tolist()), object))
