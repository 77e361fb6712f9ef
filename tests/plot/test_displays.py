import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy.stats import loguniform
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_smallsample as small

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")
NAMES = [r"$\bad{ and $", "_hidden", "产值"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def assert_shows(display, names):
    display.figure_.canvas.draw()  # Fails if a name is read as math.
    assert set(names) <= {text.get_text() for text in display.figure_.findobj(Text)}


def test_ridge_functions(data):
    X, y = pd.DataFrame(data[0], columns=NAMES), data[1]
    model = small.ProjectionPursuitRegressor(n_terms=2).fit(X, y)
    display = small.RidgeFunctionDisplay.from_estimator(model, X, y)
    assert_shows(display, NAMES)
    z, partial = display.ax_.collections[0].get_offsets().T
    curve = np.interp(z, *display.ax_.lines[0].get_data())
    assert_allclose(partial - curve, y - model.predict(X), atol=1e-6)
    figure, ax = plt.subplots()
    assert display.plot(ax=ax).figure_ is figure
    with pytest.raises(ValueError, match="4 of them"):
        display.plot(ax=plt.subplots(3)[1])


def test_fold_errors(data):
    display = small.FoldErrorDisplay.from_estimator(Ridge(), *data)
    expected = -cross_val_score(Ridge(), *data, scoring="neg_root_mean_squared_error")
    assert_allclose([bar.get_height() for bar in display.ax_.containers[1]], expected)


@pytest.mark.parametrize("params", [None, ["kernel"]])
def test_swarm(params, data):
    space = {"C": loguniform(0.1, 1e4), "kernel": ["rbf", "linear"]}
    search = small.PSOSearchCV(small.LSSVR(gamma=0.1), space, n_iter=3).fit(*data)
    display = small.SwarmDisplay.from_estimator(search, params=params)
    assert_shows(display, ["kernel", "rbf"])
    assert display.ax_.lines[0].get_ydata()[-1] == search.best_score_


def test_imputation(data):
    days = pd.date_range("2020", periods=20).repeat(2)
    frame = pd.DataFrame(data[0], days, NAMES).assign(site=["a", "b"] * 20)[::-1]
    frame.iloc[[4, 8], :3] = np.nan
    imputer = small.KPCAImputer(group="site").fit(frame)
    display = small.ImputationDisplay.from_estimator(imputer, frame)
    assert_shows(display, [f"{name} (b)" for name in NAMES])
    times, fills = display.ax_.lines[2].get_data()
    assert list(times) == list(frame.index[[8, 4]])
    assert_allclose(fills, imputer.transform(frame)[[8, 4], 0].astype(float))
    chosen = small.ImputationDisplay.from_estimator(
        imputer, frame, columns=["产值"], group="a"
    )
    assert chosen.titles == ["产值 (a)"]


def test_intervals(data):
    X, y = data
    model = make_pipeline(StandardScaler(), small.LSSVR()).fit(X[:25], y[:25])
    lower, upper = model[1].predict_interval(model[0].transform(X)).T
    display = small.IntervalDisplay.from_estimator(model, X, y)
    assert (
        display.ax_.get_title() == f"{np.sum((lower <= y) & (y <= upper))} of 40 inside"
    )
    with pytest.raises(TypeError, match="predict_interval"):
        small.IntervalDisplay.from_estimator(Ridge().fit(X, y), X)


def test_comparison(data):
    display = small.ComparisonDisplay.from_estimator(
        dict.fromkeys(NAMES, Ridge()), *data
    )
    assert_shows(display, [*NAMES, "baseline"])
    assert_allclose(
        display.ax_.collections[1].get_offsets()[:, 0],
        display.comparison.table["score"],
    )
