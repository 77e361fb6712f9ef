"""The automatic regressor: its encoding of a table, its members and their blend."""

from .regressor import SmallSampleRegressor

__all__ = ["SmallSampleRegressor"]
