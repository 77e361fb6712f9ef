"""How far a row is from the training rows, in the directions in which they vary."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly, in_batches
from .._core.dataset import Dataset
from .._core.folds import Folds, Split
from .._core.moments import Scaling, moments
from .._gp.profiles import RBF

_NEAR = 0.1  # Within a tenth of an SD, no row is far.
_FOREIGN = 1.5  # Further than any held-out row.
_STRAY = 2.0  # A held-out row so far beyond nine tenths of them sets no standard.
_ROWS, _FOLDS = 1000, 10  # More rows would hardly change a share.
# The least variance that a direction is granted. Held-out rows choose among these.
_FLOORS = np.geomspace(1e-6, 10, 15)


class _Axes(NamedTuple):
    """The principal axes of some rows."""

    centre: Array
    axes: Array
    variances: Array

    @classmethod
    def of(cls, Z: Array) -> _Axes:
        _, sizes, axes = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)
        return cls(Z.mean(axis=0), axes, sizes**2 / len(Z))

    def scores(self, Z: Array) -> Array:
        """Return the coordinates along the axes, then the distance from them all."""
        along = (Z - self.centre) @ self.axes.T
        rest = np.linalg.norm(Z - self.centre - along @ self.axes, axis=1)
        return np.column_stack([along, rest])

    def misfit(self, Z: Array) -> Array:
        """Return minus the rows' log likelihood under each floor, with heavy tails."""
        variances, p = np.append(self.variances, 0) + _FLOORS[:, None], Z.shape[1]
        volume = np.log(variances[:, :-1]).sum(axis=1)
        volume += (p - len(self.axes)) * np.log(_FLOORS)
        squares = self.scores(Z) ** 2 @ (1 / variances).T
        return (volume + (p + 5) * np.log1p(squares / 5)).sum(axis=0)

    def nearest(self, Z: Array, known: Array, floor: float) -> Array:
        """Return the whitened distance from each row to the nearest known one."""
        unit = (np.append(self.variances, 0) + floor) ** -0.5
        points = self.scores(known) * unit

        def squares(rows: Array) -> Array:
            return RBF().geometry(self.scores(rows) * unit, points).min(axis=1)

        found = in_batches(squares, Z, max(len(known), Z.shape[1]))
        return np.sqrt(np.maximum(found, 0)).round(4)


class Novelty(NamedTuple):
    """The training rows, and each one's distance from the rows outside its fold.

    Whitening makes an odd combination of ordinary values as far as an odd value.
    """

    scaling: Scaling
    axes: _Axes
    known: Array
    floor: float
    held_out: Array
    furthest: float  # The greatest usual one, or the gap between a design's cells.

    @classmethod
    def of(cls, data: Dataset) -> Novelty:
        """Learn from rows with blocks."""
        scaling = moments(data.X, data.weights)
        Z, sample = scaling.apply(data.X), data.sample(_ROWS)
        splits = Folds.of(data.divisible()).shuffled(_FOLDS, np.random.default_rng(0))
        splits = splits or [Split(sample, sample)]
        known = [Z[split.train[evenly(len(split.train), _ROWS)]] for split in splits]
        parts = [
            (_Axes.of(rows), rows, split.test)
            for rows, split in zip(known, splits, strict=True)
        ]
        misfit = sum(axes.misfit(Z[test[:_ROWS]]) for axes, _, test in parts)
        floor, held_out = float(_FLOORS[np.argmin(misfit)]), np.zeros(len(Z))
        for axes, rows, test in parts:
            held_out[test] = axes.nearest(Z[test], rows, floor)
        axes = _Axes.of(Z[sample])
        furthest = min(held_out.max(), _STRAY * np.quantile(held_out, 0.9))
        if not np.median(held_out) and len(cells := np.unique(Z[sample], axis=0)) > 1:
            furthest = max(furthest, *axes.nearest(cells[::2], cells[1::2], floor))
        return cls(scaling, axes, Z[sample], floor, held_out, max(furthest, _NEAR))

    def distance(self, X: Array, is_foreign: Array | bool = False) -> Array:
        """Return each row's distance from the nearest training row.

        A row is foreign if it changes what never varied. There is no unit for that.
        """
        nearest = self.axes.nearest(self.scaling.apply(X), self.known, self.floor)
        is_foreign = is_foreign | self.scaling.departs(X)
        return np.maximum(
            nearest, is_foreign * _FOREIGN * max(self.furthest, self.held_out.max())
        )

    def share(self, distance: Array) -> Array:
        """Return the share of the held-out rows that were nearer."""
        return np.searchsorted(np.sort(self.held_out), distance) / len(self.held_out)
