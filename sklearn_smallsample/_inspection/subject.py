"""A fitted estimator in the terms of the user's own columns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from .._blend.estimator import BlendEstimator
from .._core import Array, Estimator, Table
from .._core.dataset import Dataset
from .._core.inputs import check_new_rows
from .._core.moments import Scaling
from .._lssvr.estimator import LSSVR
from .._predictive.model import PredictiveModel
from .._predictive.replicates import Columns, observations
from .._table.kinds import Dates, Labels, Numbers
from .._table.schema import Schema


class Subject(NamedTuple):
    """``given`` has the training rows as they were read: one number per cell."""

    names: list[Hashable]
    schema: Schema
    were: list[str]  # "boolean" or "duration", where numbers stand for those.
    given: Dataset
    is_trusted: Array
    models: Sequence[PredictiveModel]
    sources: Array  # The column that each of the models' features comes from.
    read: Callable[[Table], Array]
    predict: Callable[[Array], Array]

    def rows(self, trusts_all: bool) -> Dataset:
        """Return the distinct training rows, with their groups or replicates."""
        weights = self.given.weights * (self.is_trusted | trusts_all)
        columns = Columns(self.schema.positions(Labels), self.schema.positions(Dates))
        return observations(replace(self.given, weights=weights), columns).dataset


def _of_blend(estimator: BlendEstimator) -> Subject:
    schema, encoder = estimator._schema, estimator._encoder
    sources = np.array([j for j, _ in encoder.expansion.sources(schema)], dtype=int)
    return Subject(
        list(estimator.columns_),
        schema,
        estimator._were,
        estimator._given,
        ~estimator._is_unused(),
        estimator._outputs,
        sources[encoder.kept],
        estimator._read,
        estimator._predict,
    )


def _of_lssvr(estimator: LSSVR) -> Subject:
    model, p = estimator._model, estimator.n_features_in_
    if not isinstance(scaling := model.inputs, Scaling):
        raise ValueError("An LSSVR with a precomputed kernel has not seen the columns.")
    names = getattr(estimator, "feature_names_in_", estimator._frame.names or range(p))
    X = scaling.mean + scaling.scale * model.data.X
    X[np.abs(X) < 1e-12 * np.abs(scaling.mean)] = 0  # As it was before it was scaled.
    return Subject(
        list(names),
        Schema([Numbers()] * p),
        [""] * p,
        model.data.with_features(X),
        np.ones(len(model.data), bool),
        [model],
        np.arange(p),
        lambda X: check_new_rows(estimator, X),
        model.mean,
    )


def unwrapped(estimator: Estimator, caller: str, *takes: type) -> Estimator:
    """Return the fitted estimator itself, or the one inside a search."""
    if isinstance(estimator, FrozenEstimator):
        return unwrapped(estimator.estimator, caller, *takes)
    if hasattr(estimator, "best_estimator_"):
        return unwrapped(estimator.best_estimator_, caller, *takes)
    if not isinstance(estimator, takes):
        *others, last = (each.__name__ for each in takes)
        is_pipeline = hasattr(estimator, "steps")
        hint = " Fit one to the raw table: it needs no other step." * is_pipeline
        raise TypeError(
            f"{caller} takes a fitted {', '.join(others)} or {last}, got a "
            f"{type(estimator).__name__}.{hint}"
        )
    check_is_fitted(estimator)
    return estimator


def subject_of(estimator: BlendEstimator | LSSVR) -> Subject:
    """Return the estimator's columns, rows and models."""
    if isinstance(estimator, LSSVR):
        return _of_lssvr(estimator)
    return _of_blend(estimator)
