"""Relative-error metrics. Each returns a fraction and works with ``make_scorer``."""

from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from .._core import Array
from .._core.arguments import NON_NEGATIVE
from .._core.arrays import as_columns
from .._core.cells import refuse_cells
from .._core.inputs import check_weights, finite_floats
from .._core.sklearn import Interval, StrOptions, validate_params
from .percent_loss import Loss

_SHARED = {"multioutput": [StrOptions({"raw_values", "uniform_average"}), "array-like"]}


class _Pairs(NamedTuple):
    """The targets and predictions as columns, and weights that sum to 1."""

    true: Array
    predicted: Array
    share: Array


def _check(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> _Pairs:
    true = as_columns(finite_floats(y_true, "y_true", ensure_2d=False))
    predicted = as_columns(finite_floats(y_pred, "y_pred", ensure_2d=False))
    if true.shape != predicted.shape:
        check_consistent_length(true, predicted)
        raise ValueError(
            f"y_true has {true.shape[1]} outputs and y_pred has {predicted.shape[1]}."
        )
    weights = check_weights(sample_weight, len(true))
    return _Pairs(true, predicted, weights / weights.sum())


def _combine(scores: Array, multioutput: str | ArrayLike) -> float | Array:
    if isinstance(multioutput, str):
        return scores if multioutput == "raw_values" else float(scores.mean())
    weights = finite_floats(multioutput, "multioutput", ensure_2d=False)
    if weights.shape != scores.shape or (weights < 0).any() or not weights.any():
        raise ValueError(
            f"multioutput needs {len(scores)} weights, none negative and not all zero."
        )
    return float(np.average(scores, weights=weights))


@validate_params(
    {
        **_SHARED,
        "p": [Interval(Real, 1, None, closed="left")],
        "epsilon": [NON_NEGATIVE],
    },
    prefer_skip_nested_validation=True,
)
def symmetric_percent_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
    p: float = 2.0,
    epsilon: float = 0.0,
) -> float | Array:
    """Mean of ``|e|**p``, with ``e = (y_pred - y) / (|y_pred| + |y| + epsilon)``.

    Lower is better. 0 / 0 counts as 0. With ``p=1`` it is half the usual SMAPE.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The targets and the predictions.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like
        Average the outputs' scores (the default), return each, or weight them.
    p : float, default=2.0
        The power, at least 1.
    epsilon : float, default=0.0
        Guards the division, in the units of y.

    Examples
    --------
    >>> from sklearn_smallsample import symmetric_percent_error
    >>> symmetric_percent_error([30], [10], p=1)
    0.5
    """
    true, predicted, share = _check(y_true, y_pred, sample_weight)
    return _combine(
        share @ Loss(p, epsilon, False).values(true, predicted), multioutput
    )


@validate_params(_SHARED, prefer_skip_nested_validation=True)
def log_rmse(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> float | Array:
    """Root mean square of ``ln(y_pred) - ln(y)``; not of ``ln(1 + y)``.

    Lower is better. Values must be positive. The parameters are those of
    :func:`symmetric_percent_error`.

    Examples
    --------
    >>> from sklearn_smallsample import log_rmse
    >>> round(log_rmse([1, 10], [2, 5]), 3)
    0.693
    """
    true, predicted, share = _check(y_true, y_pred, sample_weight)
    problem = "log_rmse needs positive values, and this one is <= 0"
    refuse_cells(true <= 0, y_true, "y_true", problem)
    refuse_cells(predicted <= 0, y_pred, "y_pred", problem)
    squares = (np.log(predicted) - np.log(true)) ** 2
    return _combine(np.sqrt(share @ squares), multioutput)


@validate_params(_SHARED, prefer_skip_nested_validation=True)
def relative_accuracy(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> float | Array:
    """Mean of ``1 - |y_pred - y| / |y|``.

    Higher is better, and 1 is perfect. No target may be 0. The parameters are those
    of :func:`symmetric_percent_error`.

    Examples
    --------
    >>> from sklearn_smallsample import relative_accuracy
    >>> relative_accuracy([100, 200], [75, 250])
    0.75
    """
    true, predicted, share = _check(y_true, y_pred, sample_weight)
    refuse_cells(true == 0, y_true, "y_true", "relative_accuracy is undefined at zero")
    return _combine(1 - share @ np.abs(predicted / true - 1), multioutput)
