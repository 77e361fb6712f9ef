import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata, zscore
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from sklearn_smallsample._blend.members import classifiers, logistic, regressors
from sklearn_smallsample._blend.members.forest import ForestMember
from sklearn_smallsample._blend.members.formula import FormulaMember
from sklearn_smallsample._blend.views import Ranks
from sklearn_smallsample._core.dataset import Dataset
from sklearn_smallsample._core.folds import Folds
from sklearn_smallsample._core.records import from_plain, to_plain


@pytest.fixture
def rows(data):
    return Dataset(data[0], data[1][:, None], np.ones(40))


@pytest.mark.parametrize("name", regressors(40, 0))
def test_every_member_keeps_the_protocol(name, rows, rng):
    member = regressors(40, 0)[name]
    model, held_out, *_ = member.fit(rows, Folds.of(rows))
    assert model.predict(rows.X).shape == (40, 1)
    assert np.std(held_out - rows.Y) < 0.5 * np.std(rows.y)
    assert type(to_plain(model)) is dict
    assert_allclose(from_plain(to_plain(model)).predict(rows.X), model.predict(rows.X))
    shuffled = rows.take(order := rng.permutation(40))
    found = member.fit(shuffled, Folds.of(shuffled)).held_out
    assert_allclose(found, held_out[order], atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", classifiers(Dataset(*[np.eye(2)] * 2, np.ones(2)), 0))
def test_every_classifier_gives_probabilities(name, n_classes, data):
    X, y = data
    Y = np.eye(n_classes)[y.argsort().argsort() * n_classes // 40]
    rows = Dataset(X, Y, np.ones(40))
    model, held_out, *_ = classifiers(rows, 0)[name].fit(rows, Folds.of(rows))
    for found in held_out, from_plain(to_plain(model)).predict(X):
        assert_allclose(found.sum(axis=1), 1)
        assert found.min() > -1e-12 and np.var(found - Y) < 0.7 * np.var(Y)


def test_the_logistic_member_solves_and_holds_out_as_scikit_learn_does(
    rng, monkeypatch
):
    monkeypatch.setattr(logistic, "_LEARNING_STEPS", ())
    monkeypatch.setattr(logistic, "_INTERCEPT_PRECISION", 0.0)
    X = rng.normal(size=(80, 3))
    y = (X[:, 0] + rng.logistic(size=80) > 0.5) * 1.0
    found, peer = (
        fit(logistic.LogisticMember(), X, y),
        LogisticRegression(alpha=3 / 5, tol=1e-9),
    )
    assert_allclose(
        found.model.predict(X)[:, 0], peer.fit(X, y).decision_function(X), atol=1e-5
    )
    refits = cross_val_predict(peer, X, y, cv=LeaveOneOut(), method="decision_function")
    assert_allclose(found.held_out[:, 0], refits, atol=0.05)


def fit(member, X, y, weights=None):
    rows = Dataset(X, y[:, None], np.ones(len(y)) if weights is None else weights)
    return member.fit(rows, Folds.of(rows))


def test_a_forest_predicts_as_its_nodes_say(data):
    forest, X = fit(ForestMember(0), *data).model, np.float32(data[0] + 0.2)

    def leaf(x, node):
        side = int(x[forest.feature[node]] > forest.threshold[node])
        child = forest.children[2 * node + side]
        return forest.value[node] if child == node else leaf(x, child)

    expected = [np.mean([leaf(x, root) for root in forest.roots]) for x in X]
    assert_allclose(forest.predict(X)[:, 0], expected)


@pytest.mark.parametrize("p", [4, 40])
def test_the_trees_are_as_good_as_scikit_learns(p, rng):
    X = rng.normal(size=(800, p))
    y = (X[:, -1] > 0) * X[:, 1] + (X[:, 2] > 0.5)
    ours = fit(ForestMember(0), X[:200], y[:200]).model.predict(X[200:])[:, 0]
    peer = ExtraTreesRegressor(min_samples_split=5, random_state=0)
    theirs = peer.fit(X[:167], y[:167]).predict(X[200:])
    assert np.std(ours - y[200:]) < 1.2 * np.std(theirs - y[200:])


@pytest.mark.parametrize("member", [ForestMember(0), FormulaMember()], ids=repr)
def test_held_out_rows_and_light_rows_have_no_say(member, rng):
    X, y = rng.normal(size=(80, 8)), rng.normal(size=80)
    assert np.corrcoef(fit(member, X, y).held_out[:, 0], y)[0, 1] < 0.25
    is_light = np.arange(80) % 8 == 0
    found = fit(member, X, y + 100 * is_light, np.where(is_light, 1e-9, 1.0)).model
    assert np.median(np.abs(found.predict(X))) < 1


def test_an_exact_formula_is_found_exactly(rng):
    X = rng.uniform(1, 3, (200, 6))
    y = X[:, 0] * X[:, 1] - X[:, 2] ** 2 + X[:, 3]
    model = fit(FormulaMember(), X[:80], y[:80]).model
    assert_allclose(model.predict(X[80:])[:, 0], y[80:], atol=1e-8)


def test_a_formula_picks_a_few_of_many_columns(rng):
    X = rng.normal(size=(200, 300))
    y = X[:, [7, 200]] @ [2, -1] + 0.1 * rng.normal(size=200)
    model = fit(FormulaMember(), X[:40], y[:40]).model
    assert np.std(model.predict(X[40:])[:, 0] - y[40:]) < 0.15


def test_ranks_are_scipys(rng):
    Z = zscore(np.c_[rng.lognormal(size=60).round(1), rng.random(60) < 0.3])
    found = Ranks.of(Z, np.ones(60)).apply(Z)
    assert_allclose(found, (Z + zscore(rankdata(Z, axis=0))) / 2, atol=1e-12)
