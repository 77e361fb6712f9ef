"""From the table that a user has to complete numeric features."""

import re
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property

import numpy as np
from sklearn.preprocessing import OneHotEncoder

from .._columns import Column, as_labels, as_numbers, as_times, codes
from .._impute import KPCAImputer
from .._numerics import Array
from .._numerics.tables import evenly, observed_moments

NUMBER, DATE, EMPTY = "number", "date", "empty"
_FORMATTED = re.compile(r"[-+\d\s,./:%$€£¥]+")
_MAX_CATEGORIES = 30
_IMPUTER_ROWS, _IMPUTER_COLUMNS = 500, 100


def _read(column: Column, kind: str) -> Array:
    if kind == EMPTY:
        return np.full(len(column.values), np.nan)
    return as_times(column) if kind == DATE else as_numbers(column)


def _read_leniently(column: Column, kind: str) -> Array:
    """Read with NaN for a cell that is not of this kind."""
    with suppress(ValueError):
        return _read(column, kind)
    values = np.full(len(column.values), np.nan)
    for i in range(len(values)):
        with suppress(ValueError):
            values[i] = _read(column._replace(values=column.values[i : i + 1]), kind)[0]
    return values


def kind_of(column: Column, rows: Array) -> tuple[str, bool] | Array:
    """Return these rows' sorted labels, or else a kind and whether it was text."""
    is_float = column.values.dtype == float
    if is_float and not column.categorical and not np.isnan(column.values).all():
        return NUMBER, False
    labels = np.unique(as_labels(column.values[rows]))
    if not any(labels):
        return EMPTY, False
    if column.categorical:
        return labels
    if column.holds_dates:
        return DATE, False
    if not all(isinstance(value, Hashable) for value in column.values):
        return NUMBER, False  # Reading it reports the list or dict in it.
    distinct = column._replace(values=labels[labels != ""].astype(object))
    is_text = any(isinstance(value, str) for value in column.values)
    numeric = np.isfinite(_read_leniently(distinct, NUMBER)).mean()
    # A stray word among many numbers is a mistake, which reading the column reports.
    if numeric == 1 or (numeric > 0.8 and len(labels) > 10):
        return NUMBER, is_text
    if not numeric and np.isfinite(_read_leniently(distinct, DATE)).all():
        return DATE, is_text
    formatted = [str(label) for label in labels if _FORMATTED.fullmatch(label)]
    if len(formatted) > max(10, rows.sum() / 2):
        raise ValueError(
            f"{column.label} holds formatted numbers or dates, such as "
            f"{formatted[0]!r}. Convert them, or make the column categorical."
        )
    return labels


def as_table(columns: list[Column], kinds: list, strict: bool) -> Array:
    """Return one number per cell: itself, its day, or its label's code.

    Unless ``strict``, new words in a column that was always text count as gaps.
    """
    table = np.empty((len(columns[0].values), len(columns)))
    for j, (column, kind) in enumerate(zip(columns, kinds, strict=True)):
        if not isinstance(kind, tuple):
            table[:, j] = codes(as_labels(column.values), kind)
        else:
            read = _read_leniently if kind[1] and not strict else _read
            table[:, j] = read(column, kind[0])
    return table


class Encoder:
    """Expands dates and labels, and fills the gaps. It learns from distinct rows."""

    def __init__(self, table: Array, kinds: list):
        self.labelled = np.array([not isinstance(kind, tuple) for kind in kinds])
        self.dates = [
            j for j, k in enumerate(kinds) if isinstance(k, tuple) and k[0] == DATE
        ]
        self.one_hot = [
            OneHotEncoder(
                sparse_output=False,
                handle_unknown="infrequent_if_exist",
                min_frequency=2,
                max_categories=_MAX_CATEGORIES,
            )
            .set_output(transform="default")
            .fit(column[:, None])
            for column in table.T[self.labelled]
        ]
        # Seasons and weekends count only where the dates are fine enough to have them.
        steps = [np.diff(np.unique(table[:, j])) for j in self.dates]
        self.finest = [np.fmin.reduce(step, initial=np.inf) for step in steps]
        self.flagged = np.isnan(table).sum(axis=0) >= 3
        expanded = self._expand(table)
        self.mean, spread = observed_moments(expanded)
        self.kept = spread > 0
        self.training = expanded[evenly(len(table), _IMPUTER_ROWS)][:, self.kept]

    def _expand(self, table: Array) -> Array:
        parts = [table[:, ~self.labelled], np.isnan(table[:, self.flagged])]
        for days, finest in zip(table.T[self.dates], self.finest, strict=True):
            if finest < 100:
                angle = 2 * np.pi * days / 365.2425
                parts += [np.sin(angle), np.cos(angle)]
            if finest < 7:
                parts.append(np.where(np.isnan(days), np.nan, (days + 3) % 7 >= 5))
        for column, encoder in zip(table.T[self.labelled], self.one_hot, strict=True):
            dummies = encoder.transform(column[:, None])
            dummies[~dummies.any(axis=1)] = np.nan  # An unseen label is an unknown one.
            parts.append(dummies[:, 1:] if dummies.shape[1] == 2 else dummies)
        return np.column_stack(parts)

    @cached_property
    def imputer(self) -> KPCAImputer:
        """Fitted at the first gap, which for many tables never comes."""
        return KPCAImputer(time=None).set_output(transform="default").fit(self.training)

    def features(self, table: Array) -> Array:
        """Return complete features: at least one, even if nothing varies."""
        X = self._expand(table)[:, self.kept]
        if not X.shape[1]:
            return np.zeros((len(X), 1))
        if not (gaps := np.isnan(X)).any():
            return X
        if X.shape[1] > _IMPUTER_COLUMNS:
            return np.where(gaps, self.mean[self.kept], X)
        return self.imputer.transform(X)
