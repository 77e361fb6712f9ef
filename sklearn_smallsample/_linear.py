"""What the two linear regressors share: how they hold their coefficients."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from ._numerics import Array
from ._validation import like_target


class LinearModel(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Holds ``coef_`` and ``intercept_`` in the shapes of ``LinearRegression``."""

    coef_: Array
    intercept_: Any

    @staticmethod
    def _attributes(coef: Array, intercept: Array, y_ndim: int) -> dict[str, Any]:
        return {
            "coef_": coef if y_ndim == 2 else coef[0],
            "intercept_": like_target(intercept, y_ndim),
        }

    def _stored(self, n_outputs: int) -> tuple[Array, Array]:
        """Return the coefficients to continue from, one row per output."""
        coef = np.atleast_2d(self.coef_)
        if len(coef) != n_outputs:
            raise ValueError(
                f"y has {n_outputs} outputs, but the fit to continue has {len(coef)}."
            )
        return coef, np.atleast_1d(self.intercept_)
