"""What earlier releases stored opens whole, and gives the answers it gave then."""

import io
import lzma
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.utils.metadata_routing import get_routing_for_object

import sklearn_smallsample as small

from .cases import FIXTURES, METHODS, answers, cases, fitted, numbers, plain

RELEASES = {
    path.name: pickle.loads(lzma.decompress(path.read_bytes()))
    for path in sorted(FIXTURES.glob("cases-*.pickle.xz"))
}
STORED = [
    (release, case) for release in RELEASES for case in RELEASES[release]["models"]
]
CASES = cases()
FIRST = "cases-0.1.0.pickle.xz"
EXACT = "predict", "predict_proba", "transform", "loo_residuals_", "transform_interval"
every_release = pytest.mark.parametrize("release", RELEASES)


def opened(record, how):
    stored = record[how]
    return joblib.load(io.BytesIO(stored)) if how == "joblib" else pickle.loads(stored)


def error(method, values, table):
    """Return how far an answer is from the truth: by RMSE, or by interval score."""
    truth = table.y if method.startswith("cv_") else table.truth
    if "proba" in method or "predict_set" in method:
        truth = np.eye(values.shape[1])[truth]
    if truth is None:  # An imputer's truth is its table without the gaps.
        truth = plain(table.new)
        values = values[..., : truth.shape[1]]
    if "interval" not in method:
        return np.sqrt(np.mean((values - truth) ** 2))
    low, high = values if "transform" in method else np.moveaxis(values, 1, 0)
    return np.mean(high - low + 20 * np.abs(truth - np.clip(truth, low, high)))


def assert_answers_as_before(found, recorded, table):
    for method, before in recorded.items():
        if method in EXACT:
            assert_allclose(found[method], before, rtol=1e-6, atol=1e-6, err_msg=method)
        elif method != "errors_" and (method != "transform, gaps" or table.y is None):
            # Fills may move, but not for the worse. Errors on so few rows are noisy.
            slack = 1.05 if method == "predict, gaps" else 1.15
            assert error(method, found[method], table) <= slack * error(
                method, before, table
            ), method


@pytest.mark.parametrize(("release", "case"), STORED)
def test_answers(release, case):
    record, table = RELEASES[release]["models"][case], CASES[case][1]
    methods = [method for method in METHODS if method in record["answers"]]
    found = answers(model := opened(record, "fresh"), table, methods)
    assert_answers_as_before(found, record["answers"], table)
    renamed = {"coef_": "term_coef_"} if case.startswith("pursuit") else {}
    assert all(hasattr(model, renamed.get(k, k)) for k in record["attributes"])
    # One that had been used, or is stored again, is the same model.
    for twin in opened(record, "used"), opened(record, "joblib"), model:
        again = answers(pickle.loads(pickle.dumps(twin)), table, methods)
        for method, expected in found.items():
            assert_allclose(again[method], expected, atol=1e-8, err_msg=method)


@pytest.mark.parametrize(("release", "case"), STORED)
def test_unfitted_estimators_fit_like_new_ones(release, case):
    new, table = CASES[case]
    old = pickle.loads(RELEASES[release]["unfitted"][case])
    assert set(vars(old)) == set(vars(clone(new)))
    method = "predict" if hasattr(new, "predict") else "transform"
    found, expected = (getattr(fitted(m, table), method)(table.new) for m in (old, new))
    assert np.array_equal(found, expected)


@every_release
@pytest.mark.parametrize(
    "case", [k for k in CASES if k.startswith(("lssvr", "percent"))]
)
def test_intervals_are_those_of_a_new_fit(release, case):
    old, (new, table) = opened(RELEASES[release]["models"][case], "used"), CASES[case]
    found, expected = (m.predict_interval(table.new) for m in (old, fitted(new, table)))
    is_moved = "ratings" in case or "precomputed" in case or getattr(new, "ard", False)
    tolerance = 0.1 if is_moved else 1e-4
    assert np.abs(found - expected).mean() < tolerance * np.ptp(expected, axis=1).mean()


@pytest.mark.parametrize("case", [k for k in CASES if k.startswith("imputer")])
def test_first_imputers_are_refitted(case):
    record = RELEASES[FIRST]["models"][case]
    old, (new, table) = opened(record, "used"), CASES[case]
    found, expected = answers(old, table), answers(fitted(new, table), table)
    if new.method == "increments":
        expected = record["answers"]
    for method, values in expected.items():
        assert_allclose(found[method], values, rtol=1e-6, err_msg=method)
    assert old.identities_ == new.identities_


