"""Which columns carry the same information."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from .._core import Array
from .._core.moments import moments

_RIDGE = 1e-3


def _span(features: Array) -> Array:
    """Return an orthonormal basis of a column's features, or of a bend in its ranks."""
    if features.shape[1] == 1:
        ranks = rankdata(features, axis=0) / len(features) - 0.5
        features = np.hstack([ranks, ranks**2])
    U, sizes, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    return U[:, sizes > 1e-8 * sizes[0]]


def _shared(first: Array, second: Array) -> float:
    """Return the greatest squared canonical correlation, less what chance gives."""
    if not (first.size and second.size):
        return 0.0
    chance = min((first.shape[1] + second.shape[1]) / len(first), 0.9)
    return float(np.linalg.norm(first.T @ second, 2) ** 2 - chance) / (1 - chance)


def stand_ins(
    X: Array, sources: Array, columns: list[int], share: float
) -> list[list[int]]:
    """Group the columns that share so much of their variance, alone or as a sum."""
    if len(columns) < 2:
        return []
    Z = moments(X, np.ones(len(X))).apply(X)
    own = [sources == j for j in columns]
    spans, partial = [_span(Z[:, each]) for each in own], np.zeros((Z.shape[1],) * 2)
    if len(Z) > 2 * Z.shape[1]:
        precision = np.linalg.inv(Z.T @ Z / len(Z) + _RIDGE * np.eye(Z.shape[1]))
        partial = precision**2 / np.outer(*[precision.diagonal()] * 2)
    links = np.zeros((len(columns),) * 2, bool)
    for a, b in zip(*np.triu_indices(len(columns), 1), strict=True):
        is_summed = partial[np.ix_(own[a], own[b])].max() > share
        links[a, b] = is_summed or _shared(spans[a], spans[b]) > share
    groups = connected_components(links, directed=False)[1]
    shared = np.flatnonzero(np.bincount(groups) > 1)
    return [np.array(columns)[groups == group].tolist() for group in shared]
