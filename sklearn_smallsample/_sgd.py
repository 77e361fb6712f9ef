"""Linear regression by mini-batch gradient descent."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.callback import CallbackSupportMixin
from sklearn.exceptions import ConvergenceWarning

from ._linear import LinearModel
from ._numerics import Array
from ._numerics.linear import Units, from_user, tamed, to_user
from ._numerics.tables import moments, pooled_moments, standardise
from ._numerics.threads import blas_threads
from ._sklearn import StrOptions, _fit_context
from ._validation import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    check_new_rows,
    check_training_data,
    columns,
    generator,
)


class SGDLinearRegressor(CallbackSupportMixin, LinearModel):
    """Linear regression by mini-batch descent, with standardisation built in.

    Minimises ``mean(weight * residual**2) / 2 + alpha * |w|**2 / 2``, where ``w``
    are the coefficients of the standardised features. The published recipe is
    ``batch_size=3, learning_rate=0.01, max_iter=10, tol=None``.

    Parameters
    ----------
    batch_size : int, default=3
        The rows in one step.
    learning_rate : float or "auto", default="auto"
        A float is the constant rate of plain steps. "auto" takes a safe rate from the
        data and cancels the noise of the batches, so it reaches the exact minimum.
    max_iter : int, default=10000
        The most epochs.
    tol : float or None, default=1e-7
        With "auto", stop when no gradient, in standard units, is larger. With a float
        rate, stop when ten epochs lower the loss by less than this fraction. None
        runs every epoch.
    alpha : float, default=0.0
        The ridge penalty; ``Ridge``'s alpha divided by the number of rows.
    shuffle : bool, default=True
        Shuffle the rows before each epoch.
    fit_intercept : bool, default=True
        Fit an intercept.
    standardize : bool, default=True
        Descend on standardised features.
    init_scale : float, default=0.01
        The standard deviation of the random start.
    warm_start : bool, default=False
        Start ``fit`` from the previous coefficients.
    random_state : int or RandomState, default=None
        Seeds the start and the shuffles.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_outputs, n_features)
        The coefficients, in the units of X and y.
    intercept_ : float or ndarray of shape (n_outputs,)
        The intercept.
    loss_curve_ : list of float
        The loss after each epoch, averaged over the outputs.
    n_iter_ : int
        The epochs run.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_smallsample import SGDLinearRegressor
    >>> years = np.arange(2000, 2020).reshape(-1, 1)
    >>> SGDLinearRegressor().fit(years, 3 * years[:, 0] - 5995).coef_.round(4)
    array([3.])
    """

    _parameter_constraints = {
        "batch_size": [COUNT],
        "learning_rate": [POSITIVE, StrOptions({"auto"})],
        "max_iter": [COUNT],
        "tol": [NON_NEGATIVE, None],
        "alpha": [NON_NEGATIVE],
        "shuffle": ["boolean"],
        "fit_intercept": ["boolean"],
        "standardize": ["boolean"],
        "init_scale": [NON_NEGATIVE],
        "warm_start": ["boolean"],
        "random_state": ["random_state"],
    }
    loss_curve_: list[float]
    _seen: tuple[float, Array, Array]
    _n_rows: int
    _seed: Array

    def __init__(
        self,
        *,
        batch_size: int = 3,
        learning_rate: float | str = "auto",
        max_iter: int = 10_000,
        tol: float | None = 1e-7,
        alpha: float = 0.0,
        shuffle: bool = True,
        fit_intercept: bool = True,
        standardize: bool = True,
        init_scale: float = 0.01,
        warm_start: bool = False,
        random_state: Any = None,
    ):
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.alpha = alpha
        self.shuffle = shuffle
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.init_scale = init_scale
        self.warm_start = warm_start
        self.random_state = random_state

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Descend until ``tol`` or ``max_iter`` is reached."""
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=False)

    @_fit_context(prefer_skip_nested_validation=True)
    def partial_fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Run one epoch of plain steps on these rows.

        The scaling follows all the rows seen so far, and the "auto" rate decays.
        """
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=True)

    def _units(self, seen: tuple, n_features: int) -> tuple[Units, Units]:
        """Return the units of X and y. A float rate acts on raw y, as published."""
        _, mean, std = seen
        x = Units.of(mean[:n_features], std[:n_features], self.fit_intercept)
        y = Units.of(mean[n_features:], std[n_features:], self.fit_intercept)
        return (
            x if self.standardize else Units.raw(n_features),
            y if self.learning_rate == "auto" else Units.raw(len(y.scale)),
        )

    def _schedule(self, Z: Array, w: Array, n_seen: int, partial: bool) -> Any:
        from ._numerics.descent import Schedule, safe_rate

        auto, batch_size = self.learning_rate == "auto", min(self.batch_size, len(Z))
        rate = (
            safe_rate(Z, w, batch_size, self.alpha)
            if auto
            else float(self.learning_rate)
        )
        if auto and partial:
            rate /= np.sqrt(1 + (n_seen - len(Z) / 2) / 100)
        elif auto and not self.shuffle:  # Ordered rows push one way for long.
            rate *= min(1, 4 * batch_size / len(Z))
        return Schedule(
            int(batch_size),
            float(rate),
            float(self.alpha),
            bool(self.shuffle),
            corrected=auto and not partial,
            tol=-1.0 if partial or self.tol is None else float(self.tol),
        )

    def _fit(self, X_in: Any, y_in: Any, sample_weight: Any, partial: bool) -> Self:
        from ._numerics.descent import descend

        resumes = hasattr(self, "coef_") and (partial or self.warm_start)
        continues = partial and resumes
        X, y, w = check_training_data(
            self, X_in, y_in, sample_weight, reset=not resumes, min_rows=2 - partial
        )
        if not w.all():
            X, y, w = X[w > 0], y[w > 0], w[w > 0]
        Y = columns(y)
        stored = self._stored(Y.shape[1]) if resumes else None
        seen, n_rows = (float(w.sum()), *moments(np.hstack([X, Y]), w)), len(X)
        if continues:
            seen, n_rows = pooled_moments(self._seen, seen), n_rows + self._n_rows
        x_units, y_units = units = self._units(seen, X.shape[1])
        Z, w = x_units.design(X, self.fit_intercept), w * (n_rows / seen[0])

        rng = generator(self.random_state)
        theta = rng.normal(0, self.init_scale, (Y.shape[1], Z.shape[1]))
        seed = self._seed if continues else rng.integers(2**63, size=1, dtype=np.uint64)
        if stored:
            if continues and self.standardize and self.learning_rate == "auto":
                stored = tamed(*stored, self._units(self._seen, X.shape[1]), *units)
            theta = from_user(*stored, *units)
        theta[:, -1] *= self.fit_intercept

        def attributes() -> dict[str, Any]:
            return self._attributes(*to_user(theta, *units), y.ndim)

        n_epochs = 1 if partial else self.max_iter
        watched = hasattr(self, "_skl_callbacks")
        stride = 1 if watched else max(1, min(1000, 10**7 // (Z.size * len(theta))))
        targets = np.ascontiguousarray(standardise(Y, *y_units).T)
        plan = self._schedule(Z, w, n_rows, partial)
        epochs = descend(Z, targets, w, theta, plan, seed.copy(), n_epochs, stride)
        metadata = None if sample_weight is None else {"sample_weight": sample_weight}
        report = {"estimator": self, "X": X_in, "y": y_in, "metadata": metadata}
        task = self._init_callback_context(max_subtasks=n_epochs)
        task.call_on_fit_task_begin(**report)
        report["reconstruction_attributes"] = attributes
        losses, stopped = self._follow(epochs, -(-n_epochs // stride), task, report)
        curve = (losses @ y_units.scale**2 / len(theta)).tolist()
        self.__dict__.update(attributes())
        self.loss_curve_ = self.loss_curve_ + curve if continues else curve
        self.n_iter_ = len(self.loss_curve_)
        self._seen, self._n_rows, self._seed = seen, n_rows, seed + np.uint64(2**40)
        if not partial:
            self._warn_if_unsettled(stopped, np.mean(seen[2][X.shape[1] :] ** 2))
        task.call_on_fit_task_end(**report)
        return self

    def _follow(
        self, epochs: Iterator, count: int, task: Any, report: dict
    ) -> tuple[Array, bool]:
        """Run up to ``count`` stretches; return the losses, and if it stopped."""
        losses = []
        for _ in range(count):
            step = task.subcontext("epoch").call_on_fit_task_begin(**report)
            progress = next(epochs)
            if progress.diverged:
                raise ValueError(
                    f"The descent diverged at learning_rate={self.learning_rate!r}. "
                    "Use a smaller learning_rate, or 'auto'."
                )
            losses.append(progress.losses)
            if stopped := step.call_on_fit_task_end(**report) or progress.converged:
                break
        return np.concatenate(losses), stopped

    def _warn_if_unsettled(self, stopped: bool, y_variance: float) -> None:
        tolerable = 2 * min(self.loss_curve_) + 1e-3 * y_variance
        if not stopped and self.tol is not None:
            message = (
                f"The descent did not converge in max_iter={self.max_iter} epochs, "
                "most often because features are nearly collinear. Raise max_iter "
                "or alpha."
            )
        elif self.learning_rate != "auto" and self.loss_curve_[-1] > tolerable:
            message = (
                "The loss ended at more than twice its least: learning_rate="
                f"{self.learning_rate!r} is too large to settle."
            )
        else:
            return
        warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def predict(self, X: Any) -> Array:
        """Return ``X @ coef_.T + intercept_``."""
        return check_new_rows(self, X) @ self.coef_.T + self.intercept_
