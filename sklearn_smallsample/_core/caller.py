"""Warnings that point at the user's own line, however deep the call."""

import os
import warnings
from pathlib import Path

import joblib
import sklearn

_FOLDERS = (Path(__file__).parents[1], *sklearn.__path__, *joblib.__path__)
_LIBRARIES = tuple(f"{folder}{os.sep}" for folder in _FOLDERS)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the nearest frame outside this package, scikit-learn and joblib."""
    warnings.warn(message, category, skip_file_prefixes=_LIBRARIES)
