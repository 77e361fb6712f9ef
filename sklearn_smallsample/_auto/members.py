"""The models that are blended. Each fit returns a model and held-out predictions."""

from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from .._numerics import Array
from .._numerics.evidence import Prior, Term, learn
from .._numerics.kernels import Kernel, cross, gram
from .._numerics.machine import solve
from .._numerics.ridge_terms import Terms, predict_terms
from .._numerics.tables import evenly, in_blocks, moments, standardise
from .._numerics.warps import TargetWarp

_LEARNING_ROWS = 600
_TREE_FOLDS, _TREE_ROUNDS = 6, 10


class KernelModel(NamedTuple):
    """A linear kernel and perhaps a radial one, with a weight per feature in each."""

    slopes: Array  # The linear kernel's part, as plain coefficients.
    radial: list[Kernel]
    rows: Array
    dual: Array
    intercept: Array
    warp: TargetWarp
    variance: float

    def _radial_part(self, Z: Array) -> Array:
        return cross(self.radial, Z, self.rows) @ self.dual

    def predict(self, Z: Array) -> Array:
        """Predict from standardised features."""
        mean = Z @ self.slopes + self.intercept
        if self.radial:
            mean += in_blocks(self._radial_part, Z, len(self.rows))
        return self.warp.expectation(mean, self.variance)


def fit_kernel(Z: Array, y: Array, w: Array, radial: str | None, power: float) -> tuple:
    """Fit by marginal likelihood, to a power of y."""
    warp, (n, p) = TargetWarp.of(y, power), Z.shape
    targets, noise, rows = (
        warp.apply(y)[:, None],
        w.mean() / w,
        evenly(n, _LEARNING_ROWS),
    )
    terms = [
        Term(Kernel("linear", 3 / p), gamma=Prior(3 / p, 3.0, 1.5 if radial else 2.5))
    ]
    if radial:
        priors = Prior(3.0, 2.5), Prior(0.15 / p, 1.2, 1.0)
        terms.append(Term(Kernel(radial, 0.15 / p, 3.0), *priors))
    kernels = learn(terms, Z[rows], noise[rows], targets[rows], tol=0.2).kernels
    machine = solve(gram(kernels, Z), noise, targets)
    residuals = machine.loo_residuals()[:, 0]
    variance = float(np.average(residuals**2, weights=w))
    dual = machine.dual[:, 0]
    slopes = kernels[0].gamma * (dual @ Z)
    model = KernelModel(slopes, kernels[1:], Z, dual, machine.intercept, warp, variance)
    return model, warp.expectation(targets[:, 0] - residuals, variance)


class PursuitModel(NamedTuple):
    """Projection pursuit with its defaults."""

    terms: Terms

    def predict(self, Z: Array) -> Array:
        """Predict from standardised features."""
        return predict_terms(self.terms, Z)[:, 0]


def fit_ridge_functions(Z: Array, y: Array, w: Array) -> tuple:
    """Fit by projection pursuit."""
    from .._numerics.pursuit import Plan, fit_pursuit

    result = fit_pursuit(Z, y[:, None], w, Plan())
    return PursuitModel(result.terms), result.choice.held_out[:, 0]


class Forest(NamedTuple):
    """Trees as plain arrays of nodes, which outlive scikit-learn's pickle formats."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array  # A leaf is its own child.
    value: Array

    def predict(self, Z: Array) -> Array:
        """Predict from standardised features."""
        cells = Z.astype(np.float32).ravel()
        leaves = np.tile(self.roots, len(Z))
        active, nodes = np.arange(len(leaves)), leaves
        start = active // len(self.roots) * Z.shape[1]
        while len(active):
            for _ in range(4):
                above = cells[start + self.feature[nodes]] > self.threshold[nodes]
                nodes = self.children[2 * nodes + above]
            leaves[active] = nodes
            moving = self.children[2 * nodes] != nodes
            active, nodes, start = active[moving], nodes[moving], start[moving]
        return self.value[leaves].reshape(len(Z), -1).mean(axis=1)


def fit_forest(Z: Array, y: Array, w: Array, seed: int) -> tuple:
    """Fit extremely randomised trees, each without one fold of the rows."""
    (mean,), (scale,) = units = moments(y[:, None], w)
    # Single precision hides the rounding errors that would break ties between splits.
    Z, targets = Z.astype(np.float32), standardise(y, *units).astype(np.float32)
    w = (w / w.mean()).astype(np.float32).astype(float)
    rng, held_out, size = np.random.RandomState(seed), np.zeros(len(y)), 0
    learner, parts = ExtraTreeRegressor(random_state=rng), []
    for _ in range(_TREE_ROUNDS):
        folds = rng.permutation(len(y)) % _TREE_FOLDS
        for fold in np.unique(folds):
            test = folds == fold
            with config_context(skip_parameter_validation=True):
                learner.fit(Z[~test], targets[~test], w[~test], check_input=False)
            tree: Any = learner.tree_
            held_out[test] += tree.predict(Z[test])[:, 0] / _TREE_ROUNDS
            children = np.column_stack([tree.children_left, tree.children_right])
            children = np.where(
                children < 0, np.arange(tree.node_count)[:, None], children
            )
            values = mean + scale * tree.value[:, 0, 0]
            feature = np.maximum(tree.feature, 0)
            parts.append(
                (
                    [size],
                    feature,
                    tree.threshold.copy(),
                    size + children.ravel(),
                    values,
                )
            )
            size += tree.node_count
    return Forest(
        *map(np.concatenate, zip(*parts, strict=True))
    ), mean + scale * held_out
