"""Filling rows from the members' predictions, each weighted by its precision."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .estimate import Estimate, Fill
from .joint import Joint
from .regressions import EnsembleMember, Queries, Regressions, inputs_of
from .time_index import index_kernels, run_lengths

_SWEEPS = 2  # Passes in which each gap sees the others' latest fills.
# The learned variances are uncertain too, which tells more the longer a gap is.
_RUN_POWER = 0.1
_SHARPNESS = 1.5  # Members' errors are correlated, so the surest deserves extra weight.


@stored("imputer.ensemble")
class Ensemble(NamedTuple):
    """The training table, the estimates of its gaps, and the members."""

    X: Array
    time_index: Array
    cells: Estimate
    joint: Joint | None
    plain: list[EnsembleMember]
    full: list[EnsembleMember]

    def regressions(self, members: list[EnsembleMember]) -> list[Regressions]:
        """Return those of the members."""
        shared = index_kernels(
            self.time_index[:, None], self.time_index, self.time_index
        )
        return [Regressions(m, self.X, self.cells, shared) for m in members]

    def fill(self, X: Array, index: Array, innovations: Array | None) -> Fill:
        """Fill X. With standard normal innovations, draw the fills."""
        models = self.regressions(self.plain + self.full)
        plain, full = models[: len(self.plain)], models[len(self.plain) :]
        mean, std = np.empty((2, *X.shape))
        caution = run_lengths(self.X, self.time_index, index) ** _RUN_POWER
        step = max(len(self.X), 2**20 // len(self.X))
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            estimates = Estimates(self, plain, X[rows], index[rows])
            for _ in range(_SWEEPS):
                estimates.sweep(full)
            std[rows] = np.sqrt(estimates.variance) * caution[rows]
            if innovations is not None:
                estimates.draw(full, innovations[rows] * caution[rows])
            mean[rows] = estimates.mean
        # A smaller SD is only the guard against dividing by 0.
        return Fill(mean, np.where(std > 1e-140, std, 0.0))


class _Prediction(NamedTuple):
    """One member's values for some gaps. The variance may be that of their logs."""

    value: Array
    variance: Array
    is_log: bool


class Estimates:
    """The mean and variance of every cell of some rows. No row affects another."""

    def __init__(
        self, ensemble: Ensemble, plain: list[Regressions], X: Array, index: Array
    ):
        gaps, known = np.isnan(X), ensemble.time_index
        self.mean, self.variance = np.where(gaps, 0.0, X), np.zeros_like(X)
        wanted = gaps.any(axis=0) & ~np.isnan(ensemble.X).all(axis=0)
        self.gaps = {
            j: np.flatnonzero(gaps[:, j]) for j in np.flatnonzero(wanted).tolist()
        }
        self.between = index_kernels(index[:, None], known, known)
        self.own = index_kernels(index, index, known)
        inputs = self._inputs(plain, slice(None))
        self.plain = {
            j: self._predictions(j, plain, inputs, rows)
            for j, rows in self.gaps.items()
        }
        if ensemble.joint:
            mean, variance = ensemble.joint.fill(X)
            for j, rows in self.gaps.items():
                self.plain[j].append(
                    _Prediction(mean[rows, j], variance[rows, j], False)
                )
        self.sweep([])

    def _inputs(self, models: list[Regressions], rows: Array | slice) -> list[Estimate]:
        cells = Estimate(self.mean[rows], self.variance[rows])
        return [inputs_of(model.member, cells) for model in models]

    def _predictions(
        self,
        j: int,
        models: list[Regressions],
        inputs: list[Estimate],
        part: Array | slice,
    ) -> list[_Prediction]:
        """Return each model's prediction of the gaps of column j."""
        between, own = self.between[:, self.gaps[j]], self.own[:, self.gaps[j]]
        return [
            _Prediction(
                *model.predict(j, Queries(between, own, Estimate(x[part], v[part]))),
                model.member.logged[j],
            )
            for model, (x, v) in zip(models, inputs, strict=True)
        ]

    def _combine(self, j: int, predictions: list[_Prediction]) -> Estimate:
        values, variances, logged = map(
            np.array, zip(*self.plain[j], *predictions, strict=True)
        )
        # A log's variance converts at no less than the mean value, or a member would
        # gain weight merely by predicting a tiny value.
        level = np.maximum(values, values.sum(axis=0) / len(values))
        variances = variances * np.where(logged[:, None], level, 1.0) ** 2 + 1e-300
        weights = (variances.min(axis=0) / variances) ** _SHARPNESS
        weights /= weights.sum(axis=0)
        mean = values[0] + (weights * (values - values[0])).sum(axis=0)
        variance = (weights * (variances + (values - mean) ** 2)).sum(axis=0)
        return Estimate(mean, variance)

    def sweep(self, models: list[Regressions]) -> None:
        """Estimate every gap anew, from the estimates that the others had before."""
        inputs = self._inputs(models, slice(None))
        for j, rows in self.gaps.items():
            predictions = self._predictions(j, models, inputs, rows)
            self.mean[rows, j], self.variance[rows, j] = self._combine(j, predictions)

    def draw(self, models: list[Regressions], innovations: Array) -> None:
        """Draw each gap in turn, given the draws before it in its row."""
        for j, rows in self.gaps.items():
            predictions = self._predictions(
                j, models, self._inputs(models, rows), slice(None)
            )
            mean, variance = self._combine(j, predictions)
            self.mean[rows, j] = mean + np.sqrt(variance) * innovations[rows, j]
            self.variance[rows, j] = 0
