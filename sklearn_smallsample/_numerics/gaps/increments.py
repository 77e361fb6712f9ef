"""The published imputer: an LS-SVR on kernel components of yearly differences."""

from typing import NamedTuple

import numpy as np

from .. import Array, Run
from ..kernels import Kernel
from ..kpca import Components, principal_components, scores
from ..machine import solve
from ..swarm import Swarm
from ..tables import in_blocks, observed_moments, reciprocal
from .places import interpolate

_PAIRS = 132
_ANCHORS = 3
_FOLDS = 3
_GENERATIONS, _PATIENCE = 100, 10
_LOG_RANGES = np.log([[1e-1, 1e-3], [1e5, 1e2]])  # Of C and gamma.
_RBF = Kernel("rbf")


class Samples(NamedTuple):
    """One column's training pairs, from some years. Places lead the inputs."""

    years: Array
    values: Array
    unit: Array  # Scales differences of the inputs to [-1, 1].
    differences: Array
    increments: Array
    width: float
    axes: Array
    offset: Array

    @classmethod
    def of(
        cls, years: Array, values: Array, keep: float, rng: np.random.Generator
    ) -> "Samples":
        """Draw the pairs, within groups if there are any such, and decompose them."""
        apart = ~np.eye(len(years), dtype=bool) | (len(years) == 1)
        within = apart & (years[:, 1, None] == years[:, 1])
        pairs = np.argwhere(within if within.any() else apart)
        first, second = rng.choice(pairs, min(len(pairs), _PAIRS), replace=False).T
        unit = reciprocal(np.ptp(years, axis=0))
        unit[1] = 0
        differences = (years[first] - years[second]) * unit
        width = 0.5 / (differences.var(axis=0).sum() or 1.0)
        axes, offset, _ = principal_components(Kernel("rbf", width), differences, keep)
        increments = values[first] - values[second]
        return cls(years, values, unit, differences, increments, width, axes, offset)

    def _scores(self, differences: Array) -> Array:
        components = Components(self.axes, self.offset, self.offset[:0])
        return scores(
            Kernel("rbf", self.width), self.differences, components, differences
        )

    def problem(self, new: Array) -> tuple[Array, ...]:
        """Return what predicting new years needs, apart from C and gamma."""
        distance = _RBF.geometry(*(y * self.unit for y in (new, self.years))).round(9)
        distance += 1e6 * (new[:, 1, None] != self.years[:, 1])
        anchors = np.argsort(distance, axis=1, kind="stable")[:, :_ANCHORS]
        asked = ((new[:, None] - self.years[anchors]) * self.unit).reshape(
            anchors.size, -1
        )
        own = self._scores(self.differences)
        geometry = _RBF.geometry(own, own), _RBF.geometry(self._scores(asked), own)
        return *geometry, self.increments[:, None], self.values[anchors]


def _predict(problem: tuple[Array, ...], C: float, gamma: float) -> Array:
    among, between, increments, anchors = problem
    machine = solve(_RBF.profile(gamma * among), 1 / C, increments)
    steps = machine.predict(_RBF.profile(gamma * between)).reshape(anchors.shape)
    return (anchors + steps).mean(axis=1)


def _tune(years: Array, values: Array, keep: float, seed: int) -> tuple | None:
    """Return the samples, C, gamma and the error on held-out years."""
    if not len(values):
        return None
    rng, n = np.random.default_rng(seed), len(values)
    tests = np.array_split(rng.permutation(n), min(_FOLDS, n)) if n > 1 else []
    folds = []
    for test in tests:
        samples = Samples.of(
            np.delete(years, test, 0), np.delete(values, test), keep, rng
        )
        folds.append((samples.problem(years[test[:50]]), values[test[:50]]))

    def setting(position: Array) -> Array:
        return np.exp(_LOG_RANGES[0] + position * np.ptp(_LOG_RANGES, axis=0))

    def error(position: Array) -> float:
        squares = [
            np.mean((_predict(p, *setting(position)) - y) ** 2) for p, y in folds
        ]
        return float(np.sqrt(sum(squares) / max(len(squares), 1)))

    swarm = Swarm(2, rng, tol=0.01)
    for _ in range(_GENERATIONS):
        swarm.tell(-np.array([error(position) for position in swarm.ask()]))
        if swarm.stalled >= _PATIENCE:
            break
    return (
        tuple(Samples.of(years, values, keep, rng)),
        *setting(swarm.best),
        error(swarm.best),
    )


class Increments(NamedTuple):
    """The training table, and each column's tuned model."""

    X: Array
    places: Array
    models: list[tuple | None]

    def years(self, X: Array, places: Array) -> Array:
        """Return the places beside the rows, centred, with their gaps interpolated."""
        rough = np.where(np.isnan(X), interpolate(self.X, self.places, places), X)
        return np.hstack([places, rough - observed_moments(self.X)[0]])

    def fill(
        self, X: Array, places: Array, shocks: Array | None
    ) -> tuple[Array, Array]:
        """Return X filled, and each cell's SD. With standard shocks, draw the fills."""
        years, mean, std = self.years(X, places), np.nan_to_num(X), np.zeros_like(X)
        for j, model in enumerate(self.models):
            if model and (gaps := np.isnan(X[:, j])).any():
                mean[gaps, j] = self._column(
                    model, np.delete(years[gaps], 2 + j, axis=1)
                )
                std[gaps, j] = model[3]
        return mean if shocks is None else mean + std * shocks, std

    def _column(self, model: tuple, years: Array) -> Array:
        samples, setting = Samples(*model[0]), model[1:3]
        return in_blocks(
            lambda new: _predict(samples.problem(new), *setting), years, _PAIRS
        )


def fit_increments(
    X: Array, places: Array, keep: float, seed: int, run: Run
) -> Increments:
    """Tune one model per column."""
    years = Increments(X, places, []).years(X, places)
    tasks = [
        (np.delete(years[seen], 2 + j, axis=1), X[seen, j], keep, seed)
        for j, seen in enumerate(~np.isnan(X.T))
    ]
    return Increments(X, places, run(_tune, tasks))
