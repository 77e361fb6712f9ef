import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit

from sklearn_smallsample import compare_models, log_rmse, relative_accuracy

MODELS = {"line": Ridge(), "stiff": Ridge(300)}


def test_several_metrics_equal_one_at_a_time(data):
    names = ["neg_mean_absolute_error", "r2"]
    both = compare_models(MODELS, *data, scoring=names, random_state=0)
    for name, column in zip(names, ["score", "r2"], strict=True):
        alone = compare_models(MODELS, *data, scoring=name, random_state=0)
        for end in "", "_low", "_high":
            assert_allclose(both.table[column + end], alone.table["score" + end])
    assert str(both).split("\n")[0].split()[1::5] == names
    named = compare_models(MODELS, *data, scoring={"fit": "r2", "miss": names[0]})
    assert (named.scoring, "miss_low" in named.to_frame()) == ("fit", True)


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        (log_rmse, r"make_scorer\(log_rmse, greater_is_better=False\)"),
        (metrics.mean_squared_error, r"mean_squared_error, greater_is_better=False\)"),
        (relative_accuracy, r"make_scorer\(relative_accuracy\)"),
        (lambda y, p: 0.0, "greater_is_better=False if lower"),
        (metrics.make_scorer(log_rmse), "would pick the worst"),
        ({"a": "r2", "b": metrics.max_error}, "greater_is_better=False"),
        ({"a": "r2", "score": "r2"}, "column 'score'"),
        (["r2", "r2"], "distinct names"),
        ([], "empty"),
    ],
)
def test_refusals(scoring, message, data):
    with pytest.raises(ValueError, match=message):
        compare_models(MODELS, *data, scoring=scoring)


def test_bounds_stay_inside_the_range(data):
    X, y = data[0][:20], data[1][:20].copy()
    y[3] += 4
    scoring = ["r2", "neg_mean_squared_error"]
    table = compare_models(MODELS, X, y, cv=KFold(4), scoring=scoring).table
    assert table["score_high"].max() == 1
    assert table["neg_mean_squared_error_high"].max() == 0
    table = compare_models(
        {"m": LogisticRegression()}, X, X[:, 0] > 0, cv=KFold(2)
    ).table
    assert (table["score_low"].min(), table["score_high"].max()) == (0, 1)
    assert table["difference_low"].min() == -1


def test_forecasts_must_beat_the_last_value(rng):
    X, y, cv = (
        rng.normal(size=(60, 2)),
        rng.normal(1, 1, 60).cumsum(),
        TimeSeriesSplit(5),
    )
    found = compare_models(MODELS, X, y, cv=cv, scoring="neg_mean_absolute_error")
    misses = [np.abs(y[test] - y[train[-1]]).mean() for train, test in cv.split(X)]
    assert found.best == "last value"
    assert found.table["score"][0] == pytest.approx(-np.mean(misses))
    assert "last value" not in compare_models(MODELS, X, y, cv=KFold()).table["model"]
