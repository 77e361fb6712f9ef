"""Filling the gaps of yearbook and panel tables."""

import warnings
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._columns import Column, as_frame, read_columns
from .._numerics import Array, Run
from .._numerics.gaps.audit import Audit, audit
from .._numerics.gaps.increments import fit_increments
from .._numerics.gaps.learning import N_STAGES, fit_ensemble
from .._numerics.intervals import upper_bound
from .._numerics.tables import row_keys
from .._numerics.threads import blas_threads
from .._sklearn import (
    Interval,
    RealNotInt,
    StrOptions,
    _check_feature_names_in,
    _fit_context,
    _get_output_config,
)
from .._tasks import reporting_runner, runner
from .._validation import COUNT, check_level, check_size, generator
from .layout import Layout, find_column, likeliest_times

MAX_ROWS, MAX_COLUMNS = 3000, 500
_BOUND = [Interval(Real, None, None, closed="both"), "array-like", dict, None]


def _fit_model(
    method: str, keep: float, seed: int, X: Array, places: Array, run: Run | None = None
) -> Any:
    if method == "increments":
        return fit_increments(X, places, keep, seed, run or runner())
    return fit_ensemble(X, places, keep, run or runner())


def _keys(values: Array, places: Array) -> Array:
    """Return keys that sort rows by group, time and values."""
    return row_keys(np.hstack([places[:, ::-1], np.nan_to_num(values, nan=np.inf)]))


