"""A comparison of models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core import Estimator, Table
from .._model_selection.comparison import compare_models
from .._model_selection.report import ModelComparison
from .canvas import Canvas, Display, literal, name_rows, names_height


@dataclass(eq=False, repr=False)
class ComparisonDisplay(Display):
    """Each model's score, and its difference from the best, with their intervals.

    Parameters
    ----------
    comparison : ModelComparison
        What :func:`compare_models` returned.
    """

    comparison: ModelComparison

    @classmethod
    def from_estimator(
        cls,
        estimators: Mapping[Table, Estimator],
        X: Table,
        y: Table,
        *,
        ax: Canvas = None,
        **options: Table,
    ) -> Self:
        """Run :func:`compare_models`, which takes the ``options``, and plot."""
        return cls(compare_models(estimators, X, y, **options)).plot(ax=ax)

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on two given ones, or within a given one."""
        table = self.comparison.table
        rows = -np.arange(len(table["model"]))
        height = names_height(table["model"], 1.5 + 0.35 * len(rows))
        left, right = self._canvas(ax, 1, 2, height, margin=1.2)[0]
        colors = np.where(table["clearly_worse"], "C3", "C0")
        for panel, name in (left, "score"), (right, "difference"):
            panel.hlines(
                rows, table[f"{name}_low"], table[f"{name}_high"], colors=colors
            )
            panel.scatter(table[name], rows, c=colors)
            panel.set(ylim=(rows[-1] - 0.5, 0.5), yticks=[])
        name_rows(left, table["model"])
        left.set_xlabel(f"{self.comparison.scoring}, with 95% interval", **literal())
        right.axvline(0, color="0.3", linewidth=0.8)
        right.set_xlabel("Minus the best (red: clearly worse)")
        return self
