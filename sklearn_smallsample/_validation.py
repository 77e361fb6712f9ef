"""Checks of what users pass in, with errors that name the cause and the column."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._numerics import Array
from ._numerics.intervals import rows_needed
from ._sklearn import Interval

POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
COUNT = Interval(Integral, 1, None, closed="left")
FLOATS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": False}


def column_label(X: Any, position: int) -> str:
    """Return "column 'name'" for a DataFrame, and "column 3" otherwise."""
    names = getattr(X, "columns", None)
    return f"column {position if names is None else names[position]!r}"


def refuse_text(values: Any, label: str, advice: str = "") -> None:
    """Raise, showing the value, if one of the values is text or a date."""
    for value in values:
        is_text = isinstance(value, str | bytes)
        if is_text or hasattr(value, "year"):
            try:
                float(value)
            except (TypeError, ValueError):
                kind = "text" if is_text else "dates"
                raise ValueError(
                    f"{label} holds {kind}, such as {value!r}, where numbers are "
                    f"needed. {advice or 'Convert it to numbers or drop it.'}"
                ) from None


def as_floats(X: Any, name: str = "X", **options: Any) -> Array:
    """Convert to float64, which may still hold NaN or infinity."""
    # check_array costs as much as a small fit, and would return these as they are.
    if type(X) is np.ndarray and X.dtype == np.float64 and X.size:
        shaped = X.ndim == 2 or (X.ndim == 1 and not options.get("ensure_2d", True))
        if shaped and len(X) >= options.get("ensure_min_samples", 1):
            return X
    for j, dtype in enumerate(
        [X.dtype] if hasattr(X, "dtype") else getattr(X, "dtypes", [])
    ):
        # check_array would count these in their own time unit, and NaT as a number.
        if str(dtype).lower().startswith(("date", "time", "duration")):
            where = f"{name} {column_label(X, j)}" if hasattr(X, "columns") else name
            raise ValueError(f"{where} holds dates or times. Convert them to numbers.")
    try:
        return check_array(X, input_name=name, **FLOATS, **options)
    except (TypeError, ValueError):
        cells = np.asarray(X, dtype=object)
        if cells.ndim == 1:
            refuse_text(cells, name)
        for j in range(cells.shape[1] if cells.ndim == 2 else 0):
            refuse_text(cells[:, j], f"{name} {column_label(X, j)}")
        raise


def refuse_cells(bad: Array, source: Any, name: str, problem: str) -> None:
    """Raise at the first true cell of ``bad``, saying where it is in ``source``."""
    if bad.any():
        row, *column = np.argwhere(bad)[0].tolist()
        where = f"{name} {column_label(source, column[0])}" if column else name
        raise ValueError(f"{where}, row {row}: {problem}.")


def finite_floats(X: Any, name: str = "X", **options: Any) -> Array:
    """Convert to float64, refusing NaN and infinity."""
    values = as_floats(X, name, **options)
    if not np.isfinite(values).all():
        hint = ". Fill the gaps first, for example with KPCAImputer" * (name == "X")
        refuse_cells(np.isnan(values), X, name, f"NaN is not supported{hint}")
        refuse_cells(np.isinf(values), X, name, "infinity is not supported")
    return values


def check_weights(sample_weight: Any, n_rows: int) -> Array:
    """Return one finite, non-negative weight per row."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = finite_floats(sample_weight, "sample_weight", ensure_2d=False)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_rows} rows."
        )
    refuse_cells(weights < 0, None, "sample_weight", "a weight cannot be negative")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; at least one must be positive.")
    return weights


def check_targets(X: Any, y: Any, sample_weight: Any) -> tuple[Array, Array]:
    """Return y, with one or two dimensions as it came, and the weights."""
    y = finite_floats(y, "y", ensure_2d=False)
    if len(X) != len(y):
        check_consistent_length(X, y)
    return y, check_weights(sample_weight, len(y))


def _check_rows(estimator: Any, X: Any, y: Any, reset: bool, min_rows: int) -> Array:
    if hasattr(X, "columns"):  # Wrong names explain more than the values they lead to.
        validate_data(estimator, X, y, reset=reset, skip_check_array=True)
        return finite_floats(X, ensure_min_samples=min_rows)
    values = finite_floats(X, ensure_min_samples=min_rows)
    validate_data(estimator, values, y, reset=reset, skip_check_array=True)
    return values


def check_training_data(
    estimator: BaseEstimator,
    X: Any,
    y: Any,
    sample_weight: Any,
    *,
    reset: bool = True,
    min_rows: int = 2,
) -> tuple[Array, Array, Array]:
    """Return X, y and the weights of a regressor's fit, and record X's columns."""
    values = _check_rows(estimator, X, y, reset, min_rows)
    return values, *check_targets(values, y, sample_weight)


def check_new_rows(estimator: BaseEstimator, X: Any) -> Array:
    """Return the rows that a fitted estimator is asked about."""
    check_is_fitted(estimator)
    return _check_rows(estimator, X, "no_validation", False, 1)


def check_size(
    estimator: object, size: int, limit: int, what: str, advice: str
) -> None:
    """Refuse input past a stated limit."""
    if size > limit:
        raise ValueError(
            f"{type(estimator).__name__} takes at most {limit:,} {what}, "
            f"but got {size:,}. {advice}"
        )


def check_level(level: float, n_errors: int | None = None) -> None:
    """Check a confidence level, and warn if ``n_errors`` errors cannot support it."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"confidence_level must be between 0 and 1, got {level!r}.")
    if n_errors is not None and n_errors < rows_needed(level):
        warnings.warn(
            f"The interval is infinite: confidence_level={level} needs "
            f"{rows_needed(level)} distinct training rows, and there are {n_errors}.",
            stacklevel=3,
        )


def generator(random_state: Any) -> np.random.Generator:
    """Return a generator for a ``random_state``, leaving NumPy's global one alone."""
    if random_state is None or isinstance(random_state, Integral):
        return np.random.default_rng(random_state)  # type: ignore[arg-type]
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def columns(y: Array) -> Array:
    """Return y with one column per output."""
    return y.reshape(len(y), -1)


def like_target(values: Array, y_ndim: int) -> Any:
    """Drop the last axis, that of the outputs, if y came without one."""
    return values if y_ndim == 2 else values[..., 0][()]
