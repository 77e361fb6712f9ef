"""The imputer's draws and bands."""

import numpy as np
import pytest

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
