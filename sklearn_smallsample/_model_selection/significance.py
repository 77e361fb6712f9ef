"""Intervals for scores on overlapping splits, and for their differences."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from .._core import Array
from .._core.folds import Split
from .scoring import Measure

_LEVEL = 0.95


class Margins(NamedTuple):
    """What turns the spread of scores over some splits into an interval."""

    inflation: float
    freedom: int

    @classmethod
    def of(cls, splits: list[Split]) -> Margins:
        """Take Nadeau and Bengio's variance. Repeats reuse rows, and add no freedom."""
        n_train, n_test = np.mean([[len(s.train), len(s.test)] for s in splits], axis=0)
        freedom = min(len(splits) - 1, max(round(n_train / n_test), 4))
        return cls(np.sqrt(1 / len(splits) + n_test / n_train), freedom)

    def columns(
        self, name: str, scores: Array, ends: tuple[float, float], n_tests: int = 1
    ) -> dict[str, Array]:
        """Return each row's mean, and its bounds within the ends."""
        quantile = student.isf((1 - _LEVEL) / (2 * n_tests), self.freedom)
        mean = scores.mean(axis=1).clip(*ends)
        reach = quantile * self.inflation * scores.std(axis=1, ddof=1)
        low, high = (mean - reach).clip(*ends), (mean + reach).clip(*ends)
        return {name: mean, f"{name}_low": low, f"{name}_high": high}


def ranked_table(
    names: list[Hashable],
    n_rivals: int,
    measures: list[Measure],
    scores: Array,
    splits: list[Split],
) -> dict[str, Array]:
    """Return ``ModelComparison.table``, from scores by measure, model and split."""
    order = np.argsort(-scores[0].mean(axis=1), kind="stable")
    margins = Margins.of(splits)
    first, (low, high) = scores[0, order], measures[0].ends()
    table = {"model": np.fromiter(names, object)[order]}
    table |= margins.columns("score", first, (low, high))
    # The best is picked after the fact, so every pair of the user's models is in play.
    n_pairs = max(n_rivals * (n_rivals - 1) // 2, 1)
    table |= margins.columns(
        "difference", first - first[0], (low - high, high - low), n_pairs
    )
    rounding = 1e-9 * np.abs(first).max(axis=1)
    table["clearly_worse"] = table["difference_high"] < -rounding
    for measure, own in zip(measures[1:], scores[1:], strict=True):
        more = margins.columns(measure.name, own[order], measure.ends())
        if taken := more.keys() & table.keys():
            raise ValueError(
                f"The table has a column {min(taken)!r} already. Rename that metric."
            )
        table |= more
    return table
