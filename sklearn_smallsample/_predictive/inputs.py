"""The arguments of a fit, with the rows' groups and times."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._core import Table
from .._core.dataset import Dataset
from .._core.inputs import Training, check_training_data
from .._table.rows import group_codes, index_times


def with_groups(data: Dataset, groups: ArrayLike | None) -> Dataset:
    """Return the rows with the user's groups as their blocks."""
    if groups is None:
        return data
    codes = group_codes(groups, len(data))
    if not np.ptp(codes[data.weights > 0]):
        raise ValueError(
            "groups holds a single group, which shows nothing about a new one. Give "
            "two or more, or leave groups out to predict within this one. Under "
            "metadata routing, set_fit_request(groups=False) keeps them from the fit."
        )
    return replace(data, blocks=codes)


def check_observations(
    estimator: BaseEstimator,
    X: Table,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None = None,
    *,
    reset: bool = True,
    min_rows: int = 2,
) -> Training:
    """Check the arguments of a fit to numbers, with the rows' groups and times."""
    data, y_ndim = check_training_data(
        estimator, X, y, sample_weight, reset=reset, min_rows=min_rows
    )
    if (times := index_times(X)) is not None:
        data = replace(data, times=times)
    return Training(with_groups(data, groups), y_ndim)
