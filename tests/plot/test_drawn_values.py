"""The displays draw the numbers that the estimators give."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import loguniform, uniform
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from sklearn_smallsample import (
    LSSVR,
    ComparisonDisplay,
    FoldErrorDisplay,
    ImputationDisplay,
    IntervalDisplay,
    KPCAImputer,
    ProjectionPursuitRegressor,
    PSOSearchCV,
    RidgeFunctionDisplay,
    SwarmDisplay,
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def segments(panel):
    """Return the ends of a panel's bars, of shape (bar, end, coordinate)."""
    (bars,) = (c for c in panel.collections if hasattr(c, "get_segments"))
    return np.array(bars.get_segments())


def test_fold_errors_show_what_shuffling_hides_on_one_scale():
    x = np.arange(100.0)
    display = FoldErrorDisplay.from_estimator(
        KNeighborsRegressor(2), x[:, None], x, random_state=0
    )
    left, right = display.axes_.flat
    contiguous, shuffled = (
        np.mean([bar.get_height() for bar in panel.containers[1]])
        for panel in (left, right)
    )
    assert shuffled < contiguous / 4
    assert left.get_ylim() == right.get_ylim()


def test_intervals_are_those_of_the_level_and_output_asked_for(data):
    X, Y = data[0], np.c_[data[1], -3 * data[1]]
    model = LSSVR().fit(X, Y)
    display = IntervalDisplay.from_estimator(
        model, X, Y, confidence_level=0.5, output=1
    )
    order = model.predict(X)[:, 1].argsort()
    expected = model.predict_interval(X, 0.5)[order, :, 1]
    assert_allclose(segments(display.ax_)[:, :, 1], expected)


def test_each_model_is_named_beside_its_own_intervals(data):
    models = {"stiff": Ridge(30), "loose": Ridge(0.1)}
    display = ComparisonDisplay.from_estimator(models, *data, random_state=0)
    table = display.comparison.to_frame()
    names = {t.get_position()[1]: t.get_text() for t in display.ax_.get_yticklabels()}
    for panel, figure in zip(display.axes_.flat, ["score", "difference"], strict=True):
        bars = segments(panel)
        rows = table.loc[[names[height] for height in bars[:, 0, 1]]]
        assert_allclose(bars[:, :, 0], rows[[f"{figure}_low", f"{figure}_high"]])


def test_swarm_marks_the_best_setting_and_spreads_out_decades(data):
    space = {"alpha": loguniform(1e-3, 1e3), "tol": uniform(0.1, 0.1)}
    search = PSOSearchCV(Ridge(), space, n_particles=6, n_iter=2, random_state=0)
    panel = SwarmDisplay.from_estimator(search.fit(*data)).axes_[0, 1]
    (star,) = (c for c in panel.collections if c.get_label() == "Best")
    assert_allclose(star.get_offsets()[0], [search.best_params_[k] for k in space])
    assert (panel.get_xscale(), panel.get_yscale()) == ("log", "linear")


def test_loadings_of_a_wide_table_include_the_features_that_matter(rng):
    X = pd.DataFrame(rng.normal(size=(100, 20))).add_prefix("f")
    y = X["f3"] - X["f17"] + 0.1 * rng.normal(size=100)
    model = ProjectionPursuitRegressor(n_terms=1).fit(X, y)
    panel = RidgeFunctionDisplay.from_estimator(model, X, y).axes_[1, 0]
    assert {"f3", "f17"} <= {text.get_text() for text in panel.get_yticklabels()}


def test_partial_residuals_are_those_of_the_output_asked_for(data):
    X, Y = data[0], np.c_[data[1], -3 * data[1]]
    model = ProjectionPursuitRegressor(n_terms=1).fit(X, Y)
    display = RidgeFunctionDisplay.from_estimator(model, X, Y, output=1)
    # With a single term, nothing but the mean is taken out.
    assert_allclose(
        display.partial_residuals[:, 0], Y[:, 1] - Y[:, 1].mean(), atol=1e-6
    )


def test_imputation_shows_the_columns_with_gaps_at_the_level_asked_for(rng):
    frame = pd.DataFrame(rng.normal(size=(20, 3)).cumsum(axis=0), columns=list("abc"))
    frame.loc[[4, 9, 15], "c"] = np.nan
    imputer = KPCAImputer().fit(frame)
    display = ImputationDisplay.from_estimator(imputer, frame, confidence_level=0.5)
    assert display.titles == ["c"]
    expected = np.array(imputer.transform_interval(frame, 0.5))[:, [4, 9, 15], 2]
    assert_allclose(segments(display.ax_)[:, :, 1], expected.T)
