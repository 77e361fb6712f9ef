"""The uncertainty that several estimators offer in the same way."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._core import Array, Table
from .._core.arguments import central, check_level, check_quantiles
from .._core.arrays import like_target
from .._core.caller import warn
from .._core.inputs import check_new_rows
from .._core.tasks import TaskRunner
from .._core.threads import blas_threads
from .._table.rows import index_times
from .conformal import rows_needed
from .distribution import Distribution
from .model import PredictiveModel
from .uncertainty import Queries


class NoveltyMixin:
    """Groups and novelty, from the estimator's ``PredictiveModel``."""

    __metadata_request__fit = {"groups": True}
    _model: PredictiveModel

    def _models(self) -> Sequence[PredictiveModel]:
        """Return the models whose outputs, side by side, are the estimator's."""
        return [self._model]

    def _queries(self, X: Table) -> Queries:
        values = check_new_rows(self, X)
        return Queries(values, values, index_times(X))

    def novelty(self, X: Table) -> Array:
        """Return the share of held-out training rows that were less unusual than each.

        It is about evenly spread over [0, 1] for rows like the training rows, and 1
        for a row unlike any of them.
        """
        queries, model = self._queries(X), self._models()[0]
        with blas_threads():
            novelty = model.uncertainty.novelty
            rows = model.coordinates(queries.features)
            return novelty.share(novelty.distance(rows, queries.is_foreign))


class PredictiveMixin(NoveltyMixin):
    """Intervals and quantiles too."""

    _y_ndim: int

    def _distributions(self, queries: Queries) -> list[Distribution]:
        run = TaskRunner(getattr(self, "n_jobs", 1))
        with blas_threads():
            parts = [m.uncertainty.distributions(queries, run) for m in self._models()]
        return [distribution for part in parts for distribution in part]

    def _std(self, X: Table) -> Array:
        stds = [
            distribution.std() for distribution in self._distributions(self._queries(X))
        ]
        return like_target(np.column_stack(stds), self._y_ndim)

    def _quantiles(self, X: Table, levels: Array) -> Array:
        distributions = self._distributions(self._queries(X))
        values = np.stack([each.quantiles(levels) for each in distributions], axis=2)
        for k, level in enumerate(np.abs(2 * levels - 1).round(12).tolist()):
            if not all(model.uncertainty.supports(level) for model in self._models()):
                values[:, k] = [
                    each.limits[int(levels[k] > 0.5)] for each in distributions
                ]
                warn(
                    f"The interval is infinite: a confidence level of {level} needs "
                    f"{rows_needed(level)} distinct training rows."
                )
        return like_target(values, self._y_ndim)

    def predict_interval(self, X: Table, confidence_level: float = 0.9) -> Array:
        """Return bounds of shape (n, 2) or (n, 2, n_outputs).

        They are calibrated on refits, which run on first use, and widen beyond the
        data. They are infinite if independent rows are too few for the level.
        """
        check_level(confidence_level)
        return self._quantiles(X, central(confidence_level))

    def predict_quantiles(self, X: Table, quantiles: ArrayLike) -> Array:
        """Return shape (n, n_quantiles) or (n, n_quantiles, n_outputs).

        They never cross, and those at 0.05 and 0.95 are the 90% interval.
        """
        return self._quantiles(X, check_quantiles(quantiles))
