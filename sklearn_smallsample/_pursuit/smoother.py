"""Friedman's supersmoother (1984), from prefix sums.

Loops run over slices from 0, because Numba vectorises only indices that it knows are
not negative.
"""

import numpy as np

from .._core import Array
from .._core.jit import compiled, fill, helper, inlined

SPANS = (0.05, 0.2, 0.5)  # Friedman's tweeter, midrange and woofer.
# Rows of the work array, each one longer than the data.
_X, _Y, _SUMS, _GEOMETRY = 0, 1, 2, 7
_FITS, _ERRORS, _SCRATCH, WORK_ROWS = 16, 19, 22, 23


@helper
def sort_rows(x: Array, y: Array, order: Array, scratch: Array) -> None:
    """Fill ``order`` so that it sorts by x and then y: buckets, then Shell's sort.

    ``scratch`` has two rows of the same length.
    """
    n, low, high = len(x), x[0], x[0]
    counts, buckets = scratch[0], scratch[1]
    for i in range(n):
        low, high, counts[i] = min(low, x[i]), max(high, x[i]), 0
    density = (n - 1) / (high - low) if 1e-290 < high - low < np.inf else 0.0
    for i in range(n):
        buckets[i] = max(min(int((x[i] - low) * density), n - 1), 0)
        counts[np.uint64(buckets[i])] += 1
    total = 0
    for i in range(n):
        counts[i], total = total, total + counts[i]
    for i in range(n):
        order[counts[np.uint64(buckets[i])]] = i
        counts[np.uint64(buckets[i])] += 1
    crowd = counts[0]
    for i in range(1, n):
        crowd = max(crowd, counts[i] - counts[i - 1])
    gap = 1
    while 12 * gap < crowd:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, n):
            row, j = order[i], i
            while j >= gap:
                other = order[np.uint64(j - gap)]
                is_first = y[other] < y[row] or (y[other] == y[row] and other < row)
                if x[other] < x[row] or (x[other] == x[row] and is_first):
                    break
                order[np.uint64(j)] = other
                j -= gap
            order[np.uint64(j)] = row
        gap //= 3


@helper
def _accumulate(x: Array, w: Array, v: Array, plain: Array, moment: Array) -> None:
    """Store prefix sums of w v and w v x, which are zero at the middle row.

    Growing them outward keeps a far outlier out of the sums of all other windows.
    """
    n = np.uint64(len(x))
    middle, one = n >> np.uint64(1), np.uint64(1)
    up = up_moment = down = down_moment = plain[middle] = moment[middle] = 0.0
    for step in range(middle):
        i, j = middle + step, middle - step - one
        above, below = w[i] * v[i], w[j] * v[j]
        up, up_moment = up + above, up_moment + above * x[i]
        down, down_moment = down - below, down_moment - below * x[j]
        plain[i + one], moment[i + one] = up, up_moment
        plain[j], moment[j] = down, down_moment
    if n & one:
        last = w[n - one] * v[n - one]
        plain[n], moment[n] = up + last, up_moment + last * x[n - one]


@helper
def _windows(prefix: Array, half: int, out: Array) -> None:
    """Store each row's window sum. At the ends the window stops sliding."""
    n = len(out)
    width = min(2 * half + 1, n)
    lead = min(half, n - 1) if width < n else 0
    ahead, inner = prefix[width : n + 1], out[lead:]
    for i in range(len(ahead)):
        inner[i] = ahead[i] - prefix[i]
    fill(out[:lead], inner[0])
    fill(inner[len(ahead) :], inner[len(ahead) - 1])


