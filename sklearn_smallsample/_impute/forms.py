"""The form of a column's cells, in which its fills are written back."""

import re
from datetime import datetime, time, timedelta, timezone
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from .._core import Array, Table
from .._core.arrays import evenly
from .._core.records import stored
from .._table.columns import EXACT_INTEGERS, Column, as_label, is_number
from .._table.frames import cells_of
from .._table.kinds import Clock, Dates, Kind, Labels
from .._table.kinds.dates import Zone

_EPOCH, _DAY = datetime(1970, 1, 1), 86400
_UNITS = _DAY, 3600, 60, 1, 1e-3  # In seconds. Fills are no finer than the cells.
_FARTHEST = 1e5  # Days. Time stamps in nanoseconds reach a little farther.
_DATE_TEXTS = [
    day + clock
    for day in (
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"),
        *("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%Y", "%m-%d-%Y", "%d %b %Y"),
        *("%d/%m/%y", "%m/%d/%y", "%b %d, %Y", "%Y-%m", "%Y/%m", "%Y年%m月", "%b %Y"),
    )
    for clock in ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")
]


@stored("imputer.label_form")
class LabelForm(NamedTuple):
    """The cell of each code."""

    labels: list[Table]

    def cells(self, values: Array) -> list[Table]:
        """Return the cells that these codes stand for."""
        return [self.labels[int(code)] for code in values]


@stored("imputer.time_form")
class TimeForm(NamedTuple):
    """Dates, times of day or durations. With a pattern they are text."""

    kind: str
    unit: float
    pattern: str = ""
    zone: Zone = None

    def _cell(self, span: timedelta) -> Table:
        if self.kind == "duration":
            return span
        moment = _EPOCH + span
        if self.kind == "clock text":
            hours = int(span.total_seconds() // 3600)
            return f"{hours:02}:{moment.strftime(self.pattern)}"
        if isinstance(self.zone, str):
            moment = moment.replace(tzinfo=ZoneInfo(self.zone))
        elif self.zone is not None:
            moment = moment.replace(tzinfo=timezone(timedelta(seconds=self.zone)))
        if self.kind == "text":
            return moment.strftime(self.pattern) if self.pattern else moment.isoformat()
        if self.kind == "number":
            return int(moment.strftime("%Y%m%d"))
        return {"date": moment.date(), "clock": moment.time()}.get(self.kind, moment)

    def cells(self, values: Array) -> list[Table]:
        """Return the cells that these days stand for."""
        counts = (values.clip(-_FARTHEST, _FARTHEST) * _DAY / self.unit).round()
        return [self._cell(timedelta(seconds=count * self.unit)) for count in counts]


Form = LabelForm | TimeForm | None  # None is for plain numbers.


def written(
    X: Table,
    j: int,
    column: Column,
    form: LabelForm | TimeForm,
    read: Array,
    filled: Array,
) -> Array:
    """Return column j of X as it was, but for its gaps, which get the fills."""
    cells, is_new = cells_of(X, j), np.isnan(read)
    if cells is None:
        cells = column.values.astype(object)
        is_new |= bool(column.was) & (read >= 0 if column.was == "boolean" else True)
    cells[is_new] = np.fromiter(form.cells(filled[is_new]), object)
    return cells


def holds_numbers(cells: Array) -> bool:
    """Return whether an array of floats would hold these cells as they are."""
    if cells.dtype == float:
        return True
    return all(is_number(cell) and abs(cell) < EXACT_INTEGERS for cell in cells)


def _pattern(cells: list[Table], moments: list[datetime], unit: float) -> str:
    """Return the pattern that writes these dates as they were, or else an ISO one."""

    def unpadded(text: str) -> str:
        return re.sub(r"(?<!\d)0(?=\d)", "", text.strip())

    for pattern in _DATE_TEXTS:
        pairs = zip(cells, moments, strict=True)
        if all(
            unpadded(as_label(c)) == unpadded(m.strftime(pattern)) for c, m in pairs
        ):
            return pattern
    return _DATE_TEXTS[0] * (unit == _DAY)


def form_of(column: Column, kind: Kind, values: Array) -> Form:
    """Return the form of a column, of which ``kind`` read these values."""
    seen = np.flatnonzero(~np.isnan(values))
    if isinstance(kind, Labels):
        codes, first = np.unique(values[seen], return_index=True)
        cells = column.values[seen[first]].tolist()
        known = dict(
            zip(
                codes,
                map(bool, cells) if column.was == "boolean" else cells,
                strict=True,
            )
        )
        return LabelForm(
            [
                known.get(code) if isinstance(known.get(code), int | float) else label
                for code, label in enumerate(kind.labels)
            ]
        )
    if not len(seen) or not (
        isinstance(kind, Dates | Clock) or column.was == "duration"
    ):
        return None
    seconds = values[seen] * _DAY
    fits = (np.abs(seconds - (seconds / u).round() * u).max() < 1e-5 for u in _UNITS)
    unit = next((u for u, fit in zip(_UNITS, fits, strict=True) if fit), 1e-6)
    rows = seen[evenly(len(seen), 8)]
    cell = (cells := column.values[rows].tolist())[0]
    if isinstance(kind, Clock):
        pattern = "%M:%S" if str(cell).count(":") == 2 else "%M"
        return TimeForm(
            "clock" if isinstance(cell, time) else "clock text", min(unit, 60), pattern
        )
    if not isinstance(kind, Dates):
        return TimeForm("duration", unit)
    form = TimeForm("moment", unit)
    if isinstance(cell, str):
        pattern = _pattern(cells, form.cells(values[rows]), unit)
        return TimeForm("text", unit, pattern, kind.zone if not pattern else None)
    if not hasattr(cell, "year"):
        return TimeForm("number", _DAY)
    if not hasattr(cell, "hour"):
        return TimeForm("date", _DAY)
    return form._replace(zone=kind.zone if getattr(cell, "tzinfo", None) else None)
