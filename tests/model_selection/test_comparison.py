import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import t
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsRegressor

from sklearn_smallsample import compare_models

MODELS = {"line": LinearRegression(), "stiff": Ridge(30), "twin": LinearRegression()}


@pytest.mark.parametrize(
    ("cv", "ratio"), [(KFold(5), 1 / 4), (TimeSeriesSplit(4), 8 / 20)]
)
def test_corrected_intervals(cv, ratio, data):
    models = {name: MODELS[name] for name in ("line", "stiff")}
    frame = compare_models(models, *data, cv=cv).to_frame()
    line, stiff = (cross_val_score(model, *data, cv=cv) for model in models.values())
    for name, values in ("score", stiff), ("difference", stiff - line):
        error = values.std(ddof=1) * np.sqrt(1 / len(values) + ratio)
        expected = t.interval(0.95, len(values) - 1, values.mean(), error)
        expected = np.minimum(expected, 1 if name == "score" else np.inf)
        assert_allclose(
            frame.loc["stiff", [f"{name}_low", f"{name}_high"]].tolist(), expected
        )


def test_table(data):
    result = compare_models(MODELS, *data, random_state=0)
    assert result.best == "line"
    verdicts = result.to_frame()["clearly_worse"].to_dict()
    assert verdicts == {"line": False, "twin": False, "stiff": True, "baseline": True}
    lines = str(result).splitlines()
    assert [line.split()[0] for line in lines[1:5]] == list(verdicts)
    assert str(compare_models(MODELS, *data, random_state=0, n_jobs=2)) == str(result)


def test_leave_one_out_is_pooled(data):
    X, y = data
    result = compare_models({"m": Ridge()}, X, y, cv=LeaveOneOut())
    predictions = cross_val_predict(Ridge(), X, y, cv=LeaveOneOut())
    assert result.pooled
    assert result.table["score"][0] == pytest.approx(r2_score(y, predictions))
    table = compare_models(
        {"m": Ridge()}, X, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error"
    ).table
    error = ((y - predictions) ** 2).std(ddof=1) * np.sqrt(1 / 40 + 1 / 39)
    assert table["score_high"][0] - table["score"][0] == pytest.approx(
        t.isf(0.025, 39) * error
    )


def test_classifiers(data):
    X, y, model = data[0], data[1] > 10, LogisticRegression()
    assert compare_models({"m": model}, X, y, random_state=0).table["clearly_worse"][1]
    pooled = compare_models({"m": model}, X, y, cv=LeaveOneOut(), scoring="roc_auc")
    decisions = cross_val_predict(
        model, X, y, cv=LeaveOneOut(), method="decision_function"
    )
    assert pooled.table["score"][0] == pytest.approx(roc_auc_score(y, decisions))


def test_groups_stop_a_leak(rng):
    groups = np.arange(90) // 3
    X, y = rng.normal(size=(30, 2))[groups], rng.normal(size=30)[groups]
    models = {"memory": KNeighborsRegressor(1)}
    assert compare_models(models, X, y, cv=KFold(shuffle=True)).best == "memory"
    assert (
        compare_models(models, X, y, groups=groups, random_state=0).best == "baseline"
    )


def test_refusals(data):
    with pytest.raises(ValueError, match="not both"):
        compare_models({"a": Ridge(), "b": LogisticRegression()}, *data)
    with pytest.raises(ValueError, match="at least 2 splits"):
        compare_models(MODELS, *data, cv=[(np.arange(30), np.arange(30, 40))])


def test_leave_one_out_baseline_is_not_always_wrong(data):
    X, y = data[0], np.arange(40) % 2
    for scoring in "accuracy", "roc_auc":
        result = compare_models(
            {"m": LogisticRegression()}, X, y, cv=LeaveOneOut(), scoring=scoring
        )
        assert result.to_frame().loc["baseline", "score"] == pytest.approx(0.5)


@pytest.mark.filterwarnings("ignore:The least populated")
def test_class_with_one_member(data):
    y = [0] * 10 + [1] * 9 + [2]
    assert compare_models(
        {"m": LogisticRegression()}, data[0][:20], y, scoring="neg_log_loss"
    ).pooled


def test_r2_of_small_default_folds_is_pooled(data):
    assert (
        compare_models({"m": Ridge()}, data[0][:25], data[1][:25]).table["score_low"][0]
        > 0.7
    )


def test_groups_reach_a_search(data):
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2))
    assert compare_models({"s": search}, *data, groups=np.arange(40) % 8).best == "s"
