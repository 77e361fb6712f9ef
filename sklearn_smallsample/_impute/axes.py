"""Which columns of a table are its time axis and its groups, and what they say."""

import re
import warnings
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .._core import Array, Table
from .._core.arrays import in_batches
from .._core.cells import refuse_cells
from .._core.moments import observed_moments
from .._core.records import stored
from .._table.columns import Column, as_labels, as_numbers, as_times, codes, is_numeric
from .._table.frames import find_column, with_index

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


def _detect_time(
    candidates: list[Column], n: int, group: int | None, labels: Array
) -> int | None:
    """Prefer dates and what is named like time, then the index, then the first."""
    found = []
    for j, column in enumerate(candidates):
        if j == group:
            continue
        if column.holds_dates:
            qualifies = True
        elif j >= n:
            qualifies = column.name is not None and column.values.dtype == float
        else:
            qualifies = _is_evenly_spaced(as_numbers(column, _TEXT_ADVICE), labels)
        if qualifies:
            is_obvious = column.holds_dates or _TIME_NAME.search(str(column.name))
            found.append((not is_obvious, j < n, not column.holds_dates, j))
    return min(found)[-1] if found else None


def _holds(column: Column) -> str:
    return "numbers" if is_numeric(column) else "dates or text"


@stored("imputer.axis")
class Axis(NamedTuple):
    """What the time, or a level of the index, must look like after ``fit``."""

    position: int
    name: Hashable
    holds: str


@stored("imputer.axes")
class Axes(NamedTuple):
    """Positions count the columns, and then the levels of a pandas index."""

    time: int | None
    group: int | None
    indicators: list[int]
    origin: float
    step: float
    labels: Array
    watched: list[Axis]

    @classmethod
    def of(
        cls, X: Table, columns: list[Column], time_key: Hashable, group_key: Hashable
    ) -> tuple["Axes", Hashable]:
        """Return the axes of a training table, and the name of its time axis."""
        time = group = None
        candidates, n = with_index(X, columns), len(columns)
        labels, origin, step = np.full(len(columns[0].values), ""), 0.0, np.inf
        if group_key is not None:
            group = find_column(group_key, candidates, n, "group")
            labels = as_labels(candidates[group].values)
            refuse_cells(
                labels == "", None, candidates[group].label, "a row has no group"
            )
        if detects := time_key == "auto":
            time = _detect_time(candidates, n, group, labels)
        elif time_key is not None:
            time = find_column(time_key, candidates, n, "time")
        name = None
        if time is not None:
            if time == group:
                raise ValueError("time and group must be different columns.")
            name = "index" if candidates[time].name is None else candidates[time].name
            times = as_times(candidates[time])
            refuse_cells(
                np.isnan(times), None, candidates[time].label, "a row has no time"
            )
            if detects and _repeats(times, labels):
                warnings.warn(
                    f"The time axis {name!r} repeats. If X is a panel, pass group; "
                    "otherwise pass time to confirm it.",
                    stacklevel=5,
                )
            if len(distinct := np.unique(times)) > 1:
                origin = float(distinct[0] + np.ptp(distinct) / 2)
                step = float(np.median(np.diff(distinct)))
        indicators = [j for j in range(n) if j not in (time, group)]
        watched = [
            Axis(j, candidates[j].name, _holds(candidates[j]))
            for j in (time, group)
            if j is not None and (j == time or j >= n)
        ]
        return cls(
            time, group, indicators, origin, step, np.unique(labels), watched
        ), name

    def read(self, X: Table, columns: list[Column]) -> tuple[Array, Array]:
        """Return the indicators and the time index, with NaN for a lacking time."""
        values = np.empty((len(columns[0].values), len(self.indicators)))
        for k, j in enumerate(self.indicators):
            values[:, k] = as_numbers(columns[j], _TEXT_ADVICE)
        index, n = np.zeros((len(values), 2)), len(columns)
        is_indexed = any(axis.position >= n for axis in self.watched)
        candidates = with_index(X, columns) if is_indexed else columns
        for j, name, kind in self.watched:
            found = candidates[j] if j < len(candidates) else None
            if not found or (j >= n and found.name != name):
                raise ValueError(
                    f"X needs the index level {name!r} that it had in fit."
                )
            if _holds(found) != kind and any(as_labels(found.values[:99])):
                raise ValueError(f"{name!r} held {kind} in fit, and must do so here.")
        if self.time is not None:
            index[:, 0] = (as_times(candidates[self.time]) - self.origin) / self.step
        if self.group is not None:
            index[:, 1] = codes(as_labels(candidates[self.group].values), self.labels)
        return values, index

    def with_times(self, columns: list[Column], index: Array) -> list[Column]:
        """Return the columns, with the gaps of a numeric time column filled."""
        times = self.origin + index[:, 0] * np.nan_to_num(self.step, posinf=0)
        return [
            c._replace(values=np.where(np.isnan(c.values), times, c.values))
            if j == self.time and c.values.dtype == float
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
