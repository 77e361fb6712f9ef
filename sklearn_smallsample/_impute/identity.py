"""An exact linear relation, as users see it."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .method import Method


class Identity(NamedTuple):
    """The columns, times their coefficients, sum to the constant in every row."""

    coefficients: dict[Hashable, float]
    constant: float


def name_identities(method: Method | None, names: list[Hashable]) -> list[Identity]:
    """Return a method's identities, given the names of its variables."""
    if method is None:
        return []
    rows, constants, _ = method.constraints.identities
    wide = [names[j] for j in method.dummies.variables]
    return [
        Identity({wide[j]: float(row[j]) for j in np.flatnonzero(row)}, float(constant))
        for row, constant in zip(rows, constants, strict=True)
    ]
