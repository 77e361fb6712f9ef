"""Axes to draw on, and users' text kept as text."""

import textwrap
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import Array, Estimator
from .._core.printing import text_width
from .._stored import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# What a display may be given to draw on: one Axes, several, or None for new ones.
type Canvas = Axes | Sequence[Axes] | Array | None
type Names = Sequence[Hashable] | Array

_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "SimHei",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
)


class Display(Stored):
    """After ``plot``, holds ``figure_``, ``axes_``, and the first as ``ax_``."""

    def _canvas(
        self,
        ax: Canvas,
        n_rows: int = 1,
        n_columns: int = 1,
        height: float = 3.2,
        margin: float = 0.0,
    ) -> Array:
        """Return a grid of axes: new, as given, or parts of the given one.

        New ones get a ``margin`` of so many inches for the names of their rows.
        """
        import matplotlib.pyplot as plt

        count = n_rows * n_columns
        if ax is None:
            size = max(6.4, 3.8 * n_columns) + margin, height * n_rows
            ax = plt.subplots(n_rows, n_columns, figsize=size, layout="constrained")[1]
        elif count > 1 and isinstance(ax, plt.Axes) and ax.get_subplotspec():
            ax.set_axis_off()
            ax = ax.get_subplotspec().subgridspec(n_rows, n_columns).subplots()  # type: ignore[union-attr]
        if (axes := np.array(ax, dtype=object)).size != count:
            raise ValueError(
                f"ax must be one subplot or {count} of them, got {axes.size}."
            )
        self.axes_ = axes.reshape(n_rows, n_columns)
        self.ax_ = self.axes_[0, 0]
        self.figure_ = self.ax_.figure
        return self.axes_


def literal() -> dict[str, Any]:
    """Return text options under which ``$`` is not math and Chinese has a font."""
    from matplotlib import font_manager, rcParams

    installed = set(font_manager.get_font_names())
    families = [*rcParams["font.family"], *(f for f in _CJK_FONTS if f in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def wrapped(name: Hashable, width: int = 24, shortens: bool = True) -> str:
    """Return a name in lines of this width: at most three, if it ``shortens``."""
    text = str(name)
    width = max(width * len(text) // max(text_width(text), 1), 1)
    if len(lines := textwrap.wrap(text, width)) > 3 and shortens:
        # Names that begin alike mostly differ at the end.
        lines = [f"{lines[0]}…", *textwrap.wrap(text[-2 * width :], width)[-2:]]
    return "\n".join(lines)


def _row_names(names: Names) -> list[str]:
    shortens = len(set(map(wrapped, names))) == len(set(names))
    return [wrapped(name, shortens=shortens) for name in names]


def names_height(names: Names, least: float = 3.2) -> float:
    """Return the inches of a panel that has a row for each name."""
    lines = [name.count("\n") + 1 for name in _row_names(names)]
    return max(least, 1.1 + len(lines) * (0.08 + 0.17 * max(lines, default=0)))


def name_rows(panel: Axes, names: Names) -> None:
    """Name the rows at heights 0, -1, -2 and so on."""
    panel.set_yticks(-np.arange(len(names)), _row_names(names), **literal())
    panel.set_ylim(0.5 - len(names), 0.5)


def expect(estimator: Estimator, attribute: str, description: str) -> None:
    """Refuse an estimator that is not what a display is for."""
    if not hasattr(estimator, attribute):
        raise TypeError(
            f"This display needs a fitted {description}, got {estimator!r}."
        )
