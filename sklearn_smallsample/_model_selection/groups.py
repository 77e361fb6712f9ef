"""Handing groups on to the estimators that take them, with or without routing."""

from typing import NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .._core import Array, Estimator, Table
from .._core.sklearn import BaseSearchCV
from .._table.rows import group_codes


def _asks(estimator: Estimator) -> bool:
    return bool(get_routing_for_object(estimator).consumes("fit", ["groups"]))


def group_parameters(estimator: Estimator) -> list[str]:
    """Return the arguments of ``fit`` by which groups reach whatever asks for them."""
    if not hasattr(estimator, "fit"):
        return []
    if get_config()["enable_metadata_routing"]:
        return ["groups"] * _asks(estimator)
    if isinstance(estimator, Pipeline):
        steps = estimator.steps
        return [
            f"{name}__{own}" for name, step in steps for own in group_parameters(step)
        ]
    if isinstance(estimator, TransformedTargetRegressor):
        return group_parameters(estimator.regressor)
    if isinstance(estimator, BaseSearchCV):
        if type(estimator).fit is not BaseSearchCV.fit:  # Ours hands them on itself.
            return ["groups"]
        # scikit-learn's searches keep "groups" for their splitter, and pass the rest.
        splits_by = get_routing_for_object(estimator.cv).consumes("split", ["groups"])
        inner = [
            name for name in group_parameters(estimator.estimator) if name != "groups"
        ]
        return ["groups"] * bool(splits_by) + inner
    return ["groups"] * (has_fit_parameter(estimator, "groups") and _asks(estimator))


class Groups(NamedTuple):
    """The labels as the user gave them, and a code for each."""

    labels: Table
    codes: Array

    @classmethod
    def of(cls, labels: Table, n_rows: int) -> Groups | None:
        """Check the labels, if there are any."""
        return None if labels is None else cls(labels, group_codes(labels, n_rows))

    @property
    def n_groups(self) -> int:
        """The number of groups."""
        return int(self.codes.max()) + 1

    def arguments(self, estimator: Estimator, train: Array | slice) -> dict[str, Table]:
        """Return the labels of all rows by argument, if these rows have two groups."""
        names = group_parameters(estimator) if np.ptp(self.codes[train]) else []
        return dict.fromkeys(names, self.labels)
