"""Projection pursuit regression."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Table
from .._core.arguments import COUNT, NON_NEGATIVE
from .._core.arrays import as_columns, in_batches, like_target
from .._core.caller import warn
from .._core.dataset import Dataset, merge_rows
from .._core.estimator import SmallSampleEstimator, fit_method
from .._core.folds import Folds
from .._core.inputs import (
    Training,
    check_columns,
    check_new_rows,
    check_targets,
    check_weights,
)
from .._core.moments import moments
from .._core.sklearn import Interval, StrOptions
from .._core.threads import blas_threads
from .._predictive.distribution import Distribution
from .._predictive.estimator import PredictiveMixin
from .._predictive.inputs import check_observations, with_groups
from .._predictive.model import PredictiveModel
from .._predictive.replicates import observations
from .._predictive.uncertainty import Queries
from .._predictive.unseen import has_new_label, widened_for_labels
from .._table.columns import holds_plain_numbers, read_columns
from .._table.rows import index_times
from .model import PursuitModel
from .reading import Reader
from .settings import PursuitSettings
from .supersmooth import SMOOTHING
from .terms import RidgeTerms, importances

_AUTO = StrOptions({"auto"})


class ProjectionPursuitRegressor(
    PredictiveMixin,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
    SmallSampleEstimator,
):
    """A sum of smooth curves, each along a learned direction (Friedman's SMART).

    Predicts ``intercept_ + sum(term_coef_[m] * f[m](z[m]))``, with projections
    ``z = (x - mean_) / scale_ @ directions_.T``. The fit is deterministic, and does
    not depend on units or row order. Text and categories enter as 0/1 features, and
    dates with their cycles. The published recipe is
    ``n_terms=2, max_terms=4, alpha=0, bass=0, extrapolation="constant"``.

    Parameters
    ----------
    n_terms : int or "auto", default="auto"
        The number of terms. "auto" adds one only where cross-validation shows
        a gain of more than its standard error.
    max_terms : int, default=None
        Fit this many terms, then drop the least important down to ``n_terms``. None
        only adds terms, and at most 8 for "auto".
    opt_level : {0, 1, 2}, default=2
        After a term is added or dropped, refit nothing, the curves and coefficients,
        or the directions too.
    span : float or "cv", default="cv"
        The supersmoother's span.
    bass : float or "auto", default="auto"
        The supersmoother's bass, from 0 to 10. "auto" is 9 unless 0 validates better.
    alpha : float or "auto", default="auto"
        A ridge penalty on each term, beside the mean squared error in standard units.
        "auto" takes it from the data.
    extrapolation : {"linear", "constant"}, default="linear"
        How a curve goes on past its training range. "linear" follows the chord over
        the nearer half of the curve.
    max_iter : int, default=50
        The most steps for a new direction, and the most passes of backfitting.
    tol : float, default=0.05
        Steps and passes stop when the loss falls by less than this fraction, or twice
        that in a model of more than ``n_terms``.

    Attributes
    ----------
    directions_ : ndarray of shape (n_terms, n_features)
        Unit directions in standardised features, the most important first.
    direction_names_ : list of str
        The name of each feature, such as "dose" or "batch=B".
    columns_ : dict
        How each column was read, by name or position.
    mean_, scale_ : ndarray of shape (n_features,)
        The standardisation.
    ridge_functions_ : list of ndarray of shape (2, n_knots)
        Each curve's knots and values, for ``numpy.interp``. On the training rows a
        curve has mean 0 and variance 1, or is 0 if nothing was left to fit.
    ridge_slopes_ : ndarray of shape (n_terms, 2)
        Each curve's slope below its first knot and above its last.
    term_coef_ : ndarray of shape (n_terms,) or (n_outputs, n_terms)
        The terms' coefficients, in the units of y.
    feature_importances_ : ndarray of shape (n_columns,)
        Each column's share of the terms: its absolute loadings, weighted by the size
        of the terms' coefficients in standard units of y.
    intercept_ : float or ndarray of shape (n_outputs,)
        The mean of y.
    n_terms_ : int
        The number of terms.
    alpha_, bass_ : float
        The values used.
    loss_path_ : ndarray
        Entry ``k`` is the training MSE with ``k + 1`` terms, as a fraction of y's
        variance. Sizes that the fit did not pass through are NaN.
    n_iter_ : int
        The most passes that one backfitting took.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_smallsample import ProjectionPursuitRegressor
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> y = np.tanh(0.8 * X[:, 0] + 0.6 * X[:, 1])
    >>> model = ProjectionPursuitRegressor(n_terms=1).fit(X, y)
    >>> abs(model.directions_).round(1)
    array([[0.8, 0.6, 0. ]])
    """

    _parameter_constraints = {
        "n_terms": [COUNT, _AUTO],
        "max_terms": [COUNT, None],
        "opt_level": [Interval(Integral, 0, 2, closed="both")],
        "span": SMOOTHING["span"],
        "bass": [*SMOOTHING["bass"], _AUTO],
        "alpha": [NON_NEGATIVE, _AUTO],
        "extrapolation": [StrOptions({"linear", "constant"})],
        "max_iter": [COUNT],
        "tol": [NON_NEGATIVE],
    }

    def __init__(
        self,
        *,
        n_terms: int | str = "auto",
        max_terms: int | None = None,
        opt_level: int = 2,
        span: float | str = "cv",
        bass: float | str = "auto",
        alpha: float | str = "auto",
        extrapolation: str = "linear",
        max_iter: int = 50,
        tol: float = 0.05,
    ):
        self.n_terms = n_terms
        self.max_terms = max_terms
        self.opt_level = opt_level
        self.span = span
        self.bass = bass
        self.alpha = alpha
        self.extrapolation = extrapolation
        self.max_iter = max_iter
        self.tol = tol

    @fit_method
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to X and y. With ``groups``, the model is for rows of a new group."""
        from .selection import fit_pursuit

        n_terms = None if self.n_terms == "auto" else int(self.n_terms)
        if n_terms and self.max_terms and self.max_terms < n_terms:
            raise ValueError(f"max_terms={self.max_terms} is below n_terms={n_terms}.")
        given, y_ndim = self._read_training(X, y, sample_weight, groups)
        settings = PursuitSettings(
            n_terms,
            self.max_terms,
            int(self.opt_level),
            0.0 if self.span == "cv" else float(self.span),
            None if self.bass == "auto" else float(self.bass),
            None if self.alpha == "auto" else float(self.alpha),
            self.extrapolation == "linear",
            int(self.max_iter),
            float(self.tol),
        )
        with blas_threads():
            data = (observations if settings.learns else merge_rows)(given).dataset
            result = fit_pursuit(data, Folds.of(data), settings)
        terms, choice = result.terms, result.choice
        self._model = PursuitModel(data, groups is not None, settings, terms)
        self._y_ndim = y_ndim
        self.mean_, self.scale_ = terms.mean, terms.scale
        self.directions_ = terms.directions
        self.ridge_functions_, self.ridge_slopes_ = terms.curves, terms.slopes
        self.term_coef_ = like_target(terms.coef.T, y_ndim).T
        self.intercept_ = like_target(terms.intercept, y_ndim)
        y_scale = moments(data.Y, data.weights).scale
        shares = importances(terms.directions, terms.coef, y_scale)
        self.feature_importances_ = (
            self._reader.by_column(shares) if self._reader else shares
        )
        self.n_terms_, self.alpha_, self.bass_ = choice.size, choice.ridge, choice.bass
        sizes = range(1, max(result.losses) + 1)
        self.loss_path_ = np.array([result.losses.get(size, np.nan) for size in sizes])
        self.n_iter_ = min(result.n_iter, self.max_iter)
        if result.n_iter > self.max_iter:
            warn(
                f"Backfitting did not converge in max_iter={self.max_iter} passes. "
                "Raise max_iter or tol.",
                ConvergenceWarning,
            )
        return self

    def _read_training(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Training:
        """Take plain numbers as they are, and read any other table."""
        self._reader: Reader | None = None
        if holds_plain_numbers(X):
            training = check_observations(self, X, y, sample_weight, groups)
            self.columns_ = dict.fromkeys(
                getattr(self, "feature_names_in_", range(self.n_features_in_)), "number"
            )
            return training
        columns = read_columns(X, min_rows=2)
        check_columns(self, X, y, reset=True)
        targets = check_targets(columns[0].values, y)
        weights = check_weights(sample_weight, len(targets))
        self._reader = reader = Reader.of(columns, weights)
        self.columns_ = reader.schema.describe([column.name for column in columns])
        features = reader.expansion.apply(reader.read(X, columns))
        data = Dataset(features, as_columns(targets), weights, None, index_times(X))
        return Training(with_groups(data, groups), targets.ndim)

    @property
    def direction_names_(self) -> list[str]:
        """The name of each feature."""
        check_is_fitted(self)
        names = [
            name if isinstance(name, str) else f"x{name}" for name in self.columns_
        ]
        return self._reader.names(names) if self._reader else names

    def _table(self, X: Table) -> Array:
        check_is_fitted(self)
        if not self._reader:
            return check_new_rows(self, X)
        columns = read_columns(X)
        check_columns(self, X, reset=False)
        return self._reader.read(X, columns)

    def _features(self, table: Array) -> Array:
        return self._reader.expansion.apply(table) if self._reader else table

    def _predict(self, table: Array) -> Array:
        terms = self._terms()
        return in_batches(lambda rows: terms.predict(self._features(rows)), table, 1)

    def _queries(self, X: Table) -> Queries:
        table = self._table(X)
        queries = Queries(table, self._features(table), index_times(X))
        if self._reader:
            return queries._replace(
                is_foreign=has_new_label(table, self._reader.schema)
            )
        return queries

    def _distributions(self, queries: Queries) -> list[Distribution]:
        found = super()._distributions(queries)
        if not self._reader:
            return found
        return widened_for_labels(
            found, self._predict, queries.table, self._reader.schema
        )

    @property
    def _n_features_out(self) -> int:
        return self.n_terms_

    def _models(self) -> list[PredictiveModel]:
        if not hasattr(self, "_model"):
            raise ValueError(
                "This model was stored without its training rows, which intervals and "
                "novelty need. Fit it again."
            )
        return [self._model]

    def _terms(self) -> RidgeTerms:
        curves = self.ridge_functions_, self.ridge_slopes_
        outputs = np.atleast_2d(self.term_coef_), self.intercept_
        return RidgeTerms(self.mean_, self.scale_, self.directions_, *curves, *outputs)

    def predict(self, X: Table) -> Array:
        """Predict."""
        return like_target(self._predict(self._table(X)), self.term_coef_.ndim)

    def transform(self, X: Table) -> Array:
        """Return the projections, one column per term."""
        features = self._features(self._table(X))
        return self._terms().project(features)
