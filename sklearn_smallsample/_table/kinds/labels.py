"""Labels and categories, as their positions among the known ones."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..._core import Array
from ..._core.records import stored
from ..columns import EXACT_INTEGERS, Column, as_label, is_number

UNSEEN = -1.0
_RARE = 0.25  # A spelling up to this share of another's rows is a slip of that one.
_GENOTYPE = re.compile(r"((\w)/?\2 ?)+")  # Of pairs, in which case is all that counts.


def _trimmed(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())


def _folded(label: str) -> str:
    """Return a label without its case, its full-width forms and its doubled spaces."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _number(label: str) -> float | None:
    with suppress(ValueError):
        return float(label)
    return {"false": 0.0, "true": 1.0}.get(label.lower())


def _by_case(labels: Iterable[str]) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for label in labels:
        spellings[_folded(label)].append(label)
    return spellings


def respelled(labels: Iterable[str]) -> list[str]:
    """Return the spellings of a label that has several. Case counts in a letter."""
    for folded, spellings in _by_case(labels).items():
        has_case = len(folded) == 1 or _GENOTYPE.fullmatch(folded)
        if len(spellings) > (len(set(map(_trimmed, spellings))) if has_case else 1):
            return spellings
    return []


@stored("column.labels")
class Labels(NamedTuple):
    """Sorted labels, among which a gap is one; or else those of an order."""

    labels: list[str]
    is_ordered: bool = False

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Labels:
        """Take any column. Rare spellings of a common label merge with it."""
        if column.order is not None:
            return cls(column.order, True)
        counts: dict[str, float] = defaultdict(float)
        sizes = np.bincount(column.by_row(np.arange(len(column.cells))), weights)
        for cell, size in zip(column.cells.tolist(), sizes.tolist(), strict=True):
            counts[_trimmed(as_label(cell))] += size
        labels = []
        for folded, spellings in _by_case(counts).items():
            common, *others = sorted(spellings, key=counts.__getitem__, reverse=True)
            are_slips = all(counts[other] <= _RARE * counts[common] for other in others)
            is_meant = column.categorical or (others and _GENOTYPE.fullmatch(folded))
            labels += [common] if are_slips and not is_meant else spellings
        return cls(sorted(labels))

    @property
    def description(self) -> str:
        return "ordered label" if self.is_ordered else "label"

    def read(self, column: Column) -> Array:
        known = {label: float(code) for code, label in enumerate(self.labels)}
        cells = [c if type(c) is str else as_label(c) for c in column.cells.tolist()]
        codes = np.array([known.get(cell, UNSEEN) for cell in cells])
        strangers = np.flatnonzero(codes == UNSEEN)
        spellings = _by_case(self.labels) if len(strangers) else {}
        for k in strangers:
            label = _trimmed(cells[k])
            alike = [label] if label in known else spellings.get(_folded(label), [])
            if is_number(cell := column.cells[k]) and abs(cell) < EXACT_INTEGERS:
                # Without its words, a later file's "01" or "True" is typed as a number.
                alike = [each for each in self.labels if _number(each) == cell]
            if len(alike) == 1:
                codes[k] = known[alike[0]]
            elif not label:
                codes[k] = np.nan
        return column.by_row(codes)
