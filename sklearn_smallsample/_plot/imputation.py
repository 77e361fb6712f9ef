"""Observed and filled values over time."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import Array, Estimator, Table
from .._impute.time_axis import PartOfYear
from .._table.columns import Column, as_labels, read_columns
from .._table.frames import find_column, with_index
from .._table.kinds import Dates
from .._table.kinds.base import filled_cells
from .._table.schema import time_kind
from .canvas import Canvas, Display, expect, literal

_MAX_PANELS = 6


def _time_position(name: Hashable, candidates: list[Column], n: int) -> int | None:
    """Return where the axis is that the imputer's ``time_`` names."""
    for j, column in enumerate(candidates if name is not None else []):
        is_unnamed = j >= n and column.name is None
        if column.name == name or (is_unnamed and name == "index"):
            return j
    return None


def _numbers(table: Table, positions: list[int]) -> Array:
    columns = read_columns(table)
    return np.column_stack([columns[j].values for j in positions])


def _gaps(column: Column) -> Array:
    is_gap = np.ones(len(column.cells), bool)
    is_gap[list(filled_cells(column.cells))] = False
    return column.by_row(is_gap)


@dataclass(eq=False, repr=False)
class ImputationDisplay(Display):
    """Observed and filled values over time, with a band on each fill.

    Parameters
    ----------
    times : ndarray of shape (n_samples,)
        The sorted times, or the row numbers.
    values, lower, upper : ndarray of shape (n_samples, n_columns)
        The filled table and its bands.
    filled : ndarray of bool, of the same shape
        Which cells were gaps.
    titles : list of str
        The title of each column's panel.
    """

    times: Array
    values: Array
    lower: Array
    upper: Array
    filled: Array
    titles: list[str]

    @classmethod
    def from_estimator(
        cls,
        imputer: Estimator,
        X: Table,
        *,
        columns: str | list[str | int] | None = None,
        group: Hashable = None,
        confidence_level: float = 0.9,
        ax: Canvas = None,
    ) -> Self:
        """Plot how a fitted :class:`KPCAImputer` fills X.

        ``columns`` are by default the six numeric ones with the most gaps.
        Of a panel, one
        ``group`` is shown: by default the one with the most gaps.
        """
        expect(imputer, "time_", "KPCAImputer")
        bands = imputer.transform_interval(X, confidence_level)
        fills = copy(imputer).set_params(sample_posterior=False).transform(X)
        given = read_columns(X)
        candidates, n, region = with_index(X, given), len(given), None
        time = _time_position(imputer.time_, candidates, n)
        if imputer.group is not None:
            region = find_column(imputer.group, candidates, n, "group")
        indicators = [
            j
            for j, reading in enumerate(imputer.columns_.values())
            if j not in (time, region) and reading == "number"
        ]
        if not indicators:
            raise ValueError("X has no column of numbers to plot.")
        gaps = np.column_stack([_gaps(given[j]) for j in indicators])
        rows, owner, suffix = np.arange(len(gaps)), np.zeros(len(gaps), int), ""
        if region is not None:
            labels = as_labels(candidates[region].values)
            names, owner = np.unique(labels, return_inverse=True)
            neediest = names[np.bincount(owner, gaps.sum(axis=1)).argmax()]
            label = neediest if group is None else as_labels(np.array([group]))[0]
            rows, suffix = rows[labels == label], f" ({label})"
            if not len(rows):
                raise ValueError(f"X has no row of the group {group!r}.")
        times = rows.astype(float)
        if time is not None:
            times = (clock := time_kind(candidates[time])).read(candidates[time])[rows]
            if part := PartOfYear.of(candidates[time], candidates, owner):
                times = times + part.read(candidates)[rows]
            if isinstance(clock, Dates):
                times = (times * 86400).astype("datetime64[s]")
        rows = rows[order := np.argsort(times)]
        counts = gaps[rows].sum(axis=0)
        shown = np.argsort(-counts, kind="stable")[
            : min(np.count_nonzero(counts) or 1, _MAX_PANELS)
        ]
        if columns is not None:
            columns = [columns] if isinstance(columns, str) else columns
            positions = [
                find_column(key, given, len(given), "columns") for key in columns
            ]
            if not set(positions) <= set(indicators):
                raise ValueError(
                    "columns must hold numbers, and not the time or the group."
                )
            shown = np.searchsorted(indicators, positions)
        titles = [f"{given[indicators[k]].name}{suffix}" for k in shown]
        cells = np.ix_(rows, shown)
        values, lower, upper = (_numbers(t, indicators)[cells] for t in (fills, *bands))
        return cls(times[order], values, lower, upper, gaps[cells], titles).plot(ax=ax)

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on one given Axes per column, or within a given one."""
        count = len(self.titles)
        width = next(k for k in (3, 2, 1) if count % k == 0)
        for j, panel in enumerate(self._canvas(ax, count // width, width, 2.6).flat):
            values, gaps = self.values[:, j], self.filled[:, j]
            panel.plot(self.times, values, color="0.75", linewidth=1)
            panel.plot(self.times[~gaps], values[~gaps], ".", label="Observed")
            bands = self.times[gaps], self.lower[gaps, j], self.upper[gaps, j]
            panel.vlines(*bands, color="C1", alpha=0.4, linewidth=5, label="Band")
            panel.plot(self.times[gaps], values[gaps], "x", color="C3", label="Filled")
            panel.set_title(self.titles[j], **literal())
            panel.tick_params(axis="x", labelrotation=30)
        self.ax_.legend()
        return self
