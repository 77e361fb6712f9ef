"""Finding the exact linear relations among columns that have gaps and were rounded.

Candidates come from a stepwise regression of each column on the others, and from runs
of neighbouring columns. One is kept if it holds in every row to within rounding, and if
that would be too much luck for the number of relations that could have been tried.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly
from .._core.moments import observed_moments
from .constraints import Identities

_ROWS = 150  # Those that propose candidates. All rows judge them.
_NEIGHBOURS = 40  # The most parts in a run of columns.
_SINGLE = 3e-7  # The relative spacing of float32, through which a table may have gone.
_EXACT = 1e-9  # What sums of floats may miss by, relative to their terms.
_ODDS = np.log(1e4)  # Against any chance relation in a table.
_GAIN = 12.0  # A step that gains less, in twice the log likelihood, completes nothing.
_STACK_CELLS = 2**19


class _Identity(NamedTuple):
    columns: Array
    coefficients: Array
    constant: float
    tolerance: float


def last_digits(X: Array) -> Array:
    """Return the worth of each cell's last digit: 0.01 for 3.14, and 100 for 1200."""
    size = np.abs(np.nan_to_num(X))
    leading = 10 ** np.floor(np.log10(np.where(size > 0, size, 1)))
    worth = _SINGLE * size
    for digits in range(5, -1, -1):
        unit = leading / 10**digits
        worth = np.where(
            np.abs(size - (size / unit).round() * unit) <= _SINGLE / 4 * size,
            unit,
            worth,
        )
    finest = np.min(worth, axis=0, where=size > 0, initial=size.max(initial=0))
    return np.where(size > 0, worth, finest)


def _rounded(values: Array, digits: int) -> Array:
    return np.array([float(f"{value:.{digits}g}") for value in values])


class _Regression(NamedTuple):
    """The first of some columns on the others, in which its coefficient is 1."""

    coefficients: Array
    rest: float  # The sum of the squared residuals.
    without: Array  # What that would be without each of the others.


def _regress(values: Array) -> _Regression:
    Z = values - values.mean(axis=0)
    scale = np.linalg.norm(Z, axis=0)
    Z /= scale
    inverse = np.linalg.pinv(Z[:, 1:])
    found = inverse @ Z[:, 0]
    rest = np.sum((Z[:, 0] - Z[:, 1:] @ found) ** 2)
    without = rest + found**2 / np.sum(inverse**2, axis=1)
    coefficients = np.r_[1, -found * scale[0] / scale[1:]]
    return _Regression(coefficients, rest * scale[0] ** 2, without * scale[0] ** 2)


class _Judge:
    """Holds candidates against the whole table."""

    def __init__(self, X: Array, is_ordered: bool):
        self.X, self.is_ordered = X, is_ordered

    def _complete(self, columns: Array) -> Array:
        values = self.X[:, columns]
        values = values[~np.isnan(values).any(axis=1)]
        is_new = np.diff(values, axis=0, prepend=np.nan).any(axis=1)
        return values[is_new] if self.is_ordered else values

    def fitted(self, columns: Array) -> _Identity | None:
        """Return the relation among those of the columns that the first one needs."""
        while len(columns) > 1:
            values = self._complete(columns)
            if len(values) <= len(columns) or not np.ptp(values, axis=0).all():
                return None
            found, rest, without = _regress(values)
            noise = max(rest / (len(values) - len(columns)), _EXACT**2 * without.max())
            if without.min() - rest > _GAIN * noise:
                tidy = [
                    found.round(),
                    *(_rounded(found, k) for k in (1, 2, 3, 4, 6, 12)),
                ]
                verdicts = (
                    self.given(columns, c, len(columns)) for c in tidy if c.all()
                )
                return next(filter(None, verdicts), None)
            columns = np.delete(columns, 1 + without.argmin())
        return None

    def given(
        self, columns: Array, coefficients: Array, n_choices: int
    ) -> _Identity | None:
        """Return the relation, if it is one. It took so many choices of a column."""
        terms = (values := self._complete(columns)) * coefficients
        if len(values) < 3:
            return None
        sums, digits = terms.sum(axis=1), last_digits(values) * np.abs(coefficients)
        tolerance = digits.sum(axis=1) / 2 * (1 + 1e-6)
        error = _EXACT * np.abs(terms).sum(axis=1)
        if is_exact := (np.abs(sums - np.median(sums)) <= error).all():
            tolerance = np.minimum(100 * error, tolerance)
        low, high = np.max(sums - tolerance), np.min(sums + tolerance)
        is_idle = np.ptp(terms, axis=0) <= max(np.ptp(sums), np.median(tolerance) / 2)
        if low > high or is_idle.any():
            return None
        typical = np.clip(np.median(sums, keepdims=True), low, high)
        roundest = chain([0.0], (_rounded(typical, k)[0] for k in range(1, 18)))
        constant = next(each for each in roundest if low <= each <= high)
        window = np.ptp(sums) * (1 + 2 / len(sums)) + digits.min()
        is_plain = bool((np.abs(coefficients) == 1).all())
        # A long series may be irregular only from one decade to the next.
        strides = 3 ** np.arange(
            1 + np.log(max(len(terms) / 8, 1)) // np.log(3), dtype=int
        )
        luck = max(_luck(terms[::k], is_plain, constant, window) for k in strides)
        if luck < (1 + n_choices) * np.log(2 * self.X.shape[1]) + _ODDS:
            return None
        slack = np.abs(sums - constant).max() + error.max()
        slack = slack if is_exact else max(slack, np.median(tolerance))
        return _Identity(columns, coefficients, constant, float(slack))


