"""Numbers, as they are or as people write them."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._core import Array, Table
from ..._core.records import stored
from ..columns import EXACT_INTEGERS, Column, is_number
from .base import KEEP_AS_LABELS, are_many, could_be, filled_cells, has_levels, prevails

_SIGNS = str.maketrans("−–—‐‑’", "-----'")
_CURRENCY = (
    r"[A-Z]{0,3}[$¢-¥₠-₿]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|INR|KRW|BRL"
    r"|MXN|RUB|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|TRY|Rs\.?|Rp\.?|kr\.?|Fr\.|%"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eE][-+]?\d+)?"
    r" ?(?P<after>(?:[^\W\d_]|[%‰°$¢-¥₠-₿/])[\w%°/.·^ -]{0,15})?(?P<trailing>-?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d?\d?(?P<by>[{other}' ])(\d\d(?P=by))*(\d\d\d(?P=by))*\d\d\d)"
        rf"(\{mark}\d*)?"
    )
    for mark, other in (".,", ",.")
}
_BARE = {
    ".": str.maketrans("", "", ",' "),
    ",": str.maketrans(",", ".", ".' "),
}
# A mix of these is a mix of units even among a few levels, where "1A", "2B" is not.
_UNITS = re.compile(
    rf"[kcmμn]?[gml]|[kcmμn]?L|lbs?|oz|ft|in|°[cf]|[万亿]?元|{_CURRENCY}", re.IGNORECASE
)
_MOST_UNITS = 4  # With more endings than this, the cells are codes.
# Such as "c168". An O or an l before digits is a slip of the finger.
_CODE = re.compile(r"(?![OolI]\d)[A-Za-z]{1,3}\d\d+")
_PLURAL = re.compile(r"(?<=[a-z]{2})((?<=ch)e)?s$")
_NAMED = {"false": 0.0, "true": 1.0, "inf": np.inf, "-inf": -np.inf, "∞": np.inf}


class _Written(NamedTuple):
    """The parts of a number. One that came as a number has no digits."""

    factor: float
    digits: str = ""
    power: str = ""
    unit: str = ""
    marks: str = ".,"  # The decimal marks that its digits allow.

    def value(self, mark: str) -> float:
        size = float((self.digits.translate(_BARE[mark]) or "1") + self.power)
        return self.factor * size / (100 if self.unit == "%" else 1)

    def values(self) -> set[float]:
        """Return what it could mean by itself. A lone dot is a decimal mark."""
        marks = self.marks
        is_settled = "," not in self.digits or self.unit in ("$", "£", "¥", "usd")
        return {self.value(mark) for mark in (marks[:1] if is_settled else marks)}


@lru_cache
def _unit(text: str) -> str:
    """Ignore case and a plural, except where they tell milli from mega or a second."""
    text = _PLURAL.sub("", text.strip(" ."))
    return text[:1] + text[1:].lower() if text[:1] == "M" else text.lower()


def _split(cell: Table) -> _Written | None:
    if not isinstance(cell, str):
        return _Written(float(cell)) if is_number(cell) else None
    if (named := _NAMED.get(cell.lower())) is not None:
        return _Written(named)
    text = cell if cell.isascii() else cell.translate(_SIGNS)
    if is_bracketed := "(" in text and text.count("(") == text.count(")") == 1:
        opening, closing = text.index("("), text.index(")")
        if any(map(str.isdigit, text[:opening] + text[closing:])):
            return None
        text = text.replace("(", "").replace(")", "").strip()
    if not (match := _NUMBER.fullmatch(text)):
        return None
    sign, before, inner, digits, power, after, trailing = match.groups("")
    if trailing and len(digits) == 1:  # A grade, such as "5-".
        return None
    if len(signs := sign + inner + trailing + "-" * is_bracketed) > 1:
        return None
    marks = "." if _DIGITS["."].fullmatch(digits) else ""
    if not (marks := marks + "," if _DIGITS[","].fullmatch(digits) else marks):
        return None
    sense = -1 if signs == "-" else 1
    return _Written(sense, digits, power, _unit(before + after), marks)


def _are_identifiers(cells: list[Table]) -> bool:
    """Return whether they are integers among codes, or too long to tell apart."""
    if others := [text for text in map(str, cells) if not text.isdecimal()]:
        return all(map(_CODE.fullmatch, others))
    integers = sorted(map(int, cells))
    is_huge = integers[-1] >= EXACT_INTEGERS
    return is_huge and any(b - a < 1e-12 * b for a, b in pairwise(integers))


def _decimal_mark(written: dict[int, _Written]) -> str:
    """Return the mark that the cells call for, or "" if any would do."""
    votes = {m: sum(m in each.marks for each in written.values()) for m in ".,"}
    if votes["."] != votes[","]:
        return max(votes, key=votes.__getitem__)
    return "." if any("." in each.digits for each in written.values()) else ""


@stored("column.numbers")
class Numbers(NamedTuple):
    """Numbers, booleans and durations. A percentage is read as a share."""

    mark: str = ""  # The decimal mark; none if ``fit`` saw no need of one.
    unit: str = ""
    has_levels: bool = False  # Then a new word is a gap.

    @classmethod
    def detect(cls, column: Column, weights: Array) -> Numbers | None:
        """Settle the decimal mark and the unit by all the cells."""
        if column.categorical:
            return None
        if column.codes is None:
            return cls()
        if not could_be(column, _split):
            return None
        cells = filled_cells(column.cells)
        written = {k: w for k, cell in cells.items() if (w := _split(cell))}
        if not prevails([k in written for k in cells], column):
            return None
        units = Counter(
            each.unit for each in written.values() if each.unit or any(each.values())
        )
        if len(units) > 1:
            are_known = all(_UNITS.fullmatch(unit) for unit in units if unit)
            are_measured = are_many(len(written), column) and len(units) <= _MOST_UNITS
            if not (are_known or are_measured):
                return None
        unit = max(units, key=units.__getitem__, default="")
        if not unit and _are_identifiers(list(cells.values())):
            return None
        is_open = has_levels(column) and len(written) == len(cells) and len(units) < 2
        return cls(_decimal_mark(written), unit, is_open)

    @property
    def description(self) -> str:
        return "number"

    def _value(self, written: _Written | None, is_bare: bool) -> float | str:
        """Return the number, or else what is wrong with it."""
        if written is None and self.has_levels:
            return np.nan
        if written is None:
            return (
                "is no number, as the column's other cells are. Correct it or leave it "
                f"blank, {KEEP_AS_LABELS}"
            )
        if self.mark not in written.marks:
            return (
                f"does not have the column's decimal mark, {self.mark!r}. Write all "
                "its numbers in one way."
            )
        if not self.mark and len(written.values()) > 1:
            return (
                "is ambiguous: the comma may mark thousands or decimals. Convert the "
                "column, as with thousands=',' or decimal=',' in pandas.read_csv."
            )
        value = written.value(self.mark or written.marks[0])
        may_lack = not written.unit and (not value or (is_bare and self.unit != "%"))
        if written.unit != self.unit and np.isfinite(value) and not may_lack:
            if self.has_levels and not _UNITS.fullmatch(written.unit or self.unit):
                return np.nan
            unit = f"are in {self.unit!r}" if self.unit else "have no unit"
            return (
                f"has another unit than the column, whose numbers {unit}. Convert "
                f"them to one unit, {KEEP_AS_LABELS}"
            )
        return value

    def read(self, column: Column) -> Array:
        values = column.cells
        if column.codes is not None or self.unit == "%":
            written = {k: _split(c) for k, c in filled_cells(column.cells).items()}
            is_bare = not any(each and each.unit for each in written.values())
            values = np.full(len(column.cells), np.nan)
            for k, each in written.items():
                if isinstance(value := self._value(each, is_bare), str):
                    column.refuse(k, value)
                values[k] = value
        if np.count_nonzero(is_infinite := np.isinf(values)):
            column.refuse(
                int(is_infinite.argmax()), "is infinity, which is not supported."
            )
        return column.by_row(values)
