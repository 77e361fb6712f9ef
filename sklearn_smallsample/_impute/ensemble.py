"""Filling rows from the members' predictions, each weighted by its precision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .constraints import Constraints
from .estimate import Estimate, Fill
from .inputs import Source, neighbours_of
from .joint import Joint
from .labels import Dummies
from .prediction import Gaps, Predictor
from .regressions import EnsembleMember, Nodes, Regressions, Training
from .units import Units

_SWEEPS = 2  # Passes in which each gap sees the others' latest fills.
_SHARPNESS = 1.5  # Members' errors are correlated, so the surest deserves extra weight.
_BATCH_ROWS = 8192


@stored("imputer.ensemble")
class Ensemble(NamedTuple):
    """The training table, what is known of its columns, and the members."""

    training: Training
    dummies: Dummies
    constraints: Constraints
    units: list[Units]  # The values, and then their logs.
    joint: Joint | None
    plain: list[EnsembleMember]
    full: list[EnsembleMember]

    def estimates(self, X: Array, index: Array) -> Iterator[tuple[Array, Filling]]:
        """Yield batches of rows, and their estimates."""
        counts = np.isnan(X).sum(axis=1)
        order = counts.argsort(kind="stable")
        step = max(len(self.training.X), _BATCH_ROWS)
        for start in range(np.sum(counts == 0), len(X), step):
            rows = order[start : start + step]
            estimates = Filling(self, X[rows], index[rows])
            # A lone gap has no other fills to see, and the joint model saw them all.
            estimates.refine(
                self.full, _SWEEPS if counts[rows[-1]] > 1 and not self.joint else 1
            )
            yield rows, estimates

    def fill(self, X: Array, index: Array) -> Fill:
        """Fill each row on its own."""
        values, std = X.copy(), np.zeros(X.shape)
        for rows, estimates in self.estimates(X, index):
            values[rows], std[rows] = estimates.cells.mean, estimates.std()
        return Fill(values, std)


class _Prediction(NamedTuple):
    """A value for each gap. The variance may be that of its log."""

    value: Array
    variance: Array
    is_log: Array


def _combine(predictions: list[_Prediction]) -> Estimate:
    values, variances, is_log = map(np.array, zip(*predictions, strict=True))
    # A log's variance converts at no less than the mean value, or a member would gain
    # weight merely by predicting a tiny value.
    level = np.maximum(values, values.sum(axis=0) / len(values))
    variances = variances * np.where(is_log, level, 1.0) ** 2 + 1e-300
    weights = (variances.min(axis=0) / variances) ** _SHARPNESS
    weights /= weights.sum(axis=0)
    mean = values[0] + (weights * (values - values[0])).sum(axis=0)
    return Estimate(mean, (weights * (variances + (values - mean) ** 2)).sum(axis=0))


class Filling:
    """The mean and variance of every cell of some rows. No row affects another."""

    def __init__(self, ensemble: Ensemble, X: Array, index: Array):
        self.ensemble, training, self.mask = ensemble, ensemble.training, np.isnan(X)
        self.cells = Estimate(np.where(self.mask, 0.0, X), np.zeros(X.shape))
        self.gaps = gaps = Gaps(self.mask & ~np.isnan(training.X).all(axis=0))
        self.where = gaps.rows * X.shape[1] + gaps.columns
        training = training.bearing_on(index)
        self.nodes = Nodes(training, index)
        neighbours = neighbours_of(index, training.time_index)
        # In each of the ensemble's units: those of the gaps, and the rows' cells.
        self.units = [units.take(gaps.columns) for units in ensemble.units]
        self.sources = [
            Source(units.stack(self.cells), units.stack(training.cells), neighbours)
            for units in ensemble.units
        ]
        self.plain = [self._predict(self._predictor(m)) for m in ensemble.plain]
        if ensemble.joint:
            found = [each.take(self.where) for each in ensemble.joint.fill(X)]
            # On labels and totals, which it leaves out, it repeats the plain member.
            is_number = (ensemble.dummies.is_number & ~ensemble.constraints.pivots)[
                gaps.columns
            ]
            value, variance, is_log = self.plain[0]
            value, variance = np.where(is_number, found, [value, 100 * variance])
            self.plain.append(_Prediction(value, variance, is_log))
        self._update([])
        self.alone = self.cells.variance.take(self.where)

    def _predictor(self, member: EnsembleMember) -> Predictor:
        known = self.sources[member.log].known
        return Predictor(Regressions(member, self.nodes, known), self.gaps)

    def _predict(self, predictor: Predictor) -> _Prediction:
        log = predictor.member.log
        found, units = predictor.predict(self.sources[log]), self.units[log]
        return _Prediction(*units.restore(found), units.logged)

    def _update(self, predictions: list[_Prediction]) -> None:
        for part, found in zip(
            self.cells, _combine(self.plain + predictions), strict=True
        ):
            part.put(self.where, found)
        constraints, cells = self.ensemble.constraints, self.cells
        self.cells = constraints.enforce(cells, self.mask)
        if constraints.pivots.any():  # A total's path helps, but makes no one surer.
            self.cells.variance[:] = np.minimum(
                constraints.reconcile(cells, self.mask).variance, cells.variance
            )

    def learn_from_own(self) -> Estimate:
        """Let the estimates stand for the training cells, which these rows are."""
        cells = Estimate(*(each.copy() for each in self.cells))
        self.sources = [
            source._replace(known=units.stack(cells))
            for source, units in zip(self.sources, self.ensemble.units, strict=True)
        ]
        return cells

    def refine(self, members: list[EnsembleMember], n_sweeps: int) -> None:
        """Estimate every gap anew, from the estimates that the others had before."""
        predictors = list(map(self._predictor, members))
        for _ in range(n_sweeps):
            found = Estimate(*(each.take(self.where) for each in self.cells))
            for source, units in zip(self.sources, self.units, strict=True):
                source.cells.reshape(2, -1)[:, self.where] = units.stack(found)
            self._update(list(map(self._predict, predictors)))

    def std(self) -> Array:
        """Return the SDs, which are nearer those of time alone the emptier a row is.

        Fills that lean on each other grow surer with every sweep, on no new evidence.
        """
        own, std = self.cells.variance.take(self.where), np.zeros(self.mask.shape)
        others = (self.mask.sum(axis=1) - 1) / max(self.mask.shape[1] - 1, 1)
        share = others[self.gaps.rows] ** 2
        own = own ** (1 - share) * np.maximum(self.alone, own) ** share
        # A smaller variance is only the guard against dividing by 0.
        std.put(self.where, np.sqrt(own) * (own > 1e-280))
        return std
