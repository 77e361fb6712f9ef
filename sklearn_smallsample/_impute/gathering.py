"""The loop that copies each regression's inputs out of a table."""

from .._core import Array
from .._core.jit import compiled_in_place

_STEP_VARIANCE = 1.5  # In typical steps, that of a neighbour which is guessed.


@compiled_in_place
def gather(
    cells: Array,
    known: Array,
    neighbours: Array,
    rows: Array,
    columns: Array,
    sides: Array,
    drift: Array,
    table: Array,
    variance: Array,
) -> None:
    """Set the leading columns of each table, and of its variances all but the first.

    ``cells`` and ``known`` are means above variances. A column of -1 is skipped. Where
    a neighbouring row is not known, the row's own cell stands in, moved by the drift.
    """
    n_own = columns.shape[1] - sides.shape[1]
    for s in range(len(table)):
        for t in range(table.shape[1]):
            i = rows[s, t]
            for k in range(columns.shape[1]):
                j = columns[s, k]
                if j < 0:
                    continue
                value, spread = cells[0, i, j], cells[1, i, j]
                if k >= n_own:
                    side = sides[s, k - n_own]
                    other = neighbours[i, side]
                    if other >= 0:
                        value, spread = known[0, other, j], known[1, other, j]
                    else:
                        value += (2 * side - 1) * drift[j]
                        spread += _STEP_VARIANCE
                table[s, t, k], variance[s, t, k + 1] = value, spread
