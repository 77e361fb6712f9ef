"""The imputer: the estimator, and how it finds time and groups in a table."""

from .imputer import KPCAImputer

__all__ = ["KPCAImputer"]
