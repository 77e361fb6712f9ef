import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_score

from sklearn_smallsample import SmallSampleClassifier, compare_models

from .test_regressor import messy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fit(X, y, **arguments):
    return SmallSampleClassifier().fit(X, y, **arguments)


@pytest.fixture
def trial(rng):
    """Rows, outcomes, and the true chances."""
    X = rng.normal(size=(2150, 4))
    chances = expit(1.5 * X[:, 0] - X[:, 1] ** 2 + 0.5)
    return X, rng.random(2150) < chances, chances


def test_probabilities_are_near_the_true_ones(trial):
    (X, y, chances), slopes = trial, []
    for start in range(0, 750, 150):
        rows = slice(start, start + 150)
        found = fit(X[rows], y[rows]).predict_proba(X[750:])[:, 1]
        assert np.std(found - chances[750:]) < 0.16
        slopes.append(np.polyfit(found, chances[750:], 1)[0])
    assert np.median(slopes) == pytest.approx(1, abs=0.2)


def test_several_classes(rng):
    X = rng.normal(size=(700, 3))
    chances = softmax(2 * np.c_[X, np.zeros(700)], axis=1)
    y = (chances.cumsum(axis=1) < rng.random((700, 1))).sum(axis=1)
    found = fit(X[:200], y[:200]).predict_proba(X[200:])
    assert np.std(found - chances[200:]) < 0.1


def test_a_raw_table(frames, rng):
    table, y = messy(rng, 160)
    frame, y = frames.DataFrame(table), np.where(y > np.median(y), "是", "no")
    model = fit(frame[:80], y[:80])
    assert model.score(frame[80:], y[80:]) > 0.8
    assert model.columns_["site"] == "label"
    assert sum(model.weights_.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("form", "labels"),
    [
        (list, ["no", "yes"]),
        (list, [False, True]),
        (np.array, [-1.0, 7.0]),
        (lambda y: np.array(y, object), [3, 10]),
        (lambda y: pd.Series(y, dtype="category"), ["no", "yes"]),
        (lambda y: pd.Series(y, dtype="boolean"), [False, True]),
        (lambda y: pd.Series(y, dtype="Int64"), [3, 2**60 + 1]),
        (pl.Series, ["no", "yes"]),
        (list, ["AA", "Aa"]),
        (list, ["A", "a"]),
        (lambda y: pd.Series(y, dtype="category"), ["CO", "Co"]),
        (lambda y: pl.Series(y, dtype=pl.Categorical), ["N/A", "yes"]),
    ],
)
def test_labels_come_back_as_given(form, labels, data):
    X, codes = data[0], data[1] > 10
    model = fit(X, form([labels[int(code)] for code in codes]))
    assert list(map(repr, model.classes_.tolist())) == list(map(repr, labels))
    assert_allclose(model.predict_proba(X), fit(X, codes).predict_proba(X))
    assert set(model.predict(X).tolist()) == set(labels)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["a"] * 40, "only one class, 'a'"),
        (np.linspace(0, 1, 40), "continuous. Use SmallSampleRegressor"),
        (np.arange(40), "at most 30 classes"),
        (["a", "b", np.nan, "a"] * 10, "row 2: the label is missing"),
        (["a", "b", "a", " "] * 10, "row 3: the label is missing"),
        (pd.Series([True, None] * 20, dtype="boolean"), "row 1.*missing"),
        (["a", "N/A"] * 20, "row 1: the label is missing"),
        (["a", "NAN"] * 20, "row 1: the label is missing"),
        (["no", "yes", "no", "yes "] * 10, "holds 'yes' and 'yes '"),
        (["no", "yes", "no", "No"] * 10, "holds 'No' and 'no'"),
        (["Aa", "AA", "aa", "aa "] * 10, "Spell each class in one way"),
        (["a", 1] * 20, "mixes numbers with text"),
        (["a", "b"] * 19, "inconsistent numbers of samples"),
    ],
)
def test_bad_labels_are_named(y, cause, data):
    with pytest.raises(ValueError, match=cause):
        fit(data[0], y)


def test_separable_classes_are_sure_but_never_certain(rng):
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 3)) + 10 * y[:, None]
    found = fit(X, y).predict_proba(np.r_[X, 1e6 * X])
    assert found[np.arange(60), y].min() > 0.95
    assert found.min() > 1e-4 and found.max() < 1


@pytest.mark.parametrize(("p", "rate"), [(5, 0.5), (10, 0.1), (200, 0.3)])
def test_noise_gives_the_base_rates(p, rate):
    misses = []
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(250, p))
        found = fit(X[:50], np.arange(50) < 50 * rate).predict_proba(X[50:])[:, 1]
        misses.append(np.abs(found - rate).mean())
    assert np.median(misses) < 0.07


@pytest.mark.parametrize("sizes", [(1, 1), (1, 30), (2, 1, 20), (95, 5)])
def test_rare_classes(sizes, rng):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), 3)) + 4 * y[:, None]
    model = fit(X, y)
    assert_allclose(model.cv_probabilities_.sum(axis=1), 1)
    assert model.predict_set(X).any(axis=1).all()
    assert roc_auc_score(y == 1, model.predict_proba(X)[:, 1]) > 0.95


def test_more_columns_than_rows(rng):
    y = np.arange(140) % 2
    X = rng.normal(size=(140, 400)) + np.outer(y, np.arange(400) < 40)
    assert fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.9


