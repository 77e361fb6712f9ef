"""Which columns of a table are its time axis and its groups, and what they say."""

import re
import warnings
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .._core import Array, Table
from .._core.arrays import in_batches
from .._core.cells import refuse_cells, refuse_text
from .._core.moments import observed_moments
from .._core.records import stored
from .._table.columns import Column
from .._table.frames import find_column, with_index
from .._table.kinds import UNSEEN, Clock, Dates, Ignored, Kind, Labels, Numbers
from .._table.kinds.base import filled_cells
from .._table.schema import Schema, kind_of, time_kind

_TIME_NAME = re.compile(
    r"year|date|time|month|quarter|period|年|时间|日期", re.IGNORECASE
)
_TEXT_ADVICE = "Name it as time or group, convert it to numbers, or drop it."


def _repeats(times: Array, groups: Array) -> bool:
    """Return whether more than a few stray rows share their time and group."""
    return len(set(zip(times, groups, strict=True))) < 0.9 * len(times)


def _is_evenly_spaced(times: Array, groups: Array) -> bool:
    """Allow for years that are left out, as they are in a training fold."""
    distinct = np.unique(times)
    if len(distinct) < 3 or np.isnan(distinct[-1]) or _repeats(times, groups):
        return False
    steps = np.diff(distinct) / np.diff(distinct).min()
    is_whole = np.abs(steps - steps.round()).max() < 0.02
    return bool(is_whole and steps.mean() < (2 if len(distinct) >= 8 else 1.02))


def _kind(column: Column, is_sole: bool) -> Kind:
    """Return the reader's verdict, but numbers for what is empty or numbered."""
    ones, may_ignore = np.ones(column.n_rows), not (is_sole or column.categorical)
    kind = kind_of(column._replace(categorical=False), ones, may_ignore)
    if isinstance(kind, Numbers | Clock):
        return kind._replace(has_levels=False)  # Or a fill would replace an odd cell.
    return kind if filled_cells(column.cells) else Numbers()


def _detect_time(candidates: list[Column], schema: Schema, labels: Array) -> int | None:
    """Prefer dates and what is named like time, then the index, then the first."""
    found, n = [], len(schema.kinds)
    for j, column in enumerate(candidates):
        if j >= n:
            is_dates = column.holds_dates
            qualifies = column.name is not None and column.codes is None
        else:
            is_dates = isinstance(kind := schema.kinds[j], Dates)
            qualifies = isinstance(kind, Numbers) and _is_evenly_spaced(
                kind.read(column), labels
            )
        if is_dates or qualifies:
            is_obvious = is_dates or _TIME_NAME.search(str(column.name))
            found.append((not is_obvious, j < n, not is_dates, j))
    return min(found)[-1] if found else None


def _indicators(
    columns: list[Column], kinds: list[Kind], axes: set[int | None]
) -> list[int]:
    """Return the positions of the columns to fill, and make their kinds numeric."""
    own = [j for j, k in enumerate(kinds) if j not in axes and type(k) is not Ignored]
    for j in own:
        if not isinstance(kinds[j], Numbers | Clock):
            refuse_text(columns[j].cells, columns[j].label, _TEXT_ADVICE)
            kinds[j] = Numbers()
    return own


@stored("imputer.level")
class Level(NamedTuple):
    """A level of the index that is the time or the group."""

    position: int
    name: Hashable


@stored("imputer.axes")
class Axes(NamedTuple):
    """Positions count the columns, and then the levels of a pandas index."""

    time: int | None
    group: int | None
    indicators: list[int]
    origin: float
    step: float
    groups: Labels
    levels: list[Level]
    schema: Schema
    clock: Dates | Numbers  # How the time is read.

    @classmethod
    def of(
        cls, X: Table, columns: list[Column], time_key: Hashable, group_key: Hashable
    ) -> tuple["Axes", Hashable]:
        """Return the axes of a training table, and the name of its time axis."""
        time = group = name = None
        candidates, n = with_index(X, columns), len(columns)
        labels, origin, step = np.zeros(columns[0].n_rows), 0.0, np.inf
        known = Labels([""])
        if group_key is not None:
            group = find_column(group_key, candidates, n, "group")
            axis = candidates[group]._replace(order=None)
            known = Labels.detect(axis, np.ones(axis.n_rows))
            labels = known.read(axis)
            is_blank = np.array(known.labels, object)[labels.astype(int)] == ""
            refuse_cells(is_blank, X, axis.label, "a row has no group")
        kinds = [
            known if j == group else _kind(column, n == 1)
            for j, column in enumerate(columns)
        ]
        if detects := time_key == "auto":
            blank = Column(None, np.empty(0))
            others = [blank if j == group else c for j, c in enumerate(candidates)]
            time = _detect_time(others, Schema(kinds), labels)
        elif time_key is not None:
            time = find_column(time_key, candidates, n, "time")
        clock: Dates | Numbers = Numbers()
        if time is not None:
            if time == group:
                raise ValueError("time and group must be different columns.")
            axis = candidates[time]
            name, clock = "index" if axis.name is None else axis.name, time_kind(axis)
            times = clock.read(axis)
            refuse_cells(np.isnan(times), X, axis.label, "a row has no time")
            if detects and _repeats(times, labels):
                warnings.warn(
                    f"The time axis {name!r} repeats. If X is a panel, pass group; "
                    "otherwise pass time to confirm it.",
                    stacklevel=5,
                )
            if len(distinct := np.unique(times)) > 1:
                origin = float(distinct[0] + np.ptp(distinct) / 2)
                step = float(np.median(np.diff(distinct)))
            if time < n:
                kinds[time] = clock
        own = _indicators(columns, kinds, {time, group})
        levels = [Level(j, candidates[j].name) for j in (time, group) if j and j >= n]
        schema = Schema(kinds)
        return cls(time, group, own, origin, step, known, levels, schema, clock), name

    def read(self, X: Table, columns: list[Column]) -> tuple[Array, Array]:
        """Return the indicators and the time index, with NaN for a lacking time."""
        values = np.empty((columns[0].n_rows, len(self.indicators)))
        for k, j in enumerate(self.indicators):
            values[:, k] = self.schema.kinds[j].read(columns[j])
        index = np.zeros((len(values), 2))
        candidates = with_index(X, columns) if self.levels else columns
        for j, name in self.levels:
            if j >= len(candidates) or candidates[j].name != name:
                raise ValueError(
                    f"X needs the index level {name!r} that it had in fit."
                )
        if self.time is not None:
            times = self.clock.read(candidates[self.time])
            index[:, 0] = (times - self.origin) / self.step
        if self.group is not None:
            codes = self.groups.read(candidates[self.group])
            index[:, 1] = np.nan_to_num(codes, nan=UNSEEN)
        return values, index

    def with_times(self, columns: list[Column], index: Array) -> list[Column]:
        """Return the columns, with the gaps of a numeric time column filled."""
        times = self.origin + index[:, 0] * np.nan_to_num(self.step, posinf=0)
        return [
            c._replace(cells=np.where(np.isnan(c.cells), times, c.cells))
            if j == self.time and c.codes is None and isinstance(self.clock, Numbers)
            else c
            for j, c in enumerate(columns)
        ]


def likeliest_times(values: Array, training: Array, index: Array) -> Array:
    """Return, for each row, the time of the training row that is most like it."""
    units = observed_moments(training)
    known = np.nan_to_num(units.apply(training))

    def nearest(rows: Array) -> Array:
        return np.nansum((rows[:, None] - known) ** 2, axis=2).argmin(axis=1)

    return index[in_batches(nearest, units.apply(values), known.size + 1), 0]
