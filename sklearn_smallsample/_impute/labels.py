"""Columns of labels as 0/1 dummies, on which the methods of filling work."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._core import Array
from .._core.records import stored

_LEVELS = 40  # Rarer labels than the commonest so many are never filled in.


@stored("imputer.dummies")
class Dummies(NamedTuple):
    """For each column of the wide table, its variable, and a label's code or NaN."""

    variables: Array
    codes: Array
    others: Array  # Where a variable has one dummy, the code that its 0 stands for.

    @classmethod
    def of(cls, X: Array, is_label: Array) -> Dummies:
        """Take a table in which labels are codes."""
        codes, others = [], np.zeros(X.shape[1])
        for j, column in enumerate(X.T):
            own = np.full(1, np.nan)
            if is_label[j] and (seen := ~np.isnan(column)).any():
                own, counts = np.unique(column[seen], return_counts=True)
                own = own[np.argsort(-counts, kind="stable")[:_LEVELS]]
                others[j] = own.min()
                own = own.max(keepdims=True) if len(own) == 2 else own
            codes.append(own)
        variables = np.repeat(np.arange(X.shape[1]), list(map(len, codes)))
        return cls(variables, np.concatenate([[], *codes]), others)

    @property
    def is_number(self) -> Array:
        """A mask of the wide table's columns."""
        return np.isnan(self.codes)

    def independent(self) -> Array:
        """Return the wide table's columns, less one where a label's sum to 1."""
        return np.concatenate([block[len(block) > 1 :] for block in self.blocks()])

    def blocks(self) -> list[Array]:
        """Return the wide table's columns, by variable."""
        starts = 1 + np.flatnonzero(np.diff(self.variables))
        return np.split(np.arange(len(self.codes)), starts)

    def widen(self, X: Array) -> Array:
        """Return the wide table, in which a label without a dummy is a gap."""
        wide = X.take(self.variables, axis=1)
        for j, own in self._labels():
            marks = wide[:, own] == self.codes[own]
            is_known = marks.any(axis=1) | (X[:, j] == self.others[j])
            wide[:, own] = np.where(is_known[:, None], marks, np.nan)
        return wide

    def _labels(self) -> Iterator[tuple[int, Array]]:
        for j in np.unique(self.variables[~self.is_number]):
            yield j, self.variables == j

    @property
    def has_order(self) -> Array:
        """A mask of the wide table's numbers, and of its choices between two labels."""
        return np.bincount(self.variables)[self.variables] == 1

    def first(self, wide: Array) -> Array:
        """Return each variable's first column."""
        return wide[..., np.flatnonzero(np.diff(self.variables, prepend=-1))]

    def narrow(self, wide: Array) -> Array:
        """Return the numbers, and the codes of the likeliest labels."""
        X = self.first(wide)
        for j, own in self._labels():
            X[..., j] = self.codes[own][wide[..., own].argmax(axis=-1)]
            if own.sum() == 1:
                X[..., j][wide[..., own.argmax()] <= 0.5] = self.others[j]
        return X


def draw_dummies(
    signal: Array, noise: Array, shares: Array, rng: np.random.Generator
) -> Array:
    """Draw one variable's dummies, which are the last axis, from their regressions.

    Least squares on a dummy gives the direction of linear discriminant analysis,
    and its noise gives the slope of the log odds (Hastie et al., 2009, exercise 4.2).
    """
    shares = shares.clip(1e-9, 1 - 1e-9)
    explained = np.maximum(1 - noise / (shares * (1 - shares)), 0)
    odds = logit(shares) + (signal - shares - explained * (0.5 - shares)) / noise
    if len(shares) == 1:
        return 1.0 * (rng.random(odds.shape) < expit(odds))
    keys = rng.gumbel(size=odds.shape) - np.logaddexp(0, -odds)
    return np.eye(len(shares))[keys.argmax(axis=-1)]
