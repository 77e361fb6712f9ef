"""The regressor that needs no tuning."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core import Array, Seed, Table
from .._core.arguments import check_size, generator
from .._core.arrays import as_columns, like_target
from .._core.dataset import Dataset, merge_rows
from .._core.estimator import SmallSampleEstimator, fit_method, on_demand
from .._core.inputs import check_targets, check_weights
from .._core.tasks import FitData, TaskRunner, fit_runner
from .._core.threads import blas_threads
from .._predictive.calibration import Calibration, Prediction
from .._predictive.conformal import check_support
from .._table.columns import read_columns
from .._table.schema import Schema
from .blend import fit_blend
from .encoding import Encoder
from .model import BlendModel

MAX_ROWS, MAX_COLUMNS = 5000, 5000


def _means(outputs: list[Prediction]) -> Array:
    return np.column_stack([output.mean for output in outputs])


class SmallSampleRegressor(
    CallbackSupportMixin, MultiOutputMixin, RegressorMixin, SmallSampleEstimator
):
    """A blend of kernel, linear, pursuit and tree models, with nothing to tune.

    The members are weighted by their held-out errors. X may hold text, categories,
    booleans, dates and gaps. Each output is fitted on its own. The limits are 5,000
    rows and 5,000 columns.

    Parameters
    ----------
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int, RandomState or None, default=0
        Seeds the trees and the folds of ``cv_predictions_``.

    Attributes
    ----------
    weights_ : dict
        Each member's weight, by name; an array of them for several outputs. If y has
        negative values, the members named for its root or log use y itself.
    cv_predictions_ : ndarray of the shape of y
        Each row's prediction by a refit of all the members and their weights without
        its fold.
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
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }

    def __init__(self, *, n_jobs: int | None = None, random_state: Seed = 0):
        self.n_jobs = n_jobs
        self.random_state = random_state

    @fit_method
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the members and their weights."""
        columns = read_columns(X, min_rows=2)
        validate_data(self, X, y, skip_check_array=True)
        targets = check_targets(columns[0].values, y)
        weights = check_weights(sample_weight, len(targets))
        advice = "Use sklearn.ensemble.HistGradientBoostingRegressor."
        check_size(self, len(targets), MAX_ROWS, "rows", advice)
        advice = "Select or compress them first."
        check_size(self, len(columns), MAX_COLUMNS, "columns", advice)
        self._schema, self._y_ndim = Schema.of(columns, weights > 0), targets.ndim
        table = self._schema.read(columns, strict=True)
        data, _, self._position = merge_rows(
            Dataset(table, as_columns(targets), weights)
        )
        self._unused = table[self._position < 0]
        seed, n_outputs = (
            int(generator(self.random_state).integers(2**31)),
            data.Y.shape[1],
        )
        with fit_runner(self, n_outputs, FitData.of(X, y, sample_weight)) as run:
            self._encoder = Encoder.of(data.X, self._schema)
            data = data.with_features(self._encoder.features(data.X))
            fits = [fit_blend(data.output(j), seed, run) for j in range(n_outputs)]
            blends, shares = zip(*fits, strict=True)
            self._model = BlendModel(data, list(blends), seed)
            self.weights_ = shares[0]
            if targets.ndim == 2:
                self.weights_ = {k: np.array([s[k] for s in shares]) for k in shares[0]}
        return self

    def _read(self, X: Table) -> Array:
        check_is_fitted(self)
        columns = read_columns(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._schema.read(columns)

    def _predict(self, table: Array) -> list[Prediction]:
        with blas_threads():
            return self._model.predict(self._encoder.features(table))

    @on_demand
    def cv_predictions_(self) -> Array:
        """Computed on first use, since they take up to ten refits."""
        check_is_fitted(self)
        means = _means(self._model.held_out(TaskRunner(self.n_jobs)))[self._position]
        if len(self._unused):
            means[self._position < 0] = _means(self._predict(self._unused))
        return like_target(means, self._y_ndim)

    def predict(self, X: Table) -> Array:
        """Predict."""
        return like_target(_means(self._predict(self._read(X))), self._y_ndim)

    def predict_interval(self, X: Table, confidence_level: float = 0.9) -> Array:
        """Return bounds of shape (n, 2) or (n, 2, n_outputs).

        They are calibrated on the errors of ``cv_predictions_``, and widen with the
        prediction, or with the members' disagreement, as far as those errors did.
        """
        table, data = self._read(X), self._model.data
        check_support(confidence_level, len(data))
        held_out, bounds = self._model.held_out(TaskRunner(self.n_jobs)), []
        for j, new in enumerate(self._predict(table)):
            distribution = Calibration.of(held_out[j], data.output(j)).distribution(new)
            bounds.append(distribution.interval(confidence_level))
        return like_target(np.stack(bounds, axis=2), self._y_ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
