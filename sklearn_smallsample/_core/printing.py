"""Results as plain-text tables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from . import Array


class TextColumn(NamedTuple):
    """A heading over cells. Figures are set to the right, and words to the left."""

    heading: str
    cells: Iterable[str]
    is_figures: bool = False


def text_width(text: str) -> int:
    """Return the width in a terminal, where a Chinese character takes two places."""
    return sum(1 + (east_asian_width(each) in "WF") for each in text)


def digits_for(widths: Array) -> int:
    """Return the decimals that suit intervals of these widths."""
    width = np.median(widths)
    return (
        int(np.clip(2 - np.floor(np.log10(width)), 0, 12)) if 0 < width < np.inf else 3
    )


def with_bounds(values: Array, low: Array, high: Array, form: str) -> list[str]:
    """Return "value [low, high]" for each row."""
    rows = zip(values, low, high, strict=True)
    return [f"{value:{form}} [{a:{form}}, {b:{form}}]" for value, a, b in rows]


def text_table(columns: Sequence[TextColumn], *notes: str) -> str:
    """Return the columns side by side, with the notes below."""
    padded = []
    for heading, cells, is_figures in columns:
        widths = list(map(text_width, texts := [heading, *cells]))
        gaps = [" " * (max(widths) - width) for width in widths]
        pairs = zip(gaps, texts, strict=True)
        padded.append([gap + text if is_figures else text + gap for gap, text in pairs])
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    return "\n".join([*lines, *notes])
