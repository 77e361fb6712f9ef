"""What a search asks of ``LSSVR``: predictions under many settings, on fixed folds."""

import time
from collections.abc import Iterable, Mapping
from traceback import format_exc
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .._core import Array, Estimator, Table
from .._core.inputs import check_new_rows
from .._core.sklearn import InvalidParameterError, validate_parameter_constraints
from .._core.threads import blas_threads
from .estimator import LSSVR, check_settings, warn_if_doubtful
from .fold import Fold
from .settings import LSSVRSettings


class Batch(NamedTuple):
    """What some settings gave on one fold."""

    predictions: Array  # By query, setting and output; NaN for a fit that failed.
    failures: dict[int, str]  # The traceback of each such fit.
    seconds: float  # Per setting.


class Tuner:
    """Fits variants of one ``LSSVR`` just as its ``fit`` would, but sharing work.

    Unless ``must_fit``, a failure is recorded rather than raised.
    """

    def __init__(self, model: LSSVR, must_fit: bool):
        self.model, self.must_fit = model, must_fit

    @staticmethod
    def serves(model: Estimator, names: Iterable[str]) -> bool:
        """Return whether these parameters of this model can be searched so."""
        is_ours = type(model) is LSSVR and model.kernel != "precomputed"
        return is_ours and set(names) <= set(LSSVRSettings._fields)

    def settings(
        self, candidates: Iterable[Mapping[str, object]]
    ) -> list[LSSVRSettings] | None:
        """Return the candidates' settings, or None if a real fit must judge one."""
        base = self.model._settings()
        batch = [base._replace(**candidate) for candidate in candidates]  # type: ignore[arg-type]
        for name, column in zip(base._fields, zip(*batch, strict=True), strict=True):
            values = list({id(value): value for value in column}.values())
            # Floats are valid if their least and greatest are; NaN is the least.
            if all(type(value) is float for value in values):
                values = [float(np.min(values)), max(values)]
            try:
                for value in values:
                    validate_parameter_constraints(
                        LSSVR._parameter_constraints, {name: value}, "LSSVR"
                    )
            except InvalidParameterError:
                return None
        return None if any(each.kernel == "precomputed" for each in batch) else batch

    def fold(
        self,
        X: Table,
        y: ArrayLike,
        params: Mapping[str, Table],
        queries: list[Table],
        keeps: bool,
    ) -> Fold:
        """Check the rows of one split, and prepare it."""
        model = clone(self.model)
        data = model._check(X, y, **params).dataset
        return Fold(
            data, np.vstack([check_new_rows(model, part) for part in queries]), keeps
        )

    def predict(self, fold: Fold, batch: list[LSSVRSettings]) -> Batch:
        """Fit under each of the settings, and predict the fold's queries."""
        start, failures = time.perf_counter(), {}
        shape = len(fold.queries), len(batch), fold.data.Y.shape[1]
        predictions = np.full(shape, np.nan)
        with blas_threads(len(fold.data)), np.errstate(over="ignore", invalid="ignore"):
            for i, settings in enumerate(batch):
                try:
                    check_settings(settings)
                    solution, predictions[:, i] = fold.fit_predict(settings)
                    if solution:
                        warn_if_doubtful(solution)
                except Exception:
                    if self.must_fit:
                        raise
                    failures[i] = format_exc()
        fold.release()
        return Batch(predictions, failures, (time.perf_counter() - start) / len(batch))
