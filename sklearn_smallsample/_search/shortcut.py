"""Scoring LSSVR candidates on folds that are prepared once."""

import time
from collections import defaultdict
from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from sklearn import get_config
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from .._lssvr import BUILT_IN, LSSVR, input_scaling
from .._numerics import Array
from .._numerics.kernels import RADIAL, Kernel
from .._numerics.machine import solve
from .._numerics.tables import merge_rows, standardise
from .._numerics.threads import blas_threads
from .._sklearn import (
    _MultimetricScorer,
    _num_samples,
    _PassthroughScorer,
    _Scorer,
    validate_parameter_constraints,
)
from .._validation import check_weights, columns, finite_floats

Record = dict[str, Any]  # One fit's outcome, in the form of scikit-learn's searches.
_CACHE_BYTES = 2**30


class _Metric(NamedTuple):
    function: Callable[..., Any]
    sign: int
    options: dict[str, Any]

    def __call__(
        self, targets: list, predictions: Array, weights: Array | None
    ) -> Array:
        """Score predictions of shape (n, n_folds, n_candidates, n_outputs).

        ``targets`` holds each fold's y as the user gave it.
        """
        options = self.options | ({} if weights is None else {"sample_weight": weights})
        shape = predictions.shape
        # scikit-learn's metrics and ours average over outputs, so folds and candidates
        # can pose as outputs, which pays the metric's overhead once.
        known = self.function.__module__.startswith("sklearn")
        averages = "multioutput" in signature(self.function).parameters
        if known and averages and "multioutput" not in options:
            y = np.stack([np.asarray(each, dtype=float) for each in targets], axis=1)
            truth = np.broadcast_to(y.reshape(*shape[:2], 1, -1), shape)
            pair = columns(truth), columns(predictions)
            scores = self.function(*pair, multioutput="raw_values", **options)
            scores = np.broadcast_to(scores, pair[1].shape[1])
            return self.sign * scores.reshape(shape[1:]).mean(axis=2)
        scores = [
            self.function(
                targets[k],
                predictions[:, k, i].reshape(np.shape(targets[k])),
                **options,
            )
            for k, i in np.ndindex(shape[1:3])
        ]
        return self.sign * np.reshape(scores, shape[1:3]).astype(float)


def _metric(scorer: Any) -> _Metric | None:
    if isinstance(scorer, _PassthroughScorer):
        return _Metric(r2_score, 1, {})
    is_plain = type(scorer) is _Scorer and scorer._response_method == "predict"
    if is_plain and hasattr(scorer._score_func, "__name__"):
        return _Metric(scorer._score_func, scorer._sign, scorer._kwargs)
    return None


class _Fold:
    """One split after preprocessing. ``parts`` holds what is scored, by its role."""

    def __init__(self, training: tuple, parts: dict[str, tuple], keep: bool):
        self.training, self.parts, self.keep = training, parts, keep
        X, y, weights = training
        self.rows = merge_rows(X, columns(y), weights)
        self.noise = 1 / self.rows.weights
        self.queries = np.vstack([part[0] for part in parts.values()])
        self.geometries: dict[tuple, Array] = {}

    def _geometry(self, name: str, standardize: bool) -> Array:
        """Return the queries against the rows, then the packed triangle among those."""
        key = ("rbf" if name in RADIAL else name, standardize)
        if key not in self.geometries:
            scaling = input_scaling(self.rows, *key)
            X, kernel = standardise(self.rows.X, *scaling), Kernel(name)
            between = kernel.geometry(standardise(self.queries, *scaling), X)
            among = lapack.dtrttp(kernel.geometry(X, X).T, uplo="L")[0]
            self.geometries[key] = np.concatenate([between.ravel(), among])
        return self.geometries[key]

    def _predict(self, settings: dict[str, Any]) -> Array:
        name, C = settings["kernel"], settings["C"]
        gamma = 1.0 if name == "linear" else settings["gamma"]
        if (
            not (name in BUILT_IN and C and gamma)
            or settings["ard"]
            or settings["robust"]
        ):
            return columns(LSSVR(**settings).fit(*self.training).predict(self.queries))
        kernel = Kernel(name, 1.0, 1.0, settings["degree"], settings["coef0"])
        values = kernel.profile(gamma * self._geometry(name, settings["standardize"]))
        n, cut = len(self.rows.Y), len(self.rows.Y) * len(self.queries)
        K = lapack.dtpttr(n, values[cut:], "L")[0].T
        machine = solve(K, self.noise / C, self.rows.Y)
        return machine.predict(values[:cut].reshape(-1, n))

    def predict(self, batch: list[dict]) -> tuple[dict[str, Array], float]:
        """Return each part's predictions by all the candidates, and the time of one."""
        start = time.perf_counter()
        with blas_threads(len(self.rows.Y)):
            predictions = np.stack([self._predict(each) for each in batch], axis=1)
        if not self.keep:
            self.geometries.clear()
        parts = np.split(predictions, [len(self.parts["test_scores"][1])])
        seconds = (time.perf_counter() - start) / len(batch)
        return dict(zip(self.parts, parts, strict=False)), seconds


