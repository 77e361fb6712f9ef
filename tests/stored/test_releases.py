"""What earlier releases stored opens whole, and gives the answers it gave then."""

import io
import lzma
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import sklearn_smallsample as small

from .cases import FIXTURES, answers, cases, fitted, numbers

RELEASES = {
    path.name: pickle.loads(lzma.decompress(path.read_bytes()))
    for path in sorted(FIXTURES.glob("cases-*.pickle.xz"))
}
STORED = [
    (release, case) for release in RELEASES for case in RELEASES[release]["models"]
]
CASES = cases()
every_release = pytest.mark.parametrize("release", RELEASES)


def opened(record, how):
    stored = record[how]
    return joblib.load(io.BytesIO(stored)) if how == "joblib" else pickle.loads(stored)


@pytest.mark.parametrize(("release", "case"), STORED)
def test_answers(release, case):
    record, table = RELEASES[release]["models"][case], CASES[case][1]
    found = answers(model := opened(record, "fresh"), table)
    for method, expected in record["answers"].items():
        assert_allclose(found[method], expected, rtol=1e-6, atol=1e-6, err_msg=method)
    assert all(hasattr(model, name) for name in record["attributes"])
    # One that had been used, or is stored again, is the same model.
    for twin in opened(record, "used"), opened(record, "joblib"), model:
        again = answers(pickle.loads(pickle.dumps(twin)), table)
        for method, expected in found.items():
            assert_allclose(again[method], expected, atol=1e-8, err_msg=method)


@pytest.mark.parametrize(("release", "case"), STORED)
def test_unfitted_estimators_fit_like_new_ones(release, case):
    new, table = CASES[case]
    old = pickle.loads(RELEASES[release]["unfitted"][case])
    assert set(vars(old)) == set(vars(new))
    method = "predict" if hasattr(new, "predict") else "transform"
    found, expected = (getattr(fitted(m, table), method)(table.new) for m in (old, new))
    assert np.array_equal(found, expected)


@every_release
def test_partial_fit_continues(release):
    for case in "percent, log", "descent":
        new, table = CASES[case]
        old = opened(RELEASES[release]["models"][case], "used")
        for model in old, (new := fitted(clone(new), table)):
            model.partial_fit(table.new[:9], table.truth[:9])
        assert_allclose(old.coef_, new.coef_, rtol=1e-4)


@every_release
def test_search_keeps_its_results(release):
    search = opened(RELEASES[release]["models"]["search, two metrics"], "fresh")
    X, y = numbers()[2:4]
    assert search.score(X, y) == -small.symmetric_percent_error(y, search.predict(X))
    assert set(search.scorer_) == {"r2", "percent"}
    assert search.cv_results_["rank_test_percent"][search.best_index_] == 1


@every_release
def test_comparison(release):
    stored, text = RELEASES[release]["comparison"]
    assert str(pickle.loads(stored)) == text
    assert str(pickle.loads(RELEASES[release]["display"]).comparison) == text


def test_plain_arrays_of_the_first_release():
    records = pickle.loads((FIXTURES / "release-0.1.0.pickle").read_bytes())
    for stored, X, expected in records:
        for method, values in expected.items():
            assert_allclose(getattr(pickle.loads(stored), method)(X), values, rtol=1e-6)
