"""Filling the gaps of yearbook and panel tables."""

from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from .._core import Array, Seed, Table
from .._core.arguments import COUNT, check_level, check_size, generator
from .._core.caller import warn
from .._core.estimator import SmallSampleEstimator, fit_method, on_demand
from .._core.inputs import check_columns
from .._core.sklearn import (
    CallbacksMixin,
    Interval,
    RealNotInt,
    StrOptions,
    _check_feature_names_in,
    _get_output_config,
)
from .._core.tasks import FitReport, TaskRunner, fit_runner
from .._core.threads import blas_threads
from .._table.columns import Column, read_columns
from .._table.frames import as_frame
from .._table.kinds import Labels, Numbers
from .axes import Axes, likeliest_times
from .bounds import Bound, given_bounds
from .forms import holds_numbers, written
from .identity import Identity, name_identities
from .learning import N_STAGES
from .method import Recipe
from .model import ImputerModel
from .seasons import Season

MAX_COLUMNS, MAX_CELLS = 500, 5_000_000
MAX_ROWS = {"auto": 100_000, "increments": 3000}
_LARGEST = 1e100
_BOUND = [Interval(Real, None, None, closed="both"), "array-like", dict, None]


class _Rows(NamedTuple):
    """A table's columns, and among them the indicators and the time index."""

    columns: list[Column]
    values: Array
    time_index: Array
    has_new_times: bool


