import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_smallsample import (
    LSSVR,
    SmallSampleClassifier,
    SmallSampleRegressor,
    explain,
)
from sklearn_smallsample._inspection import explanation, importance
from sklearn_smallsample._inspection.effects import Effects

from ..blend.test_regressor import messy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def mattering(found):
    return set(found.table["column"][found.table["matters"]])


def test_the_users_own_columns(frames, rng):
    table, y = messy(rng, 60)
    found = explain(SmallSampleRegressor().fit(frames.DataFrame(table), y))
    assert set(found.table["column"]) == set(table)
    assert {"site", "day", "dose"} <= mattering(found) <= {"site", "day", "dose", "wet"}
    assert (np.diff(found.table["importance"]) <= 0).all()
    assert found.to_frame().loc["id", "importance"] == 0
    site = found.effect("site")
    effects = dict(zip(site.values, site.effect, strict=True))
    assert effects["北"] - effects["south"] == pytest.approx(2, abs=0.4)
    days, rise, *_ = found.effect("day")
    assert rise[-1] - rise[0] == pytest.approx(
        np.ptp(days) / np.timedelta64(500, "D"), abs=0.5
    )
    assert_array_equal(found.effect(0).effect, found.effect("dose").effect)
    for column, cause in ("id", "ignored: ID"), ("does", "not the name"):
        with pytest.raises(ValueError, match=cause):
            found.effect(column)


def test_importance_is_the_growth_of_the_error(rng):
    X = rng.normal(size=(400, 3))
    table = explain(LSSVR().fit(X, X @ [0, 2, 1] + rng.normal(size=400))).table
    truth = np.sqrt([5, 2, 1]) - 1
    assert table["column"].tolist() == [1, 2, 0]
    assert_allclose(table["importance"], truth, rtol=0.2, atol=0.02)
    assert (
        (table["importance_low"] < truth) & (truth < table["importance_high"])
    ).all()


@pytest.mark.parametrize("grouped", [False, True])
def test_useless_columns_seldom_matter(grouped):
    alarms, groups = [], np.arange(60) // 6
    for rng in map(np.random.default_rng, range(15)):
        X, noise = rng.normal(size=(60, 3)), rng.normal(size=60)
        X[:, 1] += X[:, 0]
        if (
            grouped
        ):  # Column 2 gives the group away, and with it the group's own effect.
            X[:, 2], noise = X[groups, 2], noise[groups] + 0.1 * noise
        model = LSSVR().fit(X, 2 * X[:, 0] + noise, groups=groups if grouped else None)
        alarms += mattering(explain(model)) - {0}
    assert len(alarms) <= 2


def test_blocks_count_as_one_observation_each(rng):
    X = rng.normal(size=(20, 3))
    y, groups = X[:, 0] + X[:, 2], np.arange(20).repeat(6)
    once = explain(LSSVR().fit(X[:, :2], y)).table
    noisy = X[groups, :2] + 0.01 * rng.normal(size=(120, 2))
    often = explain(LSSVR().fit(noisy, y[groups], groups=groups)).table
    widths = [t["importance_high"][0] - t["importance_low"][0] for t in (once, often)]
    assert widths[1] > 0.6 * widths[0]


@pytest.mark.parametrize("twin", ["copy", "bent", "sum"])
def test_columns_that_stand_in_for_each_other_are_named(twin, rng):
    X = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "idle"])
    X["twin"] = {"copy": X.a, "bent": np.exp(X.a / 3), "sum": X.a + X.b}[twin]
    found = explain(LSSVR().fit(X, 2 * X.a + rng.normal(size=60)))
    assert found.redundant == [["a", "b", "twin"] if twin == "sum" else ["a", "twin"]]
    assert "matter together: a," in str(found)
    assert "twin" in found.to_frame().loc["a", "redundant_with"]


