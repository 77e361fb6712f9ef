"""Extremely randomised trees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from ..._core import Array, Estimator
from ..._core.dataset import Dataset
from ..._core.folds import Folds
from ..._core.moments import moments
from ..._core.records import stored
from .base import FittedMember

_FOLDS, _ROUNDS = 6, 10  # 60 trees, of which 10 have not seen a given row.


@stored("member.forest")
class Forest(NamedTuple):
    """Trees as plain arrays of nodes, which outlive scikit-learn's pickle formats."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array  # Left and right in turn. A leaf is its own child.
    value: Array

    @classmethod
    def of(cls, tree: Estimator, start: int) -> "Forest":
        """Copy scikit-learn's ``tree_``, numbering its nodes from ``start``."""
        children = np.column_stack([tree.children_left, tree.children_right])
        children = np.where(children < 0, np.arange(tree.node_count)[:, None], children)
        feature, threshold = np.maximum(tree.feature, 0), tree.threshold.copy()
        value = tree.value[:, 0, 0].copy()
        return cls(
            np.array([start]), feature, threshold, start + children.ravel(), value
        )

    def predict(self, X: Array) -> Array:
        cells = X.astype(np.float32).ravel()
        leaves = np.tile(self.roots, len(X))
        active, nodes = np.arange(len(leaves)), leaves
        start = active // len(self.roots) * X.shape[1]
        while len(active):
            for _ in range(4):
                above = cells[start + self.feature[nodes]] > self.threshold[nodes]
                nodes = self.children[2 * nodes + above]
            leaves[active] = nodes
            moving = self.children[2 * nodes] != nodes
            active, nodes, start = active[moving], nodes[moving], start[moving]
        return self.value[leaves].reshape(len(X), -1).mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class ForestMember:
    """Each tree is grown without one fold of the rows."""

    seed: int
    unskews: bool = False

    def fit(self, data: Dataset, folds: Folds) -> FittedMember:
        (mean,), (scale,) = scaling = moments(data.Y, data.weights)
        # Single precision hides the rounding errors that would break ties of splits.
        X, y = data.X.astype(np.float32), scaling.apply(data.y).astype(np.float32)
        w = (data.weights / data.weights.mean()).astype(np.float32).astype(float)
        rng, held_out = np.random.RandomState(self.seed), np.zeros(len(y))
        learner, trees, n_nodes = ExtraTreeRegressor(random_state=rng), [], 0
        with config_context(skip_parameter_validation=True):
            for _ in range(_ROUNDS):
                for train, test in folds.shuffled(_FOLDS, rng):
                    tree = learner.fit(X[train], y[train], w[train], False).tree_
                    held_out[test] += tree.predict(X[test])[:, 0] / _ROUNDS
                    trees.append(Forest.of(tree, n_nodes))
                    n_nodes += tree.node_count
        forest = Forest(*map(np.concatenate, zip(*trees, strict=True)))
        forest = forest._replace(value=mean + scale * forest.value)
        return FittedMember(forest, mean + scale * held_out)