def _luck(terms: Array, is_plain: bool, constant: float, window: float) -> float:
    """Return the log odds against every row's sum falling into this window."""
    (n, count), n_free = terms.shape, 1 if is_plain else terms.shape[1]
    if len(np.unique(terms, axis=0)) < n_free + 2 or not np.ptp(terms, axis=0).all():
        return 0.0
    # What the sum would scatter by if a term went its own way. Smooth series are alike
    # by nature, so only their irregular part counts.
    scatter = np.abs(np.diff(terms, 2, axis=0)).mean(axis=0).max() / 2
    if constant in (1, 100) and is_plain and terms.min() >= 0:
        scatter = terms.std(axis=0).max()  # Shares must offset each other's trends.
    elif n > 2 * count or not is_plain:
        without = _regress(terms).without
        scatter = min(
            scatter, np.sqrt((without.max() if is_plain else without.min()) / n)
        )
    luck = (n - n_free) * np.log(max(2.5 * scatter / window, 1))
    if luck and (not constant or np.log10(abs(constant)) % 1 == 0):
        luck += np.log(np.abs(terms).sum(axis=1).mean() / window)
    return luck


def _stepwise(Z: Array, digits: Array, targets: Array, limit: int) -> Iterator[Array]:
    """Yield a target and its inputs, whenever they give it nearly to within rounding.

    Each input is judged on the rows that have it and all that were taken before.
    """
    seen, p = ~np.isnan(Z.T) * 1.0, Z.shape[1]
    Z, chosen = np.nan_to_num(Z.T), targets[:, None]
    for size in range(1, limit + 1):
        rows, each = seen[chosen].prod(axis=1), np.arange(len(chosen))
        own = np.concatenate(
            [rows[:, None], Z[chosen[:, ::-1]] * rows[:, None]], axis=1
        )
        # The constant, the inputs, the candidate and the target, in this order.
        old, gram = np.r_[:size, size + 1], np.empty((len(rows), p, size + 2, size + 2))
        products = (own[:, :, None] * own[:, None]).reshape(len(own), -1, len(Z.T))
        gram[:, :, old[:, None], old] = (seen @ products.transpose(0, 2, 1)).reshape(
            len(own), p, size + 1, size + 1
        )
        gram[:, :, size, old] = gram[:, :, old, size] = Z @ own.transpose(0, 2, 1)
        gram[:, :, size, size] = rows @ (Z * Z).T
        freedom = gram[:, :, 0, 0] - size - 1
        gram += 1e-12 * len(Z.T) * np.eye(size + 2)
        factor = np.linalg.cholesky(gram)
        rest, explained = factor[:, :, -1, -1] ** 2, factor[:, :, -1, -2] ** 2
        gain = np.log1p(explained / rest) * (freedom - 1)
        gain[each[:, None], chosen] = 0
        best = gain.argmax(axis=1)
        gram, gain, rest = gram[each, best], gain[each, best], rest[each, best]
        slopes = np.linalg.solve(gram[:, :-1, :-1], gram[:, :-1, -1:])[:, 1:, 0]
        chosen = np.column_stack([chosen, best])
        inputs = np.column_stack([chosen[:, -2:0:-1], best])
        rounding = digits[chosen[:, 0]] ** 2 + np.sum((slopes * digits[inputs]) ** 2, 1)
        is_near = rest < gram[:, 0, 0] * (rounding + 1e-10 * size)
        yield from chosen[is_near & (gain > _GAIN)]
        is_done = rest < gram[:, 0, 0] * 1e-10 * size
        if not len(chosen := chosen[(gain > 0.5) & ~is_done]):
            return


