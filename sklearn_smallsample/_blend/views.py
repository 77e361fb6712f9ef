"""The ways in which members see the features."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import evenly
from .._core.records import stored
from .._predictive.warps import InputWarp

_KNOTS = 128  # More would hardly change a rank.


class View(IntEnum):
    """Standardised; unskewed first; or halfway to the standardised ranks."""

    PLAIN, UNSKEWED, RANKED = range(3)


@stored("warp.ranks")
class Ranks(NamedTuple):
    """For each column of over two values, some of them above their standard ranks."""

    columns: list[int]
    knots: list[Array]

    @classmethod
    def of(cls, Z: Array, weights: Array) -> Ranks:
        """Learn from standardised rows."""
        found = cls([], [])
        for j, z in enumerate(Z.T):
            # Values that differ by rounding alone have one rank.
            _, first, codes = np.unique(
                z.round(9), return_index=True, return_inverse=True
            )
            if len(first) > 2:
                shares = np.bincount(codes, weights) / weights.sum()
                ranks = shares.cumsum() - shares / 2 - 0.5
                knots = np.array([z[first], ranks / np.sqrt(shares @ ranks**2)])
                found.columns.append(j)
                found.knots.append(knots[:, evenly(len(first), _KNOTS)].copy())
        return found

    def apply(self, Z: Array) -> Array:
        """Return the mean of each value and its rank, so that far values stay far."""
        mixed = Z.copy(order="F")
        for j, knots in zip(self.columns, self.knots, strict=True):
            mixed[:, j] = np.interp(Z[:, j], knots[0], knots[1])
        mixed += Z
        mixed *= 0.5
        return mixed


@stored("blend.views")
class Views(NamedTuple):
    """What was learned for each view."""

    plain: InputWarp
    unskewed: InputWarp
    ranks: Ranks

    @classmethod
    def of(cls, X: Array, weights: Array) -> Views:
        """Learn from the training rows."""
        plain, unskewed = (InputWarp.of(X, weights, u) for u in (False, True))
        return cls(plain, unskewed, Ranks.of(plain.apply(X), weights))

    def apply(self, X: Array, wanted: set[int]) -> dict[int, Array]:
        """Return the rows in the plain view, and in the others that are wanted."""
        found: dict[int, Array] = {View.PLAIN: self.plain.apply(X)}
        if View.UNSKEWED in wanted:
            found[View.UNSKEWED] = self.unskewed.apply(X)
        if View.RANKED in wanted:
            found[View.RANKED] = self.ranks.apply(found[View.PLAIN])
        return found
