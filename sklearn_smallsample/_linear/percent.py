"""Linear regression under the symmetric percent error."""

import warnings
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from .._core import Array, Seed, Table
from .._core.arguments import NON_NEGATIVE, POSITIVE, generator
from .._core.arrays import as_columns, like_target
from .._core.cells import refuse_cells
from .._core.dataset import merge_rows
from .._core.estimator import fit_method
from .._core.inputs import check_new_rows, check_training_data
from .._core.sklearn import Interval, StrOptions
from .._core.threads import blas_threads
from .._predictive.conformal import check_support, upper_bound
from .base import LinearModel
from .percent_loss import Loss, percent_bounds
from .percent_model import PercentModel

_NOT_POSITIVE = "log=True needs values above 0"


class SymmetricPercentLinear(LinearModel):
    """Linear regression that minimises relative, not absolute, errors.

    Minimises the weighted mean of ``|e|**p``, where
    ``e = (prediction - y) / (|prediction| + |y| + epsilon)``, for each output on its
    own. The fitted model keeps its distinct training rows, for ``partial_fit`` and
    ``predict_interval``.

    Parameters
    ----------
    p : float, default=2.0
        The power, at least 1.
    log : bool, default=False
        Fit ``ln(prediction) = ln(X) @ coef_ + intercept_``. X and y must be positive.
    epsilon : float, default=0.0
        Guards the division, in the units of y. At 0, a row whose y is 0 has the
        same error under any prediction but 0, so it does not steer the fit.
    alpha : float, default=0.0
        Adds ``alpha * |w|**2``, where ``w`` are the coefficients of the standardised
        features, with y in units of its mean size.
    solver : {"auto", "adam", "evolution"}, default="auto"
        Damped Newton steps, the published Adam, or differential evolution.
    init : {"auto", "least_squares", "random"}, default="auto"
        "auto" tries plain and weighted least squares and a constant. Newton's method
        runs from all of them, and the other solvers from the best.
    learning_rate : float, default=0.01
        Adam's rate.
    max_iter : int, default=5000
        The most iterations. 0 returns the start.
    tol : float, default=1e-6
        The least fall of the loss, as a fraction of it, that counts as progress.
    fit_intercept : bool, default=True
        Fit an intercept.
    warm_start : bool, default=False
        Start ``fit`` from the previous coefficients, on the new rows alone.
    random_state : int or RandomState, default=None
        Seeds the random start and the evolution.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_outputs, n_features)
        The coefficients, in the units of X and y.
    intercept_ : float or ndarray of shape (n_outputs,)
        The intercept.
    loss_ : float
        The training loss without the penalty, averaged over the outputs.
    loss_curve_ : list of float
        The loss with the penalty after each iteration.
    n_iter_ : int
        The iterations run.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from sklearn_smallsample import SymmetricPercentLinear
    >>> model = SymmetricPercentLinear().fit([[0], [0]], [1, 4])
    >>> model.predict([[0]]).round(3)
    array([2.])
    """

    _parameter_constraints = {
        "p": [Interval(Real, 1, None, closed="left")],
        "log": ["boolean"],
        "epsilon": [NON_NEGATIVE],
        "alpha": [NON_NEGATIVE],
        "solver": [StrOptions({"auto", "adam", "evolution"})],
        "init": [StrOptions({"auto", "least_squares", "random"})],
        "learning_rate": [POSITIVE],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "tol": [NON_NEGATIVE],
        "fit_intercept": ["boolean"],
        "warm_start": ["boolean"],
        "random_state": ["random_state"],
    }
    _model: PercentModel

    def __init__(
        self,
        *,
        p: float = 2.0,
        log: bool = False,
        epsilon: float = 0.0,
        alpha: float = 0.0,
        solver: str = "auto",
        init: str = "auto",
        learning_rate: float = 0.01,
        max_iter: int = 5000,
        tol: float = 1e-6,
        fit_intercept: bool = True,
        warm_start: bool = False,
        random_state: Seed = None,
    ):
        self.p = p
        self.log = log
        self.epsilon = epsilon
        self.alpha = alpha
        self.solver = solver
        self.init = init
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.warm_start = warm_start
        self.random_state = random_state

    @fit_method
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit to X and y."""
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=False)

    @fit_method
    def partial_fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add these rows to those seen, and continue from the stored coefficients."""
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=True)

    def _fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None, partial: bool
    ) -> Self:
        from .percent_solvers import Method, Problem, minimise

        resumes = hasattr(self, "coef_") and (partial or self.warm_start)
        data, y_ndim = check_training_data(
            self, X, y, sample_weight, reset=not resumes, min_rows=2 - partial
        )
        previous = self._coefficients(data.Y.shape[1]) if resumes else None
        if resumes and partial:
            data = data.followed_by(self._model.data)
        if self.log:
            refuse_cells(data.X <= 0, X, "X", _NOT_POSITIVE)
            refuse_cells(like_target(data.Y, y_ndim) <= 0, y, "y", _NOT_POSITIVE)
        loss = Loss(float(self.p), float(self.epsilon), bool(self.log))
        self._model = PercentModel(
            merge_rows(data).dataset, loss, self.alpha, self.fit_intercept
        )
        units, outputs = self._model.scaled()
        starts = units.from_user(previous) if previous else [None] * len(outputs)
        limits = self.learning_rate, int(self.max_iter), float(self.tol)
        method = Method(self.solver, self.init, *limits)
        is_random = self.solver == "evolution" or self.init == "random"
        rng = generator(self.random_state) if is_random else None
        solutions, losses = [], []
        for output, start in zip(outputs, starts, strict=True):
            problem = Problem(output, self.alpha)
            solutions.append(minimise(problem, method, start, partial, rng))
            linear = problem.Z @ solutions[-1].theta
            losses.append(problem.loss.values(problem.y, linear) @ problem.share)
        theta = np.array([solution.theta for solution in solutions])
        theta[:, -1] *= self.fit_intercept
        self.__dict__.update(self._attributes(units.to_user(theta), y_ndim))
        self.loss_ = float(sum(losses) / len(losses))
        curves = [solution.curve for solution in solutions if solution.curve]
        self.n_iter_ = max(map(len, curves), default=0)
        padded = [c + c[-1:] * (self.n_iter_ - len(c)) for c in curves]
        self.loss_curve_ = [sum(step) / len(step) for step in zip(*padded, strict=True)]
        if self.max_iter and not all(solution.converged for solution in solutions):
            warnings.warn(
                f"solver={self.solver!r} did not converge in max_iter={self.max_iter} "
                "iterations. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=5,
            )
        return self

    def predict(self, X: Table) -> Array:
        """Predict, in the units of y in both forms."""
        values, model = check_new_rows(self, X), self._model
        if model.loss.log:
            refuse_cells(values <= 0, X, "X", _NOT_POSITIVE)
        linear = model.features(values) @ self.coef_.T + self.intercept_
        return model.loss.prediction(linear)

    def predict_interval(self, X: Table, confidence_level: float = 0.9) -> Array:
        """Return bounds of shape (n, 2) or (n, 2, n_outputs).

        They hold every y whose ``|e|`` is within the quantile of the errors of 20-fold
        cross-validation, which runs on first use. They are infinite if there are too
        few rows for the level, or if too many held-out predictions had the wrong sign.
        """
        predictions, model = self.predict(X), self._model
        check_support(confidence_level, len(model.data))
        with blas_threads():
            errors = model.held_out_errors
        size = upper_bound(errors, confidence_level, model.data.weights)
        if (size == 1).any():
            warnings.warn(
                "The interval is infinite: too many held-out rows have y = 0 or a "
                "prediction of the wrong sign. Set epsilon to a size of y that is "
                "negligible to you.",
                stacklevel=2,
            )
        bounds = percent_bounds(as_columns(predictions), size, model.loss.epsilon)
        return like_target(bounds, predictions.ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.target_tags.positive_only = self.log
        return tags
