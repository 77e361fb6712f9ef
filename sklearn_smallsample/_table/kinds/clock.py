"""Times of day without a date, and durations that are written like them."""

import re
from datetime import time
from typing import NamedTuple

import numpy as np

from ..._core import Array, Table
from ..._core.records import stored
from ..columns import Column
from .base import KEEP_AS_LABELS, could_be, filled_cells, has_levels, is_word, prevails

_CLOCK = re.compile(
    r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?",
    re.IGNORECASE,
)


def _days(cell: Table) -> float | None:
    match = isinstance(cell, str | time) and _CLOCK.fullmatch(str(cell))
    if not match:
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[:4])
    if match[5]:
        hours = hours % 12 + 12 * (match[5].lower() == "pm")
    return days + (hours + minutes / 60 + seconds / 3600) / 24


@stored("column.clock")
class Clock(NamedTuple):
    """Hours and minutes, as a part of a day."""

    has_levels: bool = False  # Then a new word is a gap.

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Clock | None:
        """Take a column of which nearly all reads so."""
        if column.categorical or column.codes is None or not could_be(column, _days):
            return None
        cells = filled_cells(column.cells)
        fits = [_days(cell) is not None for cell in cells.values()]
        if not prevails(fits, column):
            return None
        if any(str(cell).count(":") == 2 for cell in cells.values()):
            for k, cell in cells.items():
                if str(cell).count(":") == 1 and (_days(cell) or 0) > 1:
                    column.refuse(k, "is ambiguous: hours or minutes? Write h:mm:ss.")
        return cls(has_levels(column) and all(fits))

    @property
    def description(self) -> str:
        return "time"

    def read(self, column: Column) -> Array:
        days = np.full(len(column.cells), np.nan)
        for k, cell in filled_cells(column.cells).items():
            if self.has_levels and is_word(cell):
                continue
            if (found := _days(cell)) is None:
                column.refuse(
                    k, f"is no time such as '13:45'. Correct it, {KEEP_AS_LABELS}"
                )
            days[k] = found
        return column.by_row(days)
