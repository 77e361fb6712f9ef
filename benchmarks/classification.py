"""SmallSampleClassifier against six peers, and its sets against MAPIE's."""

import numpy as np
from catboost import CatBoostClassifier
from mapie.classification import CrossConformalClassifier
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.parallel import Parallel, delayed

from sklearn_smallsample import SmallSampleClassifier

from .data import classification_tables, splits
from .measure import cached, peak_bytes, run, seconds, show


def peers(n_features):
    """Return the six peers by name."""
    scaled = {
        "LogisticCV": LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000),
        "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        "GP": GaussianProcessClassifier(ConstantKernel() * RBF(np.sqrt(n_features))),
    }
    return {
        k: make_pipeline(StandardScaler(), model) for k, model in scaled.items()
    } | {
        "RandomForest": RandomForestClassifier(random_state=0),
        "ExtraTrees": ExtraTreesClassifier(random_state=0),
        "CatBoost": CatBoostClassifier(
            verbose=0, thread_count=1, allow_writing_files=False
        ),
    }


def _by_class(values, classes, y):
    """Return a column for every class of the table, also if training lacked it."""
    full = np.zeros((len(values), y.max() + 1))
    full[:, classes] = values
    return full


def _scores(model, X, y):
    """Return the root Brier score, the log loss and the ROC AUC."""
    found = []
    for X_train, y_train, X_test, y_test in splits(X, y, n_seeds=5):
        chances = model.fit(X_train, y_train).predict_proba(X_test)
        chances = _by_class(chances, np.unique(y_train), y)
        truth = np.eye(y.max() + 1)[y_test]
        seen = truth.any(axis=0)
        found.append(
            [
                ((chances - truth) ** 2).sum(axis=1).mean(),
                -np.log((chances * truth).sum(axis=1).clip(1e-4)).mean(),
                roc_auc_score(truth[:, seen], chances[:, seen]),
            ]
        )
    brier, loss, auc = np.mean(found, axis=0)
    return max(np.sqrt(brier), 0.1), loss, auc


@cached
def _peer_scores(name, X, y):
    return _scores(peers(X.shape[1])[name], X, y)


def _all_scores(X, y):
    theirs = {name: _peer_scores(name, X, y) for name in peers(1)}
    return {"ours": _scores(SmallSampleClassifier(), X, y), **theirs}


def _by_table(measure):
    tables = classification_tables()
    found = Parallel(2)(delayed(measure)(*table) for table in tables.values())
    return dict(zip(tables, found, strict=True))


def accuracy(options):
    """root Brier score over the best of six; log loss; ROC AUC"""
    tables, ratios = _by_table(_all_scores), {}
    for table, found in tables.items():
        best = min(scores[0] for name, scores in found.items() if name != "ours")
        ratios[table] = {name: scores[0] / best for name, scores in found.items()}
    show(ratios, gmean, np.median, max)
    for k in 1, 2:
        show(
            {t: {m: s[k] for m, s in row.items()} for t, row in tables.items()}, np.mean
        )


def mapie_sets(X, y, new):
    """Return CV+ sets around logistic regression, with the score 1 - p as in ours."""
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    model = CrossConformalClassifier(model, cv=KFold(10, shuffle=True, random_state=0))
    return model.fit_conformalize(X, y).predict_set(new)[1][..., 0]


def _set_quality(X, y):
    ours, theirs, truths = [], [], []
    for X_train, y_train, X_test, y_test in splits(X, y, n_seeds=5):
        classes, codes = np.unique(y_train, return_inverse=True)
        own = SmallSampleClassifier().fit(X_train, codes).predict_set(X_test)
        ours.append(_by_class(own, classes, y))
        theirs.append(_by_class(mapie_sets(X_train, codes, X_test), classes, y))
        truths.append(y_test)
    truth, row = np.concatenate(truths), {}
    for name, sets in {"ours": np.vstack(ours), "MAPIE": np.vstack(theirs)}.items():
        covered = sets[np.arange(len(truth)), truth]
        by_class = [covered[truth == k].mean() for k in np.argsort(np.bincount(y))]
        row |= {
            f"{name} covers": covered.mean(),
            f"{name} size": sets.sum(axis=1).clip(1).mean(),
            f"{name} rarest": by_class[0],
        }
        if name == "ours":
            print("by class, from the rarest:", np.round(by_class, 2), flush=True)
    return row


def sets(options):
    """90% sets: coverage, size, and the coverage of each class"""
    tables = classification_tables().items()
    show(
        {k: print(k, end=" ") or _set_quality(X, y) for k, (X, y) in tables},
        np.mean,
        min,
    )


def _noise_accuracy(seed, spread, is_grouped):
    rng, sample = np.random.default_rng(seed), np.arange(30).repeat(3)
    X = rng.normal(size=(30, 5))[sample] + spread * rng.normal(size=(90, 5))
    y = (rng.random(30) < 0.5)[sample]
    model = SmallSampleClassifier().fit(X, y, groups=sample if is_grouped else None)
    return np.mean(model.cv_probabilities_.argmax(axis=1) == y)


def noise(options):
    """cross-validated accuracy on 30 samples of 3 rows, with a coin for each sample"""
    settings = {
        "copies": (0, False),
        "replicates": (0.01, False),
        "groups": (0.3, True),
    }
    show(
        {
            name: {"accuracy": np.mean([_noise_accuracy(k, *how) for k in range(30)])}
            for name, how in settings.items()
        },
        None,
    )


def speed(options):
    """seconds and memory on 10 columns and two classes; CatBoost's time over ours"""
    rows, model, peer = {}, SmallSampleClassifier(), peers(10)["CatBoost"]
    new = make_classification(100_000, 10, random_state=1)[0]
    for n in (20, 100, 500, 2000):
        X, y = make_classification(n, 10, n_informative=5, flip_y=0.1, random_state=0)
        rows[n] = {
            "fit": (ours := seconds(model.fit, X, y)),
            "ratio": seconds(peer.fit, X, y) / ours,
            "MB": peak_bytes(model.fit, X, y) / 1e6,
            "1 row": (one := seconds(model.predict_proba, new[:1])),
            "its ratio": seconds(peer.predict_proba, new[:1]) / one,
            "100,000 rows": seconds(model.predict_proba, new),
        }
    show(rows, None)


if __name__ == "__main__":
    run(accuracy=accuracy, sets=sets, noise=noise, speed=speed)
