"""Filling the gaps of yearbook and panel tables."""

import warnings
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Seed, Table
from .._core.arguments import COUNT, check_level, check_size, generator
from .._core.estimator import SmallSampleEstimator, fit_method, on_demand
from .._core.inputs import check_columns
from .._core.sklearn import (
    Interval,
    RealNotInt,
    StrOptions,
    _check_feature_names_in,
    _get_output_config,
)
from .._core.tasks import FitData, TaskRunner, fit_runner
from .._core.threads import blas_threads
from .._table.columns import Column, read_columns
from .._table.frames import as_frame
from .axes import Axes, likeliest_times
from .bounds import Bound, fill_limits
from .learning import N_STAGES
from .model import ImputerModel, Recipe

MAX_ROWS, MAX_COLUMNS = 3000, 500  # The cost is cubic in the rows.
_BOUND = [Interval(Real, None, None, closed="both"), "array-like", dict, None]


class _Rows(NamedTuple):
    """A table's columns, and among them the indicators and the time index."""

    columns: list[Column]
    values: Array
    time_index: Array


class KPCAImputer(CallbackSupportMixin, TransformerMixin, SmallSampleEstimator):
    """Fill the gaps of a table of years by indicators, or of any numeric table.

    Each column is predicted from its own path in time and from the other columns.
    ``transform`` learns nothing, and fills each row on its own. The time and group
    columns pass through. The limits are 3,000 rows and 500 columns in ``fit``.

    Parameters
    ----------
    method : {"auto", "increments"}, default="auto"
        "auto" averages kernel regressions on the values and on their logs.
        "increments" is the published recipe, which is slower and less accurate.
    time : "auto", str, int or None, default="auto"
        The name or position of the time column, or the name of an index level.
        "auto" takes a date, period or named numeric index, or else a date column, or
        else the first complete, evenly spaced column. None uses no time axis.
    group : str or int, default=None
        The region column of a panel, or the name of an index level.
    n_components : float or int, default=0.9
        The share of variance, or the number, of kernel principal components to keep.
    min_value, max_value : float, array-like or dict, default=None
        Bounds on the fills: for all columns, for each, or by name or position. With
        no lower bound given, a column without negative values is bounded by 0.
    add_indicator : bool, default=False
        Append a 0/1 column for each column that had gaps in ``fit``.
    sample_posterior : bool, default=False
        Draw the fills at random, for multiple imputation.
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int or RandomState, default=None
        Seeds the draws, and the swarm of "increments". "auto" is deterministic.

    Attributes
    ----------
    time_ : str, int or None
        The name of the time axis taken; its position for an array; "index" for an
        index without a name.
    errors_ : dict of ndarrays
        For each "column", the mean absolute "error" on "n_cells" known cells that were
        hidden from a refit, beside the "interpolation_error" on the same cells.
    columns_ : dict
        How each column was read, by name or position. An ignored one, such as a row
        number, is returned unchanged.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_smallsample import KPCAImputer
    >>> years = np.arange(2000, 2020)
    >>> table = np.column_stack([years, 100 * 1.1 ** (years - 2000)])
    >>> table[-2:, 1] = np.nan
    >>> KPCAImputer().fit_transform(table)[-2:].round()
    array([[2018.,  556.],
           [2019.,  612.]])
    """

    _parameter_constraints = {
        "method": [StrOptions({"auto", "increments"})],
        "time": [str, Integral, None],
        "group": [str, Integral, None],
        "n_components": [Interval(RealNotInt, 0, 1, closed="right"), COUNT],
        "min_value": _BOUND,
        "max_value": _BOUND,
        "add_indicator": ["boolean"],
        "sample_posterior": ["boolean"],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        method: str = "auto",
        time: str | int | None = "auto",
        group: str | int | None = None,
        n_components: float = 0.9,
        min_value: Bound = None,
        max_value: Bound = None,
        add_indicator: bool = False,
        sample_posterior: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ):
        self.method = method
        self.time = time
        self.group = group
        self.n_components = n_components
        self.min_value = min_value
        self.max_value = max_value
        self.add_indicator = add_indicator
        self.sample_posterior = sample_posterior
        self.n_jobs = n_jobs
        self.random_state = random_state

    @fit_method
    def fit(self, X: Table, y: Table = None) -> Self:
        """Learn how to fill every column, whether or not it has gaps here."""
        columns = read_columns(X, min_rows=2)
        check_columns(self, X, reset=True)
        advice = "Use sklearn.impute.IterativeImputer, or impute the table in parts."
        check_size(self, columns[0].n_rows, MAX_ROWS, "rows", advice)
        check_size(self, len(columns), MAX_COLUMNS, "columns", advice)
        self._axes, self.time_ = Axes.of(X, columns, self.time, self.group)
        values, index = self._axes.read(X, columns)
        self.columns_ = self._axes.schema.describe([column.name for column in columns])
        self._names = [columns[j].name for j in self._axes.indicators]
        own = self._axes.indicators
        limits = fill_limits(columns, own, values, self.min_value, self.max_value)
        gaps = np.isnan(values)
        self._flagged = np.flatnonzero(gaps.any(axis=0) & self.add_indicator)
        if empty := [self._names[k] for k in np.flatnonzero(gaps.all(axis=0))]:
            warnings.warn(
                f"The columns {empty} have no value at all. They are filled with 0.",
                stacklevel=4,
            )
        is_count = isinstance(self.n_components, Integral)
        keep = int(self.n_components) if is_count else float(self.n_components)
        seed = int(generator(self.random_state).integers(2**63))
        recipe, n_stages = (
            Recipe(self.method, keep, seed),
            N_STAGES if self.method == "auto" else 1,
        )
        with fit_runner(self, n_stages, FitData(X, y, None)) as run:
            self._model = ImputerModel.fit(values, index, limits, recipe, run)
        return self

    @on_demand
    def errors_(self) -> dict[str, Array]:
        """Computed on first use, since they take up to ten refits."""
        check_is_fitted(self)
        found = self._model.errors(TaskRunner(self.n_jobs))
        return {
            "column": np.array(self._names, dtype=object),
            "error": found.error.copy(),
            "interpolation_error": found.interpolation_error.copy(),
            "n_cells": found.n_cells.copy(),
        }

    def _read(self, X: Table) -> _Rows:
        check_is_fitted(self)
        columns = read_columns(X)
        check_columns(self, X, reset=False)
        values, index = self._axes.read(X, columns)
        if (timeless := np.isnan(index[:, 0])).any():
            training = self._model.X, self._model.index
            index[timeless, 0] = likeliest_times(values[timeless], *training)
            columns = self._axes.with_times(columns, index)
        return _Rows(columns, values, index)

    def _output(
        self, X: Table, columns: list[Column], values: Array, flags: Array
    ) -> Table:
        """Put the indicators back among the other columns, in the form asked for."""
        arrays = [column.values for column in columns] + list(flags.T * 1.0)
        for k, j in enumerate(self._axes.indicators):
            arrays[j] = values[:, k]
        library = _get_output_config("transform", self)["dense"]
        if library == "default":
            return np.column_stack(arrays)
        table = dict(zip(self.get_feature_names_out(), arrays, strict=False))
        kept = set(range(len(columns))) - set(self._axes.indicators)
        return as_frame(table, library, X, kept)

    def transform(self, X: Table) -> Table:
        """Return X with its gaps filled. Observed cells are unchanged."""
        (columns, values, index), seed = self._read(X), None
        if self.sample_posterior:
            seed = int(generator(self.random_state).integers(2**63))
        with blas_threads():
            fill = self._model.fill(values, index, seed, TaskRunner(self.n_jobs))
        return self._output(X, columns, fill.values, np.isnan(values[:, self._flagged]))

    def transform_interval(
        self, X: Table, confidence_level: float = 0.9
    ) -> tuple[Table, Table]:
        """Return (lower, upper), each shaped like X. An observed cell is its own band.

        The widths are calibrated on the refits behind ``errors_``.
        """
        check_level(confidence_level)
        (columns, values, index), run = self._read(X), TaskRunner(self.n_jobs)
        with blas_threads():
            bands = self._model.bands(values, index, confidence_level, run)
        lower, upper = (self._output(X, columns, b, values[:, :0]) for b in bands)
        return lower, upper

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the input names, then "missingindicator_<name>" for each flag."""
        check_is_fitted(self)
        names = _check_feature_names_in(self, input_features)
        flagged = names[self._axes.indicators][self._flagged]
        return np.array(
            [*names, *(f"missingindicator_{n}" for n in flagged)], dtype=object
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
