"""The least-squares support vector regressor."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Table
from .._core.arguments import COUNT, NON_NEGATIVE, POSITIVE, check_size
from .._core.arrays import like_target
from .._core.caller import warn
from .._core.estimator import SmallSampleEstimator, fit_method, on_demand
from .._core.inputs import Training, check_new_rows
from .._core.moments import Scaling
from .._core.sklearn import StrOptions
from .._core.threads import blas_threads
from .._gp.profiles import ProfileKernel
from .._predictive.estimator import PredictiveMixin
from .._predictive.inputs import check_observations
from .._predictive.uncertainty import Queries
from .given import KernelColumns
from .model import LSSVRModel, block_effects, training_rows
from .settings import BUILT_IN, KernelFunction, LSSVRSettings
from .solver import Solution, fit_lssvr

MAX_ROWS = 20_000  # One matrix of this order takes 3.2 GB.
_MANY_OUTLIERS = 0.2  # More than this share of the rows is a second mode.


def check_settings(settings: LSSVRSettings) -> None:
    """Refuse parameters that are valid alone but not together."""
    if settings.ard and settings.kernel not in BUILT_IN:
        raise ValueError(f"ard=True needs one of the kernels {BUILT_IN}.")


def warn_if_doubtful(solution: Solution) -> None:
    """Warn of a fit that did not settle, or that ignores too much."""
    if not solution.converged:
        warn(
            "LSSVR's hyperparameters or robust weights did not settle. "
            "Check the fit, or give C and gamma.",
            ConvergenceWarning,
        )
    if solution.outlier_share > _MANY_OUTLIERS:
        warn(
            f"robust=True set aside {solution.outlier_share:.0%} of the rows, too many "
            "to be outliers. Is y skewed, or mostly one value?"
        )


class LSSVR(PredictiveMixin, MultiOutputMixin, RegressorMixin, SmallSampleEstimator):
    """Least-squares support vector regression that tunes itself.

    Minimises ``|w|**2 / 2 + C / 2 * sum(weight * residual**2)`` with a free
    intercept. ``C`` and ``gamma`` left at None are learned from the training rows by
    marginal likelihood. Groups and replicates then get a random effect. The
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
        Each target minus the prediction of a fit without its row, and that row's
        group or replicates. Scaling, ``C_`` and ``gamma_`` are held fixed.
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
    _model: LSSVRModel
    gamma_: Array | float | None

    def __init__(
        self,
        *,
        C: float | None = None,
        kernel: str | KernelFunction = "rbf",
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

    def _check(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Training:
        given = check_observations(self, X, y, sample_weight, groups)
        shape = given.dataset.X.shape
        advice = "Use sklearn.kernel_approximation.Nystroem followed by Ridge."
        check_size(self, shape[0], MAX_ROWS, "rows", advice)
        if self.kernel == "precomputed" and shape[0] != shape[1]:
            raise ValueError(f"A precomputed kernel must be square, got {shape}.")
        return given

    def _settings(self) -> LSSVRSettings:
        return LSSVRSettings(*(getattr(self, name) for name in LSSVRSettings._fields))

    @fit_method
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to X (the square kernel matrix, if precomputed) and y.

        With ``groups``, a label per row, the model is for rows of a new group.
        """
        check_settings(settings := self._settings())
        given, self._y_ndim = self._check(X, y, sample_weight, groups)
        with blas_threads(len(given)), np.errstate(over="ignore", invalid="ignore"):
            data, source, self._position, _ = rows = training_rows(given, settings)
            is_given = self.kernel == "precomputed"
            inputs = KernelColumns(source) if is_given else settings.scaling(data)
            solution = fit_lssvr(data.with_features(inputs.apply(data.X)), settings)
            self.C_, process = float(solution.C), solution.process
            effects = block_effects(rows, process)
        warn_if_doubtful(solution)
        data, is_grouped = data.with_features(process.X), groups is not None
        self._model = LSSVRModel(
            data, is_grouped, settings, inputs, process, self.C_, effects
        )
        self._publish(given.weights)
        unused = self._position < 0
        self._unused_residuals = given.Y[unused]
        if unused.any():
            self._unused_residuals -= self._model.mean(given.X[unused])
        return self

    def _publish(self, weights: Array) -> None:
        """Set the attributes, for the rows as they were given with these weights."""
        settings, process = self._model.settings, self._model.process
        share = weights / self._model.data.weights[self._position]
        dual = process.dual[self._position] * share[:, None]
        self.dual_coef_, self.gamma_ = like_target(dual, self._y_ndim), None
        if isinstance(process.kernel, ProfileKernel) and (
            settings.has_gamma or self.ard
        ):
            self.gamma_ = process.kernel.gamma
        intercept = process.intercept
        if self.kernel == "linear" and not self.standardize:
            intercept = process.mean(self._model.inputs.apply(0 * process.X[:1]))[0]
        self.intercept_ = like_target(intercept, self._y_ndim)

    def predict(
        self, X: Table, return_std: bool = False
    ) -> Array | tuple[Array, Array]:
        """Predict, and with ``return_std`` also return a standard deviation.

        It is that of a new observation, under the distribution behind the intervals.
        """
        values = check_new_rows(self, X)
        with blas_threads(len(self._model.data)):
            mean = like_target(self._model.mean(values), self._y_ndim)
        return (mean, self._std(X)) if return_std else mean

    def _queries(self, X: Table) -> Queries:
        queries = super()._queries(X)
        features = self._model.inputs.apply(queries.table)
        queries, inputs = queries._replace(features=features), self._model.inputs
        if isinstance(inputs, Scaling):
            return queries._replace(is_foreign=inputs.departs(queries.table))
        return queries

    @on_demand
    def loo_residuals_(self) -> Array:
        """Computed on first use, since they cost as much as the fit."""
        check_is_fitted(self)
        model = self._model
        with blas_threads(len(model.data)):
            data, _, position, _ = model.uncertainty.observations
            blocks = data.take(position).blocks if data.has_blocks else None
            residuals = model.process.posterior.loo_residuals(blocks)[self._position]
        residuals[self._position < 0] = self._unused_residuals
        return like_target(residuals, self._y_ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
