"""The swarm search: its loop, its space of candidates and its LSSVR shortcut."""

from .loop import PSOSearchCV

__all__ = ["PSOSearchCV"]
