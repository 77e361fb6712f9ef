"""Accumulated local effects: a column is moved only between neighbouring values."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from .._blend.estimator import BlendEstimator
from .._core import Array
from .._core.arrays import block_means, evenly
from .._core.dataset import Dataset
from .._core.records import stored
from .._gp.process import Process
from .._lssvr.estimator import LSSVR
from .._table.kinds import Dates, Ignored, Kind, Labels
from .subject import Subject, subject_of
from .surface import MAX_ROWS, Coordinates, Surface, unordered_labels

_VALUES = 17  # The most points on a curve.
_MOVES = 600  # The most rows that are moved, unless there are more steps than that.


class Effect(NamedTuple):
    """How the prediction changes with one column, around its average over the rows.

    With several outputs, or over two classes, the last three have a column for each.
    Of two classes they are for the second.

    Attributes
    ----------
    values : ndarray
        Numbers, dates or durations that span the column, or its labels.
    effect : ndarray
        The effect at each value, in the units of y or in probability.
    low : ndarray
        The lower end of its band.
    high : ndarray
        The upper end.
    """

    values: Array
    effect: Array
    low: Array
    high: Array


def _by_likeness(codes: Array, others: Array) -> Array:
    """Order the labels so that neighbours have like rows."""
    levels, label = np.unique(codes, return_inverse=True)
    means = block_means(np.c_[others, 0 * codes], label, np.ones(len(codes)))
    scores = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0][:, 0]
    return levels[np.argsort(scores.round(9), kind="stable")]


def _as_given(values: Array, kind: Kind, was: str) -> Array:
    if was == "boolean":
        return values.astype(bool)
    if was == "duration":
        return (values * 86400e3).round().astype(np.int64).astype("timedelta64[ms]")
    if isinstance(kind, Labels):
        return np.array(kind.labels, dtype=object)[values.astype(int)]
    if isinstance(kind, Dates):
        return (values * 86400).round().astype(np.int64).astype("datetime64[s]")
    return values


class _Path(NamedTuple):
    """Some of a column's values in order, and where each row lies among them."""

    values: Array
    positions: Array

    def moves(self) -> tuple[Array, Array]:
        """Return steps from one value to the next, each with a row that lies on it."""
        most = max(_MOVES // (len(self.values) - 1), 1)
        rows = [
            np.flatnonzero(np.abs(self.positions - k - 0.5) <= 0.5)
            for k in range(len(self.values) - 1)
        ]
        rows = [own[evenly(len(own), most)] for own in rows]
        steps = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        return steps, np.concatenate(rows)

    def accumulation(self, weights: Array) -> Array:
        """Return the matrix from the steps' rises to effects that average 0."""
        steps = np.arange(len(self.values) - 1)
        climbed = np.average((self.positions[:, None] - steps).clip(0, 1), 0, weights)
        return np.tri(len(self.values), len(steps), -1) - climbed


@stored("effects")
@dataclass(frozen=True, eq=False)
class Effects:
    """Works out a fitted estimator's effects as they are asked for."""

    estimator: BlendEstimator | LSSVR

    @cached_property
    def subject(self) -> Subject:
        """The estimator's columns."""
        return subject_of(self.estimator)

    @cached_property
    def _rows(self) -> Dataset:
        rows = self.subject.rows(trusts_all=False)
        return rows.take(np.sort(rows.sample(MAX_ROWS)))

    @cached_property
    def _coordinates(self) -> Coordinates:
        return Coordinates.of(self.subject.schema, self._rows.X)

    @cached_property
    def outputs(self) -> dict[int, str]:
        """The predicted columns that effects are given for, with their names."""
        if len(classes := getattr(self.estimator, "classes_", ())):
            return {
                k: f"P({c})" for k, c in enumerate(classes) if k or len(classes) > 2
            }
        count = self.subject.given.Y.shape[1]
        return {k: f"output {k}" if count > 1 else "y" for k in range(count)}

    @cached_property
    def _processes(self) -> list[Process]:
        rows = map(self._rows.output, self.outputs)
        return [Surface.of(each, self._coordinates).process for each in rows]

    def _path(self, rows: Dataset, j: int) -> _Path:
        x, schema = rows.X[:, j], self.subject.schema
        if j in unordered_labels(schema):
            coordinates = self._coordinates
            Z, n_numbers = coordinates.apply(rows.X), coordinates.n_numeric
            marks = [
                rows.X[:, [k]] == np.unique(rows.X[:, k])
                for k in coordinates.labels
                if k != j
            ]
            values = _by_likeness(x, np.hstack([Z[:, :n_numbers], *marks]))
            return _Path(values, values.argsort()[np.sort(values).searchsorted(x)])
        values = np.unique(x)
        if len(values) > _VALUES and not isinstance(schema.kinds[j], Labels):
            quantiles = np.sort(x)[evenly(len(x), _VALUES)]
            values = np.union1d(quantiles, values[evenly(len(values), 5)])
        return _Path(values, np.interp(x, values, np.arange(len(values))))

    def _variance(self, points: Array, functional: Array, effect: Array) -> Array:
        """Return each process's mean square distance from these effects."""
        Z, found = self._coordinates.apply(points), []
        for process, own in zip(self._processes, effect.T, strict=True):
            posterior, k = process.posterior, functional @ process.kernel(Z, process.X)
            prior = (functional @ process.kernel(Z, Z) * functional).sum(axis=1)
            variance = posterior.scale * posterior.variance(k, prior, level=0.0)
            found.append(variance + (k @ process.dual[:, 0] - own) ** 2)
        return np.transpose(found)

    def of(self, j: int, level: float) -> Effect:
        """Return the effect of the column at this position."""
        name, kind = self.subject.names[j], self.subject.schema.kinds[j]
        if isinstance(kind, Ignored):
            raise ValueError(
                f"Column {name!r} has no effect: it was {kind.description}."
            )
        rows = self._rows.take(np.flatnonzero(~np.isnan(self._rows.X[:, j])))
        if len(values := np.unique(rows.X[:, j])) < 2:
            if j not in self._coordinates.flagged:
                raise ValueError(f"Column {name!r} has no effect: it never varied.")
            # Such as ticks among blanks, where the gaps have all the effect.
            none = np.zeros((1, len(self.outputs)))
            values = _as_given(values, kind, self.subject.were[j])
            return self._banded(values, none, none, rows, level)
        steps, moved = (path := self._path(rows, j)).moves()
        points = np.tile(rows.X[moved], (2, 1))
        points[:, j] = path.values[np.r_[steps, steps + 1]]
        before, after = np.split(self._predict(points), 2)
        shares = rows.weights[moved] / np.bincount(steps, rows.weights[moved])[steps]
        each = path.accumulation(rows.weights)[:, steps] * shares
        effect = each @ (after - before)
        rises = block_means(after - before, steps, shares)
        # Where columns interact, the rise also depends on which rows lie on a step.
        variance = each**2 @ (after - before - rises[steps]) ** 2
        variance += self._variance(points, np.hstack([-each, each]), effect)
        order = path.values.argsort()
        values = _as_given(path.values[order], kind, self.subject.were[j])
        return self._banded(values, effect[order], variance[order], rows, level)

    def of_gap(self, j: int, level: float) -> Effect | None:
        """Return how the predictions for the rows with a value move without it."""
        if j not in self._coordinates.flagged:
            return None
        is_known = ~np.isnan(self._rows.X[:, j])
        rows = self._rows.take(np.flatnonzero(is_known))
        rows = rows.take(evenly(len(rows), _MOVES))
        points, shares = np.tile(rows.X, (2, 1)), rows.weights / rows.weights.sum()
        points[len(rows) :, j] = np.nan
        functional = np.r_[-shares, shares][None]
        known, hidden = np.split(self._predict(points), 2)
        effect = shares[None] @ (hidden - known)
        # A few gaps may hide unusual values by chance.
        variance = shares @ (hidden - known - effect) ** 2 / np.sum(~is_known)
        variance = variance + self._variance(points, functional, effect)
        return self._banded(np.array([np.nan]), effect, variance, rows, level)

    def _predict(self, points: Array) -> Array:
        return self.subject.predict(points)[:, [*self.outputs]]

    def _banded(
        self, values: Array, effect: Array, variance: Array, rows: Dataset, level: float
    ) -> Effect:
        reach = stdtrit(max(rows.n_blocks - 1, 1), (1 + level) / 2) * np.sqrt(variance)
        most = 1 if hasattr(self.estimator, "classes_") else np.inf
        parts = np.clip([effect, effect - reach, effect + reach], -most, most)
        return Effect(values, *(parts if len(self.outputs) > 1 else parts[..., 0]))