@helper
def _geometry(x: Array, w: Array, half: int, flat: float, work: Array, at: int) -> None:
    """Store a, b and 1 / (1 - leverage), where a fit is a sum(w y) + b sum(w y x)."""
    n = len(x)
    a, b, inflate = work[at][:n], work[at + 1][:n], work[at + 2][:n]
    for k in range(3):
        _windows(work[_SUMS + k], half, work[at + k][:n])
    for i in range(n):
        share = 1 / a[i]
        mean = b[i] * share
        spread = inflate[i] - b[i] * mean
        tilt = (x[i] - mean) / spread if spread > flat + 1e-14 * inflate[i] else 0.0
        a[i], b[i] = share - tilt * mean, tilt
        room = 1 - w[i] * (share + tilt * (x[i] - mean))
        inflate[i] = 1 / room if room > 1e-9 else -1.0


@helper
def _line_fit(x: Array, half: int, work: Array, at: int, out: Array) -> None:
    """Store the running line of the values that were accumulated last."""
    a, b, moment = work[at], work[at + 1], work[_SCRATCH][: len(x)]
    _windows(work[_SUMS + 3], half, out)
    _windows(work[_SUMS + 4], half, moment)
    for i in range(len(x)):
        out[i] = a[i] * out[i] + b[i] * moment[i]


@helper
def _pool_ties(x: Array, w: Array, values: Array) -> None:
    start = 0
    for end in range(1, len(x) + 1):
        if end == len(x) or x[np.uint64(end)] != x[np.uint64(start)]:
            if end - start > 1:
                total = weight = 0.0
                for i in range(np.uint64(start), np.uint64(end)):
                    total, weight = total + w[i] * values[i], weight + w[i]
                fill(values[start:end], total / weight)
            start = end


@helper
def _half(span: float, n: int) -> int:
    return max(2, int(0.5 * span * n + 0.5))