def test_a_copy_does_not_hide_the_one_driver():
    rng = np.random.default_rng(2)
    X = rng.random((40, 3))
    model = SmallSampleRegressor().fit(
        np.c_[X, X[:, 0]], 5 * X[:, 0] + 0.3 * rng.normal(size=40)
    )
    assert explain(model).redundant == [[0, 3]]


def test_loosely_tied_columns_are_named_together():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(100, 1))
    X = factor + 0.7 * rng.normal(size=(100, 10))
    found = explain(LSSVR().fit(X, factor[:, 0] + 0.4 * rng.normal(size=100)))
    assert [len(names) >= 8 for names in found.redundant] == [True]


def test_few_rows_cannot_show_a_slight_importance(rng):
    X = rng.normal(size=(20, 12))
    table = explain(LSSVR(C=0.1, gamma=0.01).fit(X, X.sum(axis=1))).table
    assert (table["importance_high"] - table["importance_low"]).min() > 0.1
    assert not table["matters"].any()


def test_all_the_columns_together(rng):
    X, noise = rng.normal(size=(200, 2)), rng.normal(size=200)
    found = explain(LSSVR().fit(X, X @ [2, 2] + noise))
    assert found.overall["importance_low"] < 2 < found.overall["importance_high"]
    assert f"Without any column: {found.overall['importance']:+.0%}" in str(found)
    assert explain(LSSVR().fit(X, noise)).overall["importance_low"] < 0


def test_few_rows_get_steadier_importances_from_repeats(rng, monkeypatch):
    X = rng.normal(size=(30, 4))
    model = LSSVR().fit(X, X[:, 0] + rng.normal(size=30))

    def scatter():
        frames = [explain(model, random_state=k).to_frame() for k in range(12)]
        return pd.concat([each["importance"] for each in frames], axis=1).std(axis=1)

    repeated = scatter().mean()
    monkeypatch.setattr(importance, "_FEW_ROWS", 0)
    assert repeated < 0.9 * scatter().mean()


def test_a_gap_has_an_effect_of_its_own(rng):
    X, is_gap = rng.normal(size=(80, 2)), rng.random(80) < 0.4
    y = X[:, 0] + 3 * is_gap + 0.3 * rng.normal(size=80)
    X[is_gap, 1] = np.nan
    found = explain(SmallSampleRegressor().fit(X, y))
    gap, curve = found.gap_effect(1), found.effect(1)
    assert 2.4 < gap.low[0] < 3 < gap.high[0] < 3.6
    assert np.abs([curve.low, curve.high]).max() < 0.7
    assert found.gap_effect(0) is None


def test_gaps_at_random_seldom_have_an_effect():
    excludes_zero = []
    for rng in map(np.random.default_rng, range(20)):
        X = rng.normal(size=(60, 2))
        y = 3 * X[:, 0] + 0.3 * rng.normal(size=60)
        X[:10, 0], X[-2:, 1] = np.nan, np.nan
        effects = Effects(SmallSampleRegressor().fit(X, y))
        gap = effects.of_gap(0, 0.95)
        excludes_zero.append(gap.low[0] > 0 or gap.high[0] < 0)
        assert effects.of_gap(1, 0.95) is None
    assert sum(excludes_zero) <= 2


def test_a_constant_output_changes_nothing(rng):
    X = rng.normal(size=(20, 1))
    y = 3 * X[:, 0] + rng.normal(size=20)
    alone, both = (
        explain(SmallSampleRegressor().fit(X, Y)) for Y in (y, np.c_[y, 0 * y])
    )
    assert both.overall == pytest.approx(alone.overall)


def test_booleans_and_durations_keep_their_kind(data):
    X = pd.DataFrame(
        {"wet": data[0][:, 1] > 0, "wait": pd.to_timedelta(range(40), "min")}
    )
    found = explain(SmallSampleRegressor().fit(X, data[1]))
    assert found.effect("wet").values.dtype == bool
    assert found.effect("wait").values[-1] == np.timedelta64(39, "m")


def test_twins_that_are_both_useless_are_not_named(data):
    X, y = data
    assert explain(LSSVR().fit(np.c_[X, X[:, 2]], y)).redundant == []


