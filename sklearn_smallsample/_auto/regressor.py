"""The regressor that needs no tuning."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._columns import read_columns
from .._numerics import Array
from .._numerics.blend import error_model
from .._numerics.intervals import upper_bound
from .._numerics.tables import merge_rows
from .._numerics.threads import blas_threads
from .._sklearn import _fit_context
from .._tasks import reporting_runner, runner
from .._validation import (
    check_level,
    check_size,
    check_targets,
    columns,
    generator,
    like_target,
)
from .committee import NAMES, cross_predict, fit_committee
from .encoding import Encoder, as_table, kind_of

MAX_ROWS, MAX_COLUMNS = 5000, 5000


class SmallSampleRegressor(
    CallbackSupportMixin, MultiOutputMixin, RegressorMixin, BaseEstimator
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
    _validated: Array | None

    def __init__(self, *, n_jobs: int | None = None, random_state: Any = 0):
        self.n_jobs = n_jobs
        self.random_state = random_state

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the members and their weights."""
        given = read_columns(X, min_rows=2)
        validate_data(self, X, y, skip_check_array=True)
        targets, weights = check_targets(given[0].values, y, sample_weight)
        advice = "Use sklearn.ensemble.HistGradientBoostingRegressor."
        check_size(self, len(targets), MAX_ROWS, "rows", advice)
        check_size(
            self, len(given), MAX_COLUMNS, "columns", "Select or compress them first."
        )
        self._kinds = [kind_of(column, weights > 0) for column in given]
        table = as_table(given, self._kinds, strict=True)
        rows = merge_rows(table, columns(targets), weights)
        self._y_ndim, self._position = targets.ndim, rows.position
        self._seed = int(generator(self.random_state).integers(2**31))
        with reporting_runner(self, rows.Y.shape[1], X, y) as run:
            self._encoder = Encoder(rows.X, self._kinds)
            self._training = self._encoder.features(rows.X), rows.Y, rows.weights
            self._unused, self._validated = table[rows.position < 0], None
            self._committees = [
                fit_committee(data, self._seed, run) for _, data in self._outputs()
            ]
            shares = np.transpose([committee.weights for committee in self._committees])
            by_member = shares if targets.ndim == 2 else shares[:, 0].tolist()
            self.weights_ = dict(zip(NAMES, by_member, strict=True))
        return self

    def _outputs(self) -> list[tuple[Array, tuple]]:
        """Return, for each output, the order that sorts it and its sorted problem."""
        X, Y, weights = self._training
        orders = np.argsort(Y.T, kind="stable")
        return [(o, (X[o], y[o], weights[o])) for o, y in zip(orders, Y.T, strict=True)]

    def _cross_predictions(self) -> Array:
        """Return held-out predictions and clues, of shape (n_outputs, n, 4)."""
        check_is_fitted(self)
        if self._validated is None:
            run = runner(self.n_jobs)
            parts = [
                cross_predict(data, self._seed, run)[order.argsort()]
                for order, data in self._outputs()
            ]
            self._validated = np.array(parts)
        return self._validated

    @property
    def cv_predictions_(self) -> Array:
        """Computed on first use, since they take up to ten refits."""
        predictions = self._cross_predictions()[:, self._position, 0].T
        if len(self._unused):
            predictions[self._position < 0] = self._predict(self._unused)[:, :, 0].T
        return like_target(predictions, self._y_ndim)

    def _read(self, X: Any) -> Array:
        check_is_fitted(self)
        given = read_columns(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return as_table(given, self._kinds, strict=False)

    def _predict(self, table: Array) -> Array:
        with blas_threads():
            X = self._encoder.features(table)
            return np.array([committee.predict(X) for committee in self._committees])

    def predict(self, X: Any) -> Array:
        """Predict."""
        return like_target(self._predict(self._read(X))[:, :, 0].T.copy(), self._y_ndim)

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> Array:
        """Return bounds of shape (n, 2) or (n, 2, n_outputs).

        They are calibrated on the errors of ``cv_predictions_``, and widen with the
        prediction, or with the members' disagreement, as far as those errors did.
        """
        table = self._read(X)
        _, Y, weights = self._training
        check_level(confidence_level, len(Y))
        bounds = np.empty((len(table), 2, Y.shape[1]))
        pairs = zip(self._cross_predictions(), self._predict(table), strict=True)
        for output, (held_out, new) in enumerate(pairs):
            sizes = np.abs(held_out[:, 0] - Y[:, output])
            model = error_model(held_out[:, 1:], sizes, weights)
            factor = upper_bound(
                sizes / (held_out[:, 1:] @ model), confidence_level, weights
            )
            bounds[:, :, output] = new[:, :1] + np.outer(
                new[:, 1:] @ model, [-factor, factor]
            )
        return like_target(bounds, self._y_ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
