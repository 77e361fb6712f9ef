import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.callback import ProgressBar

from sklearn_smallsample import KPCAImputer

METHODS = pytest.mark.parametrize("method", ["auto", "increments"])


def yearbook(rng, n=24):
    """Years, two growing parts, their total, and a rate."""
    parts = 100 * np.exp(rng.normal(0.06, 0.05, (n, 2)).cumsum(axis=0))
    return np.c_[
        1990 + np.arange(n), parts, parts.sum(axis=1), rng.normal(size=n).cumsum()
    ]


@pytest.fixture
def tables(rng):
    truth = yearbook(rng)
    table = truth.copy()
    table[[3, 11, 12, 23, 0, 7, 7], [1, 2, 2, 3, 4, 1, 4]] = np.nan
    return table, truth


@METHODS
def test_is_a_real_transformer(method, tables, rng):
    table, truth = tables
    before, seen, order = table.copy(), ~np.isnan(table), rng.permutation(24)
    filled = KPCAImputer(method=method, random_state=0).fit_transform(table)
    imputer = KPCAImputer(method=method, random_state=0).fit(table[order])
    assert_array_equal(table, before)
    assert_array_equal(filled[seen], table[seen])
    assert_allclose(filled[:, :4], truth[:, :4], rtol=0.15)
    assert_allclose(
        [imputer.transform(row[None])[0] for row in table], filled, rtol=1e-7
    )
    assert_array_equal(imputer.transform(truth), truth)


def test_finds_an_exact_sum_after_a_complete_fit(tables):
    truth = tables[1]
    row = truth[[12]].copy()
    row[0, 2] = np.nan
    filled = KPCAImputer().fit(np.delete(truth, 12, axis=0)).transform(row)
    assert_allclose(filled, truth[[12]], rtol=1e-3)


def test_hard_table(rng):
    table = np.exp(rng.normal(0.05, 0.1, (23, 45)).cumsum(axis=0))
    table[np.arange(23), np.arange(23)] = table[5] = table[1:, 30] = table[:, 31] = (
        np.nan
    )
    with pytest.warns(UserWarning, match="'c31'"):
        filled = KPCAImputer().fit_transform(pd.DataFrame(table).add_prefix("c"))
    assert np.isfinite(filled).all()
    assert (filled[:, 30] == table[0, 30]).all()
    assert not filled[:, 31].any()


@METHODS
def test_units(method, tables):
    factors, imputer = (
        np.array([1, 1e6, 1, 1, 1]),
        KPCAImputer(method=method, random_state=0),
    )
    scaled = imputer.fit_transform(tables[0] * factors) / factors
    assert_allclose(scaled, imputer.fit_transform(tables[0]), rtol=1e-6)


def test_bounds():
    years = np.arange(20.0)
    frame = pd.DataFrame(
        {"year": years, "share": 20 + 5 * years, "count": 80 - 5 * years}
    )
    frame.iloc[16:, 1:] = np.nan
    for bound in {"share": 100}, [np.inf, 100, np.inf], 100:
        imputer = KPCAImputer(max_value=bound).fit(frame)
        for table in imputer.transform(frame), *imputer.transform_interval(frame):
            assert table[:, 1].max() <= 100
            assert table[:, 2].min() >= 0
    assert KPCAImputer(min_value=-np.inf).fit_transform(frame)[-1, 2] < -5


@pytest.mark.parametrize("direction", [1, -1])
def test_uneven_years_are_taken_at_their_values(direction):
    years = np.array([1992, 1995, 2001, 2002, 2003, 2010, 2011, 2017, 2020.0])[
        ::direction
    ]
    line = pd.DataFrame({"v": 3 * (years - 2005)}, index=pd.Index(years, name="year"))
    imputer = KPCAImputer().set_output(transform="pandas")
    filled = imputer.fit_transform(line.drop(2010).reindex(line.index))
    pd.testing.assert_frame_equal(filled, line, atol=0.05)
    assert imputer.time_ == "year"


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(24), "year"),
        (pd.date_range("2001", periods=24, freq="MS", tz="Asia/Shanghai"), "index"),
        (pd.period_range("2001Q1", periods=24, freq="Q", name="quarter"), "quarter"),
    ],
)
def test_time_detection(index, expected, tables):
    frame = pd.DataFrame(tables[0], index, ["year", *"abcd"])
    assert KPCAImputer().fit(frame).time_ == expected
    assert KPCAImputer().fit(tables[0][:, 1:]).time_ is None
    assert KPCAImputer(time=None).fit(frame).time_ is None


@pytest.mark.parametrize(
    "times",
    [
        [datetime.date(1990 + k, 1, 1) for k in range(24)],
        [f"{1990 + k // 4}Q{k % 4 + 1}" for k in range(24)],
        [f"{1990 + k}-06" for k in range(24)],
    ],
)
def test_dates_and_text_as_time(times, frames, tables):
    frame = frames.DataFrame(
        {"when": times, **dict(zip("abcd", tables[0].T[1:], strict=True))}
    )
    filled = (
        KPCAImputer(time="when")
        .set_output(transform=frames.__name__)
        .fit_transform(frame)
    )
    assert list(filled["when"]) == times
    assert filled["when"].dtype == frame["when"].dtype
    assert_allclose(
        filled["b"], KPCAImputer().fit_transform(tables[0])[:, 2], rtol=0.01
    )


