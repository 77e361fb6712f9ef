"""The least-squares support vector regressor."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._numerics import Array
from ._numerics.intervals import jackknife_plus
from ._numerics.kernels import RADIAL, Kernel, cross
from ._numerics.lssvm import Problem, fit_lssvm
from ._numerics.tables import Rows, in_blocks, merge_rows, moments, standardise
from ._numerics.threads import blas_threads
from ._sklearn import StrOptions, _fit_context
from ._validation import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    check_level,
    check_new_rows,
    check_size,
    check_training_data,
    columns,
    like_target,
)

MAX_ROWS = 20_000
BUILT_IN = ("rbf", "matern", "linear", "poly")


def input_scaling(rows: Rows, kernel: Any, standardize: bool) -> tuple[Array, Array]:
    """Return the shift and the scale that X gets before the kernel sees it."""
    mean, scale = moments(rows.X, rows.weights)
    if standardize:
        return mean, scale
    # Centring costs these kernels nothing, and keeps their precision on offset data.
    return mean * (kernel in (*RADIAL, "linear")), np.ones_like(scale)


class LSSVR(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Least-squares support vector regression that tunes itself.

    Minimises ``|w|**2 / 2 + C / 2 * sum(weight * residual**2)`` with a free
    intercept. ``C`` and ``gamma`` left at None are learned from the training rows by
    marginal likelihood. Identical rows are merged into one of greater weight. The
    limit is 20,000 rows.

    Parameters
    ----------
    C : float, default=None
        The penalty on residuals. None learns it.
    kernel : {"rbf", "matern", "linear", "poly", "precomputed"} or callable
        The default is "rbf". With ``g = gamma * |x - z|**2``, "rbf" is ``exp(-g)``
        and "matern" is the Matérn 5/2 kernel of the same length scale. "linear" is
        ``x @ z`` and "poly" is ``(gamma * x @ z + coef0)**degree``. A callable takes
        two tables, standardised unless ``standardize=False``, and returns the matrix
        between their rows.
    gamma : float, default=None
        The kernel's inverse squared width. None learns it. Used by "rbf", "matern"
        and "poly".
    degree : int, default=3
        The degree of "poly".
    coef0 : float, default=1.0
        The constant of "poly".
    ard : bool, default=False
        Learn one ``gamma`` per feature. A given ``gamma`` is then their typical value.
    robust : bool, default=False
        Lower the weight of rows whose leave-one-out residual is an outlier.
    standardize : bool, default=True
        Scale each feature to mean 0 and variance 1 before the kernel.

    Attributes
    ----------
    dual_coef_ : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        The coefficient of each training row, in the order given.
    intercept_ : float or ndarray of shape (n_outputs,)
        The intercept.
    C_ : float
        The penalty used.
    gamma_ : float, ndarray of shape (n_features,) or None
        The width used; None if the kernel has none.
    loo_residuals_ : ndarray of the shape of y
        Each target minus the prediction of a fit without its row and that row's
        copies. Scaling, ``C_`` and ``gamma_`` are held fixed.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_smallsample import LSSVR
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = LSSVR().fit(X[:100], y[:100])
    >>> model.score(X[100:], y[100:]) > 0.4
    True
    >>> model.predict_interval(X[100:103]).shape
    (3, 2)
    """

    _parameter_constraints = {
        "C": [POSITIVE, None],
        "kernel": [StrOptions({*BUILT_IN, "precomputed"}), callable],
        "gamma": [POSITIVE, None],
        "degree": [COUNT],
        "coef0": [NON_NEGATIVE],
        "ard": ["boolean"],
        "robust": ["boolean"],
        "standardize": ["boolean"],
    }

    def __init__(
        self,
        *,
        C: float | None = None,
        kernel: str | Callable[[Array, Array], ArrayLike] = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        ard: bool = False,
        robust: bool = False,
        standardize: bool = True,
    ):
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.ard = ard
        self.robust = robust
        self.standardize = standardize

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to X (the square kernel matrix, if precomputed) and y."""
        X, y, weights = self._check(X, y, sample_weight)
        rows = merge_rows(X, columns(y), weights)
        self._y_ndim, self._source = y.ndim, rows.source
        self._position, self._weights = rows.position, rows.weights
        has_gamma = self.kernel in (*RADIAL, "poly")
        with blas_threads(len(X)):
            problem = self._problem(rows)
            learn_gamma = has_gamma and self.gamma is None
            fit = fit_lssvm(problem, self.C, learn_gamma, self.ard, self.robust)
        if not fit.converged:
            warnings.warn(
                "LSSVR's hyperparameters or robust weights did not settle. "
                "Check the fit, or give C and gamma.",
                ConvergenceWarning,
                stacklevel=3,
            )
        if fit.outlier_share > 0.2:
            warnings.warn(
                f"robust=True set aside {fit.outlier_share:.0%} of the rows, too many "
                "to be outliers. Is y skewed, or mostly one value?",
                stacklevel=3,
            )
        self._machine, self._kernel, self.C_ = fit.machine, fit.kernel, float(fit.C)
        self._noise = 1 / (self.C_ * rows.weights.mean())
        self.gamma_ = fit.kernel.gamma if has_gamma or self.ard else None
        share = weights / rows.weights[rows.position]
        dual = fit.machine.dual[rows.position] * share[:, None]
        self.dual_coef_ = like_target(dual, y.ndim)
        intercept = fit.machine.intercept
        if self.kernel == "linear" and not self.standardize:
            slopes = self._X.T @ fit.machine.dual
            intercept = intercept - (self._mean * fit.kernel.gamma) @ slopes
        self.intercept_ = like_target(intercept, y.ndim)
        unused = rows.position < 0
        self._unused_residuals = columns(y)[unused]
        if unused.any():
            self._unused_residuals -= self._apply(fit.machine.predict, X[unused])
        return self

    def _check(self, X: Any, y: Any, sample_weight: Any) -> tuple[Array, Array, Array]:
        if self.ard and self.kernel not in BUILT_IN:
            raise ValueError(f"ard=True needs one of the kernels {BUILT_IN}.")
        X, y, weights = check_training_data(self, X, y, sample_weight)
        advice = "Use sklearn.kernel_approximation.Nystroem followed by Ridge."
        check_size(self, len(X), MAX_ROWS, "rows", advice)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, got {X.shape}.")
        return X, y, weights

    def _problem(self, rows: Rows) -> Problem:
        """Store the scaled training rows, and describe the fit to the numerics."""
        values: Array | None
        if self.kernel == "precomputed":
            self._X = rows.X[:, :0].copy()
            values = rows.X.take(rows.source, axis=1)
        else:
            self._mean, self._scale = input_scaling(rows, self.kernel, self.standardize)
            self._X = standardise(rows.X, self._mean, self._scale)
            values = self._call(self._X, self._X) if callable(self.kernel) else None
        if values is None:
            gamma = self.gamma if self.gamma and self.kernel != "linear" else 1.0
            kernel = Kernel(str(self.kernel), gamma, 1.0, self.degree, self.coef0)
            return Problem(self._X, rows.Y, rows.weights, kernel)
        sample = values[:: len(values) // 500 + 1, :: len(values) // 500 + 1]
        if np.abs(sample - sample.T).max() > 1e-5 * np.abs(sample).max():
            raise ValueError("The kernel matrix is not symmetric.")
        # A constant in the kernel changes no fit, since the intercept absorbs it. This
        # one lets kernels that are only conditionally positive definite be factored.
        self._lift = 10 * float(np.abs(sample).max()) * (sample.min() < 0)
        values = values + self._lift
        return Problem(self._X, rows.Y, rows.weights, Kernel("linear"), values)

    def _call(self, X: Array, Z: Array) -> Array:
        values = np.asarray(self.kernel(X, Z), dtype=float)  # type: ignore[operator]
        if values.shape != (len(X), len(Z)) or not np.isfinite(values).all():
            raise ValueError(
                f"The kernel function must return a finite matrix of shape "
                f"{(len(X), len(Z))}; it returned shape {values.shape}."
            )
        return values

    def _cross(self, X: Array) -> Array:
        if self.kernel == "precomputed":
            return X[:, self._source] + self._lift
        X = standardise(X, self._mean, self._scale)
        if callable(self.kernel):
            return self._call(X, self._X) + self._lift
        return cross([self._kernel], X, self._X)

    def _apply(self, function: Callable[[Array], Array], X: Array) -> Array:
        """Apply a function of the kernel between X and the training rows."""
        with blas_threads(len(self._X)):
            return in_blocks(lambda part: function(self._cross(part)), X, len(self._X))

    def _mean_and_std(self, X: Array) -> Array:
        k, scaled = self._cross(X), standardise(X, self._mean, self._scale)
        if callable(self.kernel):
            prior = in_blocks(lambda A: self._call(A, A).diagonal(), scaled, 1024)
            prior = prior + self._lift
        else:
            prior = self._kernel.diagonal(scaled)
        variance = self._machine.variance(k, prior) + self._noise
        std = np.sqrt(np.outer(variance, self._machine.scale))
        return np.stack([self._machine.predict(k), std], axis=1)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Predict, and with ``return_std`` also return a standard deviation.

        It is that of a new observation, noise included, when the model is read as
        a Gaussian process.
        """
        X = check_new_rows(self, X)
        if not return_std:
            return like_target(self._apply(self._machine.predict, X), self._y_ndim)
        if self.kernel == "precomputed":
            raise ValueError(
                "return_std needs k(x, x) at the new rows, which a precomputed "
                "kernel does not hold. Use predict_interval or a callable kernel."
            )
        with blas_threads(len(self._X)):
            both = in_blocks(self._mean_and_std, X, len(self._X))
        return tuple(like_target(both, self._y_ndim).swapaxes(0, 1))

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> Array:
        """Return jackknife+ bounds, of shape (n, 2) or (n, 2, n_outputs).

        They are infinite if there are too few training rows for the level.
        """
        X = check_new_rows(self, X)
        check_level(confidence_level, len(self._X))
        machine = self._machine

        def bounds(k: Array) -> Array:
            centre, loo = machine.predict(k), machine.loo_residuals()
            return jackknife_plus(
                centre, machine.influence(k), loo, confidence_level, self._weights
            )

        return like_target(self._apply(bounds, X), self._y_ndim)

    @property
    def loo_residuals_(self) -> Array:
        """Computed on first use, since they cost as much as the fit."""
        check_is_fitted(self)
        with blas_threads(len(self._X)):
            residuals = self._machine.loo_residuals()[self._position]
        residuals[self._position < 0] = self._unused_residuals
        return like_target(residuals, self._y_ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
