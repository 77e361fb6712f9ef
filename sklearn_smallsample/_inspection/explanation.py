"""Which of the user's columns matter, and how."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass
from functools import cache
from numbers import Integral

import numpy as np

from .._blend.classifier import SmallSampleClassifier
from .._blend.regressor import SmallSampleRegressor
from .._core import Array, Estimator, Seed, Table
from .._core.arguments import check_level, generator
from .._core.printing import TextColumn, text_table, with_bounds
from .._core.tasks import TaskRunner
from .._core.threads import blas_threads
from .._lssvr.estimator import LSSVR
from .._stored import Stored
from .effects import Effect, Effects
from .importance import Ablation, Growth, growth
from .redundancy import stand_ins
from .subject import unwrapped

MIN_ROWS, MAX_COLUMNS = 8, 200
_FIGURES = "importance", "importance_low", "importance_high"
_SLIGHT = 0.15  # A column whose bound is below this may be hiding behind another.
# Columns that share so much of their variance are left out together. Those that others
# still cover for are tried again in looser sets.
_SHARES = 0.6, 0.3
_PATIENCE = 5.0  # The seconds after which a progress bar appears.


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Stored):
    """What :func:`explain` found. It prints as a table.

    Attributes
    ----------
    table : dict of ndarrays
        One entry per column of X, the most important first: "column"; "importance", the
        share by which the held-out RMSE grows without it; its bounds "importance_low"
        and "importance_high"; and whether it "matters", which is if those are above 0.
    overall : dict of floats
        The "importance" of all the columns together, with its bounds.
    redundant : list of lists
        Sets of columns that stand in for each other: they matter together, and little
        or not at all alone.
    confidence_level : float
        That of the bounds, and of the effects' bands.
    """

    table: dict[str, Array]
    overall: dict[str, float]
    redundant: list[list[Hashable]]
    confidence_level: float
    _effects: Effects

    @property
    def outputs(self) -> list[str]:
        """What the columns of an effect are for, in words."""
        return list(self._effects.outputs.values())

    def _position(self, column: Hashable) -> int:
        names = self._effects.subject.names
        if column in names:
            return names.index(column)
        if isinstance(column, Integral) and 0 <= int(column) < len(names):
            return int(column)
        raise ValueError(f"{column!r} is not the name or position of a column of X.")

    def effect(self, column: Hashable) -> Effect:
        """Return how the prediction changes with a column, by name or position."""
        with blas_threads():
            return self._effects.of(self._position(column), self.confidence_level)

    def gap_effect(self, column: Hashable) -> Effect | None:
        """Return the effect of a missing value, or None if under three were missing.

        Its one value is NaN. Among unordered labels a gap is a label, as in ``effect``.
        """
        with blas_threads():
            return self._effects.of_gap(self._position(column), self.confidence_level)

    def _partners(self) -> list[list[Hashable]]:
        sets = {name: names for names in self.redundant for name in names}
        return [
            [k for k in sets.get(name, []) if k != name]
            for name in self.table["column"]
        ]

    def to_frame(self) -> Table:
        """Return a pandas DataFrame by column, with what each is "redundant_with"."""
        import pandas as pd

        columns = self.table | {"redundant_with": self._partners()}
        return pd.DataFrame(columns).set_index("column")

    def _verdict(self, name: Hashable, matters: bool) -> str:
        if matters:
            return "matters"
        if any(name in names for names in self.redundant):
            return "redundant"
        subject = self._effects.subject
        is_used = subject.names.index(name) in subject.sources
        return "not shown to matter" if is_used else "unused"

    def __repr__(self) -> str:
        table = self.table
        values, low, high = (np.r_[table[k], self.overall[k]] for k in _FIGURES)
        *growths, overall = with_bounds(values, low, high, "+.0%")
        verdicts = map(self._verdict, table["column"], table["matters"], strict=True)
        return text_table(
            [
                TextColumn("column", map(str, table["column"])),
                TextColumn("error without it", growths, True),
                TextColumn("verdict", verdicts),
            ],
            f"Growth of the held-out RMSE; {100 * self.confidence_level:g}% intervals.",
            f"Without any column: {overall}.",
            *(
                "These stand in for each other, and matter together: "
                f"{', '.join(map(str, names))}."
                for names in self.redundant
            ),
        )


def _redundant(
    without: Callable[..., Growth], X: Array, sources: Array
) -> list[list[int]]:
    """Return the sets of like columns that matter far more together than alone."""
    alone = {j: without(j) for j in np.unique(sources).tolist()}
    idle = [j for j, own in alone.items() if own.low <= 0 or own.high < _SLIGHT]
    found = []
    for share in _SHARES:
        for columns in stand_ins(X, sources, idle, share):
            if without(*columns).low > 3 * max(0, *(alone[j].low for j in columns)):
                found.append(columns)
                idle = [j for j in idle if j not in columns]
    return found


def explain(
    estimator: Estimator,
    *,
    confidence_level: float = 0.95,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> Explanation:
    """Say which columns a fitted model needs, by refitting it without each.

    It uses the rows and groups of the fit, and costs five fits per column, or ten up to
    60 rows. After five seconds it shows a progress bar. It takes 8 rows or more, and up
    to 200 columns. What helps to predict need not be a cause.

    Parameters
    ----------
    estimator : SmallSampleRegressor, SmallSampleClassifier or LSSVR
        A fitted one, or a fitted search over one.
    confidence_level : float, default=0.95
        That of the intervals and bands.
    n_jobs : int, default=None
        The number of joblib workers.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Returns
    -------
    Explanation
        The importances, and each column's ``effect``.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_smallsample import LSSVR, explain
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> found = explain(LSSVR().fit(X[:, :3], 3 * X[:, 1] + X[:, 3]))
    >>> found.table["column"][found.table["matters"]].tolist()
    [1]
    """
    from tqdm import tqdm

    takes = SmallSampleRegressor, SmallSampleClassifier, LSSVR
    # A fit replaces attributes, so a shallow copy is safe from a later one.
    effects = Effects(copy(unwrapped(estimator, "explain", *takes)))
    check_level(confidence_level)
    names, sources = effects.subject.names, effects.subject.sources
    if len(used := np.unique(sources).tolist()) > MAX_COLUMNS:
        raise ValueError(
            f"explain takes at most {MAX_COLUMNS} columns, but got {len(used):,}. "
            "Select or compress them first."
        )
    n = len(effects.subject.models[0].uncertainty.observations.dataset)
    if n < MIN_ROWS:
        raise ValueError(
            f"explain needs {MIN_ROWS} distinct training rows, but got {n}."
        )
    rng, run = generator(random_state), TaskRunner(n_jobs)
    ablations = [Ablation(model, rng, run) for model in effects.subject.models]
    progress = tqdm(
        desc="explain", total=len(used) + 1, unit="set", delay=_PATIENCE, leave=False
    )

    @cache
    def without(*columns: int) -> Growth:
        ratios = [each.log_ratio(np.isin(sources, columns)) for each in ablations]
        progress.total += 1 < len(columns) < len(used)
        progress.update()
        return growth(ratios, confidence_level)

    with blas_threads(), progress:
        alone = [without(j) if j in used else Growth() for j in range(len(names))]
        sets = _redundant(without, ablations[0].data.X, sources)
        overall = dict(zip(_FIGURES, without(*used), strict=True))
    found = np.array(alone)
    order = np.argsort(-found[:, 0], kind="stable")
    table = {
        "column": np.fromiter(names, object)[order],
        **dict(zip(_FIGURES, found[order].T, strict=True)),
        "matters": found[order, 1] > 0,
    }
    redundant = [[names[j] for j in each] for each in sets]
    return Explanation(table, overall, redundant, confidence_level, effects)
