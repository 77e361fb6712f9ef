"""Between a linear model's coefficients in the user's units and in scaled ones."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.moments import Scaling
from .._core.records import stored


@stored("linear.coefficients")
class Coefficients(NamedTuple):
    """In the user's units, with one row per output."""

    coef: Array
    intercept: Array


def standard(moments: Scaling, centre: bool) -> Scaling:
    """Standardise; without an intercept, only divide by the root mean square."""
    return moments if centre else Scaling(0 * moments.mean, np.hypot(*moments))


def raw(n_columns: int) -> Scaling:
    """Leave the columns as they are."""
    return Scaling(np.zeros(n_columns), np.ones(n_columns))


class Units(NamedTuple):
    """The scalings of X and y. A row of theta ends in the intercept."""

    x: Scaling
    y: Scaling

    def design(self, X: Array, intercept: bool) -> Array:
        """Return the scaled columns, then one of ones (zeros without an intercept)."""
        Z = np.empty((len(X), X.shape[1] + 1))
        Z[:, -1] = intercept
        np.subtract(X, self.x.mean, out=Z[:, :-1])
        Z *= np.append(reciprocal(self.x.scale), 1.0)
        return Z

    def to_user(self, theta: Array) -> Coefficients:
        """Return the coefficients that ``theta`` stands for."""
        x, y = self
        coef = theta[:, :-1] * reciprocal(x.scale) * y.scale[:, None]
        return Coefficients(coef, theta[:, -1] * y.scale + y.mean - coef @ x.mean)

    def from_user(self, given: Coefficients) -> Array:
        """Undo ``to_user``."""
        (x, y), (coef, intercept) = self, given
        theta = np.column_stack([coef * x.scale, intercept + coef @ x.mean - y.mean])
        return theta * reciprocal(y.scale)[:, None]
