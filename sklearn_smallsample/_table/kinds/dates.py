"""Dates and time stamps, as days since 1970 on the column's own clock."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ..._core import Array, Table
from ..._core.records import stored
from ..columns import Column, as_label
from .base import KEEP_AS_LABELS, could_be, filled_cells, has_levels, is_word, prevails
from .date_text import FISCAL, DateText, split_date

_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(1)
_ISO = re.compile(r"\d{4}-(\d\d-|W)\d\d")
_COMPACT = 19000101, 21001231  # Integers between these may be dates.
_DOUBTFUL = 2050  # From here on, a year of two digits may as well be a century earlier.
_CONVERT = "Convert the column, as with pandas.to_datetime(column, format=...)."
# A name, the seconds east of UTC, or each cell's own clock.
type Zone = str | float | None


def _written(cell: Table) -> datetime | DateText | None:
    if hasattr(cell, "to_timestamp"):
        cell = cell.to_timestamp()
    if hasattr(cell, "year"):
        return cell if isinstance(cell, datetime) else datetime(*cell.timetuple()[:3])
    if _ISO.match(text := as_label(cell)):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return split_date(text)


def _cells(column: Column) -> dict[int, datetime | DateText | None]:
    """Return what each cell says, by its position. Gaps are left out."""
    return {k: _written(cell) for k, cell in filled_cells(column.cells).items()}


def _moments(
    cell: datetime | DateText | None, settled: str = ""
) -> dict[str, datetime]:
    """Return all that a cell could mean, by format."""
    if not isinstance(cell, DateText):
        return {} if cell is None else {"": cell}
    formats = [settled] if settled in cell.formats else cell.formats
    return {each: moment for each in formats if (moment := cell.moment(each))}


def _settle(
    cells: list[datetime | DateText | None], moments: list[dict[str, datetime]]
) -> str:
    """Return the format that fits the most cells, or "" if that is still open."""
    texts, votes = [], Counter[str]()
    for cell, meanings in zip(cells, moments, strict=True):
        if type(cell) is DateText and len(cell.formats) > 1:
            texts.append(cell)
            votes.update(meanings.keys())
    if not texts:
        return ""
    best = [each for each, count in votes.items() if count == max(votes.values())]
    if FISCAL in best and len(texts) > 1:
        return FISCAL
    # With dots the day goes first, wherever they are used.
    is_usual = FISCAL in best or all(text.is_dotted for text in texts)
    usual = [each for each in texts[0].formats if each in best]
    return (usual or best)[0] if len(best) == 1 or (best and is_usual) else ""


def _zone(moments: list[datetime]) -> Zone:
    zones = {str(moment.tzinfo): moment.tzinfo for moment in moments}
    if len(zones) != 1 or (zone := zones.popitem()[1]) is None:
        return None
    if (offset := zone.utcoffset(None)) is not None:
        return offset.total_seconds()
    return getattr(zone, "key", getattr(zone, "zone", None))


@stored("column.dates")
class Dates(NamedTuple):
    """``format`` settles text that could be read in several ways."""

    format: str = ""
    zone: Zone = None
    has_levels: bool = False  # Then a new word is a gap.

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Dates | None:
        """Settle the format by all the cells."""
        if column.categorical:
            return None
        if column.codes is None:
            low, high = np.fmin.reduce(column.cells), np.fmax.reduce(column.cells)
            if not _COMPACT[0] <= low < high <= _COMPACT[1]:
                return None
        if not could_be(column, _written):
            return None
        cells = list(_cells(column).values())
        moments = [_moments(cell) for cell in cells]
        fits = list(map(bool, moments))
        is_compact = any(type(c) is DateText and c.shape == "D" for c in cells)
        if not prevails(fits, column) or (is_compact and not all(fits)):
            return None
        settled = _settle(cells, moments)
        zone = _zone([each.popitem()[1] for each in moments if each])
        return cls(settled, zone, has_levels(column) and all(fits))

    @property
    def description(self) -> str:
        return "date"

    def _day(self, moment: datetime) -> float:
        if moment.tzinfo and isinstance(self.zone, str):
            moment = moment.astimezone(ZoneInfo(self.zone))
        elif moment.tzinfo and isinstance(self.zone, float):
            moment = moment.astimezone(timezone(timedelta(seconds=self.zone)))
        return (moment.replace(tzinfo=None) - _EPOCH) / _DAY

    def read(self, column: Column) -> Array:
        days = np.full(len(column.cells), np.nan)
        for k, cell in _cells(column).items():
            if self.has_levels and is_word(column.cells[k]):
                continue
            if not (moments := set(_moments(cell, self.format).values())):
                column.refuse(
                    k,
                    "is no date in the column's format. Correct it or leave it blank, "
                    + KEEP_AS_LABELS,
                )
            if type(cell) is DateText and cell.shape == "Yn":
                moments = {max(moments)}  # A month, unless fit saw fiscal years.
            if len(moments) > 1:
                first, second = (f"{m:%d %B %Y}" for m in sorted(moments)[:2])
                column.refuse(k, f"is ambiguous: {first} or {second}? {_CONVERT}")
            moment = moments.pop()
            is_short = type(cell) is DateText and "%y" in cell.formats[0]
            if is_short and moment.year >= _DOUBTFUL:
                column.refuse(k, f"is ambiguous: it lacks the century. {_CONVERT}")
            days[k] = self._day(moment)
        return column.by_row(days)