def test_first_pursuits_ask_for_a_refit_before_an_interval():
    model = opened(RELEASES[FIRST]["models"]["pursuit"], "fresh")
    X, y, new, *_ = numbers()
    assert model.feature_importances_.argmin() == 2
    with pytest.raises(ValueError, match="Fit it again"):
        model.predict_interval(new)
    assert model.fit(X, y).predict_interval(new).shape == (200, 2)


@every_release
def test_partial_fit_continues(release):
    for case in "percent, log", "descent":
        new, table = CASES[case]
        old = opened(RELEASES[release]["models"][case], "used")
        for model in old, (new := fitted(clone(new), table)):
            model.partial_fit(table.new[:9], table.truth[:9])
        # A descent of 0.1.0 kept no products of its columns, so it takes them for 0.
        slack = 0.15 * (case == "descent" and release == FIRST)
        assert_allclose(old.coef_, new.coef_, 1e-4, slack)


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


@pytest.mark.parametrize("release", sorted(RELEASES.keys() - {FIRST}))
def test_explanation_and_suggestions(release):
    stored, text, effect = RELEASES[release]["explanation"]
    found = pickle.loads(stored).explanation
    assert str(found) == text
    assert_allclose(found.effect("site").effect, effect, atol=1e-6)
    stored, text = RELEASES[release]["suggestions"]
    assert str(pickle.loads(stored)) == text


def test_plain_arrays_of_the_first_release():
    records = pickle.loads((FIXTURES / "release-0.1.0.pickle").read_bytes())
    for stored, X, expected in records:
        method = "predict" if "predict" in expected else "transform"
        found, before = (
            getattr(model := pickle.loads(stored), method)(X),
            expected[method],
        )
        if method == "transform" and model.method == "auto":
            before = clone(model).fit_transform(X)  # It is refitted as it loads.
        is_filled = (X != X).any(axis=1) & (method == "predict")
        assert_allclose(found[~is_filled], before[~is_filled], rtol=1e-6)
        assert_allclose(found[is_filled], before[is_filled], rtol=0.02)


@every_release
@pytest.mark.parametrize("case", ["automatic, mixed and complete", "lssvr"])
def test_stored_models_explain_and_suggest(release, case):
    old, (new, table) = opened(RELEASES[release]["models"][case], "used"), CASES[case]
    found, expected = (
        small.suggest(m, table.new, 2) for m in (old, fitted(new, table))
    )
    assert_allclose(found.positions, expected.positions)
    assert_allclose(found.prediction, expected.prediction, rtol=1e-2)
    effect = small.explain(old).effect(0).effect
    assert (effect[-1] - effect[0]) / np.ptp(np.array(table.X)[:, 0]) > 0.3


@pytest.mark.parametrize("position", [0, 1], ids=["descent with a bar", "lssvr"])
def test_requests_and_progress_bars_of_the_first_release(position):
    # Stored under scikit-learn 1.9.1, with the weights of fit requested as "share".
    X, y, models = pickle.loads((FIXTURES / "attachments-0.1.0.pickle").read_bytes())
    stored, expected = models[position]
    assert_allclose((model := pickle.loads(stored)).predict(X), expected)
    with config_context(enable_metadata_routing=True):
        routing = get_routing_for_object(twin := clone(model))
        assert_allclose(twin.fit(X, y).predict(X), expected, rtol=1e-3)
    asked = routing.consumes("fit", ["groups", "share", "sample_weight"])
    assert asked == ({"share", "groups"} if position else {"share"})
    assert not routing.consumes("score", ["sample_weight"])


def test_requests_inside_a_search_of_the_first_release():
    # Likewise, with requests for weights on its scorer and on a pipeline's steps.
    X, y, models = pickle.loads((FIXTURES / "attachments-0.1.0.pickle").read_bytes())
    search, expected, weights = pickle.loads(models[2][0]), models[2][1], y**9
    with config_context(enable_metadata_routing=True):
        score = search.score(X, y, sample_weight=weights)
        refitted = clone(search).fit(X, y, sample_weight=weights).best_estimator_
    assert score == pytest.approx(r2_score(y, expected, sample_weight=weights))
    assert_allclose(refitted[0].mean_, X.mean(axis=0))  # It had declined the weights.
