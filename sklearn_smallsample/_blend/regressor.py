"""The regressor that needs no tuning."""

from collections.abc import Sequence
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from .._core import Array, Seed, Table
from .._core.arrays import as_columns, like_target
from .._core.cells import refuse_cells
from .._core.estimator import fit_method, on_demand
from .._core.inputs import check_targets, check_weights
from .._core.sklearn import StrOptions
from .._core.tasks import FitReport, fit_runner
from .._predictive.distribution import Distribution
from .._predictive.estimator import PredictiveMixin
from .._predictive.limits import Limits
from .._predictive.uncertainty import Queries
from .._predictive.unseen import widened_for_labels
from .estimator import BlendEstimator
from .model import FittedOutput, fit_output

type Bounds = str | Sequence[float | None] | None


def _limits(bounds: Bounds, targets: Array, y: ArrayLike) -> Limits | None:
    """Return the limits that were given, or None if the data is to show them."""
    if isinstance(bounds, str):
        return None
    ends = (None, None) if bounds is None else tuple(bounds)
    if len(ends) != 2 or not all(e is None or isinstance(e, Real) for e in ends):
        raise ValueError(f"bounds must be 'auto', None or (low, high), got {bounds!r}.")
    low, high = (
        o if e is None else float(e) for e, o in zip(ends, Limits(), strict=True)
    )
    if not low < high:
        raise ValueError(f"bounds must have low below high, got {bounds!r}.")
    outside = (targets < low) | (targets > high)
    refuse_cells(outside, y, "y", f"the value is outside bounds={bounds!r}")
    return Limits(low, high)


class SmallSampleRegressor(
    MultiOutputMixin, RegressorMixin, BlendEstimator, PredictiveMixin
):
    """A blend of kernels, a formula, a pursuit and trees, with nothing to tune.

    The members are weighted by their held-out errors. X may hold text, categories,
    booleans, dates and gaps. Each output is fitted on its own. The limits are 5,000
    rows and 5,000 columns.

    Parameters
    ----------
    bounds : "auto", None or (low, high), default="auto"
        What y cannot go beyond, with None for an open end. Predictions and intervals
        stay inside. "auto" takes a floor or a ceiling where the data shows one.
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int, RandomState or None, default=0
        Seeds the trees and the folds of ``cv_predictions_``.

    Attributes
    ----------
    weights_ : dict
        Each member's weight, by name; an array of them for several outputs.
    cv_predictions_ : ndarray of the shape of y
        Each row's prediction by a refit of all the members and their weights without
        its fold, which holds its group or its replicates too.
    outliers_ : ndarray of int
        The positions of the rows whose y, in any output, was taken for a gross error
        and left out.
    columns_ : dict
        How each column was read, by name or position: "number", "date", "time",
        "label", "ordered label", or "ignored: " and the reason.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_smallsample import SmallSampleRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = SmallSampleRegressor().fit(X[:60], y[:60])
    >>> model.score(X[60:], y[60:]) > 0.35
    True
    """

    _parameter_constraints = {
        "bounds": [StrOptions({"auto"}), tuple, list, None],
        **BlendEstimator._parameter_constraints,
    }
    _for_many_rows = "HistGradientBoostingRegressor"

    def __init__(
        self,
        *,
        bounds: Bounds = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ):
        self.bounds = bounds
        self.n_jobs = n_jobs
        self.random_state = random_state

    @fit_method
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the members and their weights.

        With ``groups``, a label per row, the model is for rows of a new group.
        """
        columns = self._columns(X, y)
        targets = check_targets(columns[0].values, y)
        Y, weights = as_columns(targets), check_weights(sample_weight, len(targets))
        bounds, self._y_ndim = _limits(self.bounds, targets, y), targets.ndim
        with fit_runner(FitReport.of(self, X, y, sample_weight), Y.shape[1]) as run:
            rows, seed = self._learn_table(X, columns, Y, weights, groups), self._seed()
            each = [
                rows._replace(table=rows.table.output(j)) for j in range(Y.shape[1])
            ]
            fits = [fit_output(output, bounds, seed, run) for output in each]
            self._keep([fit.model for fit in fits], rows)
            self._publish(fits)
        return self

    def _publish(self, fits: list[FittedOutput]) -> None:
        self.outliers_ = np.flatnonzero(np.any([fit.outliers for fit in fits], axis=0))
        shares = {
            k: np.array([fit.weights[k] for fit in fits]) for k in fits[0].weights
        }
        self.weights_ = shares if self._y_ndim == 2 else fits[0].weights

    def _distributions(self, queries: Queries) -> list[Distribution]:
        found = super()._distributions(queries)
        return widened_for_labels(found, self._predict, queries.table, self._schema)

    def predict(
        self, X: Table, return_std: bool = False
    ) -> Array | tuple[Array, Array]:
        """Predict, and with ``return_std`` also return a standard deviation.

        It is that of a new observation, under the distribution behind the intervals.
        """
        mean = like_target(self._predict(self._read(X)), self._y_ndim)
        return (mean, self._std(X)) if return_std else mean

    @on_demand
    def cv_predictions_(self) -> Array:
        """Computed on first use, since they take up to ten refits."""
        return like_target(self._held_out(), self._y_ndim)
