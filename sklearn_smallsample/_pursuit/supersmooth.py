"""Friedman's supersmoother."""

from collections.abc import Callable
from functools import cache
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .._core import Array
from .._core.cells import refuse_cells
from .._core.inputs import as_floats, check_weights, finite_floats
from .._core.sklearn import Interval, StrOptions, validate_parameter_constraints

SMOOTHING = {
    "span": [StrOptions({"cv"}), Interval(Real, 0, 1, closed="right")],
    "bass": [Interval(Real, 0, 10, closed="both")],
}
_EQUAL = np.empty(0)


@cache
def _smoother() -> Callable[..., int]:
    from .smoother import smooth_points

    return smooth_points


def _vector(values: ArrayLike, name: str) -> Array:
    values = as_floats(values, name, ensure_2d=False)
    if values.ndim != 1:
        raise ValueError(f"{name} must have one dimension, got shape {values.shape}.")
    return values if values.flags.carray else values.copy()


def supersmooth(
    x: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    span: float | str = "cv",
    bass: float = 0.0,
    periodic: bool = False,
) -> tuple[Array, Array]:
    """Smooth y along x with running lines whose span adapts to the data.

    This is Friedman's supersmoother, as in R's ``supsmu``. It takes linear time.

    Parameters
    ----------
    x, y : array-like of shape (n_samples,)
        The points, in any order and with any ties.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each point. Points of weight 0 are dropped.
    span : float or "cv", default="cv"
        The fraction of the points in a window, or "cv" to choose it at each point.
    bass : float, default=0.0
        From 0 to 10; larger values favour wider spans.
    periodic : bool, default=False
        Treat x as lying in [0, 1], with period 1.

    Returns
    -------
    x : ndarray
        The sorted distinct values of x.
    fit : ndarray
        The smooth at each.

    Examples
    --------
    >>> from sklearn_smallsample import supersmooth
    >>> x, fit = supersmooth(range(1, 11), [1, 4, 2, 8, 5, 7, 3, 9, 6, 10])
    >>> fit[:3].round(2)
    array([1.88, 2.8 , 3.72])
    """
    is_usual = type(bass) in (int, float) and 0 <= bass <= 10
    if not (is_usual and (span == "cv" or (type(span) is float and 0 < span <= 1))):
        settings = {"span": span, "bass": bass}
        validate_parameter_constraints(SMOOTHING, settings, "supersmooth")
    x, y, weights = _vector(x, "x"), _vector(y, "y"), _EQUAL
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} values and y has {len(y)}.")
    if sample_weight is not None:
        weights = check_weights(sample_weight, len(x))
        kept = weights > 0
        x, y, weights = x[kept], y[kept], weights[kept]
    if periodic:
        refuse_cells((x < 0) | (x > 1), None, "x", "periodic=True needs x in [0, 1]")
    copies, result = 1 + 8 // len(x) if periodic else 0, np.empty((2, len(x)))
    fixed_span = 0.0 if span == "cv" else float(span)
    count = _smoother()(x, y, weights, fixed_span, float(bass), copies, result)
    if not count:
        finite_floats(x, "x", ensure_2d=False)
        finite_floats(y, "y", ensure_2d=False)
    return result[0, :count], result[1, :count]
