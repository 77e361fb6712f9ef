"""Labels, booleans, dates and durations are filled in kind."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from sklearn_smallsample import KPCAImputer

N, GAPS = 60, [3, 20, 41]
LEVEL = np.arange(N) * 7 % 3  # It sets every column, and the noise is small.


def gappy(cells):
    return [None if i in GAPS else cells[k] for i, k in enumerate(LEVEL)]


def completions(frame, library):
    imputer = KPCAImputer(time=None).set_output(transform=library).fit(frame)
    return imputer.transform(frame), imputer.draw(frame, 1, 0)[0]


@pytest.fixture
def x(rng):
    return LEVEL + rng.normal(0, 1e-3, N)


DAYS = [datetime(2020, 1, day) for day in (1, 14, 27)]
SPANS = [timedelta(hours=hours) for hours in (1, 4, 7)]


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["red", "green", "blue"], "str"),
        (["red", "green", "blue"], object),
        (["lo", "mid", "hi"], pd.CategoricalDtype(["lo", "mid", "hi", "top"], True)),
        ([10, 40, 20], "category"),
        ([True, False, False], "boolean"),
        ([True, True, False], object),
        (DAYS, "datetime64[ns]"),
        (
            [pd.Timestamp(d, tz="Asia/Shanghai") for d in DAYS],
            "datetime64[s, Asia/Shanghai]",
        ),
        ([d.date() for d in DAYS], object),
        ([pd.Period(d, "D") for d in DAYS], "period[D]"),
        ([d.strftime("%Y-%m-%d") for d in DAYS], "str"),
        ([d.strftime("%d.%m.%Y") for d in DAYS], "str"),
        (["08:15", "09:15", "10:15"], "str"),
        (SPANS, "timedelta64[ns]"),
        (list(pd.interval_range(0, 3)), "category"),
        (DAYS, "category"),
        (["True", "False", "False"], "str"),
        (["2021Q1", "2021Q2", "2021Q3"], "str"),
        ([date(1600, 1, day) for day in (1, 2, 3)], object),
    ],
)
def test_pandas(cells, dtype, x):
    frame = pd.DataFrame({"x": x, "v": pd.Series(gappy(cells), dtype=dtype)})
    frame.index = frame.index[::-1] * 2
    before, (filled, drawn) = frame.copy(), completions(frame, "pandas")
    expected = pd.Series([cells[k] for k in LEVEL], frame.index, dtype, "v")
    pd.testing.assert_series_equal(filled["v"], expected)
    pd.testing.assert_frame_equal(frame, before)
    assert drawn["v"].dtype == frame["v"].dtype
    assert drawn["v"].notna().all()


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["red", "green", "blue"], pl.String),
        (["red", "green", "blue"], pl.Categorical),
        (["lo", "mid", "hi"], pl.Enum(["lo", "mid", "hi"])),
        ([True, False, False], pl.Boolean),
        (DAYS, pl.Datetime("ms")),
        ([date(2020, 1, day) for day in (1, 14, 27)], pl.Date),
        (SPANS, pl.Duration("ms")),
    ],
)
def test_polars(cells, dtype, x):
    frame = pl.DataFrame({"x": x, "v": pl.Series(gappy(cells), dtype=dtype)})
    for table in completions(frame, "polars"):
        assert table.schema == frame.schema
        assert not table["v"].null_count()
    assert completions(frame, "polars")[0]["v"].to_list() == [cells[k] for k in LEVEL]


def test_arrays(x):
    frame = pd.DataFrame({"x": x, "v": pd.Series(gappy([True, False, False]))})
    filled = KPCAImputer().fit_transform(frame)
    assert filled.dtype == float
    assert_array_equal(filled[:, 1], LEVEL == 0)
    rows = [list(row) for row in zip(x, gappy("abc"), strict=True)]
    assert KPCAImputer().fit_transform(rows)[:, 1].tolist() == ["abc"[k] for k in LEVEL]


def test_zeros_and_ones_are_booleans_unless_they_sum_to_a_total(rng):
    items = 1.0 * (rng.random((200, 4)) < 0.5)
    table = np.c_[items, items[:, :3].sum(axis=1)]
    table[:10, [0, 1, 3]] = np.nan
    imputer = KPCAImputer().fit(table)
    filled, (lower, upper) = imputer.transform(table), imputer.transform_interval(table)
    assert set(filled[:, 3]) == {0, 1}
    assert_array_equal([lower[:10, 3], upper[:10, 3]], [[0] * 10, [1] * 10])
    assert filled[:, :3].sum(axis=1) == pytest.approx(table[:, 4])


def test_whole_numbers_are_filled_with_floats(rng):
    frame = pd.DataFrame({"n": pd.array([*rng.integers(0, 9, 29), None], "Int64")})
    filled = KPCAImputer().set_output(transform="pandas").fit_transform(frame)
    assert filled["n"].dtype == float


def test_a_label_helps_and_a_lone_row_gets_one(rng):
    truth = np.array([0, 50, 10])[LEVEL] + rng.normal(size=N)
    frame = pd.DataFrame({"kind": np.array(list("abc"))[LEVEL], "v": truth})
    imputer = KPCAImputer().set_output(transform="pandas").fit(frame)
    new = pd.DataFrame({"kind": ["b", "new"], "v": np.nan})
    assert imputer.transform(new)["v"][0] == pytest.approx(50, abs=1.5)
    assert imputer.transform(new)["kind"].tolist() == ["b", "new"]
    for gap in np.nan, None, "", "n/a", pd.Categorical([None], ["a"]):
        row = pd.DataFrame({"kind": gap, "v": [10.0]})
        assert imputer.transform(row)["kind"][0] == "c"
    assert (
        imputer.errors_["error"][0]
        < 0.2
        < 0.5
        < imputer.errors_["interpolation_error"][0]
    )


@pytest.mark.parametrize(
    ("cells", "n_left"),
    [(["yes", "no", "NA"], 0), (["EU", "AS", "NA"], 20), (["+", "++", "-"], 20)],
)
def test_marks_of_gaps_among_labels(cells, n_left, x):
    filled = KPCAImputer().fit_transform(
        pd.DataFrame({"v": np.array(cells)[LEVEL], "x": x})
    )
    assert np.sum(filled[:, 0] == cells[2]) == n_left


def test_what_marks_a_gap_is_settled_in_fit(x):
    imputer = KPCAImputer().fit(
        pd.DataFrame({"v": np.array(["EU", "US", "NA"])[LEVEL], "x": x})
    )
    filled = imputer.transform(pd.DataFrame({"v": ["NA", "Other"], "x": [np.nan, 1]}))
    assert filled[0].tolist() == ["NA", pytest.approx(2, abs=0.1)]


def test_ids_with_a_gap_are_unchanged(x):
    frame = pd.DataFrame(
        {"id": pd.array([None, *range(10**17, 10**17 + N - 1)]), "x": x}
    )
    filled = KPCAImputer().set_output(transform="pandas").fit_transform(frame)
    pd.testing.assert_frame_equal(filled, frame)


def test_sizes_that_would_overflow_are_refused(x):
    with pytest.raises(ValueError, match="column 1 has values of size 2e-160"):
        KPCAImputer().fit(np.c_[x, x * 1e-160])


def test_labels_are_drawn_as_often_as_they_occur(rng):
    kind = rng.choice(list("abc"), 400, p=[0.7, 0.2, 0.1]).astype(object)
    shares = [np.mean(kind[:200] == k) for k in "abc"]
    kind[200:] = None
    frame = pd.DataFrame({"kind": kind, "yes": rng.random(400) < 0.5})
    drawn = np.array(KPCAImputer().fit(frame).draw(frame, 20, 0))[:, 200:, 0]
    assert [np.mean(drawn == k) for k in "abc"] == pytest.approx(shares, abs=0.05)


def test_bounds_are_for_numbers(x):
    frame = pd.DataFrame({"x": x, "v": gappy(DAYS)})
    assert KPCAImputer(max_value=100).fit_transform(frame)[3, 1] == DAYS[LEVEL[3]]
    with pytest.raises(ValueError, match="'v' holds no numbers"):
        KPCAImputer(max_value={"v": 1}).fit(frame)
