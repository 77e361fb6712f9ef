"""Extremely randomised trees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.records import stored
from ..views import View
from .base import LOW_VOTE, FittedMember

_FOLDS = 6
_LANES = 16  # Rows that go down a tree side by side, so that their waits overlap.


@stored("member.forest")
class Forest(NamedTuple):
    """Trees as plain arrays of nodes. They see X in single precision."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array  # Left and right in turn. A leaf is its own child.
    value: Array  # One column per output.

    @classmethod
    def of(cls, trees: list[Forest]) -> Forest:
        """Join single trees."""
        roots = np.cumsum([0] + [len(tree.value) for tree in trees[:-1]])
        moved = [
            tree._replace(roots=root[None], children=tree.children + root)
            for tree, root in zip(trees, roots, strict=True)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def predict(self, X: Array) -> Array:
        from .tree_loops import add_leaves

        out, lanes = np.zeros((len(X), self.value.shape[1])), np.empty(_LANES, int)
        add_leaves(np.ascontiguousarray(X, np.float32), *self, lanes, out)
        return out / len(self.roots)


@dataclass(frozen=True)
class ForestMember:
    """In each round, a tree is grown without each fold of the rows."""

    seed: int
    rounds: int = 10
    smallest: int = 4  # Nodes of so many rows are not split.
    view: View = View.PLAIN

    def _tree(
        self, columns: Array, Y: Array, w: Array, rows: Array, state: Array
    ) -> Forest:
        from .tree_loops import grow

        most = 2 * len(rows)
        feature, threshold = np.empty(most, int), np.empty(most)
        children, value = np.empty(2 * most, int), np.empty((most, len(Y)))
        spans, nodes = np.empty((most, 2), int), (feature, threshold, children, value)
        n = grow(columns, Y, w, rows, self.smallest, state, spans, *nodes)
        root = np.zeros(1, int)
        return Forest(root, feature[:n], threshold[:n], children[: 2 * n], value[:n])

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        origin, unit = data.Y[0], np.ptp(data.Y) or 1.0
        X, w = data.X.astype(np.float32), data.weights / data.weights.mean()
        columns, Y = np.ascontiguousarray(X.T), ((data.Y - origin) / unit).T.copy()
        rng, held_out, trees = np.random.default_rng(self.seed), np.zeros(Y.T.shape), []
        sizes = []
        state = rng.integers(2**63, size=1, dtype=np.uint64)
        for _ in range(self.rounds):
            for train, test in folds.shuffled(_FOLDS, rng):
                trees.append(self._tree(columns, Y, w, train, state))
                held_out[test] += trees[-1].predict(X[test]) / self.rounds
                sizes.append(len(train))
        forest = Forest.of(trees)
        # A tree counts by its rows, which are few without a large group.
        says = np.repeat(
            np.divide(sizes, np.mean(sizes)), [len(tree.value) for tree in trees]
        )
        forest = forest._replace(value=origin + unit * says[:, None] * forest.value)
        return FittedMember(forest, origin + unit * held_out, LOW_VOTE)
