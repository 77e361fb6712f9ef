"""The steps of a time axis, and the seasons that the calendar or the values show."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import next_fast_len, rfft

from .._core import Array
from .._core.arrays import evenly, reciprocal
from .._core.records import stored
from .._table.expansion import YEAR

type Season = str | float | None
_CYCLES = 1.0, 7.0, YEAR  # In days.
_SNAP = 0.2  # Of a step. Months and rounded fractions of years are uneven by less.
_LONGEST = 366  # The longest period that is sought in the values.
_SPARSEST = 10  # Steps for each time, past which a spectrum says little.
_SERIES = 2000  # The most that are looked at.
_HARMONICS = 6
_BACKGROUND = 17  # The frequencies whose median is the background of the middle one.


@stored("imputer.grid")
class Grid(NamedTuple):
    """Equal steps, onto which times that are nearly even get moved."""

    origin: float
    step: float
    is_even: bool

    @classmethod
    def of(cls, times: Array) -> Grid:
        """Take times that count the median step."""
        times = np.unique(times)
        if len(apart := np.diff(times)) and apart.min() > 0.2:
            rough = apart[apart < 1.5 * apart.min()].mean()
            step = np.ptp(times) / np.sum((apart / rough).round())
            grid = cls(float(times[len(times) // 2]), float(step), True)
            if not (grid.steps(times) % 1).any():
                return grid
        return cls(0.0, 1.0, False)

    def steps(self, times: Array) -> Array:
        """Return the times in steps."""
        steps = (times - self.origin) / self.step
        is_near = self.is_even & (np.abs(steps - steps.round()) < _SNAP)
        return np.where(is_near, steps.round(), steps)

    def apply(self, index: Array) -> Array:
        """Return a time index in steps."""
        return np.column_stack([self.steps(index[:, 0]), index[:, 1]])


def _changes(X: Array, index: Array) -> Array:
    """Return each column's changes from step to step, summed over the groups."""
    values = np.log(X, out=X.copy(), where=np.fmin.reduce(X) > 0)
    times = index[:, 0] - index[:, 0].min()
    changes = np.zeros((X.shape[1], int(times.max()) + 1))
    groups = np.split(np.arange(len(X)), 1 + np.flatnonzero(np.diff(index[:, 1])))
    for g in evenly(len(groups), 1 + _SERIES // X.shape[1]):
        for j, series in enumerate(values[groups[g]].T):
            if len(at := times[groups[g]][seen := ~np.isnan(series)]) > 2:
                steps = np.arange(int(at[0]), int(at[-1]) + 1)
                found = np.diff(np.interp(steps, at, series[seen]))
                found -= found.mean() if len(found) else 0
                size = np.abs(found).sum() / max(len(found), 1)
                is_curved = size > 1e-9 * np.ptp(series[seen])
                changes[j, steps[1:]] += found * reciprocal(size) * is_curved
    return changes


def _evidence(
    changes: Array, periods: Array, freedom: float = _BACKGROUND / 2
) -> Array:
    """Return the log odds that each column has a season of each period.

    ``freedom`` is how many frequencies' worth is known of the background.
    """
    n = changes.shape[1]
    size = next_fast_len(8 * n)
    window = min(_BACKGROUND, n // 2 | 1)
    freedom = min(freedom, n / 4)
    orders = np.arange(1, _HARMONICS + 1)[:, None]
    frequencies = np.minimum(orders / periods, 0.5)
    odds = []
    # SciPy 1.15's median filter corrupts memory on a series as short as its window.
    spectra = np.pad(
        np.abs(rfft(changes)) ** 2, [(0, 0), (window // 2,) * 2], "reflect"
    )
    for series, spectrum in zip(changes, spectra, strict=True):
        background = np.sort(sliding_window_view(spectrum, window))[:, window // 2]
        background += 1e-9 * (series @ series) + 1e-300
        power = np.abs(rfft(series, size)[(frequencies * size).astype(int)]) ** 2
        ratio = np.log(2) * power / background[(frequencies * n).astype(int)]
        # Without a season the ratio is exponential, but for its background's error.
        surprise = freedom * np.log1p(ratio / freedom)
        each = np.logaddexp(np.log(0.5), np.log(0.05) + 0.9 * surprise)
        odds.append(np.sum(each, axis=0, where=2 * orders <= periods))
    return np.array(odds)


def find_periods(X: Array, index: Array, season: Season, days: float) -> list[float]:
    """Return the seasons' periods in steps. ``days`` is a step's length, or else 0."""
    if not isinstance(season, str):
        weekdays = len(np.unique(index[:, 0] % 7)) if abs(days - 1) < 1e-6 else 0
        # The steps are days of the calendar, so a week of five working days has seven.
        return [] if season is None else [7.0 if season == weekdays else float(season)]
    span = np.ptp(index[:, 0]) + 1
    is_dense = span < _SPARSEST * len(np.unique(index[:, 0]))
    if not days:
        periods = np.arange(2.0, min(span / 3, _LONGEST) + 0.01)
        if not (is_dense and len(periods)):
            return []
        odds = _evidence(changes := _changes(X, index), periods)
        if not (has_one := odds.max(axis=1) > np.log(odds.size) + 2).any():
            return []
        # Caution would blur the difference between 12 steps and a third of 37.
        odds = _evidence(changes[has_one], periods, np.inf).sum(axis=0)
        return [float(periods[np.argmax(odds - np.log(periods))])]
    periods = np.array(_CYCLES) / days
    is_whole = np.abs(periods - periods.round()) < np.where(periods < 25, 0.3, 1e-6)
    periods = np.where(is_whole, periods.round(), periods)
    periods = periods[(periods >= 2) & (periods < span - 1)]
    is_taken = (span < 4 * periods) | (not is_dense)  # Too little to tell by.
    if not is_taken.all():
        odds = _evidence(_changes(X, index), periods)
        is_taken |= odds.max(axis=0) > np.log(len(odds))
    return periods[is_taken].tolist()
