"""A fitted imputer, on arrays of indicators and their time index."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import row_keys
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._predictive.conformal import upper_bound
from .estimate import Fill, Filler
from .hold_out import HoldOutErrors, hold_out_errors
from .increments import fit_increments
from .learning import fit_ensemble


@stored("imputer.recipe")
class Recipe(NamedTuple):
    """How to fit. ``n_components`` is a count if it is an int, and else a share."""

    method: str
    n_components: float
    seed: int

    def fit(self, X: Array, index: Array, run: TaskRunner | None = None) -> Filler:
        """Fit to distinct rows that are sorted by group and time."""
        run = run or TaskRunner()
        if self.method == "increments":
            return fit_increments(X, index, self.n_components, self.seed, run)
        return fit_ensemble(X, index, self.n_components, run)


def _keys(X: Array, index: Array) -> Array:
    """Return keys that sort rows by group, time and values."""
    return row_keys(np.hstack([index[:, ::-1], np.nan_to_num(X, nan=np.inf)]))


@stored("imputer")
@dataclass(frozen=True, eq=False)
class ImputerModel:
    """The distinct training rows, their columns' bounds, and the fitted method."""

    X: Array
    index: Array
    limits: Array
    recipe: Recipe
    filler: Filler | None

    @classmethod
    def fit(
        cls, X: Array, index: Array, limits: Array, recipe: Recipe, run: TaskRunner
    ) -> "ImputerModel":
        """Fit to rows in any order."""
        distinct = np.unique(_keys(X, index), return_index=True)[1]
        X, index = X[distinct], index[distinct]
        return cls(
            X, index, limits, recipe, recipe.fit(X, index, run) if X.size else None
        )

    @cached_property
    def _errors(self) -> list[HoldOutErrors]:
        return [] if self.filler else [HoldOutErrors(*np.empty((4, 0)))]

    def errors(self, run: TaskRunner) -> HoldOutErrors:
        """Return the errors of refits, which are made once."""
        if not self._errors:
            self._errors.append(
                hold_out_errors(self.recipe.fit, self.X, self.index, run)
            )
        return self._errors[0]

    def _innovations(self, X: Array, index: Array, seed: int, run: TaskRunner) -> Array:
        """Seed each row by its content, so that it draws the same in any batch."""
        ratios = self.errors(run).ratios
        spread = np.quantile(ratios, 0.9) / 1.645 if len(ratios) else 1.0
        seeds = ([seed, *np.frombuffer(key, np.uint32)] for key in _keys(X, index))
        draws = [np.random.default_rng(s).normal(size=X.shape[1]) for s in seeds]
        return spread * np.array(draws)

    def fill(self, X: Array, index: Array, seed: int | None, run: TaskRunner) -> Fill:
        """Fill the gaps within the bounds: at random, if there is a seed."""
        gaps, values, std = np.isnan(X), X.copy(), np.zeros_like(X)
        if self.filler and (rows := gaps.any(axis=1)).any():
            X, index = X[rows], index[rows]
            if seed is None:
                found, std[rows] = self.filler.fill(X, index, None)
            else:
                innovations = self._innovations(X, index, seed, run)
                found, std[rows] = self.filler.fill(X, index, innovations)
                # Draws bounce off a bound, so that they do not pile up on it.
                found = 2 * found.clip(*self.limits) - found
            values[gaps] = found.clip(*self.limits)[gaps[rows]]
        return Fill(values, std)

    def bands(
        self, X: Array, index: Array, level: float, run: TaskRunner
    ) -> tuple[Array, Array]:
        """Return the lower and the upper bounds. An observed cell is its own."""
        (values, std), gaps = self.fill(X, index, None, run), np.isnan(X)
        reach = np.zeros_like(values)
        if gaps.any():
            reach[std > 0] = std[std > 0] * upper_bound(self.errors(run).ratios, level)
            reach[gaps & (np.sum(~np.isnan(self.X), axis=0) < 2)] = np.inf
        lower, upper = (
            np.where(gaps, (values + side * reach).clip(*self.limits), values)
            for side in (-1, 1)
        )
        return lower, upper