def _runs(X: Array, digits: Array) -> Iterator[tuple[Array, Array]]:
    """Yield neighbours that sum to a constant, or to the first or the last of them."""
    values = np.nan_to_num(X)
    start = np.zeros((3, len(X), 1))
    totals = np.concatenate([start, np.cumsum([values, digits, np.isnan(X)], 2)], 2)
    for count in range(3, min(X.shape[1], _NEIGHBOURS + 1) + 1):
        sums, slack, gaps = totals[:, :, count:] - totals[:, :, :-count]
        ends = 0, 2 * values[:, : 1 - count], 2 * values[:, count - 1 :]
        sums, whole = np.array([sums - end for end in ends]), gaps == 0
        low = np.max(sums - slack, axis=1, where=whole, initial=-np.inf)
        high = np.min(sums + slack, axis=1, where=whole, initial=np.inf)
        for total, first in np.argwhere((low <= high) & (whole.sum(axis=0) > 2)):
            coefficients = np.ones(count)
            coefficients[[0, -1]] -= 2 * (total == np.array([1, 2]))
            yield first + np.arange(count), coefficients


def find_identities(X: Array, eligible: Array, is_ordered: bool) -> Identities:
    """Return independent relations among the eligible columns, the shortest first.

    If the rows are in order of time, one that repeats the last is no further evidence.
    """
    units = observed_moments(X)
    own = np.flatnonzero(eligible & (units.scale > 0))
    judge, found = _Judge(X[:, own], is_ordered), []
    rows = evenly(len(X), 10 * _ROWS)
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    rows = rows[np.isnan(judge.X[rows]).sum(axis=1).argsort(kind="stable")[:_ROWS]]
    sample, scale = judge.X[rows], units.scale[own]
    if len(own) > 1:
        digits = last_digits(sample)
        found += [judge.given(*run, n_choices=1) for run in _runs(sample, digits)]
        Z, tried = (sample - units.mean[own]) / scale, set()
        typical = np.median(digits, axis=0) / scale
        limit = min(len(own) - 1, max(10, 700 // len(own)))  # Of a relation's inputs.
        n_chunks = 1 + len(own) * max(len(own), len(Z)) * limit**2 // _STACK_CELLS
        for targets in np.array_split(np.arange(len(own)), min(n_chunks, len(own))):
            for columns in _stepwise(Z, typical, targets, limit):
                if (key := frozenset(columns.tolist())) not in tried:
                    tried.add(key)
                    found.append(judge.fitted(columns))
    return _independent(list(filter(None, found)), own, units.scale)


def _independent(found: list[_Identity], own: Array, scale: Array) -> Identities:
    A, kept = np.zeros((0, len(scale))), []
    for each in sorted(
        found, key=lambda i: ((i.coefficients % 1).any(), len(i.columns))
    ):
        row = np.zeros(len(scale))
        signs = np.sign(each.coefficients)
        sign = np.sign(signs.sum()) or signs[each.columns.argmin()]
        row[own[each.columns]] = sign * each.coefficients
        weights = np.linalg.lstsq((A * scale).T, row * scale, rcond=None)[0]
        is_new = (
            np.abs((row - weights @ A) * scale)
            > 0.01 * np.abs(row * scale)[row != 0].min()
        )
        if is_new.any():
            A = np.vstack([A, row])
            kept.append([sign * each.constant + 0.0, each.tolerance])
    return Identities(A, *np.reshape(kept, (-1, 2)).T)
