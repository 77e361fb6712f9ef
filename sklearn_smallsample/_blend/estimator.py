"""What the automatic regressor and classifier share: reading, and held-out answers."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Seed, Table
from .._core.arguments import check_size, generator
from .._core.arrays import in_batches
from .._core.dataset import Dataset, merge_rows
from .._core.estimator import SmallSampleEstimator
from .._core.inputs import check_columns
from .._core.sklearn import CallbacksMixin
from .._core.tasks import TaskRunner
from .._core.threads import blas_threads
from .._predictive.estimator import NoveltyMixin
from .._predictive.inputs import with_groups
from .._predictive.replicates import Columns
from .._predictive.uncertainty import Queries
from .._predictive.unseen import has_new_label
from .._table.columns import Column, read_columns
from .._table.kinds import Dates, Labels
from .._table.rows import index_times
from .._table.schema import Schema
from .encoding import Encoder
from .rows import Output, RowModel

MAX_ROWS, MAX_COLUMNS = 5000, 5000


def _clock(table: Array, dates: Sequence[int], index: Array | None) -> int | None:
    """Return the column that tells when a row was observed, or None for the index.

    Of several dates, such as those of a birth and of a visit, that is the latest.
    """
    latest = {} if index is None else {-1: np.fmax.reduce(index)}
    latest = {j: np.fmax.reduce(table[:, j]) for j in dates} | latest
    column = max(latest, key=latest.__getitem__, default=-1)
    return None if column < 0 else column


class BlendEstimator(NoveltyMixin, CallbacksMixin, SmallSampleEstimator):
    """Reads raw tables for its ``_outputs``."""

    _parameter_constraints = {
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    n_jobs: int | None
    random_state: Seed
    _outputs: Sequence[RowModel]
    _for_many_rows: str  # The estimator that an error points to.

    def _columns(self, X: Table, y: ArrayLike) -> list[Column]:
        """Record X's columns, and refuse too large a table."""
        columns = read_columns(X, min_rows=2)
        check_columns(self, X, y, reset=True)
        advice = f"Use sklearn.ensemble.{self._for_many_rows}."
        check_size(self, columns[0].n_rows, MAX_ROWS, "rows", advice)
        check_size(
            self, len(columns), MAX_COLUMNS, "columns", "Select or compress them first."
        )
        return columns

    def _learn_table(
        self,
        X: Table,
        columns: list[Column],
        Y: Array,
        weights: Array,
        groups: ArrayLike | None,
    ) -> Output:
        """Learn how to read and encode the columns, and return the rows."""
        self._schema = schema = Schema.of(columns, weights)
        self._were = [column.was for column in columns]
        self.columns_ = schema.describe([column.name for column in columns])
        table, dates = schema.read(columns), schema.positions(Dates)
        self._clock = _clock(table, dates, index_times(X))
        given = Dataset(table, Y.copy(), weights.copy(), None, self._times(X, table))
        given = with_groups(given, groups)
        kinds = Columns(schema.positions(Labels), dates)
        self._encoder = Encoder.of(merge_rows(given).dataset.X, schema)
        return Output(given, self._encoder.features(table), kinds)

    def _seed(self) -> int:
        return int(generator(self.random_state).integers(2**31))

    def _keep(self, outputs: Sequence[RowModel], rows: Output) -> None:
        self._outputs, self._given = list(outputs), rows.table

    def _is_unused(self) -> Array:
        """Return a mask of the training rows that some output was not fitted to."""
        return np.any([output.position < 0 for output in self._outputs], axis=0)

    def _times(self, X: Table, table: Array) -> Array | None:
        return index_times(X) if self._clock is None else table[:, self._clock]

    def _read(self, X: Table) -> Array:
        check_is_fitted(self)
        columns = read_columns(X)
        check_columns(self, X, reset=False)
        return self._schema.read(columns)

    def _models(self) -> Sequence[RowModel]:
        return self._outputs

    def _queries(self, X: Table) -> Queries:
        table = self._read(X)
        with blas_threads():
            features = self._encoder.features(table)
        is_foreign = self._encoder.departs(table) | has_new_label(table, self._schema)
        return Queries(table, features, self._times(X, table), is_foreign)

    def _predict(self, table: Array) -> Array:
        def means(rows: Array) -> Array:
            X = self._encoder.features(rows)
            found = [
                m.finish(m.predict(X).mean + m.known_effect(rows))
                for m in self._outputs
            ]
            return np.concatenate(found, axis=1)

        with blas_threads():
            return in_batches(means, table, max(16, table.shape[1]))

    def _held_out(self) -> Array:
        """Return each training row's answer from a refit without its fold."""
        check_is_fitted(self)
        is_unused, found = self._is_unused(), []
        for model in self._outputs:
            uncertainty = model.uncertainty
            own = model.finish(uncertainty.held_out(TaskRunner(self.n_jobs)).mean)
            found.append(own[uncertainty.observations.position[model.position]])
        means = np.hstack(found)
        if is_unused.any():
            lacking = [
                (m.position[is_unused] < 0)[:, None].repeat(m.data.Y.shape[1], 1)
                for m in self._outputs
            ]
            means[is_unused] = np.where(
                np.hstack(lacking),
                self._predict(self._given.X[is_unused]),
                means[is_unused],
            )
        return means

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
