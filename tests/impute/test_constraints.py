"""Identities and bounds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from sklearn_smallsample import KPCAImputer
from sklearn_smallsample._impute.constraints import Identities
from sklearn_smallsample._impute.estimate import Estimate


def growing(rng, n, p):
    return 100 * np.exp(rng.normal(0.05, 0.08, (n, p)).cumsum(axis=0) + rng.random(p))


def frame_of(**columns):
    n = len(next(iter(columns.values())))
    return pd.DataFrame(columns, pd.RangeIndex(1990, 1990 + n, name="year"))


def completions(imputer, frame):
    imputer.set_output(transform="pandas").fit(frame)
    return [imputer.transform(frame), *imputer.draw(frame, 5, random_state=0)]


@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_parts_keep_their_total(decimals, rng):
    a, b, c, other = growing(rng, 24, 4).T
    frame = frame_of(a=a, other=other, total=a + b + c, b=b, c=c).round(decimals)
    frame.loc[2000:2003, ["a", "b"]] = frame.loc[2010, ["total", "c"]] = np.nan
    tables = completions(imputer := KPCAImputer(), frame)
    assert imputer.identities_ == [({"a": 1, "total": -1, "b": 1, "c": 1}, 0)]
    for table in tables:
        miss = table.eval("a + b + c - total")[frame.isna().any(axis=1)]
        assert_allclose(miss, 0, atol=1e-8)
    assert np.std([table.loc[2001, "a"] for table in tables[1:]]) > 0.1


def test_a_balance_may_turn_negative(rng):
    imports, balance = growing(rng, 20, 1)[:, 0], rng.uniform(5, 40, 20)
    balance[12] = -30
    frame = frame_of(exports=imports + balance, imports=imports, balance=balance)
    frame.loc[2002, "balance"] = np.nan
    tables = completions(imputer := KPCAImputer(), frame)
    for table in *tables, *imputer.transform_interval(frame):
        assert table.loc[2002, "balance"] == pytest.approx(-30)
    for table in completions(KPCAImputer(min_value={"balance": -5}), frame):
        assert table.loc[2002, "balance"] == -5


def test_rounded_shares_stay_within_their_sum(rng):
    parts = growing(rng, 30, 5)
    shares = (100 * parts / parts.sum(axis=1, keepdims=True)).round(1)
    frame = frame_of(**dict(zip("abcde", shares.T, strict=True)))
    frame.loc[2012:, ["a", "b"]] = np.nan
    tables = completions(imputer := KPCAImputer(), frame)
    assert imputer.identities_ == [(dict.fromkeys("abcde", 1), 100)]
    for table in tables:
        assert_allclose(table.loc[2012:].sum(axis=1), 100)
        assert (table >= 0).all(axis=None)
    upper = imputer.transform_interval(frame, 0.99)[1].loc[2012:]
    assert (upper["a"] + upper[["c", "d", "e"]].sum(axis=1)).max() < 100.5


def test_other_coefficients_and_nested_totals(rng):
    a, b, c, celsius = growing(rng, 40, 4).T
    frame = frame_of(
        a=a, b=b, ab=a + b, c=c, abc=a + b + c, C=celsius, F=1.8 * celsius + 32
    )
    gappy = frame.copy()
    gappy.loc[2005, ["a", "ab", "F"]] = np.nan
    imputer = KPCAImputer().fit(gappy)
    assert len(imputer.identities_) == 3
    assert_allclose(imputer.transform(gappy), frame, rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("smoothness", "size"), [(0, 100), (1, 100), (2, 3), (2, 100)])
def test_a_wide_short_table_has_no_chance_identities(seed, smoothness, size):
    X = np.random.default_rng(seed).normal(size=(14, 30))
    for _ in range(smoothness):
        X = (X + 1).cumsum(axis=0)
    assert KPCAImputer().fit((size * X / X.std(axis=0)).round(1)).identities_ == []


def test_a_total_is_found_in_a_wide_short_table(rng):
    X = growing(rng, 16, 40)
    X[:, 7] = X[:, [2, 20, 33]].sum(axis=1)
    X[rng.random(X.shape) < 0.05] = np.nan
    assert KPCAImputer().fit(X.round(1)).identities_ == [
        ({2: 1, 7: -1, 20: 1, 33: 1}, 0)
    ]


def test_a_near_total_is_no_identity(rng):
    a, b = growing(rng, 30, 2).T
    frame = frame_of(a=a, b=b, total=a + b + rng.normal(0, 0.5, 30)).round(1)
    assert KPCAImputer().fit(frame).identities_ == []


@pytest.mark.parametrize(
    ("hidden", "std"), [([0, 1], 0.5**0.5), ([0, 2], 1), ([0, 3], 1)]
)
def test_uncertainty_under_identities_is_that_of_the_theory(hidden, std, rng):
    a, b = 10 + rng.normal(size=(2, 300))
    truth = np.c_[a, b, a + b, 100 - a][:, [0, 3] if 3 in hidden else [0, 1, 2]]
    table = truth.copy()
    table[:100, [0, 1] if 3 in hidden else hidden] = np.nan
    imputer = KPCAImputer(time=None).fit(table)
    draws = np.array(imputer.draw(table, 30, 0))[:, :100, 0]
    assert draws.std(axis=0).mean() == pytest.approx(std, rel=0.15)
    lower, upper = imputer.transform_interval(table)
    assert ((lower <= truth) & (truth <= upper))[:100, 0].mean() > 0.75


def test_a_pause_that_another_column_shares_is_no_ceiling(rng):
    index = np.r_[np.linspace(60, 94, 15), 100, 100, 100, 100, 102, 104, 106]
    frame = frame_of(index=index, sales=7 * index + rng.normal(0, 0.3, 22))
    frame.iloc[-3:, 0] = np.nan
    assert_allclose(KPCAImputer().fit_transform(frame)[:, 0], index, atol=0.5)


def test_conditioning_is_the_nearest_row_within_bounds():
    A, mean = np.array([[1.0, 1, 1, 0], [0, 1, -1, 1]]), np.array([0.2, 5, 4, 1])
    variance, limits = (
        np.array([4.0, 1, 2, 3]),
        np.array([[0.0], [np.inf]]) * np.ones(4),
    )
    identities = Identities(A, np.array([7.0, 0.5]), np.zeros(2))
    found = identities.condition(Estimate(mean[None], variance[None]), limits[:, None])
    expected = minimize(
        lambda x: np.sum((x - mean) ** 2 / variance),
        mean,
        bounds=limits.T,
        constraints={"type": "eq", "fun": lambda x: A @ x - [7, 0.5]},
        tol=1e-12,
    )
    assert_allclose(found.mean[0], expected.x, atol=1e-5)
    pulls = A * variance
    left = variance - np.diag(pulls.T @ np.linalg.solve(pulls @ A.T, pulls))
    assert_allclose(found.variance[0], left)


@pytest.mark.parametrize(
    "rate",
    [
        np.minimum(60 + 3.0 * np.arange(24), 100),
        (100 / (1 + np.exp(2 - 0.4 * np.arange(24)))).round(2),
    ],
)
def test_a_rate_that_levels_off_has_a_ceiling(rate, rng):
    frame = frame_of(rate=rate, income=growing(rng, 24, 1)[:, 0])
    frame.loc[2009:, "rate"] = np.nan
    tables = completions(imputer := KPCAImputer(), frame)
    for table in *tables, *imputer.transform_interval(frame):
        assert table["rate"].max() <= 100
    assert tables[0]["rate"].iloc[-1] > 98


@pytest.mark.parametrize(
    "values", [70 + 2.0 * np.arange(24), np.repeat([3.0, 4, 5, 6, 7, 8], 4)]
)
def test_no_ceiling_without_a_pile(values):
    frame = frame_of(v=values, twice=values**1.5)
    frame.loc[2006:, "v"] = np.nan
    assert KPCAImputer().fit_transform(frame)[-1, 0] > 1.1 * frame["v"].max()
