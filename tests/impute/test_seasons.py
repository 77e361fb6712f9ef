"""Seasons, from the dates or from the values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample import KPCAImputer

MONTHS = pd.date_range("2015", periods=96, freq="MS")


def fill_error(imputer, times, truth, gaps):
    frame = pd.DataFrame({"time": times, "v": truth})
    frame.loc[gaps, "v"] = np.nan
    filled = imputer.fit_transform(frame)[:, 1].astype(float)
    return np.abs(filled - truth)[gaps].mean()


@pytest.mark.parametrize(
    "times",
    [
        MONTHS,
        MONTHS + pd.offsets.MonthEnd(),
        MONTHS.to_period(),
        MONTHS.strftime("%Y-%m"),
        MONTHS.strftime("%Y%m").astype(int),
        np.arange(96),
        (2015 + np.arange(96) / 12).round(2),
    ],
)
def test_a_missing_year_of_months(times, rng):
    truth = 100 + 20 * np.sin(2 * np.pi * np.arange(96) / 12) + rng.normal(0, 0.3, 96)
    imputer = KPCAImputer(time="time")
    assert fill_error(imputer, times, truth, np.r_[48:60]) < 0.5
    assert imputer.season_ == 12


@pytest.mark.parametrize(
    ("frequency", "period"), [("QS", 4), ("D", 7), ("h", 24), ("W", 365.2425 / 7)]
)
def test_calendars(frequency, period, rng):
    t = np.arange(n := int(8 * period))
    truth = 5 * np.cos(2 * np.pi * t / period) ** 3 + rng.normal(0, 0.1, n)
    times, imputer = pd.date_range("2015", periods=n, freq=frequency), KPCAImputer()
    assert fill_error(imputer, times, truth, t[-int(period) :]) < 0.3
    assert imputer.season_ == pytest.approx(period)


def test_working_days(rng):
    days = pd.bdate_range("2020", periods=100)
    truth = np.array([3.0, -1, 0, 1, -4])[days.day_of_week] + rng.normal(0, 0.1, 100)
    for season in "auto", 5:
        assert fill_error(KPCAImputer(season=season), days, truth, np.r_[40:55]) < 0.3


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_year_beside_a_month(is_indexed, rng):
    truth = rng.normal(0, 5, 12)[MONTHS.month - 1] + rng.normal(size=96).cumsum()
    frame = pd.DataFrame({"Year": MONTHS.year, "Month": MONTHS.month, "v": truth})
    frame.loc[40:45, "v"] = np.nan
    expected = KPCAImputer().fit_transform(frame[["v"]].set_axis(MONTHS))[:, 0]
    imputer = KPCAImputer()
    filled = imputer.fit_transform(
        frame.set_index(["Year", "Month"]) if is_indexed else frame
    )
    assert (imputer.time_, imputer.season_) == ("Year", 12)
    assert_allclose(filled[:, -1], expected, atol=0.5)


def test_a_season_grows_with_the_level(rng):
    t = np.arange(96)
    truth = np.exp(0.03 * t + rng.normal(0, 0.3, 12)[t % 12] + rng.normal(0, 0.005, 96))
    assert fill_error(KPCAImputer(), MONTHS, truth, t[-12:]) < 0.02 * truth[-12:].mean()


def test_a_season_drifts(rng):
    t = np.arange(160)
    shapes = rng.normal(0, 0.3, (40, 4)).cumsum(axis=0) + np.array([4, -4, 2, -2])
    truth = (shapes - shapes.mean(axis=1, keepdims=True)).ravel()
    gaps = np.r_[4:8, 76:80, 150:154]
    fixed = np.abs(truth - truth.reshape(40, 4).mean(axis=0)[t % 4])[gaps].mean()
    assert fill_error(KPCAImputer(), t, truth, gaps) < fixed / 2


def test_chance_cycles_are_no_seasons(rng):
    tables = [rng.normal(size=(60, 5)).cumsum(axis=k % 2) for k in range(20)]
    found = [KPCAImputer().fit(np.c_[np.arange(60), X]).season_ for X in tables]
    assert found.count(None) >= 19


def test_season_can_be_given_or_refused(rng):
    t = np.arange(20)
    truth = rng.normal(0, 5, 9)[t % 9] + rng.normal(0, 0.05, 20)
    assert fill_error(imputer := KPCAImputer(season=9), t, truth, [3, 13]) < 1
    assert imputer.season_ == 9
    frame = pd.DataFrame({"v": np.sin(np.arange(96) * np.pi / 6)}, MONTHS)
    assert KPCAImputer(season=None).fit(frame).season_ is None
    with pytest.raises(ValueError, match="needs a time axis"):
        KPCAImputer(season=12, time=None).fit(frame)


def test_new_times_are_filled_alike_in_any_call(rng):
    t = np.arange(96)
    values = np.sin(t * np.pi / 6)[:, None] + rng.normal(0, 0.2, (96, 3)).cumsum(axis=0)
    imputer = KPCAImputer(time=0).fit(np.c_[t, values][::-1])
    new = np.c_[[-30, -1, 7, 7.5, 7.5, 96, 97, 400], rng.normal(size=(8, 3))]
    new[:, 1:][rng.random((8, 3)) < 0.6] = np.nan
    alone = [imputer.transform(row[None])[0] for row in new]
    assert_allclose(imputer.transform(new), alone, rtol=1e-6)
