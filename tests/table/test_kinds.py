"""What a column is taken for, and the numbers that it gives."""

import tracemalloc
from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_smallsample._table.columns import read_columns
from sklearn_smallsample._table.schema import Schema

NAN = np.nan


def frame(cells, name="x"):
    return pd.DataFrame({name: cells, "other": 1.0})


def learn(X):
    return Schema.of(columns := read_columns(X), np.ones(columns[0].n_rows))


def read(cells, later=None):
    asked = frame(cells if later is None else later)
    return learn(frame(cells)).read(read_columns(asked))[:, 0]


def taken_for(cells, name="x"):
    return learn(frame(cells, name)).kinds[0].description


def days(moments):
    return (pd.to_datetime(moments) - pd.Timestamp(0)) / pd.Timedelta(days=1)


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


NUMBER_FORMS = [
    lambda v: f" {v:.2f} ",
    lambda v: f"{v:+,.2f}",
    lambda v: f"{v:.2f}".replace(".", ","),
    lambda v: swapped(f"{v:,.2f} €"),
    lambda v: f"{v:,.2f}".replace(",", "'"),
    lambda v: f"{v:,.2f}".replace(",", "\u202f").replace(".", ","),
    lambda v: f"{v:.2f}".replace("-", "\u2212"),
    lambda v: f"${v:,.2f}",
    lambda v: f"{'-' * (v < 0)}${abs(v):,.2f}",
    lambda v: f"(${-v:,.2f})" if v < 0 else f"${v:,.2f}",
    lambda v: f"{abs(v):.2f}{'-' * (v < 0)}",
    lambda v: f"USD {v:.2f}",
    lambda v: f"{v:.2f} kg",
    lambda v: f"{v:.2f}mg/m²",
    lambda v: f"{v:.2f}万元",
    lambda v: f"{100 * v:.0f}%",
    lambda v: f"{v:.8E}",
    lambda v: "".join(chr(ord(c) + 0xFEE0) for c in f"{v:.2f}"),
    lambda v: Decimal(f"{v:.2f}"),
]


@pytest.mark.parametrize("form", NUMBER_FORMS)
def test_numbers_in_any_form(form, rng):
    values = (rng.normal(size=40) * 10.0 ** rng.integers(0, 7, 40)).round(2)
    cells = [form(v) for v in values.tolist()]
    assert_allclose(read([*cells, "n/a", "", "-", "..", None]), [*values, *[NAN] * 5])
    for cell, value in zip(cells, values, strict=True):
        assert read(cells, [cell]) == pytest.approx(value)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,123"], [1.234, 0.123]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["$1,340", "$2,000"], [1340, 2000]),
        (["1 day", "2 days", "0"], [1, 2, 0]),
        (["1 yr", "2 yrs"], [1, 2]),
        (["1 inch", "2 inches"], [1, 2]),
        (["1970-01-01T06", "1970-01-01 12:00:00+00", "1970-W02"], [0.25, 0.5, 4]),
        ([" TRUE", "False"], [1, 0]),
        ([1.5, "2,5", True], [1.5, 2.5, 1]),
        (["06:00", "6:00 PM", time(12)], [0.25, 0.75, 0.5]),
    ],
)
def test_all_the_cells_settle_a_number(cells, expected):
    assert_allclose(read(cells), expected)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y"),
        *("%m/%d/%y", "%d-%b-%y", "%B %d, %Y", "%A, %d %B %Y", "%Y%m%d"),
        *("%Y年%m月%d日", "%y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M"),
        *("%m/%d/%Y %I:%M:%S %p", "%Y年%m月%d日%H时%M分", "%Y-%m-%d %H:%M:%S.%f+00:00"),
    ],
)
def test_dates_in_any_form(form, rng):
    moments = pd.Timestamp("2019") + pd.to_timedelta(
        rng.integers(10**6, size=40), "min"
    )
    moments = moments if "%M" in form else moments.floor("D")
    cells = list(moments.strftime(form))
    assert_allclose(read([*cells, "n/a"]), [*days(moments), NAN], rtol=1e-12)
    assert_allclose([read(cells, [c])[0] for c in cells[:9]], days(moments)[:9], 1e-12)
    assert_allclose(read(cells, moments), days(moments), rtol=1e-12)


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-01", "2021-04"],
        ["01/2021", "4/2021"],
        ["Jan-21", "Apr-21"],
        ["January 2021", "April 2021"],
        ["2021Q1", "2021-Q2"],
        ["2021M01", "2021M04"],
        ["Q1 2021", "2Q2021"],
        ["2021年1月", "二〇二一年四月"],
        ["2021年第一季度", "2021年2季度"],
        ["01.01.2021", "01.04.2021"],
        [20210101, 20210401],
        [date(2021, 1, 1), "1st Apr 2021"],
        pd.PeriodIndex(["2021Q1", "2021Q2"], freq="Q"),
    ],
)
def test_months_and_quarters(cells):
    assert_array_equal(read(cells), days(["2021-01-01", "2021-04-01"]))


