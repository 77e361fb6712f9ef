"""Which experiments to run next."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import narwhals.stable.v2 as nw
import numpy as np

from .._blend.regressor import SmallSampleRegressor
from .._core import Array, Estimator, Seed, Table
from .._core.arguments import generator
from .._core.dataset import Dataset
from .._core.printing import TextColumn, digits_for, text_table, with_bounds
from .._core.sklearn import _num_samples, _safe_indexing
from .._core.threads import blas_threads
from .._lssvr.estimator import LSSVR
from .._predictive.limits import Limits
from .._stored import Stored
from .candidates import Ranges, distinct, read_candidates
from .planning import LEVEL, Planner
from .subject import Subject, subject_of, unwrapped
from .surface import MAX_ROWS, Coordinates

MAX_SUGGESTIONS = 1000
_GOALS = ("max", "min", "explore")


def _cells(rows: Table) -> dict[Hashable, list[object]]:
    if nw.dependencies.is_into_dataframe(rows):
        return nw.from_native(rows, eager_only=True).to_dict(as_series=False)
    return dict(enumerate(np.array(rows, dtype=object).T.tolist()))


@dataclass(frozen=True, repr=False, eq=False)
class Suggestions(Stored):
    """What :func:`suggest` picked, the most promising first. It prints as a table.

    Attributes
    ----------
    rows : table
        The experiments, as a table like the candidates, or like X.
    positions : ndarray of int, or None
        Where they are in a table of candidates.
    prediction : ndarray
        The expected results. They trust every row and come from a Gaussian process, so
        they differ a little from the estimator's own.
    low : ndarray
        The lower ends of the results' 90% intervals.
    high : ndarray
        The upper ends.
    chance : ndarray
        Each result's chance to beat the best y so far; NaN under "explore".
    outliers : ndarray of int
        The positions of the training rows that looked like typos, and were trusted.
    """

    rows: Table
    positions: Array | None
    prediction: Array
    low: Array
    high: Array
    chance: Array
    outliers: Array

    def to_frame(self) -> Table:
        """Return a pandas DataFrame of the rows, with what to expect beside them."""
        import pandas as pd

        cells = _cells(self.rows)
        for name in "prediction", "low", "high", "chance":
            cells[f"{name} (of y)" if name in cells else name] = getattr(self, name)
        is_pandas = isinstance(self.rows, pd.DataFrame)
        return pd.DataFrame(cells, self.rows.index if is_pandas else self.positions)

    def __repr__(self) -> str:
        columns = [
            TextColumn(
                str(name),
                [f"{c:.6g}" if isinstance(c, float) else str(c) for c in cells],
                isinstance(cells[0], Real),
            )
            for name, cells in _cells(self.rows).items()
            if any(cell is not None for cell in cells)
        ]
        form = f".{digits_for(self.high - self.low)}f"
        expected = with_bounds(self.prediction, self.low, self.high, form)
        columns.append(TextColumn("prediction", expected, True))
        note = f"{LEVEL:.0%} intervals"
        if not np.isnan(self.chance).all():
            chances = [f"{each:.0%}" for each in self.chance]
            columns.append(TextColumn("chance", chances, True))
            note += ", and the chance to beat the best so far"
        doubts = [
            f"The y at position {row} looks like a typo, and was trusted. If it is "
            "one, correct it and fit again."
            for row in self.outliers
        ]
        return text_table(columns, f"{note}.", *doubts)


def _check(n_suggestions: int, goal: str | float, rows: Dataset) -> None:
    is_count = isinstance(n_suggestions, Integral) and n_suggestions is not True
    if not (is_count and 1 <= n_suggestions <= MAX_SUGGESTIONS):
        raise ValueError(
            f"n_suggestions must be a whole number from 1 to {MAX_SUGGESTIONS:,}, "
            f"got {n_suggestions!r}."
        )
    is_number = isinstance(goal, Real) and not isinstance(goal, bool)
    is_target = is_number and np.isfinite(float(goal))
    if not (is_target or (isinstance(goal, str) and goal in _GOALS)):
        raise ValueError(
            f"goal must be 'max', 'min', 'explore' or a number to hit, got {goal!r}."
        )
    if rows.Y.shape[1] > 1:
        raise ValueError(
            f"suggest needs one output, but the model has {rows.Y.shape[1]}. Fit it to "
            "the one that matters, or to a score that combines them."
        )
    if len(rows) > MAX_ROWS:
        raise ValueError(
            f"suggest takes a fit to at most {MAX_ROWS:,} rows, but got {len(rows):,}."
        )


def _planner(subject: Subject, table: Array, goal: str | float) -> Planner:
    rows = subject.rows(trusts_all=True)
    return Planner(rows, Coordinates.of(subject.schema, rows.X, table), goal)


def suggest(
    estimator: Estimator,
    candidates: Table,
    n_suggestions: int = 1,
    goal: str | float = "max",
    random_state: Seed = 0,
) -> Suggestions:
    """Pick the experiments that are most worth running, by expected improvement.

    A batch is diverse, and repeats no training row while others remain. Every training
    row is trusted, also one in ``outliers_``. It works from about five rows.

    Parameters
    ----------
    estimator : SmallSampleRegressor or LSSVR
        One that is fitted to a single output, or a fitted search over one.
    candidates : table or dict
        A table like X; or for each column a SciPy distribution, a list or one value.
        They may hold labels and values that the training rows do not, and may lack the
        columns that were ignored.
    n_suggestions : int, default=1
        How many experiments will be run before the next fit; at most 1,000.
    goal : "max", "min", "explore" or float, default="max"
        A number is a value to hit. "explore" picks where the least is known.
    random_state : int, RandomState or None, default=0
        Seeds the search of distributions, and the choice among equals.

    Returns
    -------
    Suggestions
        The experiments, and what to expect of them.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from sklearn_smallsample import LSSVR, suggest
    >>> model = LSSVR().fit([[0], [1], [2], [4], [5], [6]], [1, 6, 9, 9, 6, 1])
    >>> suggest(model, {0: uniform(0, 6)}).rows.round()
    array([[3.]])
    """
    estimator = unwrapped(estimator, "suggest", SmallSampleRegressor, LSSVR)
    subject, rng = subject_of(estimator), generator(random_state)
    _check(n_suggestions, goal, subject.given)
    ranges = None
    if isinstance(candidates, Mapping):
        ranges = Ranges.of(candidates, subject, estimator._frame.library, rng)
        candidates = ranges.table(points := ranges.first_points(rng, n_suggestions))
    elif np.iterable(candidates) and not _num_samples(candidates):
        raise ValueError("candidates is empty. Give at least one row to choose from.")
    with blas_threads():
        table = read_candidates(subject, candidates)
        aim = (planner := _planner(subject, table, goal)).aim(table)
        if ranges:
            points = ranges.refined(
                points, lambda X: planner.ranked(read_candidates(subject, X), aim), rng
            )
            table = read_candidates(subject, ranges.table(points))
        if n_suggestions > len(first := distinct(table)):
            raise ValueError(
                f"n_suggestions is {n_suggestions}, but there are only {len(first)} "
                "distinct candidates."
            )
        first = rng.permutation(first)  # Untried labels tie, and the first would win.
        picks = first[planner.batch(table[first], aim, n_suggestions)]
        limits = subject.models[0].known_limits() or Limits()
        outlook = planner.outlook(table[picks], limits)
    outliers = getattr(estimator, "outliers_", np.array([], int))
    if ranges:
        return Suggestions(ranges.table(points[picks]), None, *outlook, outliers)
    return Suggestions(_safe_indexing(candidates, picks), picks, *outlook, outliers)
