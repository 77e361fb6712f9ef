"""Finding rows that are far closer to each other than to the rest."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import bdtrc

from ..._core import Array
from ..._core.arrays import evenly, in_batches
from ..._gp.profiles import RBF

_PROBES = 96  # Rows whose neighbours are looked at: enough to notice a tenth of them.
_LARGEST = 32  # The most rows in a cluster that is noticed by nearness alone.
# How many times as far as its own cluster a row's next neighbour may be.
_JUMPS = np.array([2.0, 3.0, 10.0, 30.0])
_FALSE_ALARM = 1e-4


def _dimension(points: Array) -> float:
    """Return about how many directions the rows spread in, levels and codes aside."""
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0)
    fine = points[:, n_levels > len(points) / 2]
    fine = fine - fine.mean(axis=0)
    scatter = fine.T @ fine if fine.shape[1] < len(fine) else fine @ fine.T
    return float(scatter.trace() ** 2 / (scatter**2).sum()) if fine.size else 0.0


def cluster_radius(points: Array) -> float:
    """Return the distance that links near-replicates, or 0 if there are none."""
    n, count = len(points), min(_LARGEST, len(points) // 4 + 1)
    if count < 3:
        return 0.0

    def nearest(probes: Array) -> Array:
        squares = np.partition(RBF().geometry(probes, points), count, axis=1)
        return np.sort(squares[:, : count + 1], axis=1)[:, 1:]

    probes = points[evenly(n, _PROBES)]
    distances = np.sqrt(np.maximum(in_batches(nearest, probes, n), 1e-12))
    ratios, rows = distances[:, 1:] / distances[:, :-1], np.arange(len(probes))
    last = ratios.argmax(axis=1)
    jumps = ratios[rows, last]
    found = (jumps >= _JUMPS[:, None]).sum(axis=1)
    if found[0] < 4:
        return 0.0
    # Among scattered points in d dimensions, a jump of r has a chance of about r**-d.
    # Rows jump in pairs, so only half of them count as trials.
    chance = np.minimum(1.5 * _JUMPS ** -_dimension(probes), 1)
    if bdtrc(found // 2 - 1, len(probes) // 2, chance).min() > _FALSE_ALARM:
        return 0.0
    inside = jumps >= _JUMPS[0]
    apart = distances[rows, np.where(inside, last + 1, 0)]
    apart = np.median(apart[inside] if inside.mean() > 0.5 else apart)
    return float(min(apart / 2, 2 * np.quantile(distances[rows, last][inside], 0.75)))


def clusters(points: Array, radius: float) -> Array:
    """Return a code per point, which points within the radius of each other share."""
    if not radius:
        return np.arange(len(points))
    pairs = KDTree(points).query_pairs(radius, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(points),) * 2)
    return connected_components(links, directed=False)[1]
