"""The imputer's draws and bands."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_smallsample import KPCAImputer


def test_increments_draws_vary_as_much_as_the_noise(rng):
    table = np.c_[np.arange(12), 50 + rng.normal(size=12)]
    imputer = KPCAImputer(method="increments", sample_posterior=True, random_state=0)
    imputer.fit(table)
    draws = [
        imputer.set_params(random_state=seed).transform([[5.5, np.nan]])[0, 1]
        for seed in range(40)
    ]
    assert 0.3 < np.std(draws) < 3


def test_draws_do_not_pile_up_on_a_bound(rng):
    table = np.c_[rng.normal(size=200), rng.exponential(size=200)]
    table[60:, 1] = np.nan
    imputer = KPCAImputer(time=None, sample_posterior=True, random_state=0)
    draws = imputer.fit_transform(table)[60:, 1]
    assert draws.min() >= 0
    assert np.mean(draws == 0) < 0.02


def test_bands_cover_at_the_level_asked_for(rng):
    truth = rng.normal(size=(600, 1)) + rng.normal(size=(600, 2))
    imputer, new = KPCAImputer(time=None).fit(truth[:100]), truth[100:]
    for level in 0.5, 0.95:
        lower, upper = imputer.transform_interval(new * [1, np.nan], level)
        covered = ((lower <= new) & (new <= upper))[:, 1].mean()
        assert covered == pytest.approx(level, abs=0.12)


@pytest.mark.parametrize("gaps", [np.s_[-4:], np.s_[6:10]])
def test_bands_hold_at_the_end_and_in_runs_of_short_tables(gaps, rng):
    inside, ratios = [], []
    for _ in range(5):
        steps = rng.standard_t(4, (17, 6)) + rng.normal(size=(17, 1))
        truth = np.c_[
            np.arange(17), (steps + 0.3 * steps.cumsum(axis=0)).cumsum(axis=0)
        ]
        table = truth.copy()
        table[gaps, 1:4] = np.nan
        lower, upper = KPCAImputer().fit(table).transform_interval(table)
        inside.append(((lower <= truth) & (truth <= upper))[gaps, 1:4])
        ratios.append(
            (abs(truth - (lower + upper) / 2) / (upper - lower + 1e-9))[gaps, 1:4]
        )
    assert np.mean(inside) > 0.87
    assert np.mean(ratios) > 0.08  # Exact normal bands would give 0.24.


def test_three_zeros_do_not_make_a_constant(rng):
    table = np.c_[np.arange(30), rng.normal(size=30), np.zeros((30, 2))]
    table[3:, 2] = table[-1, 3] = np.nan
    lower, upper = KPCAImputer().fit(table).transform_interval(table)
    assert_array_equal([lower[-1, 2:], upper[-1, 2:]], [[0, 0], [np.inf, 0]])
