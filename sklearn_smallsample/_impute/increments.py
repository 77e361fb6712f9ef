"""The published imputer: an LS-SVR on kernel components of yearly differences."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import in_batches, reciprocal
from .._core.folds import Folds
from .._core.moments import observed_moments
from .._core.records import stored
from .._core.tasks import TaskRunner
from .._gp.components import Components, principal_components
from .._gp.posterior import solve
from .._gp.profiles import RBF
from .._optimize.swarm import Motion, Swarm
from .estimate import Fill, Sampling
from .time_index import interpolate

_PAIRS = 132  # Those of twelve years. Pairs grow as the square of the rows.
_ANCHORS = 3  # The nearest observed years that a difference is added to.
_FOLDS, _SCORED_YEARS = 3, 50
_GENERATIONS, _PATIENCE = 100, 10  # The paper's generations, and our early stop.
_LOG_RANGES = np.log([[1e-1, 1e-3], [1e5, 1e2]])  # Of C and gamma.
_RBF = RBF()


class Problem(NamedTuple):
    """What predicting some years needs, apart from C and gamma."""

    among: Array
    between: Array
    increments: Array
    anchors: Array

    def predict(self, C: float, gamma: float) -> Array:
        """Add the predicted differences to the anchors' values, and average."""
        posterior = solve(_RBF.profile(gamma * self.among), 1 / C, self.increments)
        steps = posterior.mean(_RBF.profile(gamma * self.between))
        return (self.anchors + steps.reshape(self.anchors.shape)).mean(axis=1)


@stored("increments.samples")
class Samples(NamedTuple):
    """One column's training pairs, from some years. The time index leads the inputs."""

    years: Array
    values: Array
    unit: Array  # Scales differences of the inputs to [-1, 1].
    increments: Array
    components: Components  # Of the differences of the inputs.

    @classmethod
    def of(
        cls, years: Array, values: Array, keep: float, rng: np.random.Generator
    ) -> Samples:
        """Draw the pairs, within groups if there are any such, and decompose them."""
        apart = ~np.eye(len(years), dtype=bool) | (len(years) == 1)
        within = apart & (years[:, 1, None] == years[:, 1])
        pairs = np.argwhere(within if within.any() else apart)
        first, second = rng.choice(pairs, min(len(pairs), _PAIRS), replace=False).T
        unit = reciprocal(np.ptp(years, axis=0))
        unit[1] = 0
        differences = (years[first] - years[second]) * unit
        kernel = RBF(0.5 / (differences.var(axis=0).sum() or 1.0))
        components = principal_components(kernel, differences, keep)
        return cls(years, values, unit, values[first] - values[second], components)

    def problem(self, new: Array) -> Problem:
        """Prepare to predict new years."""
        distance = _RBF.geometry(*(y * self.unit for y in (new, self.years))).round(9)
        distance += 1e6 * (new[:, 1, None] != self.years[:, 1])
        anchors = np.argsort(distance, axis=1, kind="stable")[:, :_ANCHORS]
        asked = (new[:, None] - self.years[anchors]) * self.unit
        own = self.components.scores(self.components.rows)
        scores = self.components.scores(asked.reshape(anchors.size, -1))
        geometry = _RBF.geometry(own, own), _RBF.geometry(scores, own)
        return Problem(*geometry, self.increments[:, None], self.values[anchors])


@stored("increments.column")
class ColumnModel(NamedTuple):
    """A tuned LS-SVR, and its error on held-out years."""

    samples: Samples
    C: float
    gamma: float
    error: float

    def predict(self, years: Array) -> Array:
        """Predict the column in these years."""
        return self.samples.problem(years).predict(self.C, self.gamma)


def _tune(years: Array, values: Array, keep: float, seed: int) -> ColumnModel | None:
    if not len(values):
        return None
    rng, folds = np.random.default_rng(seed), []
    for train, test in Folds(np.arange(len(values))).cut(_FOLDS, rng):
        samples = Samples.of(years[train], values[train], keep, rng)
        scored = test[:_SCORED_YEARS]
        folds.append((samples.problem(years[scored]), values[scored]))

    def setting(position: Array) -> Array:
        return np.exp(_LOG_RANGES[0] + position * np.ptp(_LOG_RANGES, axis=0))

    def error(position: Array) -> float:
        squares = [np.mean((p.predict(*setting(position)) - y) ** 2) for p, y in folds]
        return float(np.sqrt(sum(squares) / max(len(squares), 1)))

    swarm = Swarm(2, rng, Motion(tol=0.01))
    for _ in range(_GENERATIONS):
        swarm.tell(-np.array([error(position) for position in swarm.ask()]))
        if swarm.stalled >= _PATIENCE:
            break
    C, gamma = setting(swarm.best)
    return ColumnModel(
        Samples.of(years, values, keep, rng), C, gamma, error(swarm.best)
    )


@stored("increments")
class Increments(NamedTuple):
    """The training table, and each column's tuned model."""

    X: Array
    time_index: Array
    models: list[ColumnModel | None]

    def years(self, X: Array, index: Array) -> Array:
        """Return the index beside the rows, centred, with their gaps interpolated."""
        rough = np.where(np.isnan(X), interpolate(self.X, self.time_index, index), X)
        return np.hstack([index, rough - observed_moments(self.X).mean])

    def fill(self, X: Array, index: Array) -> Fill:
        """Fill each row of X on its own."""
        years, mean, std = self.years(X, index), np.nan_to_num(X), np.zeros_like(X)
        for j, model in enumerate(self.models):
            if model and (gaps := np.isnan(X[:, j])).any():
                others = np.delete(years[gaps], 2 + j, axis=1)
                mean[gaps, j] = in_batches(model.predict, others, _PAIRS)
                std[gaps, j] = model.error
        return Fill(mean, std)

    def inflation(self, X: Array, index: Array) -> float:
        """Return 1: the paper tells no gap from another."""
        return 1.0

    def draw(self, X: Array, index: Array, sampling: Sampling) -> Array:
        """Add independent errors of the size that tuning left; the paper has none."""
        (mean, std), (n_draws, rng, spread) = self.fill(X, index), sampling
        return mean + spread * std * rng.normal(size=(n_draws, *X.shape))


def fit_increments(
    X: Array, index: Array, keep: float, seed: int, run: TaskRunner
) -> Increments:
    """Tune one model per column."""
    years = Increments(X, index, []).years(X, index)
    tasks = [
        partial(_tune, np.delete(years[seen], 2 + j, axis=1), X[seen, j], keep, seed)
        for j, seen in enumerate(~np.isnan(X.T))
    ]
    return Increments(X, index, run(tasks))
