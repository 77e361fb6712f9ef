"""Which columns of a table are its time axis and its groups, and what they say."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .._core import Array, Table
from .._core.arrays import in_batches
from .._core.caller import warn
from .._core.cells import refuse_cells
from .._core.moments import observed_moments
from .._core.records import stored
from .._table.columns import Column, as_labels
from .._table.expansion import YEAR
from .._table.frames import find_column, with_index
from .._table.kinds import UNSEEN, Clock, Dates, Ignored, Kind, Labels, Numbers
from .._table.kinds.base import filled_cells, tidied
from .._table.schema import Schema, kind_of, time_kind
from .forms import Form, form_of
from .time_axis import Months, PartOfYear, detect_time, hidden_panel, repeats

_FEW = 12  # Enough distinct cells to hold all the spellings of true and false.


def _gap_marks(labels: Array, known: list[str]) -> Array:
    """Return which labels mark a gap. "NA" may be a code, "-" a sign, "None" a dose."""
    others = [label for label in known if tidied(label) is not None]
    are_codes = all(len(label) in (2, 3, 4) and label.isupper() for label in others)
    meant = {"None": True, "NA": are_codes, "-": "+" in others}
    return np.array(
        [tidied(each) is None and not meant.get(each) for each in labels], bool
    )


def _kind(column: Column, is_sole: bool) -> Kind:
    """Return the reader's verdict, but labels for booleans and numbers for gaps."""
    ones = np.ones(column.n_rows)
    if column.codes is None and np.isnan(column.cells).all():
        return Numbers()
    if column.was == "boolean":
        return Labels(["0", "1"])
    words = {str(c).lower() for c in filled_cells(column.cells[:_FEW]).values()}
    if words and words <= {"true", "false"}:
        return Labels.detect(column, ones)
    kind = kind_of(column, ones, not (is_sole or column.categorical))
    if isinstance(kind, Numbers | Clock | Dates):
        return kind._replace(has_levels=False)  # Or a fill would replace an odd cell.
    return kind if filled_cells(column.cells) else Numbers()


def _read(column: Column, kind: Kind) -> Array:
    """Return a column's numbers, or its labels' codes, with NaN for every gap."""
    values = kind.read(column)
    if isinstance(kind, Labels):
        # A mark that training did not have is a gap by the same rule.
        is_new = np.zeros(len(column.cells), bool)
        is_new[column.by_row(np.arange(len(is_new)))[values == UNSEEN]] = True
        labels = np.array([*kind.labels, *as_labels(column.cells[is_new])], object)
        is_mark = (
            labels == "" if column.categorical else _gap_marks(labels, kind.labels)
        )
        is_new[is_new] = is_mark[len(kind.labels) :]
        codes = np.flatnonzero(is_mark[: len(kind.labels)])
        values[np.isin(values, codes) | column.by_row(is_new)] = np.nan
    return values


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
    clock: Dates | Months | Numbers  # How the time is read.
    part: PartOfYear | None = None

    @classmethod
    def of(
        cls, X: Table, columns: list[Column], time_key: Hashable, group_key: Hashable
    ) -> tuple[Axes, Hashable]:
        """Return the axes of a training table, and the name of its time axis."""
        time = group = name = part = None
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
            time = detect_time(candidates, kinds, labels, group)
        elif time_key is not None:
            time = find_column(time_key, candidates, n, "time")
        clock: Dates | Months | Numbers = Numbers()
        if time is not None:
            if time == group:
                raise ValueError("time and group must be different columns.")
            axis = candidates[time]
            name = "index" if axis.name is None else axis.name
            clock = Months.detect(axis, np.ones(len(labels))) or time_kind(axis)
            times = clock.read(axis)
            if part := PartOfYear.of(axis, candidates, labels):
                times = times + part.read(candidates)
            refuse_cells(np.isnan(times), X, axis.label, "a row has no time")
            if detects and repeats(times, labels):
                warn(
                    f"The time axis {name!r} repeats. If X is a panel, pass group; "
                    "otherwise pass time to confirm it."
                )
            if len(distinct := np.unique(times)) > 1:
                origin = float(distinct[0] + np.ptp(distinct) / 2)
                step = float(np.median(np.diff(distinct)))
            if time < n:
                kinds[time] = clock
        elif detects and group is None and (pair := hidden_panel(candidates)):
            warn(
                f"X looks like a panel by {pair[0]!r} and {pair[1]!r}, and gets no "
                "time axis. Pass group, or time=None to confirm that it has none."
            )
        own = [
            j
            for j, k in enumerate(kinds)
            if j not in (time, group) and type(k) is not Ignored
        ]
        places = time, group, part and part.position
        levels = [
            Level(j, candidates[j].name)
            for j in places
            if isinstance(j, int) and j >= n
        ]
        schema = Schema(kinds)
        return cls(
            time, group, own, origin, step, known, levels, schema, clock, part
        ), name

    @property
    def days(self) -> float:
        """The length of a step, or 0 if the times are no dates."""
        if isinstance(self.clock, Numbers):
            return self.step * YEAR if self.part else 0.0
        return self.step

    def of_kind(self, *kinds: type) -> Array:
        """Return a mask of the indicators that are of these kinds."""
        own = (self.schema.kinds[j] for j in self.indicators)
        return np.array([isinstance(kind, kinds) for kind in own], bool)

    def forms(self, X: Table, columns: list[Column], values: Array) -> list[Form]:
        """Return the form of each indicator."""
        pairs = zip(self.indicators, values.T, strict=True)
        return [
            form_of(X, j, columns[j], self.schema.kinds[j], own) for j, own in pairs
        ]

    def read(self, X: Table, columns: list[Column]) -> tuple[Array, Array]:
        """Return the indicators and the time index, with NaN for a lacking time."""
        values = np.empty((columns[0].n_rows, len(self.indicators)))
        for k, j in enumerate(self.indicators):
            values[:, k] = _read(columns[j], self.schema.kinds[j])
        index = np.zeros((len(values), 2))
        candidates = with_index(X, columns) if self.levels else columns
        for j, name in self.levels:
            if j >= len(candidates) or candidates[j].name != name:
                raise ValueError(
                    f"X needs the index level {name!r} that it had in fit."
                )
        if self.time is not None:
            times = self.clock.read(candidates[self.time])
            times = times + self.part.read(candidates) if self.part else times
            index[:, 0] = (times - self.origin) / self.step
        if self.group is not None:
            index[:, 1] = self.groups.read(axis := candidates[self.group])
            if (is_new := ~(index[:, 1] >= 0)).any():
                labels = as_labels(axis.values[is_new])
                index[is_new, 1] = UNSEEN - np.unique(labels, return_inverse=True)[1]
        return values, index

    def with_times(self, columns: list[Column], index: Array) -> list[Column]:
        """Return the columns, with the gaps of a numeric time column filled."""
        times = self.origin + index[:, 0] * np.nan_to_num(self.step, posinf=0)
        times = np.floor(times + 1e-6) if self.part else times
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
