"""Filling rows from the members' opinions, each weighted by its precision."""

from typing import NamedTuple

import numpy as np

from .. import Array
from .joint import Joint
from .members import Member, Queries, Regressions, inputs_of
from .places import place_kernels, run_lengths

_SWEEPS = 2
# The learned variances are uncertain too, which tells more the longer a gap is.
_RUN_POWER = 0.1
_SHARPNESS = 1.5  # Members' errors are correlated, so the surest deserves extra weight.


class Ensemble(NamedTuple):
    """The training table, the estimates of its gaps, and the members."""

    X: Array
    places: Array
    mean: Array
    variance: Array
    joint: Joint | None
    plain: list[Member]
    full: list[Member]

    def regressions(self, members: list[Member]) -> list[Regressions]:
        """Return those of the members."""
        shared = place_kernels(self.places[:, None], self.places, self.places)
        return [
            Regressions(m, self.X, (self.mean, self.variance), shared) for m in members
        ]

    def fill(
        self, X: Array, places: Array, shocks: Array | None
    ) -> tuple[Array, Array]:
        """Return X filled, and each cell's SD. With standard shocks, draw the fills."""
        models = self.regressions(self.plain + self.full)
        plain, full = models[: len(self.plain)], models[len(self.plain) :]
        mean, std = np.empty((2, *X.shape))
        caution = run_lengths(self.X, self.places, places) ** _RUN_POWER
        step = max(len(self.X), 2**20 // len(self.X))
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            estimates = Estimates(self, plain, X[rows], places[rows])
            for _ in range(_SWEEPS):
                estimates.sweep(full)
            std[rows] = np.sqrt(estimates.variance) * caution[rows]
            if shocks is not None:
                estimates.draw(full, shocks[rows] * caution[rows])
            mean[rows] = estimates.mean
        return mean, np.where(std > 1e-140, std, 0.0)  # Less is only the guard below.


class Estimates:
    """The mean and variance of every cell of some rows. No row affects another."""

    def __init__(
        self, ensemble: Ensemble, plain: list[Regressions], X: Array, places: Array
    ):
        gaps, known = np.isnan(X), ensemble.places
        self.mean, self.variance = np.where(gaps, 0.0, X), np.zeros_like(X)
        wanted = gaps.any(axis=0) & ~np.isnan(ensemble.X).all(axis=0)
        self.gaps = {
            j: np.flatnonzero(gaps[:, j]) for j in np.flatnonzero(wanted).tolist()
        }
        self.between = place_kernels(places[:, None], known, known)
        self.own = place_kernels(places, places, known)
        inputs = self._inputs(plain, slice(None))
        self.plain = {
            j: self._opinions(j, plain, inputs, rows) for j, rows in self.gaps.items()
        }
        if ensemble.joint:
            mean, variance = ensemble.joint.fill(X)
            for j, rows in self.gaps.items():
                self.plain[j].append((mean[rows, j], variance[rows, j], False))
        self.sweep([])

    def _inputs(self, models: list[Regressions], rows: Array | slice) -> list[tuple]:
        return [
            inputs_of(m.member, self.mean[rows], self.variance[rows]) for m in models
        ]

    def _opinions(
        self,
        j: int,
        models: list[Regressions],
        inputs: list[tuple],
        part: Array | slice,
    ) -> list[tuple]:
        """Return each model's (value, variance, is a log) for the gaps of column j."""
        places = self.between[:, self.gaps[j]], self.own[:, self.gaps[j]]
        return [
            (
                *model.predict(j, Queries(*places, x[part], doubt[part])),
                model.member.logged[j],
            )
            for model, (x, doubt) in zip(models, inputs, strict=True)
        ]

    def _combine(self, j: int, opinions: list[tuple]) -> tuple[Array, Array]:
        values, variances, logged = map(
            np.array, zip(*self.plain[j], *opinions, strict=True)
        )
        # A log's variance converts at no less than the mean opinion, or a member would
        # gain weight merely by predicting a tiny value.
        level = np.maximum(values, values.sum(axis=0) / len(values))
        variances = variances * np.where(logged[:, None], level, 1.0) ** 2 + 1e-300
        weights = (variances.min(axis=0) / variances) ** _SHARPNESS
        weights /= weights.sum(axis=0)
        mean = values[0] + (weights * (values - values[0])).sum(axis=0)
        return mean, (weights * (variances + (values - mean) ** 2)).sum(axis=0)

    def sweep(self, models: list[Regressions]) -> None:
        """Estimate every gap anew, from the estimates that the others had before."""
        inputs = self._inputs(models, slice(None))
        for j, rows in self.gaps.items():
            opinions = self._opinions(j, models, inputs, rows)
            self.mean[rows, j], self.variance[rows, j] = self._combine(j, opinions)

    def draw(self, models: list[Regressions], shocks: Array) -> None:
        """Draw each gap in turn, given the draws before it in its row."""
        for j, rows in self.gaps.items():
            opinions = self._opinions(
                j, models, self._inputs(models, rows), slice(None)
            )
            mean, variance = self._combine(j, opinions)
            self.mean[rows, j] = mean + np.sqrt(variance) * shocks[rows, j]
            self.variance[rows, j] = 0
