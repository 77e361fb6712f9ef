"""Which columns of a table are its time axis and its groups, and what they say."""

from numbers import Integral
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from .._columns import Column, as_labels, as_numbers, as_times, clean, codes
from .._numerics import Array
from .._numerics.tables import in_blocks, observed_moments, standardise
from .._validation import refuse_cells


def with_index(X: Any, columns: list[Column]) -> list[Column]:
    """Return the columns, followed by the levels of a pandas index."""
    if not nw.dependencies.is_pandas_dataframe(X):
        return columns
    levels = [X.index.get_level_values(i) for i in range(X.index.nlevels)]
    return columns + [Column(level.name, clean(level)) for level in levels]


def find_column(key: Any, candidates: list[Column], n_columns: int, role: str) -> int:
    """Return the position of a column or index level, given its name or position."""
    names = [column.name for column in candidates]
    if isinstance(key, Integral) and -n_columns <= int(key) < n_columns:
        return int(key) % n_columns
    if key not in names:
        raise ValueError(
            f"{role}={key!r} is not the name or position of a column of X."
        )
    return names.index(key)


def _is_evenly_spaced(times: Array, groups: Array) -> bool:
    """Allow for years that are left out, as they are in a training fold."""
    distinct = np.unique(times)
    if len(distinct) < 3 or len(set(zip(times, groups, strict=True))) < len(times):
        return False
    steps = np.diff(distinct) / np.diff(distinct).min()
    is_whole = np.abs(steps - steps.round()).max() < 0.02
    return bool(is_whole and steps.mean() < (2 if len(distinct) >= 8 else 1.02))


def _detect_time(
    candidates: list[Column], n_columns: int, group: Any, labels: Array
) -> Any:
    options = [(j, c) for j, c in enumerate(candidates) if j != group]
    for j, column in options:
        is_named_number = column.name is not None and column.values.dtype == float
        if j >= n_columns and (is_named_number or column.holds_dates):
            return j
    for j, column in options:
        if column.holds_dates:
            return j
    for j, column in options:
        if j < n_columns:
            times = as_numbers(column)
            if not np.isnan(times).any() and _is_evenly_spaced(times, labels):
                return j
    return None


class Layout(NamedTuple):
    """Positions count the columns, and then the levels of a pandas index."""

    time: int | None
    group: int | None
    indicators: list[int]
    origin: float
    step: float
    labels: Array

    @classmethod
    def of(
        cls, X: Any, columns: list[Column], time: Any, group: Any
    ) -> tuple["Layout", Any]:
        """Return the layout of a training table, and the name of its time axis."""
        candidates, n = with_index(X, columns), len(columns)
        labels, origin, step = np.full(len(columns[0].values), ""), 0.0, np.inf
        if group is not None:
            group = find_column(group, candidates, n, "group")
            labels = as_labels(candidates[group].values)
            refuse_cells(
                labels == "", None, candidates[group].label, "a row has no group"
            )
        if time == "auto":
            time = _detect_time(candidates, n, group, labels)
        elif time is not None:
            time = find_column(time, candidates, n, "time")
        name = None
        if time is not None:
            if time == group:
                raise ValueError("time and group must be different columns.")
            name = "index" if candidates[time].name is None else candidates[time].name
            times = as_times(candidates[time])
            refuse_cells(
                np.isnan(times), None, candidates[time].label, "a row has no time"
            )
            if len(distinct := np.unique(times)) > 1:
                origin = float(distinct[0] + np.ptp(distinct) / 2)
                step = float(np.median(np.diff(distinct)))
        indicators = [j for j in range(n) if j not in (time, group)]
        return cls(time, group, indicators, origin, step, np.unique(labels)), name

    def read(self, X: Any, columns: list[Column]) -> tuple[Array, Array]:
        """Return the indicators and the places. A row without a time has NaN for it."""
        values = np.empty((len(columns[0].values), len(self.indicators)))
        for k, j in enumerate(self.indicators):
            values[:, k] = as_numbers(columns[j])
        places, furthest = (
            np.zeros((len(values), 2)),
            max(self.time or 0, self.group or 0),
        )
        candidates = with_index(X, columns) if furthest >= len(columns) else columns
        if furthest >= len(candidates):
            raise ValueError(
                "The time or the group was in the index in fit, and X has none."
            )
        if self.time is not None:
            places[:, 0] = (as_times(candidates[self.time]) - self.origin) / self.step
        if self.group is not None:
            places[:, 1] = codes(as_labels(candidates[self.group].values), self.labels)
        return values, places

    def with_times(self, columns: list[Column], places: Array) -> list[Column]:
        """Return the columns, with the gaps of a numeric time column filled."""
        times = self.origin + places[:, 0] * np.nan_to_num(self.step, posinf=0)
        return [
            c._replace(values=np.where(np.isnan(c.values), times, c.values))
            if j == self.time and c.values.dtype == float
            else c
            for j, c in enumerate(columns)
        ]


def likeliest_times(values: Array, training: Array, places: Array) -> Array:
    """Return, for each row, the time of the training row that is most like it."""
    units = observed_moments(training)
    known = np.nan_to_num(standardise(training, *units))

    def nearest(rows: Array) -> Array:
        return np.nansum((rows[:, None] - known) ** 2, axis=2).argmin(axis=1)

    return places[in_blocks(nearest, standardise(values, *units), known.size + 1), 0]
