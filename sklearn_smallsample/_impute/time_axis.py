"""Which column of a table is its time axis, by its kind, its name and its spacing."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .._table.columns import Column
from .._table.expansion import YEAR
from .._table.kinds import Dates, Kind, Numbers
from .time_index import entry_keys

_YEAR = r"year|yr|fy|jahr|a[nñ]n?o|ann[ée]e|jaar|год|年份?|年度"
_CALENDAR = rf"{_YEAR}|date|month|quarter|qtr|week|day|period|月份?|季度|日期"
# A name that is only such a word marks time at any spacing, and one that has a word of
# time among others does so at an even one: "reaction_time" is a measurement.
_IS_TIME = re.compile(
    rf"(.*__)?((fiscal|calendar|crop|survey|统计)[ _.]?)?({_CALENDAR})"
)
_HAS_TIME = re.compile(
    rf"(?<![a-z])({_CALENDAR}|t|time|timestamp|hour|minute|second|wave|step)s?(?![a-z])|时间"
)
_NAMELESS = re.compile(r"(x|v|col|column)?_?\d+")
_YEARS = 1800, 2100
_PARTS = {"month": 12, "月": 12, "月份": 12, "quarter": 4, "qtr": 4, "季度": 4}


@stored("column.months")
@dataclass(frozen=True)
class Months:
    """Months that are written as one number, such as 202403."""

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Months | None:
        """Take a column of nothing else."""
        if column.codes is not None:
            return None
        years, months = np.divmod(column.cells, 100)
        are_years = _YEARS[0] <= years.min() < years.max() <= _YEARS[1]
        return cls() if are_years and np.isin(months, range(1, 13)).all() else None

    @property
    def description(self) -> str:
        return "date"

    def read(self, column: Column) -> Array:
        years, months = np.divmod(Numbers().read(column), 100)
        return ((years - 1970) * 12 + months - 1) * YEAR / 12


def repeats(times: Array, groups: Array) -> bool:
    """Return whether more than a few stray rows share their time and group."""
    return len(np.unique(entry_keys(np.column_stack([times, groups])))) < 0.9 * len(
        times
    )


def _name(column: Column) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", str(column.name)).lower().strip("\ufeff ")


def _are_years(column: Column) -> bool:
    is_named = column.codes is None and re.fullmatch(_YEAR, _name(column))
    return bool(is_named and not (column.cells % 1 != 0).any())


@stored("imputer.part_of_year")
class PartOfYear(NamedTuple):
    """A column that numbers the months or the quarters, beside one of years."""

    position: int
    per_year: int

    @classmethod
    def of(
        cls, years: Column, candidates: list[Column], groups: Array
    ) -> PartOfYear | None:
        """Return the column that tells apart the rows of one year."""
        for j, column in enumerate(candidates if _are_years(years) else []):
            count = _PARTS.get(_name(column), 0)
            if (
                column.codes is None
                and np.isin(column.cells, range(1, count + 1)).all()
            ):
                times = years.cells + (part := cls(j, count)).read(candidates)
                if repeats(years.cells, groups) and not repeats(times, groups):
                    return part
        return None

    def read(self, candidates: list[Column]) -> Array:
        """Return how much of its year has passed at each row."""
        return (Numbers().read(candidates[self.position]) - 1) / self.per_year


def hidden_panel(candidates: list[Column]) -> list[Hashable]:
    """Return the names of a column of regions and one of years, which repeat."""
    for years in filter(_are_years, candidates):
        for column in candidates:
            codes = column.cells if column.codes is None else column.codes
            is_few = 1 < len(np.unique(codes)) <= column.n_rows / 3
            if is_few and not np.isnan(codes).any() and not repeats(years.cells, codes):
                return [column.name, years.name]
    return []


def _is_even(distinct: Array) -> bool:
    """Allow for years that are left out, as they are in a training fold."""
    steps = np.diff(distinct) / np.diff(distinct).min()
    is_whole = np.abs(steps - steps.round()).max() < 0.02
    return bool(is_whole and steps.mean() < (2 if len(distinct) >= 8 else 1.02))


def _rank(column: Column, kind: Kind | None, groups: Array) -> int | None:
    """Return 0 for what is plainly time, 1 for what may be. An index has no kind."""
    name, is_index = _name(column), kind is None
    if is_index:
        ones = np.ones(column.n_rows)
        is_named = column.name is not None
        kind = Dates.detect(column, ones) or (
            Numbers.detect(column, ones) if is_named else None
        )
    if (
        not isinstance(kind, Dates | Numbers)
        or np.isnan(times := kind.read(column)).any()
    ):
        return None
    if isinstance(kind, Dates):
        return 0
    distinct = np.unique(times)
    if len(distinct) < 3 or (repeats(times, groups) and not is_index):
        return None
    is_nameless = bool(_NAMELESS.fullmatch(name))
    are_years = _YEARS[0] <= distinct[0] and distinct[-1] <= _YEARS[1]
    are_years &= not (distinct % 1).any()
    if _IS_TIME.fullmatch(name) or (
        _HAS_TIME.search(name) and (is_index or _is_even(distinct))
    ):
        return 0
    if (_is_even(distinct) and (are_years or is_nameless)) or (
        are_years and (is_nameless or is_index)
    ):
        return 1
    return None


def detect_time(
    candidates: list[Column], kinds: list[Kind], groups: Array, group: int | None
) -> int | None:
    """Prefer what is plainly time, then the index, then dates, then the first."""
    found = []
    for j, column in enumerate(candidates):
        kind = kinds[j] if j < len(kinds) else None
        if (
            j != group
            and (
                rank := 0
                if PartOfYear.of(column, candidates, groups)
                else _rank(column, kind, groups)
            )
            is not None
        ):
            found.append((rank, kind is not None, not isinstance(kind, Dates), j))
    return min(found)[-1] if found else None
