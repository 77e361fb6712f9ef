"""Raw tables against one-hot ones, and the time that reading takes."""

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.utils.parallel import Parallel, delayed

from sklearn_smallsample import SmallSampleRegressor
from sklearn_smallsample._table.columns import read_columns
from sklearn_smallsample._table.schema import Schema

from .data import raw_tables, regression_tables
from .measure import peak_bytes, rmse, run, seconds, show


def _ratio(raw, one_hot):
    errors = [
        rmse(SmallSampleRegressor(), *table, n_seeds=5) for table in (raw, one_hot)
    ]
    return {"raw / one-hot": errors[0] / errors[1]}


def raw(options):
    """RMSE on the broad tables with text, given raw, over that with one-hot columns"""
    name = "regression" + (options.suffix or "_broad")
    tables, one_hot = raw_tables(name), regression_tables(name)
    names = [
        k for k, (X, _) in tables.items() if X.select_dtypes("number").size < X.size
    ]
    ratios = Parallel(2)(delayed(_ratio)(tables[k], one_hot[k]) for k in names)
    show(dict(zip(names, ratios, strict=True)), gmean, max)


def _texts(n, rng):
    """Return ten columns of each of several kinds of text."""
    day = pd.Timestamp("2015") + pd.to_timedelta(np.arange(3000), "D")
    pools = {
        "5 labels": [f"level {k}" for k in range(5)],
        "50 labels": [f"level {k}" for k in range(50)],
        "1,000 amounts": [f"${v:,.2f}" for v in rng.uniform(0, 9000, 1000)],
        "100,000 amounts": [f"${v:,.2f}" for v in rng.uniform(0, 9000, 100_000)],
        "3,000 dates": list(day.strftime("%d/%m/%Y")),
        "IDs": [f"S-{k}" for k in range(1_000_000)],
    }
    return {
        kind: pd.DataFrame(
            {
                f"x{j}": pd.Series(pool).take(rng.integers(len(pool), size=n)).array
                for j in range(10)
            }
        )
        for kind, pool in pools.items()
    }


def _learn(X):
    schema = Schema.of(columns := read_columns(X), np.ones(len(X)))
    schema.read(columns)
    return schema


def speed(options):
    """ten text columns: reading's share of a fit, and its time over pd.factorize's"""
    rng, rows = np.random.default_rng(0), {}
    for kind, X in _texts(100_000, rng).items():
        fit = seconds(SmallSampleRegressor().fit, X[:100], rng.normal(size=100))
        schema = _learn(X[:100])
        read = seconds(lambda X=X, schema=schema: schema.read(read_columns(X)))
        rows[kind] = {
            "share of a fit": seconds(_learn, X[:100]) / fit,
            "100,000 rows, s": read,
            "over factorize": read
            / seconds(lambda X=X: [pd.factorize(X[c]) for c in X]),
        }
    show(rows, None)
    X = pd.DataFrame({"x": rng.normal(size=2000), "note": ["a" * 10**6] + ["b"] * 1999})
    print(
        f"Peak MB for 2,000 rows with a cell of 1 MB: {peak_bytes(_learn, X) / 1e6:.1f}"
    )


if __name__ == "__main__":
    run(raw=raw, speed=speed)
