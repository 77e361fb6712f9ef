"""The result of a comparison, and how it prints."""

from collections.abc import Hashable
from dataclasses import dataclass

from .._core import Array, Table
from .._core.printing import TextColumn, digits_for, text_table, with_bounds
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
        Each further metric has an entry by its name, with "_low" and "_high" too.
    scoring : str
        The name of the metric that ranks the models. Higher is better.
    n_splits : int
        The number of splits.
    pooled : bool
        Whether the folds' predictions were scored together for that metric.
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

    def _figures(self, name: str, like: str) -> list[str]:
        """Return a column with its bounds, in digits that suit the column ``like``."""
        digits = digits_for(self.table[f"{like}_high"] - self.table[f"{like}_low"])
        values, low, high = (self.table[name + end] for end in ("", "_low", "_high"))
        return with_bounds(values, low, high, f".{digits}f")

    def __repr__(self) -> str:
        worse = self.table["clearly_worse"][1:]
        verdicts = ["worse" if is_worse else "not clearly worse" for is_worse in worse]
        columns = [
            TextColumn("model", map(str, self.table["model"])),
            TextColumn(self.scoring, self._figures("score", "score"), True),
            TextColumn(
                "minus the best", ["", *self._figures("difference", "score")[1:]], True
            ),
            TextColumn("verdict", ["best", *verdicts]),
        ]
        keys = list(self.table)
        for name in keys[keys.index("clearly_worse") + 1 :: 3]:
            columns.append(TextColumn(name, self._figures(name, name), True))
        how = "pooled over" if self.pooled else "averaged over"
        return text_table(
            columns, f"Scores {how} {self.n_splits} splits; 95% intervals."
        )