class Shortcut:
    """Scores candidates for an LSSVR, alone or last in a pipeline.

    It declines, by returning None, whatever it cannot score just as real fits would.
    That includes every failure, so errors are reported by the general path alone.
    """

    def __init__(self, search: Any, data: tuple, routed: Any, scorers: Any):
        self.search, self.data = search, data
        self.head, self.model, self.prefix = None, search.estimator, ""
        if type(self.model) is Pipeline:
            name, self.model = search.estimator.steps[-1]
            self.prefix = f"{name}__"
            self.head = search.estimator[:-1] if len(search.estimator) > 1 else None
        named = scorers._scorers if isinstance(scorers, _MultimetricScorer) else None
        metrics = {k: _metric(s) for k, s in (named or {None: scorers}).items()}
        self.metrics = {k: metric for k, metric in metrics.items() if metric}
        fit_params, score_params = dict(routed.estimator.fit), dict(routed.scorer.score)
        self.fit_weights = fit_params.pop(f"{self.prefix}sample_weight", None)
        self.score_weights = score_params.pop("sample_weight", None)
        # Routing can give each of several metrics other weights.
        is_routed = get_config()["enable_metadata_routing"]
        routes_weights = is_routed and named and self.score_weights is not None
        self.applies = (
            type(self.model) is LSSVR
            and self.model.kernel != "precomputed"
            and all(metrics.values())
            and not (fit_params or score_params or routes_weights)
            and search.verbose < 2
        )
        self.folds: list[_Fold] = []

    def _prepare(self, train: Array, test: Array, keep: bool) -> _Fold:
        X, y, _ = self.data

        def weights(given: Any, rows: Array) -> Array | None:
            return None if given is None else check_weights(given, len(y))[rows]

        X_train, y_train = _safe_indexing(X, train), _safe_indexing(y, train)
        transform = np.asarray
        if self.head is not None:
            head = clone(self.head)
            X_train, transform = head.fit_transform(X_train, y_train), head.transform
        model = clone(self.model)
        training = model._check(X_train, y_train, weights(self.fit_weights, train))
        roles = {"test_scores": test}
        if self.search.return_train_score:
            roles["train_scores"] = train
        parts = {
            role: (
                finite_floats(transform(_safe_indexing(X, rows))),
                _safe_indexing(y, rows),
                weights(self.score_weights, rows),
            )
            for role, rows in roles.items()
        }
        return _Fold(training, parts, keep)

    def _score(self, candidates: list[dict[str, Any]]) -> list[Record]:
        X, _, splits = self.data
        base = self.model.get_params()
        batch = [
            base | {k.removeprefix(self.prefix): v for k, v in candidate.items()}
            for candidate in candidates
        ]
        # Floats are valid if their least and greatest are; NaN is the least.
        for name in base:
            values = list({id(each[name]): each[name] for each in batch}.values())
            if all(type(value) is float for value in values):
                values = [float(np.min(values)), max(values)]
            for value in values:
                validate_parameter_constraints(
                    LSSVR._parameter_constraints, {name: value}, "LSSVR"
                )
        if not self.folds:
            keep = 16 * len(splits) * _num_samples(X) ** 2 < _CACHE_BYTES
            self.folds = [self._prepare(train, test, keep) for train, test in splits]
        # Below this size, handing the work to other threads costs more than it saves.
        if _num_samples(X) <= 250:
            outcomes = [fold.predict(batch) for fold in self.folds]
        else:
            parallel = Parallel(self.search.n_jobs, prefer="threads")
            outcomes = parallel(delayed(fold.predict)(batch) for fold in self.folds)
        predictions, fit_times = zip(*outcomes, strict=True)
        start = time.perf_counter()
        scores = {role: self._tabulate(role, predictions) for role in predictions[0]}
        score_time = (time.perf_counter() - start) / (len(batch) * len(splits))
        return [
            {"fit_error": None, "fit_time": fit_time, "score_time": score_time}
            | {role: self._named(table[k][i]) for role, table in scores.items()}
            for i in range(len(batch))
            for k, fit_time in enumerate(fit_times)
        ]

    def _named(self, scores: list[float]) -> Any:
        if None in self.metrics:
            return scores[0]
        return dict(zip(self.metrics, scores, strict=True))

    def _tabulate(self, role: str, predictions: tuple) -> list:
        """Return the scores by fold, candidate and metric."""
        together = defaultdict(list)  # Unweighted folds of one size share a call.
        for k, fold in enumerate(self.folds):
            _, y, weights = fold.parts[role]
            together[len(y), None if weights is None else k].append(k)
        table: dict[int, list] = {}
        for folds in together.values():
            y = [self.folds[k].parts[role][1] for k in folds]
            own = np.stack([predictions[k][role] for k in folds], axis=1)
            weights = self.folds[folds[0]].parts[role][2]
            scores = np.stack(
                [m(y, own, weights) for m in self.metrics.values()], axis=2
            )
            table |= dict(zip(folds, scores.tolist(), strict=True))
        return [table[k] for k in range(len(self.folds))]

    def score(self, candidates: list[dict[str, Any]]) -> list[Record] | None:
        """Return a record for each candidate on each fold, or None."""
        own = {self.prefix + name for name in LSSVR._parameter_constraints}
        if not (self.applies and all(own.issuperset(c) for c in candidates)):
            return None
        try:
            return self._score(candidates)
        except Exception:
            self.applies = bool(self.folds)
            return None
