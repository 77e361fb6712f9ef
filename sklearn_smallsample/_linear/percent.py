"""Linear regression under the symmetric percent error."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from .._core import Array, Seed, Table
from .._core.arguments import NON_NEGATIVE, POSITIVE, generator
from .._core.arrays import like_target
from .._core.caller import warn
from .._core.cells import refuse_cells
from .._core.dataset import Dataset, merge_rows
from .._core.estimator import fit_method
from .._core.inputs import Training, check_new_rows
from .._core.sklearn import Interval, StrOptions
from .._core.threads import blas_threads
from .._predictive.estimator import PredictiveMixin
from .._predictive.inputs import check_observations
from .._predictive.uncertainty import Queries
from .base import LinearModel
from .percent_loss import Loss
from .percent_model import PercentModel
from .units import Coefficients

_NOT_POSITIVE = "log=True needs values above 0"


class SymmetricPercentLinear(PredictiveMixin, LinearModel):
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
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to X and y. With ``groups``, intervals are for rows of a new group."""
        resumes = self.warm_start and hasattr(self, "coef_")
        given = check_observations(self, X, y, sample_weight, groups, reset=not resumes)
        self._check_signs(given, X, y)
        with blas_threads():
            return self._fit(*given, resumes, partial=False)

    @fit_method
    def partial_fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add these rows to those seen, and continue from the stored coefficients.

        If those had groups, these rows are one new group.
        """
        resumes = hasattr(self, "coef_")
        given = check_observations(
            self, X, y, sample_weight, reset=not resumes, min_rows=1
        )
        self._check_signs(given, X, y)
        with blas_threads():
            return self._fit(*given, resumes, partial=True)

    def _check_signs(self, given: Training, X: Table, y: ArrayLike) -> None:
        if self.log:
            data, y_ndim = given
            refuse_cells(data.X <= 0, X, "X", _NOT_POSITIVE)
            refuse_cells(like_target(data.Y, y_ndim) <= 0, y, "y", _NOT_POSITIVE)

    def _fit(self, data: Dataset, y_ndim: int, resumes: bool, partial: bool) -> Self:
        from .percent_solvers import Method, Problem, minimise

        previous = self._coefficients(data.Y.shape[1]) if resumes else None
        if resumes and partial:
            if self.log != self._model.loss.log:
                raise ValueError(
                    "partial_fit cannot change log. Call fit to start anew."
                )
            data = self._model.data.followed_by(data)
        loss = Loss(float(self.p), float(self.epsilon), bool(self.log))
        settings = (loss, self.alpha, self.fit_intercept)
        unknown = Coefficients(*np.empty((2, 0)))
        model = PercentModel(
            merge_rows(data).dataset, data.blocks is not None, *settings, unknown
        )
        units, outputs = model.scaled()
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
        self._model = replace(model, coefficients=units.to_user(theta))
        self._y_ndim = y_ndim
        self.__dict__.update(self._attributes(self._model.coefficients, y_ndim))
        self.loss_ = float(sum(losses) / len(losses))
        curves = [solution.curve for solution in solutions if solution.curve]
        self.n_iter_ = max(map(len, curves), default=0)
        padded = [c + c[-1:] * (self.n_iter_ - len(c)) for c in curves]
        self.loss_curve_ = [sum(step) / len(step) for step in zip(*padded, strict=True)]
        if self.max_iter and not all(solution.converged for solution in solutions):
            warn(
                f"solver={self.solver!r} did not converge in max_iter={self.max_iter} "
                "iterations. Raise max_iter or tol.",
                ConvergenceWarning,
            )
        return self

    def _positive(self, values: Array, X: Table) -> Array:
        if self._model.loss.log:
            refuse_cells(values <= 0, X, "X", _NOT_POSITIVE)
        return values

    def _queries(self, X: Table) -> Queries:
        queries = super()._queries(X)
        return queries._replace(features=self._positive(queries.table, X))

    def predict(self, X: Table) -> Array:
        """Predict, in the units of y in both forms."""
        values, model = self._positive(check_new_rows(self, X), X), self._model
        linear = model.features(values) @ self.coef_.T + self.intercept_
        return model.loss.prediction(linear)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.target_tags.positive_only = self.log
        return tags
