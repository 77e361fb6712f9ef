"""Linear regression under the symmetric percent error."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from ._linear import LinearModel
from ._numerics import Array
from ._numerics.intervals import upper_bound
from ._numerics.linear import Units, from_user, to_user
from ._numerics.percent import Loss, percent_bounds
from ._numerics.tables import merge_rows, moments
from ._numerics.threads import blas_threads
from ._sklearn import Interval, StrOptions, _fit_context
from ._validation import (
    NON_NEGATIVE,
    POSITIVE,
    check_level,
    check_new_rows,
    check_training_data,
    columns,
    generator,
    like_target,
    refuse_cells,
)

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
    _rows: tuple[Array, Array, Array]
    _held_out: Array | None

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
        random_state: Any = None,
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

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to X and y."""
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=False)

    @_fit_context(prefer_skip_nested_validation=True)
    def partial_fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add these rows to those seen, and continue from the stored coefficients."""
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=True)

    def _features(self, X: Array, source: Any) -> Array:
        if not self.log:
            return X
        refuse_cells(X <= 0, source, "X", _NOT_POSITIVE)
        return np.log(X)

    def _scaled(self) -> tuple[Units, Units, list[tuple]]:
        """Return the units of X and of the predictor, and each output's problem."""
        X, Y, weights = self._rows
        x_units = Units.of(*moments(X, weights), self.fit_intercept)
        Z = x_units.design(X, self.fit_intercept)
        size = weights @ np.abs(Y) / weights.sum()
        size[(size == 0) | self.log] = 1.0
        losses = (
            Loss(float(self.p), self.epsilon / s, bool(self.log)) for s in size.tolist()
        )
        problems = [
            (Z, y / s, weights, loss, self.alpha)
            for y, s, loss in zip(Y.T, size, losses, strict=True)
        ]
        return x_units, Units(0 * size, size), problems

    def _fit(self, X_in: Any, y_in: Any, sample_weight: Any, partial: bool) -> Self:
        from ._numerics.percent_solvers import Method, Problem, minimise

        resumes = hasattr(self, "coef_") and (partial or self.warm_start)
        X, y, weights = check_training_data(
            self, X_in, y_in, sample_weight, reset=not resumes, min_rows=2 - partial
        )
        data = [self._features(X, X_in), columns(y), weights]
        if self.log:
            refuse_cells(y <= 0, y_in, "y", _NOT_POSITIVE)
        stored = self._stored(data[1].shape[1]) if resumes else None
        if resumes and partial:
            data = [np.concatenate(pair) for pair in zip(self._rows, data, strict=True)]
        self._rows, self._held_out = merge_rows(*data)[:3], None
        x_units, y_units, arguments = self._scaled()
        thetas = from_user(*stored, x_units, y_units) if stored else None
        limits = self.learning_rate, int(self.max_iter), float(self.tol)
        method = Method(self.solver, self.init, *limits)
        is_random = self.solver == "evolution" or self.init == "random"
        rng = generator(self.random_state) if is_random else None
        solutions, losses = [], []
        for output, each in enumerate(arguments):
            problem = Problem(*each)
            start = None if thetas is None else thetas[output]
            solutions.append(minimise(problem, method, start, partial, rng))
            linear = problem.Z @ solutions[-1].theta
            losses.append(problem.loss.values(problem.y, linear) @ problem.share)
        theta = np.array([solution.theta for solution in solutions])
        theta[:, -1] *= self.fit_intercept
        self.__dict__.update(
            self._attributes(*to_user(theta, x_units, y_units), y.ndim)
        )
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
                stacklevel=4,
            )
        return self

    def predict(self, X: Any) -> Array:
        """Predict, in the units of y in both forms."""
        features = self._features(check_new_rows(self, X), X)
        linear = features @ self.coef_.T + self.intercept_
        return Loss(self.p, self.epsilon, self.log).prediction(linear)

    def predict_interval(self, X: Any, confidence_level: float = 0.9) -> Array:
        """Return bounds of shape (n, 2) or (n, 2, n_outputs).

        They hold every y whose ``|e|`` is within the quantile of the errors of 20-fold
        cross-validation, which runs on first use. They are infinite if there are too
        few rows for the level, or if too many held-out predictions had the wrong sign.
        """
        predictions = self.predict(X)
        check_level(confidence_level, len(self._rows[0]))
        if self._held_out is None:
            from ._numerics.percent_solvers import held_out_errors

            with blas_threads():
                errors = [held_out_errors(*each) for each in self._scaled()[2]]
            self._held_out = np.array(errors)
        size = upper_bound(self._held_out, confidence_level, self._rows[2])
        if (size == 1).any():
            warnings.warn(
                "The interval is infinite: too many held-out rows have y = 0 or a "
                "prediction of the wrong sign. Set epsilon to a size of y that is "
                "negligible to you.",
                stacklevel=2,
            )
        bounds = percent_bounds(columns(predictions), size, self.epsilon)
        return like_target(bounds, predictions.ndim)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.target_tags.positive_only = self.log
        return tags
