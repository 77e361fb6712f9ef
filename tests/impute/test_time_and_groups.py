"""What the imputer makes of a time axis and of groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_smallsample import KPCAImputer


def panel(series):
    """Return columns of group, time and value, from one row of values per group."""
    return np.c_[np.indices(series.shape).reshape(2, -1).T, series.ravel()]


@pytest.mark.parametrize("unit", [1 / 12, 86400])
def test_unit_of_time_does_not_matter(unit, rng):
    table = np.c_[np.arange(30), rng.normal(size=(30, 2)).cumsum(axis=0)]
    table[[4, 15, 16, 29], [1, 2, 2, 1]] = np.nan
    expected = KPCAImputer(time=0).fit_transform(table)
    found = KPCAImputer(time=0).fit_transform(table * [unit, 1, 1])
    assert_allclose(found[:, 1:], expected[:, 1:], atol=1e-3)


def test_years_are_detected_in_a_training_fold(rng):
    years = np.delete(np.arange(1990, 2020), [3, 4, 11, 17, 22, 28])
    assert KPCAImputer().fit(np.c_[rng.normal(size=24), years]).time_ == 1


def test_a_rating_is_not_taken_for_time(rng):
    table = np.c_[np.arange(30) % 5 + 1, rng.normal(size=30)]
    assert KPCAImputer().fit(table).time_ is None


def test_positions_may_count_from_the_end(rng):
    table = panel(rng.normal(size=(3, 10)).cumsum(axis=1))[:, ::-1]
    table[[4, 15], 0] = np.nan
    expected = KPCAImputer(time=1, group=2).fit_transform(table)
    assert_allclose(KPCAImputer(time=-2, group=-1).fit_transform(table), expected)


def test_a_region_borrows_the_shocks_that_all_regions_share(rng):
    common = rng.normal(size=20).cumsum()
    truth = panel(common + rng.normal(0, 5, (5, 1)) + rng.normal(0, 0.05, (5, 20)))
    table, gaps = truth.copy(), np.r_[5:11, 32:38, 56:60]
    table[gaps, 2] = np.nan
    filled = KPCAImputer(group=0, time=1).fit_transform(table)
    assert np.abs(filled - truth)[gaps, 2].mean() < 0.2


def test_groups_have_their_own_levels_without_a_time_axis(rng):
    groups, levels = np.arange(60) % 4, np.array([3, -8, 12, 0])
    table = np.c_[groups, levels[groups] + 0.3 * rng.normal(size=60)]
    table[:4, 1] = np.nan
    filled = KPCAImputer(group=0, time=None).fit_transform(table)
    assert_allclose(filled[:4, 1], levels, atol=1)


def test_interpolation_error_is_that_of_lines_within_each_region(rng):
    table = panel(rng.normal(size=(2, 60)).cumsum(axis=1) + np.array([[0], [100]]))
    errors = KPCAImputer(group=0, time=1).fit(table).errors_
    # A step of a unit random walk misses its neighbours' mean with variance 1 / 2.
    assert errors["interpolation_error"][0] == pytest.approx(np.pi**-0.5, rel=0.4)


def test_increments_start_from_the_years_of_the_same_region(rng):
    levels = np.array([[0], [100], [200]])
    truth = panel(levels + np.arange(10) + rng.normal(0, 0.1, (3, 10)))
    table = truth.copy()
    table[[4, 16, 22], 2] = np.nan
    imputer = KPCAImputer(method="increments", group=0, time=1, random_state=0)
    assert_allclose(imputer.fit_transform(table), truth, atol=2)


@pytest.mark.parametrize(
    "name", ["id", "Unnamed: 0", "dose", "temperature", "overtime"]
)
def test_an_even_column_needs_a_name_of_time(name, rng):
    frame = pd.DataFrame({name: np.arange(20) * 5, "v": rng.normal(size=20)})
    assert KPCAImputer().fit(frame).time_ is None
    assert KPCAImputer().fit(frame.set_index(name)).time_ is None


@pytest.mark.parametrize(
    ("name", "is_time"),
    [
        ("year", True),
        ("Fiscal Year", True),
        ("年份", True),
        ("year_built", False),
        ("time", False),
    ],
)
def test_an_uneven_column_needs_the_name_of_a_year(name, is_time, rng):
    years = [1953, 1964, 1982, 1990, 2000, 2005, 2010, 2020]
    frame = pd.DataFrame({"dose": range(8), name: years, "v": rng.normal(size=8)})
    assert KPCAImputer().fit(frame).time_ == (name if is_time else None)


def test_a_growth_rate_is_filled_from_the_year_before(rng):
    level = 100 + rng.normal(size=41).cumsum()
    truth = np.c_[np.arange(40), level[1:], np.diff(level)]
    table = truth.copy()
    table[10:30:3, 2] = np.nan
    assert_allclose(KPCAImputer().fit_transform(table), truth, atol=0.05)


def test_a_long_table_is_filled_as_well_as_theory_allows(rng):
    common, own = rng.normal(size=(2, 6000, 1)).cumsum(axis=1)
    truth = np.c_[np.arange(6000), common, common + 0.2 * own]
    table = truth.copy()
    table[5::10, 2] = np.nan
    misses = (KPCAImputer().fit_transform(table) - truth)[5::10, 2]
    assert misses.std() == pytest.approx(0.2 * np.sqrt(0.5), rel=0.1)


def test_new_groups_are_not_drawn_as_one(rng):
    table = panel(rng.normal(0, 20, (8, 1)) + rng.normal(size=(8, 10)))
    imputer = KPCAImputer(group=0, time=1).fit(table[:60])
    new = table[60:].copy()
    new[[5, 15], 2] = np.nan
    assert_allclose(np.mean(imputer.draw(new, 20, 0), axis=0), table[60:], atol=4)
