"""One fit of an imputer: its labels as dummies, its constraints and its filler."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.records import stored
from .._core.tasks import TaskRunner
from .bounds import constraints_of
from .constraints import Constraints, Identities
from .draws import draw_tables
from .ensemble import Ensemble
from .estimate import Fill, Filler, Sampling
from .identity_search import find_identities
from .increments import fit_increments
from .labels import Dummies
from .learning import WideTable, fit_ensemble
from .seasons import Grid, Season, find_periods
from .time_index import gap_shapes, span_of

# The learned variances and relations may change, which tells more where a gap is long
# beside what was seen, or is an open end. Both were set on the yearbook tables.
_RUN, _OPEN_END = 2.25, 1.3


@stored("imputer.structural")
class Structural(NamedTuple):
    """The default method: an ensemble, on the steps of a grid."""

    grid: Grid
    ensemble: Ensemble

    def fill(self, X: Array, index: Array) -> Fill:
        return self.ensemble.fill(X, self.grid.apply(index))

    def inflation(self, X: Array, index: Array) -> Array:
        index, training = self.grid.apply(index), self.ensemble.training
        lengths, is_open = gap_shapes(*training[:2], index, np.isnan(X))
        counts = np.maximum(np.sum(~np.isnan(training.X), axis=0), 1)
        reach = np.minimum((lengths - 1 + is_open) / counts, 1)
        return (1 + _RUN * reach) * np.where(is_open, _OPEN_END, 1)

    def draw(self, X: Array, index: Array, sampling: Sampling) -> Array:
        index = self.grid.apply(index)
        return draw_tables(self.ensemble, X, index, sampling.n_draws, sampling.rng)


@stored("imputer.method")
class Method(NamedTuple):
    """It takes and returns tables in which labels are codes."""

    dummies: Dummies
    constraints: Constraints
    periods: list[float]
    filler: Filler

    def widen(self, X: Array) -> Array:
        """Return the filler's table, in which what the identities settle is no gap."""
        return self.constraints.deduce(self.dummies.widen(X))

    def fill(self, X: Array, index: Array) -> Fill:
        """Fill X. A label, and a cell that an identity settles, have an SD of 0."""
        values, std = self.filler.fill(wide := self.widen(X), index)
        std = std * self.filler.inflation(wide, index) * self.dummies.is_number
        return Fill(self.dummies.narrow(values), self.dummies.first(std))

    def _narrow(self, X: Array, wide: Array) -> Array:
        return np.where(np.isnan(X), self.dummies.narrow(wide), X)

    def _bounded(self, wide: Array, index: Array) -> Fill:
        values, std = self.filler.fill(wide, index)
        return Fill(self.constraints.clip(values), std)

    def completed(self, X: Array, index: Array) -> Array:
        """Return X with its gaps filled, within their bounds."""
        return self._narrow(X, self._bounded(self.widen(X), index).values)

    def bands(self, X: Array, index: Array, factor: float, is_unknown: Array) -> Array:
        """Return the fills less and plus so many SDs. One of many labels has none."""
        dummies, wide = self.dummies, self.widen(X)
        values, std = self._bounded(wide, index)
        std = std * self.filler.inflation(wide, index)
        reach = np.where(np.isnan(wide), 0.0, self.constraints.rounding())
        reach[std > 0] = factor * std[std > 0]
        reach[:, is_unknown[dummies.variables]] = np.inf
        reach[:, ~dummies.has_order] = 0
        limits = self.constraints.limits(dummies.widen(X), values)
        return self._narrow(X, (values + np.array([-reach, reach])).clip(*limits))

    def draw(self, X: Array, index: Array, sampling: Sampling) -> Array:
        """Return a stack of completed tables."""
        wide = self.filler.draw(self.widen(X), index, sampling)
        return self._narrow(X, self.constraints.reflect_free(wide))


@stored("imputer.recipe")
class Recipe(NamedTuple):
    """How to fit. ``n_components`` is a count if it is an int, and else a share."""

    method: str
    n_components: float
    seed: int
    season: Season
    days: float  # In a step of the time index, or 0 if its times are no dates.
    is_label: Array
    bounds: Array  # As given, with NaN for none.

    @property
    def is_default(self) -> bool:
        """Whether the method is ours, rather than the paper's."""
        return self.method == "auto"

    def _table(
        self, X: Array, index: Array, identities: Identities, is_label: Array
    ) -> WideTable:
        """Widen the labels, set the bounds, and fill in what the identities settle."""
        dummies = Dummies.of(X, is_label)
        X, own = dummies.widen(X), dummies.variables
        given = np.where(dummies.is_number, self.bounds[:, own], [[0], [1]])
        identities = identities._replace(coefficients=identities.coefficients[:, own])
        constraints = constraints_of(X, given, identities, self.is_default)
        return WideTable(constraints.deduce(X), index, dummies, constraints, [])

    def fit(self, X: Array, index: Array, run: TaskRunner | None = None) -> Method:
        """Fit to rows that are sorted by group and time."""
        run = run or TaskRunner()
        if not self.is_default:
            table = self._table(X, index, Identities.none(X.shape[1]), self.is_label)
            tuned = fit_increments(table.X, index, self.n_components, self.seed, run)
            return Method(table.dummies, table.constraints, [], tuned)
        index = (grid := Grid.of(index[:, 0])).apply(index)
        identities = find_identities(
            X, ~self.is_label, has_time := bool(span_of(index))
        )
        # A boolean with gaps often comes as floats.
        is_dummy = (
            (np.isnan(X) | (X == 0) | (X == 1)).all(axis=0)
            & (X == 0).any(axis=0)
            & (X == 1).any(axis=0)
        )
        is_dummy &= ~(identities.is_tied | (self.bounds[0] > 0) | (self.bounds[1] < 1))
        table = self._table(X, index, identities, self.is_label | is_dummy)
        if has_time:
            periods = find_periods(table.X, index, self.season, self.days * grid.step)
            table = table._replace(periods=periods)
        ensemble = fit_ensemble(table, self.n_components, run)
        return Method(
            table.dummies,
            table.constraints,
            table.periods,
            Structural(grid, ensemble),
        )
