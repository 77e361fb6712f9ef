"""A classifier's y."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from .._core import Array
from .._core.cells import refuse_cells, shortened
from .columns import as_labels, is_number
from .kinds.labels import respelled

# Fewer than among numbers, since "-", "?" and "NA" can be classes, and "Nan" is a name.
_GAPS = "n/a", "N/a", "N/A", "#n/a", "#N/A", "nan", "NaN", "NAN"
_IF_MEANT = "or make y categorical if that is meant"


class Classes(NamedTuple):
    """The distinct labels as they were given, and each row's among them."""

    labels: Array
    codes: Array


def read_classes(y: ArrayLike) -> Classes:
    """Refuse gaps, amounts, and classes that are spelled in two ways."""
    # As objects, or a list's gaps and numbers would turn into text.
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    values = column_or_1d(values, warn=True)
    is_categorical = str(getattr(y, "dtype", "")).lower().startswith(("categ", "enum"))
    texts = [label.strip() for label in as_labels(values, "y")]
    is_gap = np.array([not text for text in texts])
    if np.ma.isMaskedArray(y):
        is_gap |= np.ma.getmaskarray(y).ravel()
    refuse_cells(is_gap, y, "y", "the label is missing (NaN or empty). Drop such rows")
    if not is_categorical:
        problem = f"the label is missing, by its name. Drop such rows, {_IF_MEANT}"
        refuse_cells(np.array([text in _GAPS for text in texts]), y, "y", problem)
    if values.dtype == object and any(numeric := list(map(is_number, values))):
        if not all(numeric):
            raise ValueError(
                "y mixes numbers with text. Convert all its labels to one."
            )
        values = np.array(values.tolist())
    if values.dtype.kind == "f":
        refuse_cells(np.isinf(values), y, "y", "infinity is not supported")
        if (values != values.round()).any():
            raise ValueError(
                "Unknown label type: y is continuous. Use SmallSampleRegressor, or "
                "give the classes as text or as whole numbers."
            )
    classes = Classes(*np.unique(values, return_inverse=True))
    # Classes come back as given, so a slip cannot be merged as it is in X.
    spellings = respelled(k for k in classes.labels.tolist() if isinstance(k, str))
    if spellings and not is_categorical:
        raise ValueError(
            f"y holds {' and '.join(map(shortened, spellings))}. Spell each class in "
            f"one way, {_IF_MEANT}."
        )
    return classes