class KPCAImputer(CallbackSupportMixin, TransformerMixin, BaseEstimator):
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
    _model: Any
    _audited: tuple | None

    def __init__(
        self,
        *,
        method: str = "auto",
        time: str | int | None = "auto",
        group: str | int | None = None,
        n_components: float = 0.9,
        min_value: Any = None,
        max_value: Any = None,
        add_indicator: bool = False,
        sample_posterior: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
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

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to fill every column, whether or not it has gaps here."""
        columns = read_columns(X, min_rows=2)
        validate_data(self, X, skip_check_array=True)
        advice = "Use sklearn.impute.IterativeImputer, or impute the table in parts."
        check_size(self, len(columns[0].values), MAX_ROWS, "rows", advice)
        check_size(self, len(columns), MAX_COLUMNS, "columns", advice)
        self._layout, self.time_ = Layout.of(X, columns, self.time, self.group)
        values, places = self._layout.read(X, columns)
        self._names = [columns[j].name for j in self._layout.indicators]
        self._limits = self._bounds(columns, values)
        gaps = np.isnan(values)
        self._flagged = np.flatnonzero(gaps.any(axis=0) & self.add_indicator)
        if empty := [self._names[k] for k in np.flatnonzero(gaps.all(axis=0))]:
            warnings.warn(
                f"The columns {empty} have no value at all. They are filled with 0.",
                stacklevel=3,
            )
        distinct = np.unique(_keys(values, places), return_index=True)[1]
        self._training = values[distinct], places[distinct]
        is_count = isinstance(self.n_components, Integral)
        keep = int(self.n_components) if is_count else float(self.n_components)
        seed = int(generator(self.random_state).integers(2**63))
        self._recipe, self._audited = (self.method, keep, seed), None
        with reporting_runner(
            self, N_STAGES if self.method == "auto" else 1, X, y
        ) as run:
            self._model = (
                _fit_model(*self._recipe, *self._training, run) if self._names else None
            )
            if self.sample_posterior:
                self._audit()
        return self

    def _bounds(self, columns: list[Column], values: Array) -> Array:
        """Return the lower bounds of the indicators, above the upper ones."""
        own = self._layout.indicators
        limits = np.tile([[-np.inf], [np.inf]], len(columns))
        limits[0, own] = np.where(np.fmin.reduce(values) >= 0, 0, -np.inf)
        for side, name in zip(limits, ("min_value", "max_value"), strict=True):
            given = getattr(self, name)
            if hasattr(given, "items"):
                for key, bound in given.items():
                    side[find_column(key, columns, len(columns), name)] = bound
            elif np.ndim(given) and np.shape(given) != side.shape:
                raise ValueError(
                    f"{name} needs one value for each of {len(side)} columns."
                )
            else:
                side[:] = np.where(np.equal(given, None), side, given)  # type: ignore[call-overload]
        if self.min_value is None:
            limits[0, limits[1] < 0] = -np.inf
        for j in own:
            if not limits[0, j] <= limits[1, j]:
                raise ValueError(
                    f"min_value must not exceed max_value for {columns[j].label}."
                )
        return limits[:, own]

    def _audit(self) -> Audit:
        check_is_fitted(self)
        if self._audited is None:
            if not self._names:
                return Audit(*np.empty((4, 0)))
            refit = partial(_fit_model, *self._recipe)
            self._audited = tuple(audit(refit, *self._training, runner(self.n_jobs)))
        return Audit(*self._audited)

    @property
    def errors_(self) -> dict[str, Array]:
        """Computed on first use, since they take up to ten refits."""
        found = self._audit()
        return {
            "column": np.array(self._names, dtype=object),
            "error": found.error,
            "interpolation_error": found.interpolation_error,
            "n_cells": found.n_cells,
        }

    def _fill(self, X: Any, draw: bool) -> tuple[list[Column], Array, Array, Array]:
        """Return the columns, then the indicators' fills, their SDs and their gaps."""
        check_is_fitted(self)
        columns = read_columns(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        values, places = self._layout.read(X, columns)
        if (timeless := np.isnan(places[:, 0])).any():
            places[timeless, 0] = likeliest_times(values[timeless], *self._training)
            columns = self._layout.with_times(columns, places)
        gaps, std = np.isnan(values), np.zeros_like(values)
        if (rows := gaps.any(axis=1)).any():
            part = values[rows], places[rows]
            shocks = self._shocks(*part) if draw else None
            with blas_threads():
                mean, std[rows] = self._model.fill(*part, shocks)
            if draw:  # Draws bounce off a bound, so that they do not pile up on it.
                mean = 2 * mean.clip(*self._limits) - mean
            values[gaps] = mean.clip(*self._limits)[gaps[rows]]
        return columns, values, std, gaps

    def _shocks(self, values: Array, places: Array) -> Array:
        """Seed each row by its content, so that it draws the same in any batch."""
        seed = int(generator(self.random_state).integers(2**63))
        ratios = self._audit().ratios
        spread = np.quantile(ratios, 0.9) / 1.645 if len(ratios) else 1.0
        seeds = (
            [seed, *np.frombuffer(key, np.uint32)] for key in _keys(values, places)
        )
        draws = [np.random.default_rng(s).normal(size=values.shape[1]) for s in seeds]
        return spread * np.array(draws)

    def _output(
        self, X: Any, columns: list[Column], values: Array, flags: Array
    ) -> Any:
        """Put the indicators back among the other columns, in the form asked for."""
        arrays = [column.values for column in columns] + list(flags.T * 1.0)
        for k, j in enumerate(self._layout.indicators):
            arrays[j] = values[:, k]
        library = _get_output_config("transform", self)["dense"]
        if library == "default":
            return np.column_stack(arrays)
        table = dict(zip(self.get_feature_names_out(), arrays, strict=False))
        kept = set(range(len(columns))) - set(self._layout.indicators)
        return as_frame(table, library, X, kept)

    def transform(self, X: Any) -> Any:
        """Return X with its gaps filled. Observed cells are unchanged."""
        columns, values, _, gaps = self._fill(X, self.sample_posterior)
        return self._output(X, columns, values, gaps[:, self._flagged])

    def _bands(self, X: Any, confidence_level: float) -> tuple:
        """Return the columns, then the indicators' fills, two bounds and gaps."""
        check_level(confidence_level)
        columns, values, std, gaps = self._fill(X, draw=False)
        reach = np.zeros_like(values)
        if gaps.any():
            found = self._audit()
            reach[std > 0] = std[std > 0] * upper_bound(found.ratios, confidence_level)
            reach[gaps & (np.sum(~np.isnan(self._training[0]), axis=0) < 2)] = np.inf
        lower, upper = (
            np.where(gaps, (values + side * reach).clip(*self._limits), values)
            for side in (-1, 1)
        )
        return columns, values, lower, upper, gaps

    def transform_interval(
        self, X: Any, confidence_level: float = 0.9
    ) -> tuple[Any, Any]:
        """Return (lower, upper), each shaped like X. An observed cell is its own band.

        The widths are calibrated on the refits behind ``errors_``.
        """
        columns, _, *bounds, gaps = self._bands(X, confidence_level)
        return tuple(self._output(X, columns, bound, gaps[:, :0]) for bound in bounds)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the input names, then "missingindicator_<name>" for each flag."""
        check_is_fitted(self)
        names = _check_feature_names_in(self, input_features)
        flagged = names[self._layout.indicators][self._flagged]
        return np.array(
            [*names, *(f"missingindicator_{n}" for n in flagged)], dtype=object
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
