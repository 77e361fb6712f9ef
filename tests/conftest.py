import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest

matplotlib.use("Agg")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    """Forty rows of a smooth, positive function of three features."""
    X = rng.normal(size=(40, 3))
    return X, 10 + 2 * X[:, 0] + np.sin(X[:, 1]) + 0.2 * rng.normal(size=40)


@pytest.fixture(params=[pd, pl], ids=["pandas", "polars"])
def frames(request):
    return request.param