@pytest.mark.parametrize(
    "cells",
    [
        ["2010-11", "2011-12"],
        ["2010/11", "2011/12"],
        ["2010-2011", "2011-2012"],
        ["FY2010", "FY11"],
        ["01/01/2010", "01/01/2011"],
    ],
)
def test_years(cells):
    assert_array_equal(read(cells), days(["2010-01-01", "2011-01-01"]))


MEASURED = [f"{k}.5" for k in range(20)]
DATED = [f"2021-03-{k}" for k in range(10, 30)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "12", "2,500"], "row 0: '1,234' is ambiguous.*thousands="),
        (["01/01/2005", "01/02/2005"], "row 1: '01/02/2005' is ambig.*to_datetime"),
        (["15-03-21", "16-03-21"], "row 0: '15-03-21' is ambiguous"),
        (["13/02/2005", "14/02/2005", "15/02/2005", "02/13/2005"], "row 3.*no date"),
        (["05-Mar-71", "05-Mar-55"], "row 1.*century"),
        (["5 kg", "6 kg", "500 g"], "row 2: '500 g' has another unit.*one unit"),
        (["1:02:10", "59:30"], "row 1: '59:30' is ambiguous"),
        ([f"{v} ± 0.3" for v in MEASURED], "row 0.*looks like a number"),
        ([*MEASURED, "10³"], "row 20: '10³' is no number"),
        (["5%", "6%", "0.5"], "row 2.*another unit"),
        (["1.5", "2.5", "3,5"], "row 2: '3,5'.*decimal mark"),
        ([*MEASURED, "<0.1"], "row 20: '<0.1' is no number"),
        ([*MEASURED, "inf"], "row 20.*infinity"),
        ([*DATED, "today"], "row 20: 'today' is no date"),
        ([f"05-{k}" for k in range(10, 30)], "row 0: '05-10'.*categorical"),
    ],
)
def test_doubt_is_refused(cells, message):
    with pytest.raises(ValueError, match=f"X column 'x', {message}"):
        read(cells)


@pytest.mark.parametrize(
    ("cells", "later"),
    [
        (DATED, ["05/03/2021"]),
        (DATED, [18691.0]),
        (["13/02/2005", "14/02/2005"], ["02/13/2005"]),
        (["2010-11", "2012-13"], ["2012-05"]),
        (MEASURED, ["soon"]),
        (MEASURED, ["3 kg"]),
        ([1.5, 2.5], ["1,234"]),
        (["5%", "6%"], [5.0]),
    ],
)
def test_later_cells_must_fit(cells, later):
    with pytest.raises(ValueError, match="X column 'x', row 0"):
        read(cells, later)


def test_a_row_is_named_as_in_the_whole_table():
    X = frame([*MEASURED, "lost"])[5:]
    with pytest.raises(ValueError, match="row 20: 'lost'"):
        learn(X).read(read_columns(X))


ROWS = np.arange(30)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        *[
            (name, ROWS[::-1], "ignored: row number")
            for name in ("Unnamed: 0", "id", "No.", "序号", "PassengerId", "Sample no")
        ],
        *[(name, ROWS, "number") for name in ("dose", "NO", "acid", "price index", 0)],
        ("Unnamed: 0", 1990 + ROWS, "number"),
        ("Unnamed: 0", DATED, "date"),
        ("Index", 100 + 3 * ROWS, "number"),
        ("obs", np.where(ROWS == 3, NAN, ROWS), "number"),
        ("x", ["5-", "5", "4", "4-"] * 5, "label"),
        ("id", ROWS // 2, "number"),
        ("id", ROWS / 7, "number"),
        ("id", pd.Categorical(ROWS), "label"),
        ("x", [f"S-{k}" for k in ROWS], "ignored: ID"),
        ("x", [f"S-{k // 3}" for k in ROWS], "label"),
        ("x", list("abcdefgh"), "label"),
        (
            "x",
            ["it was a bit late", "no one came to the door", None],
            "ignored: free text",
        ),
        ("x", [None, None], "ignored: empty"),
        ("x", ["+", "-", "0"] * 4, "label"),
        ("x", ["1", "2", "3", "4+"] * 5, "label"),
        ("x", ["1A", "1B", "2A"] * 5, "label"),
        ("x", ["05-09", "10-14"] * 5, "label"),
        ("x", ["today", "now"] * 5, "label"),
        ("x", 2**60 + ROWS // 3, "label"),
    ],
)
def test_what_a_column_is(name, cells, expected):
    assert taken_for(cells, name) == expected


