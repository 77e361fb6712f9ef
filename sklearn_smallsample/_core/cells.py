"""Errors that say where in the user's table a bad cell is."""

from collections.abc import Hashable, Iterable

import narwhals.stable.v2 as nw
import numpy as np

from . import Array, Table


def column_names(X: Table) -> list[Hashable] | None:
    """Return the names of a DataFrame's or an Arrow table's columns."""
    names = getattr(
        X, "column_names" if nw.dependencies.is_pyarrow_table(X) else "columns", None
    )
    return None if names is None else list(names)


def column_label(X: Table, position: int) -> str:
    """Return "column 'name'" for a DataFrame, and "column 3" otherwise."""
    names = column_names(X)
    return f"column {position if names is None else names[position]!r}"


def row_label(index: Table, position: int) -> str:
    """Return "row 3", by a pandas index if there is one: that outlasts a split."""
    return f"row {position if index is None else index[position]}"


def shortened(value: Table) -> str:
    """Return a value as an error shows it."""
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def refuse_lazy(X: Table) -> None:
    """Raise if X is a query that has yet to run."""
    if nw.dependencies.is_polars_lazyframe(X):
        raise TypeError("X is a LazyFrame. Pass X.collect().")


def refuse_text(values: Iterable[Table], label: str, advice: str = "") -> None:
    """Raise, showing the value, if one of the values is text or a date."""
    for value in values:
        is_text = isinstance(value, str | bytes)
        if is_text or hasattr(value, "year"):
            try:
                float(value)
            except TypeError, ValueError:
                kind = "text" if is_text else "dates"
                raise ValueError(
                    f"{label} holds {kind}, such as {shortened(value)}, where numbers "
                    f"are needed. {advice or 'Convert it to numbers or drop it.'}"
                ) from None


def refuse_cells(bad: Array, source: Table, name: str, problem: str) -> None:
    """Raise at the first true cell of ``bad``, saying where it is in ``source``."""
    if bad.any():
        row, *column = np.argwhere(bad)[0].tolist()
        where = f"{name} {column_label(source, column[0])}" if column else name
        is_pandas = hasattr(source, "iloc")
        cell = row_label(source.index if is_pandas else None, row)
        raise ValueError(f"{where}, {cell}: {problem}.")
