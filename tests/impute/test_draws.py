"""Multiple imputation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from sklearn_smallsample import KPCAImputer, pool_estimates


def draws(X, n_draws=100, train=None, **options):
    imputer = KPCAImputer(**options).fit(X if train is None else train)
    return np.array(imputer.draw(X, n_draws, random_state=0))


def test_identical_rows_get_their_own_draws_and_share_the_parameters(rng):
    column = np.r_[rng.normal(size=60), np.full(140, np.nan)]
    tables = draws(column[:, None], 200)[:, :, 0]
    assert tables[:, 60:].std(axis=1).mean() == pytest.approx(
        column[:60].std(), rel=0.15
    )
    pooled = pool_estimates(tables.mean(axis=1), tables.var(axis=1, ddof=1) / 200)
    assert pooled.standard_error == pytest.approx(stats.sem(column[:60]), rel=0.15)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_run_is_drawn_as_a_brownian_bridge(is_new, rng):
    table = np.c_[np.arange(300), rng.normal(size=300).cumsum()]
    table[251:270, 1] = np.nan
    paths = draws(table[250:271], 300, table[:200] if is_new else table)[:, :, 1]
    assert np.diff(paths).std() == pytest.approx(1, rel=0.25)
    assert paths[:, 10].std() == pytest.approx(np.sqrt(10 * 10 / 20), rel=0.3)


def test_columns_that_move_together_are_drawn_together(rng):
    common = rng.normal(size=(120, 1)).cumsum(axis=0)
    table = np.c_[np.arange(120), common + rng.normal(0, 0.05, (120, 5))]
    table[51:60, 1:] = np.nan
    middle = draws(table)[:, 55, 1:]
    assert np.corrcoef(middle.T).min() > 0.9
    assert middle.std(axis=0) == pytest.approx(np.sqrt(5 * 5 / 10), rel=0.35)


def test_a_pooled_slope_is_unbiased_and_covered(rng):
    shifts, covered = [], []
    for _ in range(25):
        x = rng.normal(size=80)
        y = x + rng.normal(size=80)
        table = np.c_[np.where(rng.random(80) < 0.6 * stats.norm.cdf(y), np.nan, x), y]
        fits = [stats.linregress(*each.T) for each in draws(table, 10)]
        pooled = pool_estimates(
            [f.slope for f in fits], [f.stderr**2 for f in fits], 78
        )
        shifts.append(pooled.estimate - stats.linregress(x, y).slope)
        covered.append(pooled.low < 1 < pooled.high)
    assert abs(np.mean(shifts)) < 0.05
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize("method", ["auto", "increments"])
def test_seeds(method, rng):
    table = np.c_[np.arange(12), rng.normal(size=12)]
    table[[3, 4], 1] = np.nan
    imputer = KPCAImputer(method=method, sample_posterior=True, random_state=1).fit(
        table
    )
    assert_array_equal(imputer.transform(table), imputer.draw(table, 1, 1)[0])
    assert_array_equal(imputer.draw(table, 3), imputer.draw(table, 3, 1))
    assert_array_equal(np.ptp(imputer.draw(table), axis=0) > 0, np.isnan(table))
    assert len(np.unique(imputer.transform(table[[3, 3, 3]])[:, 1])) == 3
    with pytest.raises(ValueError, match="n_draws"):
        imputer.draw(table, 0)


def test_pooling_follows_barnard_and_rubin(rng):
    estimates, variances = rng.normal(size=(5, 3)), rng.uniform(1, 2, (5, 3))
    within, between = variances.mean(axis=0), estimates.var(axis=0, ddof=1)
    ratio = 1.2 * between / within
    large = 4 * (1 + 1 / ratio) ** 2
    observed = 31 / 33 * 30 / (1 + ratio)
    for complete, df in (None, large), (30, large * observed / (large + observed)):
        pooled = pool_estimates(estimates, variances, complete, 0.9)
        error = np.sqrt(within + 1.2 * between)
        assert_allclose([pooled.df, pooled.standard_error], [df, error])
        interval = stats.t.interval(0.9, df, estimates.mean(axis=0), error)
        assert_allclose([pooled.low, pooled.high], interval)
        assert_allclose(
            pooled.missing_information, (ratio + 2 / (df + 3)) / (ratio + 1)
        )
    one = pool_estimates(estimates[:, 0], variances[:, 0], 30, 0.9)
    assert one == pytest.approx([field[0] for field in pooled])


def test_pooling_at_the_extremes():
    assert pool_estimates([1, 2, 3], [0, 0, 0], 10).high == np.inf
    pooled = pool_estimates([0.1] * 3, [4.0] * 3)
    assert (pooled.df, pooled.missing_information) == (np.inf, 0)
    assert pooled.high == pytest.approx(0.1 + 2 * stats.norm.ppf(0.975))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], [1]), "at least 2 draws"),
        (([1, 2], [[1], [1]]), "shape"),
        (([1, 2], [1, -1]), "negative"),
        (([1, np.nan], [1, 1]), "estimates contains NaN"),
        (([1, 2], [1, 1], 0), "df_complete"),
        (([1, 2], [1, 1], None, 95), "confidence_level"),
    ],
)
def test_pooling_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        pool_estimates(*arguments)