def test_effects_are_the_true_curves(rng):
    X = rng.uniform(-2, 2, (80, 3))
    y = X[:, 0] ** 2 + 0.8 * X[:, 1] + 0.3 * rng.normal(size=80)
    found = explain(SmallSampleRegressor().fit(X, y))
    for j, curve in enumerate([np.square, lambda b: 0.8 * b, lambda c: 0 * c]):
        values, effect, low, high = found.effect(j)
        truth = curve(values) - curve(X[:, j]).mean()
        assert values[[0, -1]].tolist() == [X[:, j].min(), X[:, j].max()]
        assert np.abs(effect - truth).mean() < 0.12
        assert np.mean((low < truth) & (truth < high)) > 0.8
        assert 0.05 < np.mean(high - low) < 0.8


def test_effects_make_no_impossible_rows(rng, monkeypatch):
    X = rng.uniform(size=(100, 1)) + 0.02 * rng.normal(size=(100, 2))
    found, asked = explain(model := LSSVR().fit(X, X.sum(axis=1))), []
    predict = type(model._model).predict
    monkeypatch.setattr(
        type(model._model), "predict", lambda m, Z: asked.append(Z) or predict(m, Z)
    )
    found.effect(0)
    assert np.abs(np.diff(np.vstack(asked))).max() < 1  # In SDs; the range is 3.5.


@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_a_classifiers_effects_are_probabilities(cuts, rng):
    X = rng.normal(size=(60, 2))
    found = explain(SmallSampleClassifier().fit(X, np.searchsorted(cuts, X[:, 1])))
    effect = found.effect(1).effect
    assert mattering(found) == {1}
    assert effect.shape[1:] == (() if len(cuts) == 1 else (3,))
    assert 0.85 < np.ravel(effect[-1] - effect[0])[-1] <= 1.02


def test_several_outputs_count_alike_whatever_their_units(rng):
    X = rng.normal(size=(40, 3))
    Y = (X[:, :2] + 0.2 * rng.normal(size=(40, 2))) * [1, 1e6]
    for model in LSSVR(), SmallSampleRegressor():
        found = explain(model.fit(X, Y))
        assert mattering(found) == {0, 1}
        assert found.effect(0).low.shape[1] == 2


def test_it_outlasts_a_refit_and_a_pickle(data):
    search = GridSearchCV(LSSVR(), {"C": [100.0]}).fit(*data)
    expected = explain(search).effect(0)
    found = explain(model := search.best_estimator_, n_jobs=2)
    model.fit(data[0][:9, :1], data[1][:9])
    assert_allclose(pickle.loads(pickle.dumps(found)).effect(0), expected)


def test_nothing_to_explain(data):
    assert not mattering(explain(LSSVR().fit(data[0], np.ones(40))))
    assert not mattering(explain(SmallSampleRegressor().fit(np.ones((9, 2)), range(9))))


def test_progress_shows_on_long_work_only(data, capsys, monkeypatch):
    explain(model := LSSVR().fit(*data))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(explanation, "_PATIENCE", 0)
    explain(model)
    assert "explain" in capsys.readouterr().err


def test_what_cannot_be_explained_is_refused(data, rng):
    X, y = data
    with pytest.raises(NotFittedError):
        explain(LSSVR())
    with pytest.raises(TypeError, match="got a Pipeline"):
        explain(make_pipeline(LSSVR()).fit(X, y))
    with pytest.raises(ValueError, match="precomputed"):
        explain(LSSVR(kernel="precomputed").fit(X @ X.T, y))
    with pytest.raises(ValueError, match="at most 200 columns"):
        explain(LSSVR().fit(rng.normal(size=(40, 201)), y))
    with pytest.raises(ValueError, match="needs 8 distinct"):
        explain(LSSVR().fit(X[:4], y[:4]))
    with pytest.raises(ValueError, match="confidence_level"):
        explain(LSSVR().fit(X, y), confidence_level=95)
