"""Reaching a model's uncertainty through what is wrapped around it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Estimator, Table
from .._core.arguments import central, check_level, check_quantiles

_STEPS = 16  # Points between the prediction and a bound at which a transform is undone.


def offers(estimator: Estimator, method: str) -> bool:
    """Return whether the model inside has the method. It need not be fitted."""
    if isinstance(estimator, Pipeline):
        return offers(estimator[-1], method)
    if isinstance(estimator, TransformedTargetRegressor):
        return offers(estimator.regressor, method)
    if isinstance(estimator, FrozenEstimator):
        return offers(estimator.estimator, method)
    if hasattr(estimator, "best_estimator_"):
        return offers(estimator.best_estimator_, method)
    return hasattr(estimator, method)


def _undone(wrapper: TransformedTargetRegressor, values: Array) -> Array:
    """Undo the transform of y, on values whose last axis is that of the outputs."""
    flat = values.reshape(-1, values.shape[-1])
    with np.errstate(all="ignore"):
        found = wrapper.transformer_.inverse_transform(flat)
    return np.asarray(found, dtype=float).reshape(values.shape)


def _in_units_of_y(
    wrapper: TransformedTargetRegressor, X: Table, levels: Array
) -> Array:
    """Return the wrapped model's quantiles with the transform undone.

    An inverse may fall, turn back as a square does at 0, or end. So each quantile is
    the furthest value on the way to it from the median, or infinite past an end.
    """
    asked = np.r_[0.5, levels, 1 - levels]
    found = inner_quantiles(wrapper.regressor_, X, asked)
    inner = np.atleast_3d(found)
    median, is_open = inner[:, :1], ~np.isfinite(inner[:, 1:])
    steps = np.where(is_open, 0, inner[:, 1:] - median)
    way = np.linspace(0, 1, _STEPS + 1)[:, None, None, None]
    path = _undone(wrapper, median + way * steps)
    is_lost = is_open | np.isnan(path).any(axis=0)
    # Whether the inverse rises shows at the median, on a small step to the right.
    nudge = 1e-6 * (np.abs(steps).max(axis=1, keepdims=True) + 1e-3 * np.abs(median))
    rises = _undone(wrapper, median + nudge) >= path[0, :, :1]
    own, mirrored = slice(len(levels)), slice(len(levels), None)
    path = np.where(rises, path[:, :, own], path[:, :, mirrored])
    is_lost = np.where(rises, is_lost[:, own], is_lost[:, mirrored])
    side = np.where(levels < 0.5, -1, 1)[:, None]
    ends = np.where(is_lost, np.inf, np.fmax.reduce(side * path))
    values = side * ends
    return values[..., 0] if found.ndim == 2 else values


def _through(
    estimator: Estimator, X: Table, ask: Callable[[Estimator, Table], Array]
) -> Array:
    """Ask the first model inside that is no pipeline, search or frozen estimator."""
    if isinstance(estimator, FrozenEstimator):
        return _through(estimator.estimator, X, ask)
    check_is_fitted(estimator)
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        return _through(estimator[-1], X, ask)
    if hasattr(estimator, "best_estimator_"):
        return _through(estimator.best_estimator_, X, ask)
    return ask(estimator, X)


def _method(model: Estimator, name: str) -> Callable[..., Array]:
    if not hasattr(model, name):
        hint = " A search needs refit." * hasattr(model, "cv_results_")
        raise TypeError(f"{type(model).__name__} has no {name}.{hint}")
    return getattr(model, name)


def inner_quantiles(estimator: Estimator, X: Table, levels: ArrayLike) -> Array:
    """Return ``predict_quantiles`` of the model inside, in the units of y."""

    def ask(model: Estimator, rows: Table) -> Array:
        if isinstance(model, TransformedTargetRegressor):
            return _in_units_of_y(model, rows, check_quantiles(levels))
        return _method(model, "predict_quantiles")(rows, levels)

    return _through(estimator, X, ask)


def inner_novelty(estimator: Estimator, X: Table) -> Array:
    """Return ``novelty`` of the model inside."""

    def ask(model: Estimator, rows: Table) -> Array:
        if isinstance(model, TransformedTargetRegressor):
            return inner_novelty(model.regressor_, rows)
        return _method(model, "novelty")(rows)

    return _through(estimator, X, ask)


def predict_interval(
    estimator: Estimator, X: Table, confidence_level: float = 0.9
) -> Array:
    """Return the intervals of a fitted model, through whatever is wrapped around it.

    Parameters
    ----------
    estimator : estimator
        A regressor with ``predict_interval``, alone or inside any nesting of
        ``Pipeline``, fitted searches, ``TransformedTargetRegressor`` and
        ``FrozenEstimator``.
    X : array-like
        The rows, as the outermost estimator takes them.
    confidence_level : float, default=0.9
        The share of new rows that the intervals are to cover.

    Returns
    -------
    ndarray of shape (n_samples, 2) or (n_samples, 2, n_outputs)
        The lower and the upper bounds, in the units of y.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import RobustScaler
    >>> from sklearn_smallsample import LSSVR, predict_interval
    >>> X = np.random.default_rng(0).normal(size=(40, 3))
    >>> model = make_pipeline(RobustScaler(), LSSVR()).fit(X[:, :2], X.sum(axis=1))
    >>> predict_interval(model, [[0, 0], [1, 1], [2, 2]]).shape
    (3, 2)
    """
    check_level(confidence_level)

    def ask(model: Estimator, rows: Table) -> Array:
        if isinstance(model, TransformedTargetRegressor):
            return inner_quantiles(model, rows, central(confidence_level))
        return _method(model, "predict_interval")(
            rows, confidence_level=confidence_level
        )

    return _through(estimator, X, ask)
