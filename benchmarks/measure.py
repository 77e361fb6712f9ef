"""Errors, times and memory, measured and printed one way."""

import argparse
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import gmean
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from .data import splits

# Only the peers' errors are cached: never ours, and never a time.
cached = Memory(Path(__file__).parent / ".cache", verbose=0).cache


def run(**parts):
    """Run the parts named on the command line (all by default) on one thread."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--data", help="folder with the plate, dye and yearbook files")
    parser.add_argument("--design", action="store_true", help="use the design tables")
    parser.add_argument("--threads", type=int, default=1, help="0: BLAS's default")
    options = parser.parse_args()
    options.suffix = "_design" if options.design else ""
    warnings.simplefilter("ignore")
    with threadpool_limits(options.threads or None):
        for name in options.parts or parts:
            print(f"\n## {name}: {parts[name].__doc__}", flush=True)
            parts[name](options)


def show(rows, summary=gmean, *more):
    """Print {row: {column: value}}, with last lines that summarise each column."""
    frame = pd.DataFrame(rows).T
    for each in filter(None, [summary, *more]):
        frame.loc[f"({each.__name__})"] = frame.iloc[: len(rows)].apply(each)
    print(frame.to_string(float_format="{:.4g}".format), flush=True)


def seconds(function, *args, budget=0.5):
    """Best time of repeated calls after a warm-up; a call over 15 s counts alone."""
    times = []
    while sum(times[1:]) < budget and sum(times) < 15:
        start = time.perf_counter()
        function(*args)
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(function, *args):
    """Peak of the memory that Python and NumPy allocate during a call."""
    tracemalloc.start()
    function(*args)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rmse(model, X, y, **split_options):
    """Root of the mean test MSE over the seeded splits."""
    errors = [
        np.mean((clone(model).fit(X_train, y_train).predict(X_test) - y_test) ** 2)
        for X_train, y_train, X_test, y_test in splits(X, y, **split_options)
    ]
    return np.sqrt(np.mean(errors))


def interval_quality(bounds, y):
    """Coverage and interval score of 90% bounds of shape (n, 2)."""
    lower, upper = bounds.T
    outside = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return np.mean(outside == 0), np.mean(upper - lower + 20 * outside)


def mean_interval_quality(model, X, y):
    """``interval_quality`` of ``predict_interval``, averaged over the splits."""
    results = [
        interval_quality(clone(model).fit(X_train, y_train).predict_interval(X_new), t)
        for X_train, y_train, X_new, t in splits(X, y)
    ]
    return np.mean(results, axis=0)