def test_new_row_without_a_year(tables):
    row = tables[1][[9]].copy()
    row[0, 0] = np.nan
    assert KPCAImputer().fit(tables[0]).transform(row)[0, 0] == 1999


@pytest.fixture
def panel(rng):
    regions = {
        name: yearbook(rng, 12) * [1, k, k, k, 1] for k, name in enumerate("nsew", 1)
    }
    parts = [
        pd.DataFrame(t, columns=["year", *"abcd"]).assign(region=r)
        for r, t in regions.items()
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("indexed", [False, True])
def test_panel(indexed, panel):
    gappy = panel.copy()
    gappy.loc[[2, 14, 15, 40], "a"] = np.nan
    if indexed:
        panel, gappy = (frame.set_index(["region", "year"]) for frame in (panel, gappy))
    imputer = KPCAImputer(group="region").set_output(transform="pandas").fit(gappy[:36])
    assert imputer.time_ == "year"
    pd.testing.assert_frame_equal(imputer.transform(gappy), panel, rtol=0.03)


def test_each_region_has_its_own_path(rng):
    walks = rng.normal(size=(3, 30)).cumsum(axis=1) + np.array([[0], [40], [-40]])
    table = np.c_[np.repeat(range(3), 30), np.tile(range(30), 3), walks.ravel()]
    gappy = table.copy()
    gappy[5::9, 2] = np.nan
    assert_allclose(KPCAImputer(group=0).fit_transform(gappy), table, atol=2.5)


def test_errors_and_bands_are_honest(rng):
    truth = np.c_[yearbook(rng, 60), rng.normal(size=(60, 2))]
    hidden = (rng.random(truth.shape) < 0.2) & (np.arange(7) > 0)
    imputer = KPCAImputer().fit(table := np.where(hidden, np.nan, truth))
    errors = pd.DataFrame(imputer.errors_).set_index("column")
    assert errors.loc[3, "error"] < errors.loc[3, "interpolation_error"]
    assert errors.loc[[5, 6], "error"].mean() == pytest.approx(0.8, abs=0.25)
    lower, upper = imputer.transform_interval(table)
    assert 0.78 < ((lower <= truth) & (truth <= upper))[hidden].mean() < 0.99
    assert_array_equal(lower[~hidden], upper[~hidden])


def test_draws(tables):
    table = tables[0][:, [0, 1, 2, 4]]
    imputer = KPCAImputer(sample_posterior=True, random_state=0).fit(table)
    draws = np.array(
        [imputer.set_params(random_state=s).transform(table) for s in range(60)]
    )
    assert_array_equal(np.ptp(draws, axis=0) > 0, np.isnan(table))
    lower, upper = imputer.transform_interval(table)
    assert ((lower <= draws) & (draws <= upper))[:, np.isnan(table)].mean() > 0.8


def test_indicator_and_progress(tables, capsys):
    imputer = KPCAImputer(add_indicator=True).set_callbacks(ProgressBar())
    assert_array_equal(
        imputer.fit_transform(tables[0])[:, 5:], np.isnan(tables[0][:, 1:])
    )
    assert imputer.get_feature_names_out()[-1] == "missingindicator_x4"
    assert "100%" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "state"}, "group='state'"),
        ({"time": "region"}, "'region', row 0: 'n' is no date"),
        ({"group": "region", "min_value": 5, "max_value": 1}, "min_value"),
        ({"group": "region", "max_value": [1, 2]}, "each of 6 columns"),
    ],
)
def test_refusals(options, message, panel):
    with pytest.raises(ValueError, match=message):
        KPCAImputer(**options).fit(panel)


def test_index_must_keep_its_meaning(tables):
    frame = pd.DataFrame(tables[0], columns=["year", *"abcd"]).set_index("year")
    imputer = KPCAImputer().fit(frame)
    with pytest.raises(ValueError, match="index level 'year'"):
        imputer.transform(frame.reset_index(drop=True))
    with pytest.raises(ValueError, match="is no number"):
        imputer.transform(
            frame.set_axis(pd.date_range("1990", periods=24, name="year"))
        )


def test_detection_prefers_years_and_notices_a_panel(panel):
    counted = pd.concat([panel, panel[:1]]).rename_axis("id")
    assert KPCAImputer(group="region").fit(counted).time_ == "year"
    for frame in panel, panel.set_index(["region", "year"]):
        with pytest.warns(UserWarning, match="(?i)pass group"):
            KPCAImputer().fit(frame)


def test_growth_far_beyond_what_was_seen(rng):
    truth = 100 * 1.1 ** np.arange(25) * rng.normal(1, 0.005, 25)
    table = np.c_[range(25), np.where(np.arange(25) < 6, truth, np.nan), 2 * truth]
    assert_allclose(KPCAImputer().fit_transform(table)[:, 1], truth, rtol=0.2)


def test_series_of_bounds_goes_by_name(tables):
    frame = pd.DataFrame(tables[0], columns=["year", *"abcd"])
    filled = KPCAImputer(max_value=pd.Series({"d": -9.0, "a": 1.0})).fit_transform(
        frame
    )
    assert (filled[3, 1], filled[0, 4]) == (1, -9)
