"""Users' numbers as float arrays, with errors that name the cause and the column."""

from collections.abc import Hashable
from numbers import Real
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from . import Array, Table
from .arrays import as_columns
from .cells import column_label, column_names, refuse_cells, refuse_lazy, refuse_text
from .dataset import Dataset
from .records import stored


def is_ready(X: Table, min_rows: int) -> bool:
    """Return whether X is floats already. check_array costs as much as a small fit."""
    is_float = type(X) is np.ndarray and X.dtype == np.float64
    return is_float and X.ndim > 0 and X.size > 0 and len(X) >= min_rows


def as_floats(
    X: Table, name: str = "X", *, ensure_2d: bool = True, min_rows: int = 1
) -> Array:
    """Convert to float64, which may still hold NaN or infinity."""
    if is_ready(X, min_rows) and (X.ndim == 2 or (X.ndim == 1 and not ensure_2d)):
        return X
    dtypes = [X.dtype] if hasattr(X, "dtype") else getattr(X, "dtypes", [])
    if nw.dependencies.is_pyarrow_table(X):
        dtypes = X.schema.types
    for j, dtype in enumerate(dtypes):
        # check_array would count these in their own time unit, and NaT as a number.
        if str(dtype).lower().startswith(("date", "time", "duration")):
            where = f"{name} {column_label(X, j)}" if hasattr(X, "columns") else name
            raise ValueError(f"{where} holds dates or times. Convert them to numbers.")
    try:
        return check_array(
            X,
            input_name=name,
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_2d=ensure_2d,
            ensure_min_samples=min_rows,
        )
    except TypeError, ValueError:
        cells = np.asarray(X, dtype=object)
        if cells.ndim == 1:
            advice = "Convert it to numbers. For classes, use SmallSampleClassifier."
            refuse_text(cells, name, advice * (name == "y"))
        for j in range(cells.shape[1] if cells.ndim == 2 else 0):
            refuse_text(cells[:, j], f"{name} {column_label(X, j)}")
        raise


def finite_floats(
    X: Table, name: str = "X", *, ensure_2d: bool = True, min_rows: int = 1
) -> Array:
    """Convert to float64, refusing NaN and infinity."""
    values = as_floats(X, name, ensure_2d=ensure_2d, min_rows=min_rows)
    if not np.isfinite(values).all():
        hint = ". Fill the gaps first, for example with KPCAImputer" * (name == "X")
        refuse_cells(np.isnan(values), X, name, f"NaN is not supported{hint}")
        refuse_cells(np.isinf(values), X, name, "infinity is not supported")
    return values


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Array:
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


def check_targets(X: Table, y: ArrayLike) -> Array:
    """Return y, with one or two dimensions as it came."""
    targets = finite_floats(y, "y", ensure_2d=False)
    if len(X) != len(targets):
        check_consistent_length(X, targets)
    return targets


@stored("frame")
class Frame(NamedTuple):
    """The library of a fitted DataFrame, and its column names unless they are text."""

    library: str
    names: list[Hashable]


def check_columns(
    estimator: BaseEstimator, X: Table, y: Table = "no_validation", *, reset: bool
) -> None:
    """Record X's columns or compare them, also where their names are no text."""
    validate_data(estimator, X, y, reset=reset, skip_check_array=True)
    given = None if hasattr(estimator, "feature_names_in_") else column_names(X)
    if reset:
        is_frame = hasattr(X, "columns") and nw.dependencies.is_into_dataframe(X)
        library = str(nw.from_native(X).implementation) if is_frame else ""
        estimator._frame = Frame(library, given or [])
        return
    names, known = ([*map(str, each)] for each in (given or (), estimator._frame.names))
    if any(a != b and a in known for a, b in zip(names, known, strict=False)):
        raise ValueError(
            f"X's columns must be in the same order as in fit: {', '.join(known[:20])}."
        )


def _check_rows(
    estimator: BaseEstimator, X: Table, y: Table, reset: bool, min_rows: int
) -> Array:
    refuse_lazy(X)
    if hasattr(X, "columns"):  # Wrong names explain more than the values they lead to.
        check_columns(estimator, X, y, reset=reset)
        return finite_floats(X, min_rows=min_rows)
    values = finite_floats(X, min_rows=min_rows)
    check_columns(estimator, values, y, reset=reset)
    return values


class Training(NamedTuple):
    """What a regressor was given, and the number of dimensions that y had."""

    dataset: Dataset
    y_ndim: int


def check_training_data(
    estimator: BaseEstimator,
    X: Table,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    *,
    reset: bool = True,
    min_rows: int = 2,
) -> Training:
    """Check the arguments of a regressor's fit, and record X's columns."""
    values = _check_rows(estimator, X, y, reset, min_rows)
    targets = check_targets(values, y)
    weights = check_weights(sample_weight, len(targets))
    return Training(Dataset(values, as_columns(targets), weights), targets.ndim)


def check_new_rows(estimator: BaseEstimator, X: Table) -> Array:
    """Return the rows that a fitted estimator is asked about."""
    check_is_fitted(estimator)
    return _check_rows(estimator, X, "no_validation", False, 1)
