"""The pursuit on labels and dates, and how it reads its curves."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectFromModel

from sklearn_smallsample import ProjectionPursuitRegressor, RidgeFunctionDisplay
from sklearn_smallsample._pursuit.terms import ridge_values


@pytest.fixture
def table(rng):
    batch = np.array(list("AABC"))[np.arange(80) % 4]
    X = pd.DataFrame({"id": range(80), "dose": rng.normal(size=80), "batch": batch})
    effect = X["batch"].map({"A": 0, "B": 2, "C": -1})
    return X, np.tanh((X["dose"] + effect) / 2) + rng.normal(0, 0.02, 80)


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_labels_are_their_dummies(dtype, table):
    X, y = table
    dummies = pd.get_dummies(X.drop(columns="id"), drop_first=True, prefix_sep="=")
    model = ProjectionPursuitRegressor().fit(X := X.astype({"batch": dtype}), y)
    plain = ProjectionPursuitRegressor().fit(dummies, y)
    assert model.columns_ == {
        "id": "ignored: row number",
        "dose": "number",
        "batch": "label",
    }
    assert model.direction_names_ == plain.direction_names_ == list(dummies)
    assert_allclose(
        pickle.loads(pickle.dumps(model)).predict(X), plain.predict(dummies)
    )
    assert_allclose(model.transform(X), plain.transform(dummies))
    dose, *batch = plain.feature_importances_
    assert_allclose(model.feature_importances_, [0, dose, sum(batch)])
    kept = SelectFromModel(model, threshold=1e-9, prefit=True).get_support()
    assert kept.tolist() == [False, True, True]


def test_a_new_label_is_novel_and_unsure(table):
    model = ProjectionPursuitRegressor().fit(*table)
    new = pd.DataFrame({"id": 0, "dose": 0.0, "batch": ["A", "Z"]})
    known, unknown = np.ptp(model.predict_interval(new), axis=1)
    assert unknown > 5 * known
    assert model.novelty(new)[1] == 1


def test_dates_bring_their_cycles(rng):
    days = pd.date_range("2020", periods=60, freq="MS")
    X, y = pd.DataFrame({"when": days}), np.cos(days.month * np.pi / 6)
    model = ProjectionPursuitRegressor().fit(X[:48], y[:48] + rng.normal(0, 0.01, 48))
    assert model.direction_names_ == [
        "when",
        "when, sine of year",
        "when, cosine of year",
    ]
    assert_allclose(model.predict(X[48:]), y[48:], atol=0.1)


def test_an_ordered_label_needs_its_place(table):
    X, y = table
    model = ProjectionPursuitRegressor().fit(
        X.astype({"batch": pd.CategoricalDtype(list("CAB"), True)}), y
    )
    assert model.direction_names_ == ["dose", "batch"]
    with pytest.raises(ValueError, match="'Z' has no place in the order"):
        model.predict(X.assign(batch="Z"))


def test_a_gap_among_numbers_is_refused(table):
    X, y = table
    with pytest.raises(ValueError, match=r"'dose'.*KPCAImputer"):
        ProjectionPursuitRegressor().fit(X.assign(dose=X["dose"].shift()), y)


@pytest.mark.parametrize("n_knots", [1, 2, 300])
@pytest.mark.parametrize("n_rows", [1, 5000])
def test_curves_are_read_as_numpy_reads_them(n_knots, n_rows, rng):
    knots, heights = np.sort(rng.normal(size=n_knots) ** 5), rng.normal(size=n_knots)
    z = rng.permutation(np.r_[knots, 2 * rng.normal(size=n_rows) ** 5])[:n_rows]
    ends = 2 * np.minimum(z - knots[0], 0) - 3 * np.maximum(z - knots[-1], 0)
    found = ridge_values(
        [np.array([knots, heights])], np.array([[2.0, -3]]), z[:, None]
    )
    assert_allclose(found[:, 0], np.interp(z, knots, heights) + ends, atol=1e-9)


def test_a_spectrum_is_drawn_as_a_curve(rng):
    X = pd.DataFrame(rng.normal(size=(50, 30)).cumsum(axis=1))
    waves, y = 900 + 2 * np.arange(30), X[9]
    for names, is_curve in (
        ([f"{w} nm" for w in waves], True),
        (rng.permutation(waves), False),
    ):
        X.columns = list(map(str, names))
        model = ProjectionPursuitRegressor(n_terms=1).fit(X, y)
        display = RidgeFunctionDisplay.from_estimator(model, X, y)
        bottom = display.axes_[1, 0]
        assert bool(bottom.patches) != is_curve
        if is_curve:
            assert_allclose(bottom.lines[0].get_data(), [waves, model.directions_[0]])
        display.figure_.clear()
