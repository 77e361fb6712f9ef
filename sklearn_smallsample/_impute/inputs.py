"""Which cells each column is regressed on: of its own row, and of the next and last."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.records import stored
from .constraints import Constraints
from .estimate import Estimate
from .time_index import entry_keys

_NEAR = 0.25  # Of a step: how far off its time a neighbouring row may be.
_WITH_NEIGHBOURS = 0.5  # The least share of rows, for lags to be of use.


def neighbours_of(index: Array, known: Array) -> Array:
    """Return the known rows a step before and after each entry; -1 for none."""
    keys = entry_keys(known)
    wanted = entry_keys(index)[:, None] + np.array([-1j, 1j])
    found = np.searchsorted(keys, wanted - 1j * _NEAR).clip(max=len(keys) - 1)
    return np.where(np.abs(keys[found] - wanted) <= _NEAR, found, -1)


class Source(NamedTuple):
    """Some rows, and the known rows among which their neighbours are.

    Each is a table of means above one of variances, in a member's units.
    """

    cells: Array
    known: Array
    neighbours: Array


@stored("imputer.inputs")
class Inputs(NamedTuple):
    """A row for each column to fill. Those that are ``lagged`` come last."""

    columns: Array  # With -1 to give all rows one length.
    sides: (
        Array  # Of the lagged inputs: 0 for the step before, and 1 for the one after.
    )
    drift: Array  # Of each column, in a step.

    @classmethod
    def none(cls, n_columns: int) -> Inputs:
        """Return those of a plain member."""
        empty = np.empty((n_columns, 0), int)
        return cls(empty, empty, np.zeros(n_columns))

    @property
    def n_own(self) -> int:
        """How many are of a cell's own row."""
        return self.columns.shape[1] - self.sides.shape[1]

    def gather(
        self, targets: Array, source: Source, rows: Array, spare: int
    ) -> Estimate:
        """Return each target's inputs at its rows, or at the one list of rows.

        Spare columns of zeros follow the means, and one goes before the variances.
        """
        from .gathering import gather

        count, k = len(targets), self.columns.shape[1]
        found = Estimate(
            *(np.zeros((count, rows.shape[1], k + more)) for more in (spare, 1))
        )
        if k:
            own = self.columns[targets], self.sides[targets], self.drift
            gather(*source, rows.repeat(count // len(rows), axis=0), *own, *found)
        return found


def _unit_columns(Z: Array) -> Array:
    Z = Z - Z.sum(axis=0) / max(len(Z), 1)
    size = np.linalg.norm(Z, axis=0)
    return Z * reciprocal(size * (size > 1e-9))


class Relations(NamedTuple):
    """How strongly columns go with each other, now and a step apart."""

    correlation: Array  # Of their changes, if there is a time axis.
    strength: Array
    lagged: Array  # Squared partial correlations with the step before, and then after.
    drift: Array

    @classmethod
    def of(cls, Z: Array, index: Array) -> Relations:
        """Measure them on completed rows that are sorted by group and time."""
        levels, p = _unit_columns(Z), Z.shape[1]
        correlation, lagged, drift = levels.T @ levels, np.empty((p, 0)), np.zeros(p)
        elapsed, other_group = np.diff(index, axis=0).T
        if not len(later := 1 + np.flatnonzero((elapsed > 0) & (other_group == 0))):
            return cls(correlation, correlation**2, lagged, drift)
        changes = Z[later] - Z[later - 1]
        drift = changes.sum(axis=0) / elapsed[later - 1].sum()
        changes = _unit_columns(changes - drift * elapsed[later - 1, None])
        now = changes.T @ changes
        if np.mean(neighbours_of(index, index) >= 0) > _WITH_NEIGHBOURS:
            before = changes[1:].T @ (changes[:-1] * (np.diff(later) == 1)[:, None])
            own = before.diagonal()
            room = (1.001 - now**2) * (1.001 - own**2)
            lagged = np.hstack(
                [(R - now * own) ** 2 / room for R in (before, before.T)]
            )
        return cls(now, now**2 + correlation**2 / 2, lagged, drift)

    def choose(self, allowed: Array, n_own: int, n_lagged: int) -> Inputs:
        """Return the strongest inputs among those that each column is allowed."""

        def strongest(strength: Array, count: int) -> Array:
            mask = np.tile(allowed, strength.shape[1] // len(allowed))
            # Rounded, so that ties fall the same way in any units.
            order = np.where(mask, -strength.round(9), 1).argsort(kind="stable")
            return order[:, : min(count, mask.sum(axis=1).max())]

        sides, lagged = np.divmod(strongest(self.lagged, n_lagged), len(allowed))
        columns = np.hstack([strongest(self.strength, n_own), lagged])
        is_used = np.take_along_axis(allowed, columns, axis=1)
        return Inputs(np.where(is_used, columns, -1), sides, self.drift)


def allowed_inputs(variables: Array, constraints: Constraints) -> Array:
    """Return a mask of the columns that each may be regressed on.

    Totals and parts do not see each other, or they would learn only the identity.
    """
    is_tied = constraints.identities.is_tied
    is_total = np.outer(is_tied & ~constraints.pivots, constraints.pivots)
    is_part = np.outer(constraints.pivots, is_tied)
    return (variables[:, None] != variables) & ~is_total & ~is_part
