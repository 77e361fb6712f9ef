"""The scale on which a member of the ensemble sees each column."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.moments import Scaling, observed_moments
from .._core.records import stored
from .estimate import Estimate
from .time_index import typical_steps


@stored("imputer.units")
class Units(NamedTuple):
    """Values as they are, where sums hold, or logs, where growth is steady."""

    logged: Array
    floor: Array  # The least value whose log is taken.
    centre: Array
    step: Array
    std: Array
    low: Array  # The limits of a prediction, since an extrapolated log may explode.
    high: Array

    @classmethod
    def of(cls, X: Array, index: Array, log: int) -> Units:
        """Count each column in its typical steps. Only a positive one has logs."""
        least = np.fmin.reduce(X)
        logged = (least > 0) & bool(log)
        values = np.log(X, out=X.copy(), where=logged)
        (centre, std), step = observed_moments(values), typical_steps(values, index)
        ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        room = np.where(logged, 2 * (ends[1] - ends[0] + 1), np.inf)
        limits = np.nan_to_num(ends - centre) + np.array([-room, room])
        floor = np.where(logged, least / 20, -np.inf)
        return cls(logged, floor, centre, step, std, *limits)

    @property
    def ranges(self) -> Array:
        """Each column's standard deviation in its typical steps."""
        return np.maximum(self.std * reciprocal(self.step), 1e-3)

    def take(self, columns: Array | int) -> Units:
        """Return the units of some columns."""
        return Units(*(field[columns] for field in self))

    def apply(self, X: Array) -> Array:
        """Return values in these units."""
        values = np.maximum(X, self.floor)
        np.log(values, out=values, where=self.logged)
        return Scaling(self.centre, self.step).apply(values)

    def stack(self, cells: Estimate) -> Array:
        """Return estimates in these units, the means above the variances."""
        mean, variance = cells
        if self.logged.any():
            lifted = np.maximum(mean, self.floor)
            # A value too small to have a usable log counts as an uncertain one.
            variance = variance + 100 * (lifted - mean) ** 2
            relative = variance / np.where(self.logged, lifted, 1.0) ** 2
            np.log1p(relative, out=variance, where=self.logged & (relative > 0))
        return np.array(
            [self.apply(mean), variance * reciprocal(self.step) ** 2], order="C"
        )

    def log_slope(self, X: Array) -> Array:
        """Return the log Jacobian of ``apply``, over each column's observed cells."""
        sizes = np.where(self.logged, X, X * 0 + 1) * np.where(self.step, self.step, 1)
        return -np.nansum(np.log(sizes), axis=0)

    def values(self, Z: Array) -> Array:
        """Undo ``apply``, within the limits."""
        values = self.centre + np.minimum(
            np.maximum(Z * self.step, self.low), self.high
        )
        return np.exp(values, out=values, where=self.logged)

    def restore(self, found: Estimate) -> Estimate:
        """Return values in the user's units, and their (or their logs') variances."""
        offset = found.mean * self.step
        excess = np.maximum(np.maximum(self.low - offset, offset - self.high), 0)
        return Estimate(
            self.values(found.mean), found.variance * self.step**2 + excess**2
        )