def test_a_sole_column_is_kept():
    assert learn(pd.DataFrame({"id": ROWS})).kinds[0].description == "number"


def test_huge_integers_stay_apart():
    cells = pd.array([2**60, 2**60 + 1, None] * 2, "Int64")
    assert_array_equal(read(cells), [1, 2, 0] * 2)


@pytest.mark.parametrize(
    "levels",
    [
        ("1", "2", "5+"),
        ("8GB", "16GB", "1TB"),
        ("8:00", "12:00", "overnight"),
        (*DATED[:2], "unknown"),
    ],
)
def test_a_rare_level_that_a_fold_lacks(levels):
    assert taken_for(levels * 5) == "label"
    assert_array_equal(np.isnan(read(levels[:2] * 5, levels)), [False, False, True])


def test_labels_that_a_later_file_types_as_numbers():
    assert_array_equal(read(["01", "02", "X"] * 3, [2, 1, 3]), [1, 0, -1])
    assert_array_equal(read(["False", "True", "unknown"] * 3, [True, False]), [1, 0])


def test_arrow_categories_in_pandas():
    X = pd.DataFrame({"x": pd.Categorical(["a", "b"], ["b", "a"], ordered=True)})
    X = pa.table(X).to_pandas(types_mapper=pd.ArrowDtype)
    assert_array_equal(learn(X).read(read_columns(X)), [[1], [0]])


def test_spellings():
    sexes = ["Male"] * 8 + ["Female"] * 8 + ["male", " Female "]
    assert_array_equal(read(sexes)[-3:], [0, 1, 0])
    assert_array_equal(
        read(sexes, ["MALE ", "\uff2dale", "other", ""]), [1, 1, -1, NAN]
    )
    genotypes = ["AA"] * 30 + ["Aa"] * 6 + ["aa"]
    assert_array_equal(read(genotypes, ["AA", "Aa", "aa ", "aA"]), [0, 1, 2, -1])
    assert_array_equal(read(["mW", "MW"] * 4, ["MW", "mW"]), [0, 1])


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.convert_dtypes(),
        lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype),
        lambda X: X.astype(object),
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
        pl.from_pandas,
        pa.table,
    ],
)
def test_every_library_reads_alike(convert):
    X = pd.DataFrame(
        {
            "number": [1.5, None, 3],
            "count": [1, 2, 3],
            "flag": [True, None, False],
            "label": ["b", "a", None],
            "price": ["$1,340.00", None, "$2.50"],
            "day": pd.to_datetime(["1970-01-02", None, "1970-01-04"]),
            "wait": pd.to_timedelta([12, None, 48], "h"),
        }
    )
    expected = [
        [1.5, 1, 1, 2, 1340, 1, 0.5],
        [NAN, 2, NAN, 1, NAN, NAN, NAN],
        [3, 3, 0, 0, 2.5, 3, 2],
    ]
    assert_array_equal(learn(convert(X)).read(read_columns(convert(X))), expected)


def test_an_order_in_every_library():
    order, cells = ["low", "mid", "high"], ["high", "low", "high"]
    X = pd.DataFrame({"x": pd.Categorical(cells, order, ordered=True)})
    for table in (
        X,
        pa.table(X),
        pl.DataFrame({"x": pl.Series(cells, dtype=pl.Enum(order))}),
    ):
        assert_array_equal(learn(table).read(read_columns(table)), [[2], [0], [2]])
        assert learn(table).read(read_columns(np.array([["mid"]]))) == 1


@pytest.mark.parametrize("convert", [frame, lambda cells: [[c, 1] for c in cells]])
def test_a_long_cell_takes_no_room_in_the_others(convert):
    X = convert(["9" * 10**6] + ["a", "b"] * 500)
    tracemalloc.start()
    learn(X).read(read_columns(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
