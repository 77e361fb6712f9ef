import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.callback import ProgressBar
from sklearn.metrics import r2_score

from sklearn_smallsample import SmallSampleRegressor


def messy(rng, n):
    dose, day = rng.lognormal(size=n), rng.integers(0, 1500, n)
    site, wet = rng.choice(["北", "south", "$east"], n), rng.random(n) < 0.5
    y = np.log(dose) + 2 * (site == "北") + wet + day / 500 + 0.1 * rng.normal(size=n)
    table = {
        "dose": [None if k % 15 == 0 else float(v) for k, v in enumerate(dose)],
        "site": [None if k == 7 else str(v) for k, v in enumerate(site)],
        "wet": wet,
        "day": [datetime.date(2020, 1, 1) + datetime.timedelta(int(d)) for d in day],
        "id": [f"row {k}" for k in range(n)],
        "empty": [np.nan] * n,
    }
    return table, y


@pytest.mark.filterwarnings("error")
def test_a_real_data_frame(frames, rng):
    table, y = messy(rng, 160)
    table["site"][-1] = "unseen"
    frame = frames.DataFrame(table)
    model = SmallSampleRegressor().fit(frame[:80], y[:80])
    assert model.score(frame[80:], y[80:]) > 0.85
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert_allclose(model.predict(frame[90:91]), model.predict(frame)[90])


def test_equivalent_types_give_the_same_fit(rng):
    table, y = messy(rng, 50)
    frame = pd.DataFrame(table)
    other = frame.astype(
        {"site": "category", "day": str, "dose": "Float64", "wet": object}
    )
    expected = SmallSampleRegressor().fit(frame, y).predict(frame)
    assert_allclose(SmallSampleRegressor().fit(other, y).predict(other), expected)


def test_gap_first_met_in_predict(data):
    X, y = data
    X = np.c_[X, X[:, 0] + 0.01 * X[:, 2]]
    model = SmallSampleRegressor().fit(X, y)
    assert model.score(X * [np.nan, 1, 1, 1], y) > 0.9


def test_weights_follow_the_truth(rng):
    X = rng.normal(size=(120, 6))
    weights = SmallSampleRegressor().fit(X, np.maximum(X.sum(axis=1), 0)).weights_
    assert weights["projection pursuit"] > 0.8


def test_logs_do_not_explode(rng):
    X = rng.uniform(1, 2, (50, 2))
    y = np.exp(3 * X[:, 0] + 0.1 * rng.normal(size=50))
    far = SmallSampleRegressor().fit(X, y).predict([[12, 1], [-10, 0]])
    assert np.abs(far).max() < 50 * y.max()


def test_held_out_predictions_cannot_fit_noise(rng):
    X, y = rng.normal(size=(40, 25)), rng.normal(size=40)
    assert r2_score(y, SmallSampleRegressor().fit(X, y).cv_predictions_) < 0.1


def test_held_out_predictions_keep_the_row_order(data):
    model = SmallSampleRegressor().fit(
        data[0], np.c_[data[1], -data[1]], np.arange(40) % 9
    )
    assert r2_score(np.c_[data[1], -data[1]], model.cv_predictions_) > 0.9


def test_intervals_follow_the_noise(rng):
    X = rng.uniform(1, 10, (150, 1))
    model = SmallSampleRegressor().fit(X, X[:, 0] * rng.normal(1, 0.1, 150))
    low, high = np.ptp(model.predict_interval([[1.5], [9.5]]), axis=1)
    assert high > 2.5 * low


def test_progress(data, capsys):
    SmallSampleRegressor().set_callbacks(ProgressBar()).fit(*data)
    assert "100%" in capsys.readouterr().out


def test_columns_that_change_between_folds(data):
    frame = pd.DataFrame(data[0]).add_prefix("x")
    frame["note"], frame["size"] = (
        [None] * 39 + ["rebuilt"],
        ["1", "2", "4"] * 13 + ["8+"],
    )
    frame["wait"] = pd.to_timedelta(frame.pop("x0"), unit="D")
    assert (
        SmallSampleRegressor().fit(frame[:30], data[1][:30]).score(frame, data[1]) > 0.9
    )


def test_formatted_numbers_are_not_dropped_in_silence(data):
    frame = pd.DataFrame({"income": [f"{1000 * v:,.0f}" for v in data[1]]})
    with pytest.raises(ValueError, match=r"'income', row 0.*ambiguous"):
        SmallSampleRegressor().fit(frame, data[1])


def test_intervals_on_discrete_data(rng):
    x = rng.integers(0, 2, (200, 1))
    model = SmallSampleRegressor().fit(x, 2 * x[:, 0] + rng.integers(1, 4, 200))
    assert_allclose(model.predict_interval([[0], [1]]), [[1, 3], [3, 5]], atol=0.35)