class KPCAImputer(CallbacksMixin, TransformerMixin, SmallSampleEstimator):
    """Fill the gaps of a yearbook, a panel, a monthly series or a survey.

    Each column is predicted from its own path in time and from the other columns.
    Seasons and exact totals are found and kept, and labels are filled with a label.
    ``transform`` learns nothing, and fills each row on its own. The time and group
    columns pass through. The limits in ``fit`` are 100,000 rows (3,000 for
    "increments"), 500 columns and 5,000,000 cells.

    Parameters
    ----------
    method : {"auto", "increments"}, default="auto"
        "auto" averages state-space regressions on the values and on their logs.
        "increments" is the published recipe, which is slower and less accurate.
    time : "auto", str, int or None, default="auto"
        The name or position of the time column, or the name of an index level.
        "auto" takes complete dates, or a column that its name marks as time; in an
        array, the first column that is evenly spaced or holds years.
        None uses no time axis.
    group : str or int, default=None
        The region column of a panel, or the name of an index level.
    season : "auto", float or None, default="auto"
        The period in steps of the time axis, such as 12 for months. "auto" takes it
        from the dates, or else seeks it in the values. "increments" has no seasons.
    n_components : float or int, default=0.9
        The share of variance, or the number, of kernel principal components to keep.
    min_value, max_value : float, array-like or dict, default=None
        Bounds on the fills: for all columns, for each, or by name or position. With
        no lower bound given, a column without negative values is bounded by 0; with
        no upper one, a column is bounded by what its values pile up against.
    add_indicator : bool, default=False
        Append a 0/1 column for each column that had gaps in ``fit``.
    sample_posterior : bool, default=False
        Let ``transform`` return one table of ``draw``.
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int or RandomState, default=None
        Seeds the draws, and the swarm of "increments". "auto" is deterministic.

    Attributes
    ----------
    time_ : str, int or None
        The name of the time axis taken; its position for an array; "index" for an
        index without a name.
    season_ : float or None
        The period taken, in steps. Of a week and a year, it is the week.
    identities_ : list of named tuples
        The exact linear relations found. In each, the columns times their
        ``coefficients``, a dict by name or position, sum to the ``constant``.
    errors_ : dict of ndarrays
        For each "column", the mean absolute "error" on "n_cells" known cells that were
        hidden from a refit, beside the "interpolation_error" on the same cells. For
        labels they are the shares of wrong ones.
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
        "season": [StrOptions({"auto"}), Interval(Real, 2, None, closed="left"), None],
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
        season: Season = "auto",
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
        self.season = season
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
        check_size(self, columns[0].n_rows, MAX_ROWS[self.method], "rows", advice)
        check_size(self, len(columns), MAX_COLUMNS, "columns", advice)
        check_size(self, len(columns) * columns[0].n_rows, MAX_CELLS, "cells", advice)
        self._axes, self.time_ = Axes.of(X, columns, self.time, self.group)
        values, index = self._axes.read(X, columns)
        self.columns_ = self._axes.schema.describe([column.name for column in columns])
        self._names = [columns[j].name for j in self._axes.indicators]
        if self.time_ is None and isinstance(self.season, Real):
            raise ValueError(
                f"season={self.season} needs a time axis, and X has none. Pass time."
            )
        self._forms = self._axes.forms(X, columns, values)
        own, is_number = self._axes.indicators, self._axes.of_kind(Numbers)
        bounds = given_bounds(columns, own, is_number, self.min_value, self.max_value)
        gaps = np.isnan(values)
        self._flagged = np.flatnonzero(gaps.any(axis=0) & self.add_indicator)
        if empty := [self._names[k] for k in np.flatnonzero(gaps.all(axis=0))]:
            warn(f"The columns {empty} have no value at all. They are filled with 0.")
        is_count = isinstance(self.n_components, Integral)
        keep = int(self.n_components) if is_count else float(self.n_components)
        seed = int(generator(self.random_state).integers(2**63))
        recipe = Recipe(
            method=self.method,
            n_components=keep,
            seed=seed,
            season=self.season,
            days=self._axes.days,
            is_label=self._axes.of_kind(Labels),
            bounds=bounds,
        )
        if recipe.is_default:
            self._check_sizes(values)
        n_stages = N_STAGES if recipe.is_default else 1
        with fit_runner(FitReport.of(self, X, y), n_stages) as run:
            self._model = ImputerModel.fit(values, index, recipe, run)
        return self

    def _check_sizes(self, values: Array) -> None:
        sizes = np.fmax.reduce(np.abs(values))
        for k in np.flatnonzero(
            (sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))
        ):
            raise ValueError(
                f"X column {self._names[k]!r} has values of size {sizes[k]:.0e}, whose "
                "variances a float cannot hold. Give it other units."
            )

    @property
    def season_(self) -> float | None:
        """The period that was taken."""
        check_is_fitted(self)
        periods = self._model.method.periods if self._model.method else []
        return next((int(p) if p % 1 == 0 else p for p in periods), None)

    @property
    def identities_(self) -> list[Identity]:
        """The exact linear relations that were found."""
        check_is_fitted(self)
        return name_identities(self._model.method, self._names)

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
        is_numeric = isinstance(self._axes.clock, Numbers)
        return _Rows(columns, values, index, is_numeric and bool(timeless.any()))

    def _output(self, X: Table, rows: _Rows, values: Array, flags: Array) -> Table:
        """Put the indicators back among the other columns, in the form asked for."""
        library = _get_output_config("transform", self)["dense"]
        arrays = [column.values for column in rows.columns] + list(flags.T * 1.0)
        typed = set()
        for k, j in enumerate(self._axes.indicators):
            if (form := self._forms[k]) is None:
                arrays[j] = values[:, k]
                continue
            arrays[j] = written(
                X, j, rows.columns[j], form, rows.values[:, k], values[:, k]
            )
            typed.add(j)
        if library == "default":
            is_numeric = all(map(holds_numbers, arrays))
            return np.column_stack(arrays).astype(
                float if is_numeric else object, copy=False
            )
        table = dict(zip(self.get_feature_names_out(), arrays, strict=False))
        kept = set(range(len(rows.columns))) - set(self._axes.indicators)
        kept -= {self._axes.time} if rows.has_new_times else set()
        return as_frame(table, library, X, kept, typed)

    def transform(self, X: Table) -> Table:
        """Return X with its gaps filled. Observed cells are unchanged."""
        if self.sample_posterior:
            return self.draw(X, 1, self.random_state)[0]
        rows = self._read(X)
        with blas_threads():
            filled = self._model.fill(rows.values, rows.time_index)
        return self._output(X, rows, filled, np.isnan(rows.values[:, self._flagged]))

    def draw(
        self, X: Table, n_draws: int = 20, random_state: Seed = None
    ) -> list[Table]:
        """Return completed tables for multiple imputation, each as ``transform`` would.

        The draws are joint over the rows and the columns of X, and include the
        uncertainty of the model itself. Analyse each table, and give the results to
        :func:`pool_estimates`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Usually the table that the imputer was fitted on.
        n_draws : int, default=20
            The number of tables.
        random_state : int or RandomState, default=None
            Seeds the draws. None takes the imputer's own ``random_state``.
        """
        check_scalar(n_draws, "n_draws", Integral, min_val=1)
        rng = generator(self.random_state if random_state is None else random_state)
        rows, run = self._read(X), TaskRunner(self.n_jobs)
        with blas_threads():
            tables = self._model.draw(rows.values, rows.time_index, n_draws, rng, run)
        flags = np.isnan(rows.values[:, self._flagged])
        return [self._output(X, rows, table, flags) for table in tables]

    def transform_interval(
        self, X: Table, confidence_level: float = 0.9
    ) -> tuple[Table, Table]:
        """Return (lower, upper), each shaped like X. An observed cell is its own band.

        The widths are calibrated on the refits behind ``errors_``. Of two labels, the
        band holds one or both. Of more, both tables hold the fill.
        """
        check_level(confidence_level)
        rows, run = self._read(X), TaskRunner(self.n_jobs)
        with blas_threads():
            bands = self._model.bands(
                rows.values, rows.time_index, confidence_level, run
            )
        lower, upper = (self._output(X, rows, band, band[:, :0]) for band in bands)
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
