"""What is unknown about a row because one of its labels is new."""

from collections.abc import Callable

import numpy as np

from .._core import Array
from .._table.kinds import UNSEEN, Labels
from .._table.schema import Schema

_STAND_INS = 24  # The known labels that are tried in place of a new one.


def label_variances(
    predict: Callable[[Array], Array], table: Array, schema: Schema
) -> Array:
    """Return how far the known labels would move each row's predictions, squared."""
    sizes = np.array([len(k.labels) if type(k) is Labels else 0 for k in schema.kinds])
    unseen, means = (table == UNSEEN) & (sizes > 0), predict(table)
    places = np.tile(np.arange(_STAND_INS) + 0.5, (len(sizes), 1)) / _STAND_INS
    stand_ins = np.floor(np.random.default_rng(0).permuted(places, axis=1).T * sizes)
    squares = sum((predict(np.where(unseen, s, table)) - means) ** 2 for s in stand_ins)
    # The known labels are a sample, whose own mean and spread are uncertain.
    fewest = np.where(unseen, sizes, sizes.max()).min(axis=1, keepdims=True).clip(2)
    return squares / _STAND_INS * (fewest + 1) / (fewest - 1)
