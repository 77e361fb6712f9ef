"""Raw tables, through the estimators."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal
from sklearn.metrics import r2_score, root_mean_squared_error

from sklearn_smallsample import LSSVR, KPCAImputer, SmallSampleRegressor
from sklearn_smallsample._blend.filling import Filler
from sklearn_smallsample._predictive.warps import InputWarp

from ..predictive.measures import covered, table, width


@pytest.mark.parametrize("seed", range(3))
def test_how_a_table_is_written_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    clean = pd.DataFrame(
        {
            "price": rng.uniform(100, 9000, 60).round(2),
            "day": pd.Timestamp("2020")
            + pd.to_timedelta(rng.integers(900, size=60), "D"),
            "sex": rng.choice(["Male", "Female"], 60),
        }
    )
    y = clean["price"] / 1000 + (clean["sex"] == "Male") + 0.1 * rng.normal(size=60)
    forms = ["${:,.2f}", "{} kg", "EUR {}"], ["%d/%m/%Y", "%d-%b-%y", "%Y年%m月%d日"]
    written = pd.DataFrame(
        {
            "Unnamed: 0": y.rank().astype(int),
            "price": clean["price"].map(forms[0][seed].format),
            "day": clean["day"].dt.strftime(forms[1][seed]),
            "sex": [
                f"{s.lower()} " if i % 25 == 0 or i > 50 else s
                for i, s in enumerate(clean["sex"])
            ],
            "sample": [f"S{i}" for i in range(60)],
        }
    )
    before = written.copy()
    expected, model = (
        SmallSampleRegressor().fit(X[:45], y[:45]) for X in (clean, written)
    )
    assert_allclose(model.predict(written), expected.predict(clean))
    assert_allclose(model.novelty(written), expected.novelty(clean))
    assert list(model.columns_.values()) == [
        "ignored: row number",
        "number",
        "date",
        "label",
        "ignored: ID",
    ]
    assert list(model.columns_) == list(written)
    assert written.equals(before)


def test_fifty_labels_and_a_new_one(rng):
    effects, codes = 2 * rng.normal(size=250), np.arange(500) % 50
    X = pd.DataFrame({"lot": [f"L{k}" for k in codes], "x": rng.normal(size=500)})
    y = effects[codes] + X["x"] + 0.3 * rng.normal(size=500)
    model = SmallSampleRegressor().fit(X[:250], y[:250])
    assert root_mean_squared_error(y[250:], model.predict(X[250:])) < 0.4
    new = pd.DataFrame({"lot": "new", "x": rng.normal(size=200)})
    assert model.novelty(new).min() == 1
    assert covered(bounds := model.predict_interval(new), effects[50:] + new["x"]) > 0.8
    assert width(model.predict_interval(X[250:])) < 2 < width(bounds) < 10


def test_a_level_between_two_known_ones(rng):
    order, codes = list("qwertyuiop"), rng.choice([0, 1, 2, 3, 5, 6, 7, 8, 9], 40)
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(codes, order, ordered=True)})
    model = SmallSampleRegressor().fit(X, codes**2 + 0.1 * rng.normal(size=40))
    assert model.predict(pd.DataFrame({"grade": ["t"]})) == pytest.approx(16, abs=1)


def test_the_hour_and_the_weekend_in_the_columns_zone(rng):
    minutes = pd.to_timedelta(rng.integers(500_000, size=300), "min")
    moments = (pd.Timestamp("2021", tz="UTC") + minutes).tz_convert("Australia/Sydney")
    y = 10 * np.sin(2 * np.pi * (moments.hour + moments.minute / 60) / 24)
    X, y = (
        pd.DataFrame({"at": moments}),
        (y + 8 * (moments.day_of_week >= 5)).to_numpy(),
    )
    model = SmallSampleRegressor().fit(X[:100], y[:100])
    assert r2_score(y[100:], model.predict(X[100:])) > 0.99
    assert_allclose(
        model.predict(X.assign(at=moments.tz_convert("UTC"))), model.predict(X)
    )


def test_a_weekday(rng):
    days = pd.date_range("2021", periods=200)[rng.permutation(200)]
    X, y = (
        pd.DataFrame({"day": days}),
        5.0 * (days.day_of_week == 2) + 0.1 * rng.normal(size=200),
    )
    assert SmallSampleRegressor().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.9


@pytest.mark.parametrize("n_columns", [6, 100, 101, 300])
def test_gaps_are_filled_from_the_other_columns_at_any_width(n_columns, rng):
    X = rng.normal(size=(90, 2)) @ rng.normal(size=(2, n_columns))
    X += 0.02 * rng.normal(size=X.shape)
    gaps = rng.random(X.shape) < 0.1
    holed = np.where(gaps, np.nan, X)
    filled = Filler.of(holed[:60]).fill(holed[60:])
    assert np.abs(filled - X[60:])[gaps[60:]].mean() < 0.1


@pytest.mark.parametrize("n_gaps", [1, 6])
def test_a_fill_is_a_conditional_mean(n_gaps, rng):
    filler = Filler.of(rng.normal(size=(5, 8)))
    covariance = np.linalg.inv(np.eye(8) - filler.loadings @ filler.loadings.T)
    row = np.r_[[np.nan] * n_gaps, 0.1 * rng.normal(size=8 - n_gaps)]
    seen = covariance[n_gaps:, n_gaps:]
    expected = covariance[:n_gaps, n_gaps:] @ np.linalg.solve(seen, row[n_gaps:])
    filled = filler.fill(filler.scaling.mean + filler.scaling.scale * row[None])
    assert_allclose(filler.scaling.apply(filled)[0, :n_gaps], expected)


def test_station_codes_among_numbers():
    X = table("datasets", "attenu")
    y = X.pop("accel")
    model = SmallSampleRegressor().fit(X[::2], y[::2])
    assert model.columns_["station"] != "number"
    assert model.score(X[1::2], y[1::2]) > 0.5


@pytest.mark.parametrize("kind", [SmallSampleRegressor, LSSVR, KPCAImputer])
def test_numbered_columns_keep_their_order(kind, data):
    X, y = pd.DataFrame(data[0]), data[1]
    model = kind().fit(X, y)
    with pytest.raises(ValueError, match="same order as in fit: 0, 1, 2"):
        getattr(model, "predict", getattr(model, "transform", None))(X[[2, 1, 0]])


@pytest.mark.parametrize("kind", [SmallSampleRegressor, LSSVR])
def test_a_constant_that_float32_has_rounded(kind, data, rng):
    X, y = data
    noisy = np.float32(0.1) + np.spacing(np.float32(0.1)) * rng.integers(-1, 2, 40)
    model = kind().fit(np.c_[X, noisy].astype(np.float32), y)
    expected = kind().fit(X.astype(np.float32), y).predict(X)
    assert_allclose(model.predict(np.c_[X, [0.1001] * 40]), expected, rtol=0.01)


@pytest.mark.parametrize("kind", [SmallSampleRegressor, LSSVR, KPCAImputer])
def test_a_lazy_frame_is_told_to_collect(kind, data):
    with pytest.raises(TypeError, match=r"collect\(\)"):
        kind().fit(pl.LazyFrame(data[0]), data[1])


@pytest.mark.parametrize("dtype", [pa.date32(), pa.duration("s"), pa.timestamp("s")])
def test_arrow_times_are_no_plain_numbers(dtype):
    X = pa.table({"x": [1.0, 2, 3], "when": pa.array([1, 2, 3], dtype)})
    for each in X, X.to_pandas(types_mapper=pd.ArrowDtype):
        with pytest.raises(ValueError, match="column 'when' holds dates or times"):
            LSSVR().fit(each, [1, 2, 3])


def test_the_imputer_reads_as_the_regressor_does(rng):
    months = pd.date_range("2020", periods=30, freq="MS")
    sales = np.where(
        np.arange(30) == 9,
        np.nan,
        (900 + 40 * rng.normal(1, size=30).cumsum()).round(2),
    )
    clean = pd.DataFrame({"month": months, "sales": sales})
    written = pd.DataFrame(
        {
            "id": np.arange(30),
            "month": months.strftime("%Y年%m月"),
            "sales": ["n/a" if np.isnan(v) else f"${v:,.2f}" for v in sales],
            "note": [f"checked by the clerk on day {k}" for k in range(30)],
        }
    )
    imputer = KPCAImputer(random_state=0).set_output(transform="pandas")
    expected, filled = imputer.fit_transform(clean), imputer.fit_transform(written)
    assert imputer.time_ == "month"
    assert imputer.columns_["id"] == "ignored: row number"
    assert_allclose(filled["sales"], expected["sales"])
    for name in "id", "month", "note":
        assert_series_equal(filled[name], written[name])


def test_the_imputers_groups_are_labels(rng):
    X = pd.DataFrame({"g": ["A", "B"] * 10, "v": np.tile([0, 10], 10) + rng.random(20)})
    imputer = KPCAImputer(group="g", time=None).fit(X)
    filled = imputer.transform(pd.DataFrame({"g": ["B", "B ", "b"], "v": np.nan}))
    assert_allclose(filled[:, 1].astype(float), 10.5, atol=0.5)


def test_a_rare_dummy_has_the_scale_of_a_common_one():
    X = np.c_[np.arange(40) < 1, np.arange(40) < 20] * 1.0
    steps = np.ptp(InputWarp.of(X, np.ones(40), False).apply(X), axis=0)
    assert_allclose(steps, [2, 2])


@pytest.mark.parametrize("dtype", [pl.Int128, pl.UInt128])
def test_integers_that_numpy_has_no_type_for(data, dtype):
    X = pl.DataFrame({"a": data[0][:, 0], "count": np.arange(40) % 7})
    wide = X.with_columns(pl.col("count").cast(dtype))
    found, expected = (
        SmallSampleRegressor().fit(t, data[1]).predict(t) for t in (wide, X)
    )
    assert_allclose(found, expected)
