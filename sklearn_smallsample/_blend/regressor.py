"""The regressor that needs no tuning."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Seed, Table
from .._core.arguments import check_size, generator
from .._core.arrays import as_columns, in_batches, like_target
from .._core.cells import refuse_cells
from .._core.dataset import Dataset, merge_rows
from .._core.estimator import SmallSampleEstimator, fit_method, on_demand
from .._core.inputs import check_columns, check_targets, check_weights
from .._core.sklearn import StrOptions
from .._core.tasks import FitData, TaskRunner, fit_runner
from .._core.threads import blas_threads
from .._predictive.distribution import Distribution
from .._predictive.estimator import PredictiveMixin
from .._predictive.inputs import with_groups
from .._predictive.limits import Limits
from .._predictive.model import PredictiveModel
from .._predictive.replicates import Columns
from .._predictive.uncertainty import Queries
from .._predictive.unseen import has_new_label, widened_for_labels
from .._table.columns import read_columns
from .._table.kinds import Dates, Labels
from .._table.rows import index_times
from .._table.schema import Schema
from .encoding import Encoder
from .model import BlendModel, FittedOutput, Output, fit_output

Bounds = str | Sequence[float | None] | None
MAX_ROWS, MAX_COLUMNS = 5000, 5000


def _clock(table: Array, dates: Sequence[int], index: Array | None) -> int | None:
    """Return the column that tells when a row was observed, or None for the index.

    Of several dates, such as those of a birth and of a visit, that is the latest.
    """
    latest = {} if index is None else {-1: np.fmax.reduce(index)}
    latest = {j: np.fmax.reduce(table[:, j]) for j in dates} | latest
    column = max(latest, key=latest.__getitem__, default=-1)
    return None if column < 0 else column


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
    PredictiveMixin,
    CallbackSupportMixin,
    MultiOutputMixin,
    RegressorMixin,
    SmallSampleEstimator,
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
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    _outputs: list[BlendModel]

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
        columns = read_columns(X, min_rows=2)
        check_columns(self, X, y, reset=True)
        targets = check_targets(columns[0].values, y)
        weights = check_weights(sample_weight, len(targets))
        advice = "Use sklearn.ensemble.HistGradientBoostingRegressor."
        check_size(self, len(targets), MAX_ROWS, "rows", advice)
        advice = "Select or compress them first."
        check_size(self, len(columns), MAX_COLUMNS, "columns", advice)
        bounds, self._y_ndim = _limits(self.bounds, targets, y), targets.ndim
        self._schema = schema = Schema.of(columns, weights)
        self.columns_ = schema.describe([column.name for column in columns])
        table = schema.read(columns)
        dates = schema.positions(Dates)
        self._clock = _clock(table, dates, index_times(X))
        given = Dataset(
            table, as_columns(targets), weights, None, self._times(X, table)
        )
        given, kinds = (
            with_groups(given, groups),
            Columns(schema.positions(Labels), dates),
        )
        seed = int(generator(self.random_state).integers(2**31))
        with fit_runner(self, given.Y.shape[1], FitData.of(X, y, sample_weight)) as run:
            self._encoder = Encoder.of(merge_rows(given).dataset.X, schema)
            features = self._encoder.features(table)
            fits = [
                fit_output(Output(given.output(j), features, kinds), bounds, seed, run)
                for j in range(given.Y.shape[1])
            ]
            self._publish(fits, table)
        return self

    def _publish(self, fits: list[FittedOutput], table: Array) -> None:
        self._outputs = [fit.model for fit in fits]
        self._unused = table[self._is_unused()]
        self.outliers_ = np.flatnonzero(np.any([fit.outliers for fit in fits], axis=0))
        shares = {
            k: np.array([fit.weights[k] for fit in fits]) for k in fits[0].weights
        }
        self.weights_ = shares if self._y_ndim == 2 else fits[0].weights

    def _is_unused(self) -> Array:
        """Return a mask of the training rows that some output was not fitted to."""
        return np.any([output.position < 0 for output in self._outputs], axis=0)

    def _times(self, X: Table, table: Array) -> Array | None:
        return index_times(X) if self._clock is None else table[:, self._clock]

    def _read(self, X: Table) -> Array:
        check_is_fitted(self)
        columns = read_columns(X)
        check_columns(self, X, reset=False)
        return self._schema.read(columns)

    def _models(self) -> Sequence[PredictiveModel]:
        return self._outputs

    def _queries(self, X: Table) -> Queries:
        table = self._read(X)
        with blas_threads():
            features = self._encoder.features(table)
        is_foreign = self._encoder.departs(table) | has_new_label(table, self._schema)
        return Queries(table, features, self._times(X, table), is_foreign)

    def _distributions(self, queries: Queries) -> list[Distribution]:
        found = super()._distributions(queries)
        return widened_for_labels(found, self._predict, queries.table, self._schema)

    def _predict(self, table: Array) -> Array:
        def means(rows: Array) -> Array:
            X = self._encoder.features(rows)
            found = [m.predict(X).mean + m.known_effect(rows) for m in self._outputs]
            return np.hstack(list(map(BlendModel.within_limits, self._outputs, found)))

        with blas_threads():
            return in_batches(means, table, max(16, table.shape[1]))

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
        check_is_fitted(self)
        is_unused = self._is_unused()
        means = np.empty((len(is_unused), len(self._outputs)))
        if is_unused.any():
            means[is_unused] = self._predict(self._unused)
        for column, model in zip(means.T, self._outputs, strict=True):
            own = model.within_limits(
                model.uncertainty.held_out(TaskRunner(self.n_jobs)).mean[:, 0]
            )
            used = model.position >= 0
            column[used] = own[
                model.uncertainty.observations.position[model.position[used]]
            ]
        return like_target(means, self._y_ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
