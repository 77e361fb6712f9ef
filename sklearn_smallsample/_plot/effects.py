"""What matters to a model, and how."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Self

import numpy as np

from .._core import Estimator, Table
from .._core.printing import text_width
from .._inspection.explanation import Explanation, explain
from .canvas import Canvas, Display, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_MOST_NAMES = 15  # More columns or labels would not be readable.
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def _wrapped(name: Hashable, width: int) -> str:
    text = str(name)
    width = width * len(text) // max(text_width(text), 1)
    return "\n".join(textwrap.wrap(text, max(width, 1), max_lines=4, placeholder="…"))


@dataclass(eq=False, repr=False)
class EffectDisplay(Display):
    """The importances of the first 15 columns, and the effects of the leading ones.

    Parameters
    ----------
    explanation : Explanation
        What :func:`explain` returned.
    n_effects : int, default=3
        The most effects to draw.
    """

    explanation: Explanation
    n_effects: int = 3

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        n_effects: int = 3,
        ax: Canvas = None,
        **options: Table,
    ) -> Self:
        """Run :func:`explain`, which takes the ``options``, and plot."""
        return cls(explain(estimator, **options), n_effects).plot(ax=ax)

    def _redundant(self) -> list[Hashable]:
        return [name for names in self.explanation.redundant for name in names]

    def _importances(self, panel: "Axes") -> None:
        from matplotlib.ticker import PercentFormatter

        table = {k: v[:_MOST_NAMES] for k, v in self.explanation.table.items()}
        rows, shared = -np.arange(len(table["column"])), self._redundant()
        colors = [
            "C0" if matters else "C1" if name in shared else "0.6"
            for name, matters in zip(table["column"], table["matters"], strict=True)
        ]
        panel.hlines(
            rows, table["importance_low"], table["importance_high"], colors=colors
        )
        panel.scatter(table["importance"], rows, c=colors)
        panel.axvline(0, color="0.3", linewidth=0.8)
        panel.set_yticks(
            rows, [_wrapped(name, 24) for name in table["column"]], **literal()
        )
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        key = "blue: matters" + "; orange: redundant" * bool(shared)
        panel.set(ylim=(rows[-1] - 0.5, 0.5), xlabel=f"Error without it\n({key})")

    def _effect(self, panel: "Axes", name: Hashable) -> None:
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        values, *bands = self.explanation.effect(name)
        effect, low, high = (each.reshape(len(values), -1) for each in bands)
        outputs = self.explanation.outputs
        if values.dtype.kind == "m":
            seconds = values / np.timedelta64(1, "s")
            unit = next((u for u in _UNITS if seconds.max() > 3 * _UNITS[u]), "seconds")
            values = seconds / _UNITS[unit]
            panel.set_xlabel(unit)
        if values.dtype.kind in "Ob":
            shown = np.sort(np.argsort(-np.abs(effect).max(axis=1))[:_MOST_NAMES])
            rows, count = -np.arange(len(shown)), effect.shape[1]
            for k in range(count):
                heights = rows - 0.5 * (k - (count - 1) / 2) / count
                panel.hlines(heights, low[shown, k], high[shown, k], colors=f"C{k}")
                panel.plot(effect[shown, k], heights, "o", color=f"C{k}")
            panel.set_yticks(
                rows,
                [_wrapped(str(v) or "(missing)", 16) for v in values[shown]],
                **literal(),
            )
            panel.axvline(0, color="0.3", linewidth=0.8)
            panel.set_ylim(rows[-1] - 0.5, 0.5)
            axis: Axis = panel.xaxis
        else:
            for k in range(effect.shape[1]):
                panel.fill_between(
                    values, low[:, k], high[:, k], color=f"C{k}", alpha=0.2, linewidth=0
                )
                panel.plot(values, effect[:, k], ".-", color=f"C{k}")
            panel.axhline(0, color="0.3", linewidth=0.8)
            if values.dtype.kind == "M":
                ticks = AutoDateLocator(minticks=3, maxticks=6)
                panel.xaxis.set_major_locator(ticks)
                panel.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
            axis = panel.yaxis
        axis.set_label_text(
            _wrapped(f"Effect on {outputs[0]}", 34) if len(outputs) == 1 else "Effect",
            **literal(),
        )
        panel.set_title(_wrapped(name, 32), **literal())
        if len(outputs) > 1 and panel is self.axes_.flat[1]:
            labels = [_wrapped(each, 24) for each in outputs]
            lines = panel.lines[: len(outputs)]
            for text in panel.legend(lines, labels, fontsize="small").get_texts():
                text.set(**literal())

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on a given grid of them, or within a given one."""
        if not (isinstance(self.n_effects, Integral) and self.n_effects >= 0):
            raise ValueError(f"n_effects must be a count, got {self.n_effects!r}.")
        table = self.explanation.table
        has_effect = table["importance_high"] > table["importance_low"]
        shared = [name in self._redundant() for name in table["column"]]
        order = np.argsort(~(table["matters"] | shared), kind="stable")
        names = table["column"][order][has_effect[order]][: self.n_effects]
        n_columns = 2 if len(names) == 3 else min(len(names) + 1, 3)
        n_rows = len(names) // n_columns + 1
        lines = sum(
            _wrapped(name, 24).count("\n") + 1 for name in table["column"][:_MOST_NAMES]
        )
        height = max(3.2, 1 + 0.26 * lines)
        first, *others = self._canvas(ax, n_rows, n_columns, height).flat
        self._importances(first)
        for panel, name in zip(others, names, strict=False):
            self._effect(panel, name)
        for panel in others[len(names) :]:
            panel.set_axis_off()
        return self
