"""From the table that a user has to complete numeric features."""

from functools import cached_property

import numpy as np
from sklearn.preprocessing import OneHotEncoder

from .._columns import Column, as_labels, as_numbers, as_times, codes
from .._impute import KPCAImputer
from .._numerics import Array
from .._numerics.tables import evenly, observed_moments

NUMBER, DATE = "number", "date"
_MAX_CATEGORIES = 30
_IMPUTER_ROWS, _IMPUTER_COLUMNS = 500, 100


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def kind_of(column: Column, rows: Array) -> str | Array:
    """Return NUMBER, DATE, or the sorted labels that occur in these rows."""
    if column.values.dtype == float and not column.categorical:
        return NUMBER
    labels = np.unique(as_labels(column.values[rows]))
    if column.categorical:
        return labels
    if column.holds_dates:
        return DATE
    numeric = np.mean([_is_number(label) for label in labels if label] or [True])
    has_text = any(isinstance(value, str) for value in column.values)
    # A stray word among many numbers is a mistake, which reading the column reports.
    if not has_text or numeric == 1 or (numeric > 0.8 and len(labels) > 10):
        return NUMBER
    try:
        as_times(column)
    except ValueError:
        return labels
    return DATE


def as_table(columns: list[Column], kinds: list[str | Array]) -> Array:
    """Return one number per cell: itself, its day, or its label's code."""
    table = np.empty((len(columns[0].values), len(columns)))
    for j, (column, kind) in enumerate(zip(columns, kinds, strict=True)):
        if isinstance(kind, str):
            table[:, j] = as_times(column) if kind == DATE else as_numbers(column)
        else:
            table[:, j] = codes(as_labels(column.values), kind)
    return table


class Encoder:
    """Expands dates and labels, and fills the gaps. It learns from distinct rows."""

    def __init__(self, table: Array, kinds: list[str | Array]):
        self.labelled = np.array([not isinstance(kind, str) for kind in kinds])
        self.dates = [
            j for j, k in enumerate(kinds) if isinstance(k, str) and k == DATE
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
