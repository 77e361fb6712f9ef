"""What every kind of column offers, and what numbers and dates have in common."""

import re
import unicodedata
from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..._core import Array, Table
from ..._core.arrays import evenly
from ..columns import Column

_GAP_MARKS = {
    *("", "-", "--", "---", "–", "—", "——", "−", ".", "..", "...", "?", "/", ":"),
    *("na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<na>", "missing", "#n/a"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#null!", "缺失"),
}
_LONGEST = 64  # No number or date is written with more characters.
_MANY = 10  # More distinct values than this are seldom the levels of a factor.
_RAISED = re.compile(r"(?<=\d)(?=[¹²³⁰-⁻])")  # Or 10³ would be normalised to 103.
_PROBES = 12  # If none of so many cells is of a kind, the others are not looked at.
KEEP_AS_LABELS = "or make the column categorical."


class Kind(Protocol):
    """A way to read a column."""

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Kind | None:
        """Return how to read the column, or None if it is of another kind."""

    @property
    def description(self) -> str:
        """What ``columns_`` says."""

    def read(self, column: Column) -> Array:
        """Return one number per row, NaN for a gap, or refuse a cell."""


def tidied(cell: Table) -> Table:
    """Return text without its padding and full-width forms, and None for a gap."""
    if not isinstance(cell, str):
        return cell
    if not (text := cell.strip()[: _LONGEST + 1]).isascii():
        text = unicodedata.normalize("NFKC", _RAISED.sub("^", text))
    # In lower case, "none" is more often a dose than a gap.
    return None if text == "None" or text.lower() in _GAP_MARKS else text


def filled_cells(cells: Array) -> dict[int, Table]:
    """Return the cells that are no gaps, tidied, by their positions."""
    numbered = enumerate(map(tidied, cells.tolist()))
    return {k: cell for k, cell in numbered if cell is not None and cell == cell}


def could_be(column: Column, parse: Callable[[Table], object]) -> bool:
    """Return whether any of a few cells parses, or all of those are gaps."""
    cells = filled_cells(column.cells[evenly(len(column.cells), _PROBES)]).values()
    return not cells or any(parse(cell) is not None for cell in cells)


def are_many(count: int, column: Column) -> bool:
    """Return whether so many distinct cells are measurements rather than levels."""
    return count > min(_MANY, max(2, column.n_rows / 2))


def has_levels(column: Column) -> bool:
    """Return whether the column is text that one more word would have made labels.

    A training fold may lack that word, such as a rare "5+" after 1 to 4.
    """
    is_text = any(isinstance(cell, str) for cell in column.cells[:_MANY])
    return is_text and len(column.cells) <= min(_MANY, column.n_rows / 2)


def is_word(cell: Table) -> bool:
    """Return whether the cell is text without a digit."""
    return isinstance(cell, str) and not any(map(str.isnumeric, cell))


def prevails(fits: list[bool], column: Column) -> bool:
    """Return whether the cells that do not fit a kind, if any, are mistakes."""
    count = np.count_nonzero(fits)
    is_most = count > len(fits) / 2 and are_many(int(count), column)
    return bool(count and (count == len(fits) or is_most))
