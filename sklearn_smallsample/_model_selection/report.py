"""The result of a comparison, and how it prints."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from .._core import Array, Table
from .._stored import Stored


@dataclass(frozen=True, repr=False, eq=False)
class ModelComparison(Stored):
    """What :func:`compare_models` found. It prints as a table.

    Attributes
    ----------
    table : dict of ndarrays
        One entry per model, the best first: "model"; "score" with its 95% bounds
        "score_low" and "score_high"; "difference" from the best with
        "difference_low" and "difference_high"; and whether it is "clearly_worse".
    scoring : str
        The metric's name. Higher is better.
    n_splits : int
        The number of splits.
    pooled : bool
        Whether the folds' predictions were scored together.
    """

    table: dict[str, Array]
    scoring: str
    n_splits: int
    pooled: bool

    @property
    def best(self) -> Hashable:
        """The name of the model with the highest score."""
        return self.table["model"][0]

    def to_frame(self) -> Table:
        """Return the table as a pandas DataFrame, indexed by model."""
        import pandas as pd

        return pd.DataFrame(self.table).set_index("model")

    def __repr__(self) -> str:
        def figure(name: str, i: int) -> str:
            value, low, high = (
                self.table[name + end][i] for end in ("", "_low", "_high")
            )
            return f"{value:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"

        width = np.median(self.table["score_high"] - self.table["score_low"])
        digits = int(np.clip(2 - np.floor(np.log10(width)), 0, 12)) if width > 0 else 3
        rows = [("model", self.scoring, "minus the best", "verdict")]
        for i, name in enumerate(self.table["model"]):
            verdict = "worse" if self.table["clearly_worse"][i] else "not clearly worse"
            rest = (figure("difference", i), verdict) if i else ("", "best")
            rows.append((str(name), figure("score", i), *rest))
        a, b, c, _ = (max(map(len, cells)) for cells in zip(*rows, strict=True))
        lines = [f"{r[0]:<{a}}  {r[1]:>{b}}  {r[2]:>{c}}  {r[3]}" for r in rows]
        how = "pooled over" if self.pooled else "averaged over"
        return "\n".join(
            [*lines, f"Scores {how} {self.n_splits} splits; 95% intervals."]
        )
