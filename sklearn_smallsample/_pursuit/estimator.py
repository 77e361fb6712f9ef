"""Projection pursuit regression."""

import warnings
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

from .._core import Array, Table
from .._core.arguments import COUNT, NON_NEGATIVE
from .._core.arrays import in_batches, like_target
from .._core.dataset import merge_rows
from .._core.estimator import SmallSampleEstimator, fit_method
from .._core.folds import Folds
from .._core.inputs import check_new_rows
from .._core.moments import moments
from .._core.sklearn import Interval, StrOptions
from .._core.threads import blas_threads
from .._predictive.estimator import PredictiveMixin
from .._predictive.inputs import check_observations
from .._predictive.model import PredictiveModel
from .._predictive.replicates import observations
from .model import PursuitModel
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
    not depend on units or row order. The published recipe is
    ``n_terms=2, max_terms=4, alpha=0, bass=0, extrapolation="constant"``.

    Parameters
    ----------
    n_terms : int or "auto", default="auto"
        The number of terms. "auto" adds one only where 5-fold cross-validation shows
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
    mean_, scale_ : ndarray of shape (n_features,)
        The standardisation.
    ridge_functions_ : list of ndarray of shape (2, n_knots)
        Each curve's knots and values, for ``numpy.interp``. On the training rows a
        curve has mean 0 and variance 1, or is 0 if nothing was left to fit.
    ridge_slopes_ : ndarray of shape (n_terms, 2)
        Each curve's slope below its first knot and above its last.
    term_coef_ : ndarray of shape (n_terms,) or (n_outputs, n_terms)
        The terms' coefficients, in the units of y.
    feature_importances_ : ndarray of shape (n_features,)
        Each feature's share of the terms: its absolute loadings, weighted by the size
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
        The number of features.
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
        given, y_ndim = check_observations(self, X, y, sample_weight, groups)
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
        self.feature_importances_ = importances(terms.directions, terms.coef, y_scale)
        self.n_terms_, self.alpha_, self.bass_ = choice.size, choice.ridge, choice.bass
        sizes = range(1, max(result.losses) + 1)
        self.loss_path_ = np.array([result.losses.get(size, np.nan) for size in sizes])
        self.n_iter_ = min(result.n_iter, self.max_iter)
        if result.n_iter > self.max_iter:
            warnings.warn(
                f"Backfitting did not converge in max_iter={self.max_iter} passes. "
                "Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return self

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
        X, terms = check_new_rows(self, X), self._terms()
        values = in_batches(terms.predict, X, X.shape[1])
        return like_target(values, self.term_coef_.ndim)

    def transform(self, X: Table) -> Array:
        """Return the projections, one column per term."""
        X = check_new_rows(self, X)
        return self._terms().project(X)
