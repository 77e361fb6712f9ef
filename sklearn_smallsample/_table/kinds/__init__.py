"""The kinds of column."""

from .base import Kind
from .clock import Clock
from .dates import Dates
from .ignored import Ignored, Unique
from .labels import UNSEEN, Labels
from .numbers import Numbers

# The first that takes a column reads it. What none takes is labels.
DETECTORS = [Ignored.detect, Dates.detect, Clock.detect, Numbers.detect, Unique.detect]

__all__ = [
    "DETECTORS",
    "UNSEEN",
    "Clock",
    "Dates",
    "Ignored",
    "Kind",
    "Labels",
    "Numbers",
]
