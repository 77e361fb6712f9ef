"""What the two linear regressors share: how they hold their coefficients."""

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from .._core import Array
from .._core.arrays import like_target
from .._core.estimator import SmallSampleEstimator
from .units import Coefficients


class LinearModel(MultiOutputMixin, RegressorMixin, SmallSampleEstimator):
    """Holds ``coef_`` and ``intercept_`` in the shapes of ``LinearRegression``."""

    coef_: Array
    intercept_: Array

    @staticmethod
    def _attributes(found: Coefficients, y_ndim: int) -> dict[str, Array]:
        return {
            "coef_": found.coef if y_ndim == 2 else found.coef[0],
            "intercept_": like_target(found.intercept, y_ndim),
        }

    def _coefficients(self, n_outputs: int) -> Coefficients:
        """Return the coefficients to continue from."""
        coef = np.atleast_2d(self.coef_)
        if len(coef) != n_outputs:
            raise ValueError(
                f"y has {n_outputs} outputs, but the fit to continue has {len(coef)}."
            )
        return Coefficients(coef, np.atleast_1d(self.intercept_))