@helper
def _flatness(x: Array) -> float:
    """Return the sum of squares under which a window counts as having no spread."""
    n = len(x)
    low, high = max(n // 4 - 1, 0), max(3 * (n // 4) - 1, 0)
    while x[high] <= x[low] and (low > 0 or high < n - 1):
        low, high = max(low - 1, 0), min(high + 1, n - 1)
    return 1e-3 * (x[high] - x[low])


@helper
def _choose_spans(work: Array, bass: float, chosen: Array) -> None:
    short, middle, long = work[_ERRORS], work[_ERRORS + 1], work[_ERRORS + 2]
    for i in range(len(chosen)):
        near = SPANS[1] if middle[i] < short[i] else SPANS[0]
        chosen[i] = SPANS[2] if long[i] < min(short[i], middle[i]) else near
    for i in range(len(chosen) if bass > 0 else 0):
        least = min(short[i], middle[i])
        if 0 < least < long[i]:
            ratio = max(least / long[i], 1e-7)
            chosen[i] += (SPANS[2] - chosen[i]) * ratio ** (10 - bass)


@inlined
def smooth(
    x_sorted: Array,
    y_sorted: Array,
    w: Array,
    period: int,
    span: float,
    bass: float,
    work: Array,
    out: Array,
) -> None:
    """Smooth sorted rows, with weights near 1. A span of 0 is cross-validated.

    The rows are ``period`` rows, or repeats of so many.
    """
    n = len(out)
    x, y = work[_X][:n], work[_Y][:n]
    plain, moment = work[_SUMS + 3], work[_SUMS + 4]
    reach = x_sorted[n - 1] - x_sorted[0]
    unit = 1 / reach if reach > 0 else 0.0
    x_middle, y_middle, n_ties = x_sorted[n // 2], y_sorted[n // 2], 0
    for i in range(n):
        x[i] = (x_sorted[i] - x_middle) * unit
        y[i] = y_sorted[i] - y_middle
        out[i] = 1.0
    following = x_sorted[1:]
    for i in range(n - 1):
        n_ties += following[i] == x_sorted[i]
    flat = (_flatness(x_sorted[:period]) * unit) ** 2
    _accumulate(x, w, out, work[_SUMS], work[_SUMS + 1])
    _accumulate(x, w, x, work[_SCRATCH], work[_SUMS + 2])
    _accumulate(x, w, y, plain, moment)
    for k in range(1 if span else 3):
        half, at = _half(span if span else SPANS[k], period), _GEOMETRY + 3 * k
        fit, error, inflate = work[_FITS + k][:n], work[_ERRORS + k], work[at + 2]
        _geometry(x, w, half, flat, work, at)
        _line_fit(x, half, work, at, fit)
        n_lone = 0
        for i in range(n):
            error[i] = abs(y[i] - fit[i]) * inflate[i]
            n_lone += inflate[i] < 0
        # A row of leverage 1 has no leave-one-out residual: it takes its neighbour's.
        for i in range(n if n_lone else 0):
            if inflate[i] < 0:
                error[i] = error[i - 1] if i else 0.0
        if n_ties:
            _pool_ties(x_sorted, w, fit)
    fit = work[_FITS][:n]
    # Five more passes: the three residuals, the chosen spans and the blended fit.
    for stage in range(0 if span else 5):
        k = int(stage < 4)
        values = work[_ERRORS + stage][:n] if stage < 3 else out if k else fit
        if stage == 3:
            _choose_spans(work, bass, out)
        elif stage == 4:
            middle, long = work[_FITS + 1], work[_FITS + 2]
            for i in range(n):
                toward_long = min(max(out[i] - SPANS[1], 0.0) / 0.3, 1.0)
                toward_short = min(max(SPANS[1] - out[i], 0.0) / 0.15, 1.0)
                fit[i] = (
                    middle[i]
                    + toward_long * (long[i] - middle[i])
                    + toward_short * (fit[i] - middle[i])
                )
        _accumulate(x, w, values, plain, moment)
        _line_fit(x, _half(SPANS[k], period), work, _GEOMETRY + 3 * k, values)
        if n_ties:
            _pool_ties(x_sorted, w, values)
    for i in range(n):
        out[i] = fit[i] + y_middle


@compiled
def smooth_points(
    x: Array, y: Array, w: Array, span: float, bass: float, copies: int, result: Array
) -> int:
    """Store the distinct x and their fits in ``result``; return their number.

    Returns 0 if a value is not finite. Empty weights are equal ones. ``copies`` is the
    number of periods to add on each side.
    """
    n, check, falls, total = len(x), 0.0, 0, 0.0
    for i in range(n):
        check += x[i] * 0.0 + y[i] * 0.0
    if check != 0:
        return 0
    following = x[1:]
    for i in range(n - 1):
        falls += following[i] <= x[i]
    for i in range(len(w)):
        total += w[i]
    size = n * (2 * copies + 1)
    work = np.empty((WORK_ROWS + 4, size + 1))
    order = np.empty(n, np.uint64)
    if falls:
        sort_rows(x, y, order, np.empty((2, n), np.int64))
    xs, ys = work[WORK_ROWS][:size], work[WORK_ROWS + 1][:size]
    ws, fit = work[WORK_ROWS + 2][:size], work[WORK_ROWS + 3][:size]
    for i in range(n):
        row = order[i] if falls else np.uint64(i)
        xs[i], ys[i], ws[i] = x[row], y[row], w[row] * n / total if len(w) else 1.0
    for i in range(n):
        result[0, i] = xs[i]
    for i in range(n, size):
        # A period a hair over 1 keeps x = 1 apart from the next period's x = 0.
        xs[i], ys[i], ws[i] = xs[i - n] + (1 + 1e-12), ys[i - n], ws[i - n]
    smooth(xs, ys, ws, n, span, bass, work, fit)
    count, knots, fit = np.uint64(0), result[0], fit[copies * n :]
    for i in range(n):
        if i == n - 1 or knots[np.uint64(i + 1)] != knots[i]:
            knots[count], result[1, count] = knots[i], fit[i]
            count += np.uint64(1)
    return np.int64(count)  # type: ignore[return-value]
