"""The experiments that could be run: a table of them, or ranges for each column."""

from collections.abc import Callable, Hashable, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .._core import Array, Table
from .._core.arrays import row_keys
from .._optimize.space import Space
from .._table.columns import as_labels, is_number, read_columns
from .._table.kinds import UNSEEN, Ignored, Labels, Numbers
from .subject import Subject
from .surface import unordered_labels

_LISTED = 20_000  # Up to so many combinations of lists are all tried.
_DRAWS, _LEADERS = 1000, 25
# In quantiles: how far each round strays from the leaders.
_STEPS = 0.15, 0.05, 0.015


def _with_ignored(subject: Subject, X: Table) -> Table:
    """Add the ignored columns that lack: a new experiment has no ID yet."""
    if not nw.dependencies.is_into_dataframe(X):
        return X
    frame = nw.from_native(X, eager_only=True)
    ignored = [subject.names[j] for j in subject.schema.positions(Ignored)]
    lacking = [name for name in ignored if name not in frame.columns]
    if not lacking:
        return X
    frame = frame.with_columns(nw.lit(np.nan).alias(name) for name in lacking)  # type: ignore[arg-type]
    if {*frame.columns} == {*subject.names}:
        frame = frame[:, subject.names]  # type: ignore[index]
    return frame.to_native()


def read_candidates(subject: Subject, X: Table) -> Array:
    """Read the rows, and give each label that the fit never saw a code of its own."""
    X = _with_ignored(subject, X)
    table, unordered = subject.read(X), unordered_labels(subject.schema)
    new = [j for j in unordered if (table[:, j] == UNSEEN).any()]
    columns = read_columns(X) if new else []
    for j in new:
        is_new = table[:, j] == UNSEEN
        labels = [label.strip() for label in as_labels(columns[j].values[is_new])]
        table[is_new, j] = UNSEEN - 1 - np.unique(labels, return_inverse=True)[1]
    for j in set(subject.schema.positions(Labels)) - set(unordered):
        table[table[:, j] == UNSEEN, j] = np.nan  # It has no place in the order.
    return table


def distinct(table: Array) -> Array:
    """Return the position of the first of each kind of row."""
    keys = row_keys(np.nan_to_num(table, nan=np.inf))
    return np.sort(np.unique(keys, return_index=True)[1])


def _tidied(cells: list[object]) -> list[object]:
    """Give a list of whole numbers and fractions one type."""
    if not (all(map(is_number, cells)) and any(isinstance(c, float) for c in cells)):
        return cells
    return np.array(cells, dtype=float).tolist()


def _check_names(given: Mapping[Hashable, Table], subject: Subject) -> None:
    kinds = dict(zip(subject.names, subject.schema.kinds, strict=True))
    needed = [name for name, kind in kinds.items() if not isinstance(kind, Ignored)]
    faults = {
        "lacks": [name for name in needed if name not in given],
        "has": [name for name in given if name not in kinds],
    }
    if found := [f"{verb} {names}" for verb, names in faults.items() if names]:
        raise ValueError(
            "candidates must give a list or a distribution for each column of X, "
            f"but {' and '.join(found)}."
        )


def _range(column: Hashable, values: Table, subject: Subject) -> Table:
    """Return a list, or a distribution that suits the column."""
    name, j = f"candidates[{column!r}]", subject.names.index(column)
    kind = subject.schema.kinds[j]
    what = subject.were[j] or kind.description
    if isinstance(kind, Numbers) and kind.unit == "%":
        what = "percentages, such as '30%'. For a range, fit on plain numbers"
    if hasattr(values, "rvs"):
        # Labels may be whole numbers, which a discrete distribution can draw.
        if what != "number" and (what != "label" or hasattr(values, "pdf")):
            raise ValueError(
                f"{name} needs a list, since the column is read as {what}."
            )
        return values
    if values is None and not isinstance(kind, Ignored):
        raise ValueError(f"{name} needs a distribution, a list or a value, got None.")
    is_pair = isinstance(values, tuple) and len(values) == 2
    if is_pair and not any(isinstance(each, str) for each in values):
        raise ValueError(
            f"{name} is a pair, which could be a range or two values. Give "
            "scipy.stats.uniform(low, high - low), or a list."
        )
    return values if np.iterable(values) and not isinstance(values, str) else [values]


class Ranges(NamedTuple):
    """Turns points of the unit cube into tables like the one that was fitted."""

    space: Space
    names: list[Hashable]
    library: str  # That of the fitted DataFrame, or "" for an array.
    sizes: list[int]  # Of each axis's list, or 0 for a distribution.

    @classmethod
    def of(
        cls,
        given: Mapping[Hashable, Table],
        subject: Subject,
        library: str,
        rng: np.random.Generator,
    ) -> Ranges:
        """Check that there is a range for each column that the model reads."""
        _check_names(given, subject)
        given = {name: _range(name, values, subject) for name, values in given.items()}
        space = Space(given, rng, is_closed=True)  # type: ignore[arg-type]
        sizes = [len(getattr(axis, "values", ())) for axis in space.grids[0].values()]
        return cls(space, subject.names, library, sizes)

    def first_points(self, rng: np.random.Generator, count: int) -> Array:
        """Return every combination of short lists, or else points at random."""
        if self.is_listed:
            return (np.array([*product(*map(range, self.sizes))]) + 0.5) / self.sizes
        return rng.random((_DRAWS + 3 * count, self.space.n_dimensions))

    @property
    def is_listed(self) -> bool:
        """Whether the first points are all that there are."""
        return 0 < prod(self.sizes) <= _LISTED

    def _near(self, points: Array, step: float, rng: np.random.Generator) -> Array:
        """Return points around the first few, some with a coordinate drawn anew."""
        moved = points[:_LEADERS].repeat(_DRAWS // (2 * _LEADERS), axis=0)
        moved = moved + step * rng.normal(size=moved.shape)
        is_fresh = rng.random(moved.shape) < step
        return np.where(is_fresh, rng.random(moved.shape), moved).clip(0, 1)

    def refined(
        self, points: Array, ranked: Callable[[Table], Array], rng: np.random.Generator
    ) -> Array:
        """Add rounds of points, ever nearer to those that rank first."""
        for step in () if self.is_listed else _STEPS:
            leaders = points[ranked(self.table(points))]
            points = np.vstack([points, self._near(leaders, step, rng)])
        return points

    def table(self, points: Array) -> Table:
        """Return the rows at these points. A column that is ignored may be empty."""
        settings: list[Table] = [each.candidate for each in self.space.settings(points)]
        cells = {
            name: _tidied([each.get(name) for each in settings]) for name in self.names
        }
        if self.library:
            return nw.from_dict(cells, backend=self.library).to_native()  # type: ignore[arg-type]
        rows = np.array([*cells.values()], dtype=object).T
        is_numeric = all(
            isinstance(cell, int | float | np.number) for cell in rows.flat
        )
        return rows.astype(float) if is_numeric else rows
