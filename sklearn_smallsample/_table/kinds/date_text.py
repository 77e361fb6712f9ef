"""The shapes in which dates are written, and the formats that each may be in."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

FISCAL = "fiscal year"
# In a shape, Y has four digits, n one or two, and D eight; b is a month's name; m, q
# and f mark a month, a quarter and a fiscal year; c is the Chinese order. Formats are
# those of strptime.
_FORMATS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("Ynn", "Ybn", "cYnn"), ("%Y %m %d",)),
    **dict.fromkeys(("Yb", "cYn", "Ymn", "Yqn", "Ynq", "cYnq"), ("%Y %m",)),
    **dict.fromkeys(("bY", "nY", "qnY", "nqY"), ("%m %Y",)),
    **dict.fromkeys(("bn", "qnn", "nqn"), ("%m %y",)),
    **dict.fromkeys(("YY", "fYn", "fYY", "Ynf", "YYf"), (FISCAL,)),
    **dict.fromkeys(("fY", "Yf"), ("%Y",)),
    "nnY": ("%d %m %Y", "%m %d %Y"),
    "nnn": ("%d %m %y", "%m %d %y", "%y %m %d"),
    "Yn": ("%Y %m", FISCAL),
    "nbY": ("%d %m %Y",),
    "nbn": ("%d %m %y",),
    "bnY": ("%m %d %Y",),
    "bnn": ("%m %d %y",),
    "cnnn": ("%y %m %d",),
    "fn": ("%y",),
    "D": ("%Y%m%d",),
}
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS, 1)
    for length in (3, 4, None)
}
_MARKS = {
    "m": "m",
    "q": "q",
    "季度": "q",
    "fy": "f",
    "财年": "f",
    "年度": "f",
    "年": "c",
}
_TOKEN = re.compile(r"\d+|[a-z]+|季度|财年|年度|星期.|周.|\S")
_FILLER = re.compile(
    r"[-–/.,'()月日号第]|st|nd|rd|th|of|星期.|周."
    r"|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
)
_CLOCK = re.compile(
    r"(?:[t ,]+|(?<=日))(?P<half>[上下]午)? ?(?P<H>\d\d?)[:时点](?P<M>\d\d)分?"
    r"(?::?(?P<S>\d\d)秒?(?:[.,](?P<f>\d{1,6})\d*)?)? ?(?P<p>[ap]m)?"
    r" ?(?P<z>z|utc|gmt|[-+]\d\d:?\d\d)?$"
)
_DECIMAL = re.compile(r"\d+[., ]\d+")
_NUMERALS = str.maketrans("〇零一二三四五六七八九", "00123456789")
_TENS = re.compile(r"(\d?)十(\d?)")


class DateText(NamedTuple):
    """A date's numbers and its time of day, ready for ``strptime``."""

    shape: str
    numbers: str
    clock: str
    clock_format: str
    is_dotted: bool

    @property
    def formats(self) -> tuple[str, ...]:
        """Those that it could be in, the usual one first."""
        return _FORMATS[self.shape]

    def moment(self, date_format: str) -> datetime | None:
        """Return what it says in this format, if that is a date."""
        numbers = self.numbers
        if date_format == FISCAL:
            numbers, end = numbers.split()
            if len(end) < 2 or not str(int(numbers) + 1).endswith(end):
                return None
            date_format = "%Y"
        with suppress(ValueError):
            return datetime.strptime(
                numbers + self.clock, date_format + self.clock_format
            )
        return None


def _clock(match: re.Match[str] | None) -> tuple[str, str]:
    """Return a time of day as text, and its format."""
    if not match:
        return "", ""
    parts = match.groupdict()
    half = parts.pop("half")
    parts["p"] = parts["p"] or {"上午": "am", "下午": "pm"}.get(half)
    if half := parts.pop("p"):  # Not by %p, which depends on the locale.
        parts["H"] = str(int(parts["H"]) % 12 + 12 * (half == "pm"))
    if parts["z"] and parts["z"].isalpha():
        parts["z"] = "Z"
    given = {code: text for code, text in parts.items() if text}
    return "".join(f" {t}" for t in given.values()), "".join(f" %{c}" for c in given)


@lru_cache(512)
def _letter(token: str) -> str:
    """Return a token's place in a shape; none for a separator or a weekday."""
    if _FILLER.fullmatch(token):
        return ""
    if token.isdecimal():
        is_year = token[:2] in ("15", "16", "17", "18", "19", "20", "21")
        return {1: "n", 2: "n", 4: "Y" * is_year, 8: "D" * is_year}.get(
            len(token)
        ) or "?"
    return "b" if token in _MONTH_NUMBERS else _MARKS.get(token, "?")


def split_date(text: str) -> DateText | None:
    """Return the parts of a text that has the shape of a date."""
    text = text.lower()
    if "年" in text:
        text = text.translate(_NUMERALS)
        text = _TENS.sub(lambda tens: (tens[1] or "1") + (tens[2] or "0"), text)
    if clock := _CLOCK.search(text) if ":" in text or not text.isascii() else None:
        text = text[: clock.start()]
    if not text[:1].isalnum() or _DECIMAL.fullmatch(text):
        return None
    tokens = [token for token in _TOKEN.findall(text) if _letter(token)]
    shape = "".join(map(_letter, tokens))
    shape = "c" * ("c" in shape) + shape.replace("c", "")
    # "Mar-21" is how spreadsheets write a month; "Mar 21" is a day without its year.
    if shape not in _FORMATS or (shape == "bn" and not re.search(r"[-']\d\d$", text)):
        return None
    numbers = [_MONTH_NUMBERS.get(t, t) for t in tokens if t not in _MARKS]
    if "q" in shape:
        quarter = int("Y" in shape[:2])
        numbers[quarter] = str(3 * int(numbers[quarter]) - 2)
    return DateText(shape, " ".join(numbers), *_clock(clock), text.count(".") == 2)
