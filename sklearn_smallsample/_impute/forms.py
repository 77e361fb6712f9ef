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
from .._table.expansion import YEAR
from .._table.frames import cells_of
from .._table.kinds import Clock, Dates, Kind, Labels
from .._table.kinds.dates import Zone

_EPOCH, _DAY = datetime(1970, 1, 1), 86400
_UNITS = _DAY, 3600, 60, 1, 1e-3  # In seconds. Fills are no finer than the cells.
_UNBOUNDED = 1e5  # Days. Time stamps in nanoseconds reach a little farther.
_DAYS, _MONTH = (-719_000, 2_900_000), YEAR / 12  # Python's dates end near these.
_CHECKED = 100  # So many dates on the first of a month are no chance.
_DATE_TEXTS = [
    day + clock
    for day in (
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"),
        *("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%Y", "%m-%d-%Y", "%d %b %Y"),
        *("%d/%m/%y", "%m/%d/%y", "%b %d, %Y", "%Y-%m", "%Y/%m", "%Y年%m月", "%b %Y"),
        *("%YQ{q}", "%Y-Q{q}", "%Y Q{q}", "Q{q} %Y"),
    )
    for clock in ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")
]


def _text(moment: datetime, pattern: str) -> str:
    return moment.strftime(pattern.format(q=(moment.month + 2) // 3))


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
    months: int = 0  # Dates are the starts of so many months, unless this is 0.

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
            return _text(moment, self.pattern) if self.pattern else moment.isoformat()
        if self.kind == "number":
            return int(moment.strftime("%Y%m%d"))
        return {"date": moment.date(), "clock": moment.time()}.get(self.kind, moment)

    def cells(self, values: Array) -> list[Table]:
        """Return the cells that these days stand for."""
        values = np.nan_to_num(values, posinf=_UNBOUNDED, neginf=-_UNBOUNDED).clip(
            *_DAYS
        )
        if self.months:
            months = self.months * (values / (_MONTH * self.months)).round()
            values = months.astype("M8[M]").astype("M8[D]").astype(float)
        counts = (values * _DAY / self.unit).round()
        return [self._cell(timedelta(seconds=count * self.unit)) for count in counts]


type Form = LabelForm | TimeForm | None  # None is for plain numbers.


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
        if all(unpadded(as_label(c)) == unpadded(_text(m, pattern)) for c, m in pairs):
            return pattern
    return _DATE_TEXTS[0] * (unit == _DAY)


def form_of(X: Table, j: int, column: Column, kind: Kind, values: Array) -> Form:
    """Return the form of column j of X, of which ``kind`` read these values."""
    seen = np.flatnonzero(~np.isnan(values))
    if isinstance(kind, Labels):
        codes, first = np.unique(values[seen], return_index=True)
        given = cells_of(X, j)
        cells = (column.values if given is None else given)[seen[first]].tolist()
        cells = list(map(bool, cells)) if column.was == "boolean" else cells
        # Text is spelled as the reader settled it.
        own = {
            k: cell
            for k, cell in zip(codes, cells, strict=True)
            if not isinstance(cell, str)
        }
        return LabelForm(
            [own.get(code, label) for code, label in enumerate(kind.labels)]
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
    starts = (TimeForm("moment", _DAY, months=k) for k in (12, 3, 1) if unit == _DAY)
    days = np.unique(values[seen])[:_CHECKED]
    form = next((each for each in starts if each.cells(days) == form.cells(days)), form)
    if isinstance(cell, str):
        pattern = _pattern(cells, form.cells(values[rows]), unit)
        return form._replace(
            kind="text", pattern=pattern, zone=None if pattern else kind.zone
        )
    if not hasattr(cell, "hour"):
        return form._replace(kind="date" if hasattr(cell, "year") else "number")
    return form._replace(zone=kind.zone if getattr(cell, "tzinfo", None) else None)
