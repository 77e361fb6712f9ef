"""Which rows repeat one observation, and which are observations of their own."""

from .counting import Observations, observations, split_blocks
from .effects import BlockEffects
from .finding import Columns

__all__ = ["BlockEffects", "Columns", "Observations", "observations", "split_blocks"]
