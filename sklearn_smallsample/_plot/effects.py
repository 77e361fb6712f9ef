"""What matters to a model, and how."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Self

import numpy as np

from .._core import Array, Estimator, Table
from .._core.printing import digits_for, with_bounds
from .._inspection.effects import Effect
from .._inspection.explanation import Explanation, explain
from .canvas import Canvas, Display, literal, name_rows, names_height, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 15  # More columns or labels would not be readable.
_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def _is_discrete(effect: Effect) -> bool:
    kind = effect.values.dtype.kind
    return kind in "Ob" or (kind == "f" and len(effect.values) <= 2)


def _strongest(effect: Effect) -> Array:
    """Return the positions of the labels that are drawn."""
    sizes = np.abs(effect.effect).reshape(len(effect.values), -1).max(axis=1)
    return np.sort(np.argsort(-sizes)[:_MOST_NAMES])


def _label_names(effect: Effect) -> list[str]:
    values = effect.values[_strongest(effect)].tolist()
    return [f"{v:.12g}" if type(v) is float else str(v) or "(missing)" for v in values]


def _draw_labels(panel: Axes, effect: Effect) -> None:
    shown = _strongest(effect)
    middle, low, high = (each[shown].reshape(len(shown), -1) for each in effect[1:])
    for k in range(count := middle.shape[1]):
        heights = -np.arange(len(shown)) - 0.7 * (k - (count - 1) / 2) / count
        panel.hlines(heights, low[:, k], high[:, k], colors=f"C{k}")
        panel.plot(middle[:, k], heights, "o" if count < 4 else ".", color=f"C{k}")
    name_rows(panel, _label_names(effect))
    panel.axvline(0, color="0.3", linewidth=0.8)


def _draw_curves(panel: Axes, effect: Effect) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    values = effect.values
    middle, low, high = (each.reshape(len(values), -1) for each in effect[1:])
    if values.dtype.kind == "m":
        seconds = values / np.timedelta64(1, "s")
        unit = next((u for u in _UNITS if seconds.max() > 3 * _UNITS[u]), "seconds")
        values = seconds / _UNITS[unit]
        panel.set_xlabel(unit)
    for k in range(count := middle.shape[1]):
        shade = {"color": f"C{k}", "alpha": min(0.2, 0.5 / count), "linewidth": 0}
        panel.fill_between(values, low[:, k], high[:, k], **shade)  # type: ignore[arg-type]
        panel.plot(values, middle[:, k], ".-", color=f"C{k}")
    panel.axhline(0, color="0.3", linewidth=0.8)
    if values.dtype.kind == "M":
        ticks = AutoDateLocator(minticks=3, maxticks=7)
        panel.xaxis.set_major_locator(ticks)
        panel.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    else:
        panel.locator_params(axis="x", nbins=4)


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

    def _used(self) -> dict[str, Array]:
        """Return the table without the columns that the model does not use."""
        table = self.explanation.table
        is_used = table["importance_high"] > table["importance_low"]
        return {key: values[is_used] for key, values in table.items()}

    def _importances(self, panel: Axes) -> None:
        from matplotlib.ticker import PercentFormatter

        table = {k: v[:_MOST_NAMES] for k, v in self._used().items()}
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
        name_rows(panel, table["column"])
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.locator_params(axis="x", nbins=4)
        key = "blue: matters" + "; orange: redundant" * bool(shared)
        panel.set_xlabel(f"Error without it\n({key})")

    def _notes(self, name: Hashable, effect: Effect) -> list[str]:
        """Say what a panel does not draw."""
        if _is_discrete(effect) and len(effect.values) > _MOST_NAMES:
            return [f"(the strongest {_MOST_NAMES} of {len(effect.values)})"]
        if effect.effect.ndim == 1 and (gap := self.explanation.gap_effect(name)):
            form = f"+.{digits_for(gap.high - gap.low)}f"
            (text,) = with_bounds(gap.effect, gap.low, gap.high, form)
            return [f"if missing: {text}"]
        return []

    def _effect(self, panel: Axes, name: Hashable, effect: Effect) -> None:
        is_labels, outputs = _is_discrete(effect), self.explanation.outputs
        (_draw_labels if is_labels else _draw_curves)(panel, effect)
        label = f"Effect on {outputs[0]}" if len(outputs) == 1 else "Effect"
        axis = panel.xaxis if is_labels else panel.yaxis
        axis.set_label_text(wrapped(label, 34), **literal())
        title = "\n".join([wrapped(name, 32), *self._notes(name, effect)])
        panel.set_title(title, fontsize="medium", **literal())

    def _legend(self, panel: Axes) -> None:
        labels = [wrapped(each) for each in self.explanation.outputs]
        legend = panel.legend(
            panel.lines[: len(labels)],
            labels,
            fontsize="small",
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        for text in legend.get_texts():
            text.set(**literal())

    def _leading(self) -> dict[Hashable, Effect]:
        table = self._used()
        shared = [name in self._redundant() for name in table["column"]]
        order = np.argsort(~(table["matters"] | shared), kind="stable")
        names = table["column"][order][: self.n_effects]
        return {name: self.explanation.effect(name) for name in names}

    def plot(self, ax: Canvas = None) -> Self:
        """Draw on new axes, on a given grid of them, or within a given one."""
        if not (isinstance(self.n_effects, Integral) and self.n_effects >= 0):
            raise ValueError(f"n_effects must be a count, got {self.n_effects!r}.")
        if not (len(self._used()["column"])):
            raise ValueError("There is nothing to draw: y or every column is constant.")
        count = len(effects := self._leading())
        n_columns = 2 if count == 3 else min(count + 1, 3)
        lists = [_label_names(each) for each in effects.values() if _is_discrete(each)]
        height = max(map(names_height, [self._used()["column"][:_MOST_NAMES], *lists]))
        has_legend = count > 0 and len(self.explanation.outputs) > 1
        margin = 1.2 + 1.6 * has_legend
        axes = self._canvas(ax, count // n_columns + 1, n_columns, height, margin)
        first, *others = axes.flat
        self._importances(first)
        for panel, (name, effect) in zip(others, effects.items(), strict=False):
            self._effect(panel, name, effect)
        if has_legend:
            self._legend(axes[0, -1])
        for panel in others[count:]:
            panel.set_axis_off()
        return self
