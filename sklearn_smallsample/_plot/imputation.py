"""Observed and filled values over time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._columns import as_labels, as_times, is_numeric
from .._impute.layout import find_column, with_index
from .._numerics import Array
from .canvas import Display, expect, literal

_MAX_PANELS = 6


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
        imputer: Any,
        X: Any,
        *,
        columns: list | None = None,
        group: Any = None,
        confidence_level: float = 0.9,
        ax: Any = None,
    ) -> Self:
        """Plot how a fitted :class:`KPCAImputer` fills X.

        ``columns`` are by default the six with the most gaps. Of a panel, one
        ``group`` is shown: by default the one with the most gaps.
        """
        expect(imputer, "time_", "KPCAImputer")
        given, values, lower, upper, gaps = imputer._bands(X, confidence_level)
        layout, rows, suffix = imputer._layout, np.arange(len(values)), ""
        candidates = with_index(X, given)
        if layout.group is not None:
            labels = as_labels(candidates[layout.group].values)
            names, owner = np.unique(labels, return_inverse=True)
            neediest = names[np.bincount(owner, gaps.sum(axis=1)).argmax()]
            label = neediest if group is None else as_labels(np.array([group]))[0]
            rows, suffix = rows[labels == label], f" ({label})"
            if not len(rows):
                raise ValueError(f"X has no row of the group {group!r}.")
        times = rows.astype(float)
        if layout.time is not None:
            times = as_times(axis := candidates[layout.time])[rows]
            if not is_numeric(axis):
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
            if not set(positions) <= set(layout.indicators):
                raise ValueError("columns cannot name the time or the group.")
            shown = np.searchsorted(layout.indicators, positions)
        titles = [f"{given[layout.indicators[k]].name}{suffix}" for k in shown]
        tables = (table[np.ix_(rows, shown)] for table in (values, lower, upper, gaps))
        return cls(times[order], *tables, titles).plot(ax=ax)  # type: ignore[call-arg]

    def plot(self, ax: Any = None) -> Self:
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
