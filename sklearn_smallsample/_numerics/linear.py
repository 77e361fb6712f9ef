"""Between a linear model's coefficients in the user's units and in scaled ones."""

from typing import NamedTuple

import numpy as np

from . import Array
from .tables import reciprocal


class Units(NamedTuple):
    """A shift and a scale for each column."""

    shift: Array
    scale: Array

    @classmethod
    def of(cls, mean: Array, std: Array, centre: bool) -> "Units":
        """Standardise; without an intercept, only divide by the root mean square."""
        return cls(mean, std) if centre else cls(0 * mean, np.hypot(mean, std))

    @classmethod
    def raw(cls, n_columns: int) -> "Units":
        """Leave the columns as they are."""
        return cls(np.zeros(n_columns), np.ones(n_columns))

    def design(self, X: Array, intercept: bool) -> Array:
        """Return the scaled columns, then one of ones (zeros without an intercept)."""
        Z = np.empty((len(X), X.shape[1] + 1))
        Z[:, -1] = intercept
        np.subtract(X, self.shift, out=Z[:, :-1])
        Z *= np.append(reciprocal(self.scale), 1.0)
        return Z


def to_user(theta: Array, x: Units, y: Units) -> tuple[Array, Array]:
    """Return the coefficients and intercepts of ``theta``, one row per output."""
    coef = theta[:, :-1] * reciprocal(x.scale) * y.scale[:, None]
    return coef, theta[:, -1] * y.scale + y.shift - coef @ x.shift


def from_user(coef: Array, intercept: Array, x: Units, y: Units) -> Array:
    """Undo ``to_user``."""
    theta = np.column_stack([coef * x.scale, intercept + coef @ x.shift - y.shift])
    return theta * reciprocal(y.scale)[:, None]


def tamed(
    coef: Array, intercept: Array, old: tuple[Units, Units], x: Units, y: Units
) -> tuple[Array, Array]:
    """Shrink a coefficient that would be huge now that its column has spread out.

    It was learned while the column hardly varied. The prediction at the old mean stays.
    """
    before = np.abs(from_user(coef, intercept, *old)[:, :-1])
    limit = np.maximum(1.1 * before, 0.3) * y.scale[:, None] * reciprocal(x.scale)
    kept = coef.clip(-limit, limit)
    return kept, intercept + (coef - kept) @ old[0].shift
