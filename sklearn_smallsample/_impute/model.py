"""A fitted imputer, on arrays of indicators and their time index."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from .._core import Array
from .._core.arrays import row_keys
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.conformal import rows_needed, upper_bound
from .estimate import Sampling
from .hold_out import HoldOutErrors, hold_out_errors
from .method import Method, Recipe

# The share of the model's own width that a band keeps, however well the refits did.
# Many cells of a table can be all but known, and say nothing of the others.
_LEAST_WIDTH = 0.75


@stored("imputer")
@dataclass(frozen=True, eq=False)
class ImputerModel:
    """The training rows in order, and the fitted method; none without indicators."""

    X: Array
    index: Array
    recipe: Recipe
    method: Method | None

    @classmethod
    def fit(
        cls, X: Array, index: Array, recipe: Recipe, run: TaskRunner
    ) -> ImputerModel:
        """Fit to rows in any order. A year that was entered twice counts once."""
        keys = row_keys(np.hstack([index[:, ::-1], np.nan_to_num(X, nan=np.inf)]))
        if index[:, 0].any() or not recipe.is_default:
            rows = np.unique(keys, return_index=True)[1]
        else:  # In a survey, many give the same answers.
            rows = keys.argsort()
        X, index = X[rows], index[rows]
        return cls(X, index, recipe, recipe.fit(X, index, run) if X.size else None)

    @cached_property
    def _errors(self) -> list[HoldOutErrors]:
        return [] if self.method else [HoldOutErrors(*np.empty((4, 0)))]

    def errors(self, run: TaskRunner) -> HoldOutErrors:
        """Return the errors of refits, which are made once."""
        if not self._errors:
            self._errors.append(
                hold_out_errors(self.recipe.fit, self.X, self.index, run)
            )
        return self._errors[0]

    def fill(self, X: Array, index: Array) -> Array:
        """Return X with its gaps filled."""
        X = X.copy()
        if self.method and (rows := np.isnan(X).any(axis=1)).any():
            X[rows] = self.method.completed(X[rows], index[rows])
        return X

    def draw(
        self,
        X: Array,
        index: Array,
        n_draws: int,
        rng: np.random.Generator,
        run: TaskRunner,
    ) -> Array:
        """Return a stack of tables, with the gaps drawn at random."""
        if not (self.method and np.isnan(X).any()):
            return np.tile(X, (n_draws, 1, 1))
        spread = 1.0
        if not self.recipe.is_default and len(ratios := self.errors(run).ratios):
            spread = np.quantile(ratios, 0.9) / ndtri(0.95)  # Its own SDs are rough.
        return self.method.draw(X, index, Sampling(n_draws, rng, spread))

    def bands(self, X: Array, index: Array, level: float, run: TaskRunner) -> Array:
        """Return the lower and the upper bounds. An observed cell is its own."""
        bands = np.array([X, X])
        if not (self.method and (rows := np.isnan(X).any(axis=1)).any()):
            return bands
        factor = upper_bound(self.errors(run).ratios, level)
        counts = np.sum(~np.isnan(self.X), axis=0)
        is_unknown = counts < 2
        if self.recipe.is_default:
            factor = max(factor, _LEAST_WIDTH * ndtri((1 + level) / 2))
            is_constant = np.fmin.reduce(self.X) == np.fmax.reduce(self.X)
            is_unknown |= is_constant & (counts < rows_needed(level))
        bands[:, rows] = self.method.bands(X[rows], index[rows], factor, is_unknown)
        return bands
