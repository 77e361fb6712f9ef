"""Intervals for scores on overlapping splits, and for their differences."""

from collections.abc import Hashable

import numpy as np
from scipy.stats import t as student

from .._core import Array
from .._core.folds import Split

_LEVEL = 0.95


def ranked_table(
    names: list[Hashable], scores: Array, splits: list[Split]
) -> dict[str, Array]:
    """Return ``ModelComparison.table``, from a row of scores per model."""
    n_train, n_test = np.mean([[len(s.train), len(s.test)] for s in splits], axis=0)
    # Nadeau and Bengio's variance. Repeats reuse the rows, so they add no freedom.
    inflation = np.sqrt(1 / len(splits) + n_test / n_train)
    freedom = min(len(splits) - 1, max(round(n_train / n_test), 4))
    # The best is picked after the fact, so every pair of the user's models is in play.
    n_pairs = max((len(names) - 1) * (len(names) - 2) // 2, 1)
    order = np.argsort(-scores.mean(axis=1), kind="stable")
    scores, table = scores[order], {"model": np.fromiter(names, object)[order]}
    for name, values, n_tests in (
        ("score", scores, 1),
        ("difference", scores - scores[0], n_pairs),
    ):
        quantile = student.isf((1 - _LEVEL) / (2 * n_tests), freedom)
        mean = values.mean(axis=1)
        reach = quantile * inflation * values.std(axis=1, ddof=1)
        table |= {name: mean, f"{name}_low": mean - reach, f"{name}_high": mean + reach}
    rounding = 1e-9 * np.abs(scores).max(axis=1)
    return table | {"clearly_worse": table["difference_high"] < -rounding}
