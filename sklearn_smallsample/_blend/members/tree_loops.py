"""Growing and reading extremely randomised trees."""

import numpy as np

from ..._core import Array
from ..._core.jit import compiled_in_place, fill, helper

_TRIES = 100  # With more columns, a node tries so many of them, at random.


@helper
def _uniform(state: Array) -> float:
    """Return the next number of Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(
        1442695040888963407
    )
    return (state[0] >> np.uint64(11)) / 2.0**53


@helper
def _gain(x: Array, cut: float, Y: Array, w: Array, rows: Array, mean: Array) -> float:
    """Return by how much a cut lowers the squared error."""
    total = above = gain = 0.0
    for k in range(len(Y)):
        total = above = shift = 0.0
        for i in rows:
            share = w[i] if x[i] > cut else 0.0
            total, above = total + w[i], above + share
            shift += share * (Y[k, i] - mean[k])
        gain += shift * shift
    return gain * total / (above * (total - above)) if 0 < above < total else 0.0


@compiled_in_place
def grow(
    columns: Array,
    Y: Array,
    w: Array,
    rows: Array,
    smallest: int,
    state: Array,
    spans: Array,
    feature: Array,
    threshold: Array,
    children: Array,
    value: Array,
) -> int:
    """Grow one tree on these rows, and return how many nodes it has.

    Nodes of at most ``smallest`` rows are leaves. ``rows`` is reordered.
    """
    p, node, count = len(columns), 0, 1
    spans[0, 0], spans[0, 1] = 0, len(rows)
    while node < count:
        start, end = spans[node, 0], spans[node, 1]
        own, mean, total = rows[start:end], value[node], 0.0
        fill(mean, 0.0)
        for i in own:
            total += w[i]
            for k in range(len(Y)):
                mean[k] += w[i] * Y[k, i]
        for k in range(len(Y)):
            mean[k] /= total
        best, feature[node], threshold[node] = 1e-12 * total, 0, np.inf
        for attempt in range(min(p, _TRIES) if len(own) > smallest else 0):
            j = attempt if p <= _TRIES else int(p * _uniform(state))
            x, low, high = columns[j], np.inf, -np.inf
            for i in own:
                low, high = min(low, x[i]), max(high, x[i])
            cut = low + (high - low) * _uniform(state)
            # The margin keeps rounding errors from deciding between equal cuts.
            if high > low:
                gain = _gain(x, cut, Y, w, own, mean)
                if gain > best * (1 + 1e-5):
                    best, feature[node], threshold[node] = gain, j, cut
        children[2 * node] = children[2 * node + 1] = node
        if threshold[node] < np.inf:
            x, middle = columns[feature[node]], start
            for at in range(start, end):
                i = rows[at]
                if x[i] <= threshold[node]:
                    rows[at], rows[middle] = rows[middle], i
                    middle += 1
            children[2 * node], children[2 * node + 1] = count, count + 1
            spans[count, 0], spans[count, 1] = start, middle
            spans[count + 1, 0], spans[count + 1, 1] = middle, end
            count += 2
        node += 1
    return count


@compiled_in_place
def add_leaves(
    X: Array,
    roots: Array,
    feature: Array,
    threshold: Array,
    children: Array,
    value: Array,
    nodes: Array,
    out: Array,
) -> None:
    """Add, to each row of ``out``, the value of its leaf in each tree."""
    for root in roots:
        for start in range(0, len(X), len(nodes)):
            width, moves = min(len(nodes), len(X) - start), 1
            for lane in range(width):
                nodes[lane] = root
            while moves:
                moves = 0
                for lane in range(width):
                    node = np.uint64(nodes[lane])
                    x = X[np.uint64(start + lane), np.uint64(feature[node])]
                    child = children[node + node + np.uint64(x > threshold[node])]
                    moves |= child ^ nodes[lane]
                    nodes[lane] = child
            for lane in range(width):
                for k in range(out.shape[1]):
                    out[start + lane, k] += value[nodes[lane], k]