@pytest.mark.parametrize("how", ["copies", "jitter", "groups"])
def test_repeats_do_not_pass_for_skill(how, rng):
    sample = np.arange(60).repeat(3)
    spread = {"copies": 0, "jitter": 0.01, "groups": 0.3}[how]
    X = rng.normal(size=(60, 6))[sample] + spread * rng.normal(size=(180, 6))
    model = fit(X, y := sample % 2, groups=sample if how == "groups" else None)
    assert np.mean(model.cv_probabilities_.argmax(axis=1) == y) < 0.62
    assert np.abs(model.predict_proba(rng.normal(size=(99, 6))) - 0.5).mean() < 0.1


def test_a_design_with_repeats_gives_its_cells_rates(rng):
    dose = np.arange(5.0).repeat(40)[:, None]
    y = np.arange(200) % 40 < np.repeat([2, 6, 20, 32, 38], 40)
    found = fit(dose, y).predict_proba(dose[::40])[:, 1]
    assert_allclose(found, [0.05, 0.15, 0.5, 0.8, 0.95], atol=0.06)


def test_tied_coins_are_no_replicates(rng):
    X = rng.normal(size=(150, 2)).repeat(2, axis=0)
    assert fit(X, rng.random(300) < 0.5)._outputs[0].effects is None


def test_sets_cover(trial):
    (X, y, _), covered = trial, []
    for start in range(0, 600, 150):
        model = fit(X[start : start + 150], y[start : start + 150])
        sets = np.array([model.predict_set(X[600:], level) for level in (0.85, 0.95)])
        assert sets.dtype == bool and sets.any(axis=2).all()
        covered.append(sets[:, np.arange(1550), y[600:] * 1].mean(axis=1))
    assert_allclose(np.mean(covered, axis=0), [0.85, 0.95], atol=0.035)


def test_too_few_rows_rule_nothing_out(data):
    assert fit(data[0][:6], [0, 1] * 3).predict_set(data[0]).all()


def test_class_weights_multiply_the_odds(trial):
    X, y = trial[0][:60], trial[1][:60]
    plain = np.diff(fit(X, y).predict_log_proba(X))
    for given, ratio in ({True: 3}, 3), ("balanced", np.mean(~y) / np.mean(y)):
        model = SmallSampleClassifier(class_weight=given).fit(X, y)
        assert_allclose(
            np.diff(model.predict_log_proba(X)), plain + np.log(ratio), atol=1e-6
        )
    with pytest.raises(ValueError, match="class_weight must be finite"):
        SmallSampleClassifier(class_weight={True: -1}).fit(X, y)


def test_held_out_probabilities_keep_the_row_order(data):
    X, y = data[0], data[1] > 10
    found = fit(X, y, sample_weight=np.arange(40) % 7).cv_probabilities_
    assert roc_auc_score(y, found[:, 1]) > 0.95


def test_novelty(data):
    model = fit(data[0], data[1] > 10)
    assert_array_equal(model.novelty([data[0][0], [9, 9, 9]]), [0, 1])


def test_in_scikit_learns_tools(data):
    X, y, model = data[0], np.where(data[1] > 10, "a", "b"), SmallSampleClassifier()
    assert cross_val_score(model, X, y, cv=3, scoring="roc_auc").min() > 0.9
    assert TunedThresholdClassifierCV(model, cv=2).fit(X, y).score(X, y) > 0.85
    shown = CalibrationDisplay.from_estimator(
        fit(X, y), X, y, n_bins=5, strategy="uniform"
    )
    assert shown.prob_true[-1] == 1
    found = compare_models({"ours": model}, X, y, cv=3, groups=np.arange(40) // 2)
    assert found.table["model"][0] == "ours"


@pytest.mark.parametrize("how", ["rows", "counts", "fractions", "weighted rows"])
@pytest.mark.parametrize(
    "counts", [[200, 100, 100, 200], [50, 0, 0, 50], [300, 0, 100, 100]]
)
def test_a_table_of_counts_keeps_its_size(counts, how, rng):
    X, y, counts = np.array([[0], [0], [1], [1.0]]), np.arange(4) % 2, np.array(counts)
    weights = counts * (1.003 if how == "fractions" else 1)
    if "rows" in how:
        X, y = X.repeat(counts, axis=0), y.repeat(counts)
        weights = None if how == "rows" else rng.uniform(0.009, 0.011, len(y))
    found = fit(X, y, sample_weight=weights).predict_proba([[0], [1]])[:, 1]
    assert_allclose(found, counts[1::2] / (counts[::2] + counts[1::2]), atol=0.04)


def test_pure_cells_of_a_balanced_design():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    doses = np.arange(4.0).repeat(20)[:, None]
    for rows, y in (X, X[:, 0] ^ X[:, 1]), (doses, doses[:, 0] // 2):
        model = fit(rows, y)
        assert np.abs(model.predict_proba(rows)[:, 1] - y).max() < 0.05
        assert (model.predict_set(rows).sum(axis=1) == 1).all()


@pytest.mark.parametrize("weight", [1e-8, 7.0, 7.5])
def test_the_unit_of_weight_does_not_matter_outside_a_design(weight, data):
    X, y = data[0], data[1] > 10
    found = fit(X, y, sample_weight=np.full(40, weight)).predict_proba(X)
    assert_allclose(found, fit(X, y).predict_proba(X), atol=1e-6)


def test_class_weights_go_by_the_labels_as_given(data):
    X, y = data[0], np.where(data[1] > 10, "1", "0")
    assert set(SmallSampleClassifier(class_weight={"1": 1e9}).fit(X, y).predict(X)) == {
        "1"
    }
    with pytest.raises(ValueError, match="names 'one'"):
        SmallSampleClassifier(class_weight={"one": 2}).fit(X, y)
    with pytest.raises(ValueError, match="row 2: the label is missing"):
        fit(X, np.ma.array(y, mask=np.arange(40) == 2))
