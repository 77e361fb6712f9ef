"""Errors that say where in the user's table a bad cell is."""

from collections.abc import Iterable

import numpy as np

from . import Array, Table


def column_label(X: Table, position: int) -> str:
    """Return "column 'name'" for a DataFrame, and "column 3" otherwise."""
    names = getattr(X, "columns", None)
    return f"column {position if names is None else names[position]!r}"


def refuse_text(values: Iterable[Table], label: str, advice: str = "") -> None:
    """Raise, showing the value, if one of the values is text or a date."""
    for value in values:
        is_text = isinstance(value, str | bytes)
        if is_text or hasattr(value, "year"):
            try:
                float(value)
            except (TypeError, ValueError):
                kind = "text" if is_text else "dates"
                raise ValueError(
                    f"{label} holds {kind}, such as {value!r}, where numbers are "
                    f"needed. {advice or 'Convert it to numbers or drop it.'}"
                ) from None


def refuse_cells(bad: Array, source: Table, name: str, problem: str) -> None:
    """Raise at the first true cell of ``bad``, saying where it is in ``source``."""
    if bad.any():
        row, *column = np.argwhere(bad)[0].tolist()
        where = f"{name} {column_label(source, column[0])}" if column else name
        raise ValueError(f"{where}, row {row}: {problem}.")
