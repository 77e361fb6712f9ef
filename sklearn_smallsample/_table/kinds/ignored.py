"""Columns that say nothing about a new row: row numbers, IDs and free text."""

import re
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.records import stored
from ..columns import Column, as_label
from .base import KEEP_AS_LABELS, are_many, tidied

# What libraries call an index that they saved. It may have been the years.
_SAVED_INDEX = re.compile(
    r"|unnamed: ?\d+(\.\d+)?|index|level_0|__index_level_0__|\.\.\.1|row[ _.]?names?",
    re.IGNORECASE,
)
_ID_NAME = re.compile(
    r"(?i:id|idx|no\.|nr\.?|n°|#|s/n|row|obs|serial|序号|编号|行号|id[ _.].*|.*[ _.-]id"
    r"|(s|sl|sr|row|obs|serial|sample|record|case)[ _.]*(id|no\.?|nr\.?|#|num|number))"
    r"|[Nn]o|.*[a-z]I[Dd]|.*编号"
)
_WEAK_NAMES = ("index", "obs")  # They also name prices and readings.
_YEARS = 1800, 2100
_TINY = 20  # In a table of fewer rows, labels may all differ and still recur later.
_SINGLE = 0.9  # From this share of rows with a label of their own, those are IDs.
_WORDS = 4  # From this many on, a typical cell is free text.
_FORMATTED = re.compile(
    r"[-+(]?\d+([-+\s,./:']+\d+)+[)%]?"
    r"|\D{0,8}[\d/ -]*\d[.,:]\d.{0,20}|\d\d?-[A-Z][a-z]{2}"
)


def _texts(column: Column) -> list[str]:
    """Return each row's label, gaps aside."""
    cells = np.fromiter(map(tidied, column.cells.tolist()), object)
    return [text for text in map(as_label, column.by_row(cells)) if text]


@stored("column.ignored")
class Ignored(NamedTuple):
    """It is all gaps, whatever it holds later."""

    reason: str

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Ignored | None:
        """Take an empty column, or distinct integers under the name of an index."""
        is_float, name = column.codes is None, str(column.name).strip().lstrip("\ufeff")
        if (
            np.isnan(column.cells).all()
            if is_float
            else not any(as_label(cell).strip() for cell in column.cells)
        ):
            return cls("empty")
        is_saved = _SAVED_INDEX.fullmatch(name)
        if column.categorical or not (is_saved or _ID_NAME.fullmatch(name)):
            return None
        texts, is_weak = _texts(column), name.lower() in _WEAK_NAMES
        if len(set(texts)) < len(texts) or (is_weak and len(texts) < column.n_rows):
            return None
        if not all(text.removesuffix(".").isdecimal() for text in texts):
            # A saved index may hold dates or measurements, which other kinds read.
            is_code = not (is_saved or is_float or column.holds_dates)
            has_letters = any(map(str.isalpha, "".join(texts)))
            is_named = "id" in name.lower()
            return cls("ID") if is_code and (has_letters or is_named) else None
        numbers = np.array(texts, dtype=float)
        if not texts or (
            is_weak and name != "index" and np.ptp(numbers) > 2 * len(texts)
        ):
            return None
        are_years = _YEARS[0] <= numbers.min() <= numbers.max() <= _YEARS[1]
        return None if is_saved and are_years else cls("row number")

    @property
    def description(self) -> str:
        return f"ignored: {self.reason}"

    def read(self, column: Column) -> Array:
        return np.full(column.n_rows, np.nan)


class Unique:
    """Text that no other kind has read, and that hardly ever recurs."""

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Ignored | None:
        """Refuse what looks like numbers or dates in a form that is not known."""
        if column.categorical or column.codes is None:
            return None
        cells = [as_label(tidied(cell)) for cell in column.cells]
        formatted = [k for k, cell in enumerate(cells) if _FORMATTED.fullmatch(cell)]
        if len(formatted) > column.n_rows / 3 and are_many(len(formatted), column):
            column.refuse(
                formatted[0],
                "looks like a number or a date, in a form that is ambiguous or not "
                f"known. Convert it, drop it, {KEEP_AS_LABELS}",
            )
        sizes = np.bincount(column.codes % len(cells))[np.flatnonzero(np.array(cells))]
        if not len(sizes) or np.sum(sizes == 1) < _SINGLE * sizes.sum():
            return None
        if np.median([len(cell.split()) for cell in cells if cell]) >= _WORDS:
            return Ignored("free text")
        return Ignored("ID") if sizes.sum() >= _TINY else None
