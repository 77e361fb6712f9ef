"""What is unknown about a row because one of its labels is new."""

from collections.abc import Callable

import numpy as np

from .._core import Array
from .._table.kinds import UNSEEN, Labels
from .._table.schema import Schema
from .distribution import Distribution

_STAND_INS = 24  # The known labels that are tried in place of a new one.


def _variances(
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


def has_new_label(table: Array, schema: Schema) -> Array:
    """Return a mask of the rows with a label that ``fit`` never saw."""
    return (table[:, schema.positions(Labels)] == UNSEEN).any(axis=1)


def widened_for_labels(
    found: list[Distribution],
    predict: Callable[[Array], Array],
    table: Array,
    schema: Schema,
) -> list[Distribution]:
    """Add to each output's distribution what its rows' new labels leave open."""
    variances = np.zeros((len(table), len(found)))
    if (rows := has_new_label(table, schema)).any():
        variances[rows] = _variances(predict, table[rows], schema)
    return [d.widened(v, v) for d, v in zip(found, variances.T, strict=True)]
