"""One output's blend of members, and its errors under cross-validation."""

import operator
from typing import Any, NamedTuple

import numpy as np

from .._numerics import Array, Run
from .._numerics.blend import blend_weights
from .._numerics.tables import in_blocks
from .._numerics.warps import InputWarp
from .._tasks import runner
from .members import fit_forest, fit_kernel, fit_ridge_functions

# Name: whether its inputs are unskewed, its radial kernel, and its power of y.
KERNELS = {
    "linear": (False, None, 1.0),
    "rough kernel": (False, "exponential", 1.0),
    "kernel, root y": (False, "matern", 0.5),
    "kernel, log X, root y": (True, "matern", 0.5),
    "kernel, log X, log y": (True, "matern", 0.0),
}
NAMES = (*KERNELS, "projection pursuit", "trees")


class Committee(NamedTuple):
    """All the weights, and the members that have any, each with its input warp."""

    warps: list[InputWarp]
    members: list[tuple[int, Any]]
    weights: Array
    lowest: float

    def _opinions(self, X: Array) -> Array:
        views = [warp.apply(X) for warp in self.warps]
        return np.column_stack(
            [model.predict(views[view]) for view, model in self.members]
        )

    def predict(self, X: Array) -> Array:
        """Return the predictions beside clues to their errors.

        The clues are 1, the height above the least target, and the members' spread.
        """
        opinions = in_blocks(self._opinions, X, max(100, X.shape[1]))
        weights = self.weights[self.weights > 0]
        mean = opinions[:, 0] + (opinions - opinions[:, :1]) @ weights
        spread = np.sqrt((opinions - mean[:, None]) ** 2 @ weights)
        height = np.maximum(mean - self.lowest, 0)
        return np.column_stack([mean, np.ones(len(X)), height, spread])


def fit_committee(data: tuple, seed: int, run: Run) -> Committee:
    """Fit every member to (X, y, weights), distinct and sorted by y, and blend."""
    X, y, w = data
    if len(y) == 1:
        X, y, w = (np.repeat(array, 2, axis=0) for array in (X, y, w))
    warps = [InputWarp.of(X, w, unskew) for unskew in (False, True)]
    views, has_roots = [warp.apply(X) for warp in warps], y.min() >= 0 and np.ptp(y) > 0
    forms = [(u, radial, p if has_roots else 1.0) for u, radial, p in KERNELS.values()]
    # Without roots two of the kernels coincide, and are fitted once.
    tasks: dict[Any, tuple] = {
        form: (fit_kernel, views[form[0]], y, w, *form[1:]) for form in forms
    }
    tasks["pursuit"] = fit_ridge_functions, views[0], y, w
    tasks["trees"] = fit_forest, views[0], y, w, seed
    fits = dict(zip(tasks, run(operator.call, list(tasks.values())), strict=True))
    models, held_out = zip(
        *(fits[k] for k in [*forms, "pursuit", "trees"]), strict=True
    )
    weights = blend_weights(np.transpose(held_out) - y[:, None], w)
    used = [int(unskew) for unskew, _, _ in KERNELS.values()] + [0, 0]
    members = [(used[k], models[k]) for k in np.flatnonzero(weights)]
    return Committee(warps, members, weights, float(y.min()))


def _held_out(data: tuple, seed: int, test: Array) -> Array:
    train = ~test if len(test) > 1 else test
    committee = fit_committee(tuple(part[train] for part in data), seed, runner())
    return committee.predict(data[0][test])


def cross_predict(data: tuple, seed: int, run: Run) -> Array:
    """Return ``Committee.predict`` of each row, from a whole refit without its fold."""
    y = data[1]
    n_folds = min(len(y), 10 if len(y) <= 300 else 5)
    folds = np.random.default_rng(seed).permutation(len(y)) % n_folds
    parts = run(_held_out, [(data, seed, folds == k) for k in range(n_folds)])
    return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]
