"""K folds cut after one shuffle of all the rows."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import indexable

from .._core import Array, Seed, Table
from .._core.arguments import COUNT, generator
from .._core.arrays import as_columns
from .._core.inputs import as_floats, finite_floats
from .._core.moments import observed_moments
from .._core.sklearn import Interval, StrOptions, _num_samples, validate_params
from .._stored import Stored
from .._table.rows import group_codes
from .blocks import replicate_blocks


def _atypicality(X: Table, y: Table) -> Array:
    """Return each row's mean squared z-score over X, plus that over y."""
    tables = [as_floats(X)]
    if y is not None:
        tables.append(as_columns(finite_floats(y, "y", ensure_2d=False)))
    total = np.zeros(len(tables[0]))
    for table in tables:
        table = np.where(np.isinf(table), np.nan, table)
        z = np.nan_to_num(observed_moments(table).apply(table))
        total += (z**2).mean(axis=1)
    return total


class GlobalShuffleKFold(Stored, BaseCrossValidator):
    """K-fold cross-validation that shuffles all the rows before it cuts.

    On independent rows and without ``balance``, this is ``KFold(shuffle=True)``,
    repeated. Groups stay whole and, if none are given, so do replicates. Shuffling
    lets later rows into training, so it does not measure forecasting.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    n_repeats : int, default=1
        The number of shuffles.
    balance : {None, "target", "atypical"}, default=None
        Rank the rows and deal each run of ``n_splits`` to different folds, at random.
        "target" ranks by y, and "atypical" by the distance from the mean of X and y.
    replicates : {"auto", "split"}, default="auto"
        Without groups, "auto" finds replicates from X, and from y if it is given, and
        keeps them on one side. "split" is the published plain shuffle.
    random_state : int or RandomState, default=None
        Seeds the shuffles.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_smallsample import GlobalShuffleKFold
    >>> y = np.arange(20)
    >>> cv = GlobalShuffleKFold(5, balance="target", random_state=0)
    >>> train, test = next(cv.split(y.reshape(-1, 1), y))
    >>> y[test] // 5
    array([0, 1, 2, 3])
    """

    # Routing passes groups along if there are any; they are optional here.
    __metadata_request__split = {"groups": True}

    @validate_params(
        {
            "n_splits": [Interval(Integral, 2, None, closed="left")],
            "n_repeats": [COUNT],
            "balance": [StrOptions({"target", "atypical"}), None],
            "replicates": [StrOptions({"auto", "split"})],
            "random_state": ["random_state"],
        },
        prefer_skip_nested_validation=True,
    )
    def __init__(
        self,
        n_splits: int = 5,
        *,
        n_repeats: int = 1,
        balance: str | None = None,
        replicates: str = "auto",
        random_state: Seed = None,
    ):
        self.n_splits = n_splits
        self.n_repeats = n_repeats
        self.balance = balance
        self.replicates = replicates
        self.random_state = random_state

    def get_n_splits(
        self, X: Table = None, y: Table = None, groups: Table = None
    ) -> int:
        """Return ``n_splits * n_repeats``."""
        return self.n_splits * self.n_repeats

    def _ranking(self, X: Table, y: Table) -> Array:
        if self.balance == "atypical":
            return _atypicality(X, y)
        if self.balance is None:
            return np.zeros(_num_samples(X))
        if y is None:
            raise ValueError("balance='target' needs y.")
        y = as_columns(finite_floats(y, "y", ensure_2d=False))
        return -rankdata(y, axis=0).mean(axis=1)

    def _deal(self, ranking: Array, sizes: Array, rng: np.random.Generator) -> Array:
        """Return the fold of each unit: a row, or a group of ``sizes`` rows."""
        order = rng.permutation(len(sizes))
        order = order[np.argsort(-ranking[order], kind="stable")]
        folds, load = np.empty(len(sizes), int), np.zeros(self.n_splits)
        if sizes.min() == sizes.max():  # Table deal is even, so all are drawn at once.
            seats = rng.random((len(order) // self.n_splits + 1, self.n_splits))
            folds[order] = seats.argsort(axis=1).ravel()[: len(order)]
            return folds
        for start in range(0, len(order), self.n_splits):
            hand = order[start : start + self.n_splits]
            hand = hand[np.argsort(-sizes[hand], kind="stable")]
            folds[hand] = np.argsort(load + rng.random(self.n_splits))[: len(hand)]
            load[folds[hand]] += sizes[hand]
        return folds

    def split(
        self, X: Table, y: Table = None, groups: Table = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the positions of the training rows and of the test rows."""
        X, y, groups = indexable(X, y, groups)
        unit = np.arange(_num_samples(X))
        if groups is not None:
            unit = group_codes(groups, len(unit))
        elif self.replicates == "auto":
            blocks = replicate_blocks(X, y, self.n_splits)
            unit = unit if blocks is None else blocks
        sizes = np.bincount(unit)
        if len(sizes) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} needs at least as many "
                f"{'rows' if groups is None else 'groups'}, got n_samples={len(sizes)}."
            )
        ranking = np.bincount(unit, self._ranking(X, y)) / sizes
        rng = generator(self.random_state)
        for _ in range(self.n_repeats):
            folds = self._deal(ranking, sizes, rng)[unit]
            for fold in range(self.n_splits):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
