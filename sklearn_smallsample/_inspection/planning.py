"""From a goal in the units of y to a batch of experiments, and their outlook."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from .._core import Array
from .._core.arrays import evenly, row_keys
from .._core.dataset import Dataset
from .._optimize.acquisition import Belief, Exceed, Explore, Goal, Hit, pick_batch
from .._predictive.limits import Limits
from .surface import Coordinates, Surface

LEVEL = 0.9
# y is warped if its range is this many times its bulk's. Otherwise a warp picks worse.
_LONG_TAIL = 10.0
# Among labels, one good result says little about the untried ones. So the best is
# raised by this many of the candidates' typical SD, times the labels' share of columns.
_AMBITION = 3.0
_TRUST = 100.0  # The weight of a best result that stands far apart.
_NEAR = 0.2  # The root mean square distance, in SDs, within which two trials are one.
_SHORTLIST = 3000
# Picks miss by more than the process expects. This was set on the broad tables.
_CAUTION = 1.2


class Outlook(NamedTuple):
    """What to expect of some experiments."""

    prediction: Array
    low: Array
    high: Array
    chance: Array


def _has_long_tail(y: Array) -> bool:
    trimmed = len(y) // 10 + 1
    bulk = np.sort(y)[trimmed:-trimmed]
    return len(bulk) > 1 and np.ptp(y) > _LONG_TAIL * np.ptp(bulk) > 0


class Planner:
    """Believes in every row. Its process is on y scaled so that higher is better."""

    def __init__(self, rows: Dataset, coordinates: Coordinates, goal: str | float):
        self.y, self.goal, self.freedom = rows.y, goal, max(rows.n_blocks - 1, 1)
        self.origin = float(rows.y.min())
        self.unit = (float(np.ptp(rows.y)) or 1.0) * (-1 if goal == "min" else 1)
        Y, weights = (rows.Y - self.origin) / self.unit, rows.weights.copy()
        self.target = None
        if not isinstance(goal, str):
            self.target = (goal - self.origin) / self.unit
        if goal in ("max", "min") and len(Y) > 2:
            *others, best = np.sort(Y[:, 0])
            # Or the process would take a result far above all others for noise.
            if best - others[-1] > _LONG_TAIL * np.ptp(others) / 4 > 0:
                weights[Y.argmax()] *= _TRUST
        self.rows = Dataset(rows.X, Y, weights, rows.blocks)
        # A target may lie where a warp is not defined.
        warps = self.target is None and _has_long_tail(rows.y)
        self.surface = Surface.of(self.rows, coordinates, warps)

    def aim(self, table: Array) -> Goal:
        """Return the goal on the process's scale, among such candidates."""
        process = self.surface.process
        fitted = process.mean(process.X)[:, 0]
        _, stds = self.surface.moments(table[evenly(len(table), _SHORTLIST)])
        typical = float(np.median(stds))
        if (target := self.target) is not None:
            return Hit(target, max(np.abs(fitted - target).min(), 0.05 * typical, 1e-9))
        if self.goal == "explore":
            return Explore()
        share = len(self.surface.coordinates.labels) / process.X.shape[1]
        return Exceed(fitted.max() + _AMBITION * share * typical)

    def ranked(self, table: Array, aim: Goal) -> Array:
        """Return the candidates' positions, from the one that is worth the most."""
        return np.argsort(-aim.worth(*self.surface.moments(table)), kind="stable")

    def batch(self, table: Array, aim: Goal, count: int) -> Array:
        """Pick among distinct candidates: untried ones, and not beside each other."""
        kept = np.arange(len(table))
        if len(table) > 2 * _SHORTLIST:
            best, others = np.split(self.ranked(table, aim), [_SHORTLIST])
            kept = np.r_[best, others[evenly(len(others), _SHORTLIST)]]
        process, Z = self.surface.process, self.surface.coordinates.apply(table[kept])
        is_tried = np.isin(row_keys(Z.round(6)), row_keys(process.X.round(6)))
        n_numbers, crowding = self.surface.coordinates.n_numeric, np.zeros(len(Z))

        def shunned(picks: list[int]) -> Array:
            if picks:
                numbers, labels = np.hsplit(Z - Z[picks[-1]], [n_numbers])
                is_near = (numbers**2).sum(axis=1) <= n_numbers * _NEAR**2
                crowding[is_near & ~labels.any(axis=1)] = 1
            return 2 * is_tried + crowding

        return kept[pick_batch(Belief.of(process, Z), aim, count, shunned)]

    def _chance(self, mean: Array, std: Array, results: Array, limits: Limits) -> Array:
        """Return each result's chance to be better than all so far."""
        below = partial(stdtr, self.freedom)
        if self.target is not None:
            miss, gap = np.abs(results - self.target).min(), self.target - mean
            return below((gap + miss) / std) - below((gap - miss) / std)
        if self.goal == "explore":
            return np.full(len(mean), np.nan)
        is_reached = (limits.low if self.goal == "min" else limits.high) in self.y
        return below((mean - results.max()) / std) * (not is_reached)

    def outlook(self, table: Array, limits: Limits) -> Outlook:
        """Return each result's mean, 90% interval, and chance to be the best."""
        surface = self.surface
        if self.target is None and not surface.warp and np.ptp(self.y):
            # Errors often grow toward the best results, which only a warp can tell.
            surface = Surface.of(self.rows, surface.coordinates, warps=True)
        process, (mean, std) = surface.process, surface.moments(table)
        # Equal results so far say nothing of how large a difference would be.
        noise = process.posterior.scale[0] if np.ptp(self.y) else np.inf
        std = np.sqrt(std**2 + noise)
        reach = _CAUTION * stdtrit(self.freedom, (1 + LEVEL) / 2) * std
        ends = mean + np.outer([-1, 1], reach)
        values = [mean, ends]
        if warp := surface.warp:
            values = [warp.expectation(mean, std[:, None] ** 2), warp.undo(ends)]
        limits = Limits(min(limits.low, self.y.min()), max(limits.high, self.y.max()))
        prediction, *ends = (self.origin + self.unit * np.vstack(values)).clip(*limits)
        low, high = np.sort(ends, axis=0)
        chance = self._chance(mean, std, process.Y, limits)
        return Outlook(prediction, low, high, chance)
