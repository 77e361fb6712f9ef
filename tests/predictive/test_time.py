import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample import LSSVR, SmallSampleRegressor

from .measures import covered, outside_file, width

MONTHS = pd.date_range("2015", periods=72, freq="MS")


def series(rng, step):
    X = pd.DataFrame(rng.normal(size=(72, 2)), MONTHS, ["a", "b"])
    walk = step * rng.normal(size=72).cumsum()
    return X, 50 + X["a"].to_numpy() + walk + 0.3 * rng.normal(size=72)


def test_a_date_index_calibrates_forecasts(model, rng):
    found = []
    for _ in range(8):
        X, y = series(rng, 0.5)
        for rows in X, X.reset_index(drop=True):
            found.append(
                covered(
                    model.fit(rows[:60], y[:60]).predict_interval(rows[60:]), y[60:]
                )
            )
    dated, undated = np.reshape(found, (-1, 2)).mean(axis=0)
    assert dated > 0.83
    assert dated > undated


def test_a_date_column_calibrates_forecasts(rng):
    found = []
    for _ in range(6):
        X, y = series(rng, 0.5)
        X = X.rename_axis("month").reset_index()
        bounds = SmallSampleRegressor().fit(X[:60], y[:60]).predict_interval(X[60:])
        found.append(covered(bounds, y[60:]))
    assert np.mean(found) > 0.85


def test_only_later_rows_widen_and_further_ones_more(rng):
    X, y = series(rng, 0.5)
    model, row = LSSVR().fit(X[:60].to_period(), y[:60]), X[:1].reset_index(drop=True)
    asked = pd.concat([row] * 4).set_axis(MONTHS.to_period()[[5, 59, 60, 71]])
    past, last, next_month, next_year = np.ptp(model.predict_interval(asked), axis=1)
    assert_allclose([past, last], width(model.predict_interval(row)))
    assert last < next_month < next_year


def test_dates_that_do_not_matter_cost_little(rng):
    widths = []
    for _ in range(8):
        X, y = series(rng, 0)
        widths.append(width(LSSVR().fit(X[:60], y[:60]).predict_interval(X[60:])))
    assert np.mean(widths) == pytest.approx(3.29 * 0.3, rel=0.35)


def test_plate_auctions():
    frame = outside_file("plates_shenzhen.csv")
    X = frame[["month", "quota", "valid_bidders", "first_avg", "second_avg"]]
    y, inside = frame["avg_price"], 0
    for n in 22, 34, 46:
        bounds = (
            SmallSampleRegressor().fit(X[:n], y[:n]).predict_interval(X[n : n + 12])
        )
        inside += 12 * covered(bounds, y[n : n + 12])
    assert inside >= 29


def test_an_index_of_text_counts_if_all_of_it_is_dates(rng):
    X, y = series(rng, 0.5)

    def bounds(index):
        rows = X.set_axis(index)
        return LSSVR().fit(rows[:60], y[:60]).predict_interval(rows[60:])

    assert_allclose(bounds(MONTHS.strftime("%Y-%m-%d")), bounds(MONTHS))
    assert_allclose(bounds([*MONTHS[:-1], "total"]), bounds(range(72)))


def test_an_earlier_date_in_a_column_does_not_hide_the_index(rng):
    X, y = series(rng, 0.5)
    X["born"] = pd.Timestamp("1970") + pd.to_timedelta(rng.integers(9000, size=72), "D")
    dated, undated = (
        SmallSampleRegressor().fit(rows[:60], y[:60]).predict_interval(rows[60:])
        for rows in (X, X.reset_index(drop=True))
    )
    assert width(dated) > 1.1 * width(undated)
