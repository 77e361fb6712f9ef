"""Tables without a time axis, whose columns are tied to each other."""

import numpy as np

from sklearn_smallsample import KPCAImputer


def test_many_gaps_in_a_row_are_filled_from_the_relations_among_columns(rng):
    loadings = rng.normal(size=(6, 16))
    truth = rng.normal(size=(160, 6)) @ loadings + 0.01 * rng.normal(size=(160, 16))
    gaps = rng.random((60, 16)).argsort(axis=1) < 7
    imputer = KPCAImputer(time=None).fit(truth[:100])
    filled = imputer.transform(np.where(gaps, np.nan, truth[100:]))
    # Told the loadings, least squares finds a row's factors from its known cells.
    best = [
        np.linalg.lstsq(loadings.T[~gap], row[~gap], rcond=None)[0] @ loadings
        for row, gap in zip(truth[100:], gaps, strict=True)
    ]
    ours, oracle = (
        np.abs(fills - truth[100:])[gaps].mean() for fills in (filled, best)
    )
    assert ours < 3 * oracle
