"""Linear regression by mini-batch gradient descent."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.callback import CallbackContext
from sklearn.exceptions import ConvergenceWarning

from .._core import Array, Seed, Table
from .._core.arguments import COUNT, NON_NEGATIVE, POSITIVE, generator
from .._core.arrays import reciprocal
from .._core.caller import warn
from .._core.dataset import Dataset
from .._core.estimator import fit_method
from .._core.inputs import check_new_rows, check_training_data
from .._core.moments import moments
from .._core.sklearn import CallbacksMixin, StrOptions, callback_context, has_callbacks
from .._core.tasks import FitReport
from .._core.threads import blas_threads
from .base import LinearModel
from .curvature import Curvature, Seen, rounding_of
from .units import Units, raw, standard

if TYPE_CHECKING:
    from .descent import Progress, Schedule

# Python regains control, and hears Ctrl-C, after this much work.
_STRETCH_CELLS = 10**7


class SGDLinearRegressor(CallbacksMixin, LinearModel):
    """Linear regression by mini-batch descent, with standardisation built in.

    Minimises ``mean(weight * residual**2) / 2 + alpha * |w|**2 / 2``, where ``w``
    are the coefficients of the standardised features. The published recipe is
    ``batch_size=3, learning_rate=0.01, max_iter=10, tol=None``.

    Parameters
    ----------
    batch_size : int, default=3
        The rows in one step.
    learning_rate : float or "auto", default="auto"
        A float is the constant rate of plain steps. "auto" whitens the features, takes
        a safe rate and cancels the batches' noise, so it reaches the exact minimum.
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
        Descend on standardised features. Under "auto" it affects only the penalty.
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
    _seen: Seen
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
        random_state: Seed = None,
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

    @fit_method
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Descend until ``tol`` or ``max_iter`` is reached."""
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=False)

    @fit_method
    def partial_fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from more rows. The scaling follows all the rows seen so far.

        A float rate runs one epoch of plain steps. "auto" steps to the minimum over
        all those rows, in whatever order they came, and needs no batches or start.
        """
        with blas_threads():
            return self._fit(X, y, sample_weight, partial=True)

    def _units(self, seen: Seen) -> Units:
        """A float rate acts on raw y, as published."""
        both, p = standard(seen.moments, self.fit_intercept), self.n_features_in_
        x, y = both.of_columns(slice(p)), both.of_columns(slice(p, None))
        if self.learning_rate != "auto":
            return Units(x if self.standardize else raw(p), raw(len(y.scale)))
        # Whitening undoes any units, so only the penalty can tell them.
        is_raw = self.alpha and not self.standardize
        return Units(x._replace(scale=np.ones(p)) if is_raw else x, y)

    def _schedule(
        self, Z: Array, w: Array, penalties: Array, partial: bool
    ) -> Schedule:
        from .descent import Schedule, safe_rate

        auto, batch_size = self.learning_rate == "auto", min(self.batch_size, len(Z))
        rate = (
            safe_rate(Z, w, batch_size, penalties.max())
            if auto
            else float(self.learning_rate)
        )
        if auto and not self.shuffle:  # Ordered rows push one way for long.
            rate *= min(1, 4 * batch_size / len(Z))
        return Schedule(
            int(batch_size),
            float(rate),
            penalties,
            bool(self.shuffle),
            corrected=auto,
            tol=-1.0 if partial or self.tol is None else float(self.tol),
        )

    def _curvature(self, data: Dataset, seen: Seen, earlier: Array | None) -> Curvature:
        """Return that of these rows, and of a summary of earlier ones."""
        (x, y), p = self._units(seen), data.X.shape[1]
        roots = np.sqrt(data.weights / seen.weight)[:, None]
        A, B = x.apply(data.X) * roots, y.apply(data.Y) * roots
        if earlier is not None:
            A = np.vstack([A, earlier[:, :p] * reciprocal(x.scale)])
            B = np.vstack([B, earlier[:, p:] * reciprocal(y.scale)])
        rounding = rounding_of(data.X, seen.moments.of_columns(slice(p)))
        return Curvature.of(A, B, rounding * reciprocal(x.scale))

    def _fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None, partial: bool
    ) -> Self:
        from .descent import Progress, descend

        resumes = hasattr(self, "coef_") and (partial or self.warm_start)
        continues = partial and resumes
        data, y_ndim = check_training_data(
            self, X, y, sample_weight, reset=not resumes, min_rows=2 - partial
        )
        if not data.weights.all():
            data = data.take(data.weights > 0)
        n_outputs, w, centre = data.Y.shape[1], data.weights, bool(self.fit_intercept)
        previous = self._coefficients(n_outputs) if resumes else None
        seen = Seen(moments(np.hstack([data.X, data.Y]), w), float(w.sum()), len(w))
        if continues:
            seen = self._seen.including(seen)
        units = self._units(seen)
        Z, w = units.design(data.X, centre), w * (seen.n_rows / seen.weight)
        targets = np.ascontiguousarray(units.y.apply(data.Y).T)

        rng = generator(self.random_state)
        theta = rng.normal(0, self.init_scale, (n_outputs, Z.shape[1]))
        seed = self._seed if continues else rng.integers(2**63, size=1, dtype=np.uint64)
        theta = units.from_user(previous) if previous else theta
        theta[:, -1] *= centre
        basis, penalties = None, np.append(np.full(Z.shape[1] - 1, self.alpha), 0.0)
        if auto := self.learning_rate == "auto":
            earlier = (
                self._seen.rows(seen, previous, centre)
                if continues and previous
                else None
            )
            curvature = self._curvature(data, seen, earlier)
            seen = seen._replace(summary=curvature.summary(units), is_centred=centre)
        if auto and not partial:
            basis, penalties = curvature.whitening(self.alpha)
            Z, theta = Z @ basis.T, theta @ basis.T / np.sum(basis**2, axis=1)

        def attributes() -> dict[str, Array]:
            own = theta if basis is None else theta @ basis
            return self._attributes(units.to_user(own), y_ndim)

        n_epochs = 1 if partial else self.max_iter
        stride = max(1, min(1000, _STRETCH_CELLS // (Z.size * n_outputs)))
        stride = 1 if has_callbacks(self) else stride
        if auto and partial:
            theta, fall = curvature.minimum(self.alpha)
            epochs = iter(
                [Progress(np.abs((units.y.scale > 0) / 2 - fall)[None], True, False)]
            )
        else:
            plan = self._schedule(Z, w, penalties, partial)
            epochs = descend(Z, targets, w, theta, plan, seed.copy(), n_epochs, stride)
        report = FitReport.of(self, X, y, sample_weight)
        task = report.begin(callback_context(self, n_epochs))
        count = -(-n_epochs // stride)
        losses, stopped = self._follow(epochs, count, task, report, attributes)
        curve = (losses @ units.y.scale**2 / n_outputs).tolist()
        self.__dict__.update(attributes())
        self.loss_curve_ = self.loss_curve_ + curve if continues else curve
        self.n_iter_ = len(self.loss_curve_)
        self._seen, self._seed = seen, seed + np.uint64(2**40)
        if not partial:
            y_variance = np.mean(seen.moments.scale[-n_outputs:] ** 2)
            self._warn_if_unsettled(stopped, float(y_variance))
        report.end(task, attributes)
        return self

    def _follow(
        self,
        epochs: Iterator[Progress],
        count: int,
        task: CallbackContext,
        report: FitReport,
        attributes: Callable[[], dict[str, Array]],
    ) -> tuple[Array, bool]:
        """Run up to ``count`` stretches; return the losses, and if it stopped."""
        losses = []
        for _ in range(count):
            step = report.begin(task.subcontext("epoch"))
            progress = next(epochs)
            if progress.diverged:
                raise ValueError(
                    f"The descent diverged at learning_rate={self.learning_rate!r}. "
                    "Use a smaller learning_rate, or 'auto'."
                )
            losses.append(progress.losses)
            if stopped := report.end(step, attributes) or progress.converged:
                break
        return np.concatenate(losses), stopped

    def _warn_if_unsettled(self, stopped: bool, y_variance: float) -> None:
        tolerable = 2 * min(self.loss_curve_) + 1e-3 * y_variance
        if not stopped and self.tol is not None:
            message = (
                f"The descent did not converge in max_iter={self.max_iter} epochs. "
                "Raise max_iter or tol."
            )
        elif self.learning_rate != "auto" and self.loss_curve_[-1] > tolerable:
            message = (
                "The loss ended at more than twice its least: learning_rate="
                f"{self.learning_rate!r} is too large to settle."
            )
        else:
            return
        warn(message, ConvergenceWarning)

    def predict(self, X: Table) -> Array:
        """Return ``X @ coef_.T + intercept_``."""
        return check_new_rows(self, X) @ self.coef_.T + self.intercept_
