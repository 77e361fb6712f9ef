"""Hyperparameter search by particle swarm."""

import time
from collections.abc import Callable, Hashable
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from .._numerics.swarm import Swarm
from .._sklearn import (
    BaseSearchCV,
    _check_method_params,
    _fit_and_score,
    _fit_context,
    _insert_error_scores,
    _MultimetricScorer,
    _warn_or_raise_about_fit_failures,
)
from .._validation import COUNT, NON_NEGATIVE, POSITIVE, generator
from .shortcut import Record, Shortcut
from .space import Space

_NO_SCORE = "No candidate has a defined score, so there is no best one."
_SINGLE_ROWS = (
    "R² is undefined on a test fold of one row, as in leave-one-out: use "
    "scoring='neg_mean_squared_error', or fewer folds."
)


class PSOSearchCV(BaseSearchCV):
    """Search hyperparameters with a particle swarm.

    A drop-in for :class:`~sklearn.model_selection.RandomizedSearchCV`. Particles
    move through the quantiles of the distributions. All generations share the same
    folds, and no setting is scored twice. An :class:`LSSVR`, alone or last in a
    pipeline whose other steps are not searched, is scored on folds prepared once.

    Parameters
    ----------
    estimator : estimator
        The estimator or pipeline to tune.
    param_distributions : dict or list of dicts
        Parameter names with SciPy distributions or lists.
    n_particles : int, default=20
        The candidates in a generation.
    n_iter : int, default=100
        The most generations to run.
    inertia : float, default=0.6
        The share of its velocity that a particle keeps.
    c1, c2 : float, default=2.0
        The pull toward a particle's own best point, and toward the swarm's.
    patience : int or None, default=10
        Stop after this many generations without a gain. None runs them all.
    tol : float, default=1e-4
        The least rise, as a fraction of the best score, that counts as a gain.
    max_time : float, default=None
        Start no new generation after this many seconds.
    scoring : str, callable, list, tuple or dict, default=None
        As in ``RandomizedSearchCV``. Of several metrics, the swarm follows the one
        that ``refit`` names, or else the first.
    cv : int, splitter or iterable, default=None
        As in ``RandomizedSearchCV``.
    refit : bool, str or callable, default=True
        As in ``RandomizedSearchCV``.
    n_jobs : int, default=None
        The number of joblib workers.
    pre_dispatch : int or str, default="2*n_jobs"
        As in ``RandomizedSearchCV``.
    random_state : int or RandomState, default=None
        Seeds the swarm.
    error_score : "raise" or float, default=nan
        The score of a fit that fails.
    return_train_score : bool, default=False
        Also score the training rows.
    verbose : int, default=0
        1 prints a line per generation, and 2 or more a line per fit.

    Attributes
    ----------
    cv_results_ : dict of ndarrays
        One row per distinct candidate. "iter" is its generation, counted from 0.
    n_iter_ : int
        The generations run.
    best_estimator_, best_params_, best_score_, best_index_ : object
        As in ``RandomizedSearchCV``.
    scorer_, n_splits_, refit_time_, multimetric_ : object
        As in ``RandomizedSearchCV``.

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_smallsample import LSSVR, PSOSearchCV
    >>> X, y = load_diabetes(return_X_y=True)
    >>> space = {"C": loguniform(0.01, 1e4), "gamma": loguniform(1e-4, 10)}
    >>> search = PSOSearchCV(LSSVR(), space, random_state=0).fit(X[:100], y[:100])
    >>> search.score(X[100:], y[100:]) > 0.4
    True
    """

    _parameter_constraints = {
        **BaseSearchCV._parameter_constraints,
        "param_distributions": [dict, list],
        "n_particles": [COUNT],
        "n_iter": [COUNT],
        "inertia": [NON_NEGATIVE],
        "c1": [NON_NEGATIVE],
        "c2": [NON_NEGATIVE],
        "patience": [COUNT, None],
        "tol": [NON_NEGATIVE],
        "max_time": [POSITIVE, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: dict[str, Any] | list[dict[str, Any]],
        *,
        n_particles: int = 20,
        n_iter: int = 100,
        inertia: float = 0.6,
        c1: float = 2.0,
        c2: float = 2.0,
        patience: int | None = 10,
        tol: float = 1e-4,
        max_time: float | None = None,
        scoring: Any = None,
        cv: Any = None,
        refit: bool | str | Callable[[dict], int] = True,
        n_jobs: int | None = None,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        verbose: int = 0,
    ):
        super().__init__(
            estimator,
            scoring=scoring,
            cv=cv,
            refit=refit,
            n_jobs=n_jobs,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
            verbose=verbose,
        )
        self.param_distributions = param_distributions
        self.n_particles = n_particles
        self.n_iter = n_iter
        self.inertia = inertia
        self.c1 = c1
        self.c2 = c2
        self.patience = patience
        self.tol = tol
        self.max_time = max_time
        self.random_state = random_state

    # The base class's fit rebuilds cv_results_ after every batch, and gives up on a
    # batch in which every fit fails. Neither suits a hundred generations.
    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Run the search. ``params`` go to the estimator, scorer and splitter."""
        scorers, _ = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params))
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(cv.split(X, y, **routed.splitter.split))
        if not splits:
            raise ValueError("cv gave no splits. Is it a generator that was used up?")
        self.n_splits_ = len(splits)
        task = self._init_callback_context(max_subtasks=1 + bool(self.refit))
        task.call_on_fit_task_begin(estimator=self, X=X, y=y)
        shortcut = Shortcut(self, (X, y, splits), routed, scorers)

        with Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:

            def evaluate(candidates: list[dict[str, Any]]) -> list[Record]:
                return shortcut.score(candidates) or parallel(
                    delayed(_fit_and_score)(
                        clone(self.estimator),
                        X,
                        y,
                        parameters=candidate,
                        train=train,
                        test=test,
                        scorer=scorers,
                        fit_params=routed.estimator.fit,
                        score_params=routed.scorer.score,
                        error_score=self.error_score,
                        return_train_score=self.return_train_score,
                        return_times=True,
                        verbose=self.verbose,
                    )
                    for candidate in candidates
                    for train, test in splits
                )

            has_single_row_fold = min(len(test) for _, test in splits) == 1
            self._summarise(*self._fly(evaluate, task, has_single_row_fold))

        is_several = isinstance(scorers, _MultimetricScorer)
        self.scorer_ = scorers._scorers if is_several else scorers
        if self.refit:
            self._refit(X, y, routed.estimator.fit, task)
        task.call_on_fit_task_end(estimator=self, X=X, y=y)
        return self

    def _followed(self, scores: Any) -> Any:
        """Return the score that the swarm follows, of one fit's score or scores."""
        if not isinstance(scores, dict):
            return scores
        self._check_refit_for_multimetric(scores)
        return scores[self.refit if isinstance(self.refit, str) else next(iter(scores))]

    def _fly(
        self, evaluate: Callable[[list], list[Record]], task: Any, single_rows: bool
    ) -> tuple[list[dict], list[Record], list[int]]:
        """Return the distinct candidates, their records and their generations."""
        deadline = time.monotonic() + (self.max_time or np.inf)
        rng = generator(self.random_state)
        space = Space(self.param_distributions, rng)
        motion = self.n_particles, self.inertia, self.c1, self.c2, self.tol
        swarm = Swarm(space.n_dimensions, rng, *motion)
        known: dict[Hashable, float] = {}
        candidates: list[dict] = []
        records, generations = [], []
        search = task.subcontext("search", max_subtasks=self.n_iter)
        search.call_on_fit_task_begin(estimator=self)
        for generation in range(self.n_iter):
            step = search.subcontext("generation").call_on_fit_task_begin(
                estimator=self
            )
            asked = space.candidates(swarm.ask())
            if new := {key: setting for key, setting in asked if key not in known}:
                batch = evaluate(list(new.values()))
                scores = [self._followed(record["test_scores"]) for record in batch]
                means = np.reshape(scores, (len(new), -1)).mean(axis=1)
                all_fitted = not any(record["fit_error"] for record in batch)
                if single_rows and all_fitted and np.isnan(means).all() and not known:
                    raise ValueError(f"{_NO_SCORE} {_SINGLE_ROWS}")
                known.update(zip(new, means, strict=True))
                candidates += new.values()
                records += batch
                generations += [generation] * len(new)
            swarm.tell(np.array([known[key] for key, _ in asked]))
            self.n_iter_ = generation + 1
            if self.verbose:
                best = swarm.own_score.max()
                print(f"Generation {generation}: {len(new)} new, best score {best:.6g}")
            # Until one fit succeeds the swarm cannot stall, so count generations.
            failing = generation if swarm.own_score.max() == -np.inf else 0
            if (
                step.call_on_fit_task_end(estimator=self)
                or max(swarm.stalled, failing) >= (self.patience or np.inf)
                or time.monotonic() >= deadline
            ):
                break
        search.call_on_fit_task_end(estimator=self)
        return candidates, records, generations

    def _summarise(
        self, candidates: list[dict], records: list[Record], generations: list[int]
    ) -> None:
        _warn_or_raise_about_fit_failures(records, self.error_score)
        _insert_error_scores(records, self.error_score)
        scores = records[0]["test_scores"]
        self.multimetric_ = isinstance(scores, dict)
        self.cv_results_ = results = self._format_results(
            candidates, self.n_splits_, records, {"iter": generations}
        )
        self._metric = "score"
        if self.multimetric_:
            self._metric = self._followed({name: name for name in scores})
        means = results[f"mean_test_{self._metric}"]
        if np.isnan(means).all():
            raise ValueError(f"{_NO_SCORE} Set error_score='raise' to see why.")
        if self.refit or not self.multimetric_:
            self.best_index_ = self._select_best_index(
                self.refit, self._metric, results
            )
            self.best_params_ = candidates[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = means[self.best_index_]

    def _refit(self, X: Any, y: Any, params: dict[str, Any], task: Any) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        step = task.subcontext("refit").call_on_fit_task_begin(estimator=self, X=X, y=y)
        start = time.perf_counter()
        best.fit(*((X,) if y is None else (X, y)), **params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_
        step.call_on_fit_task_end(estimator=self, X=X, y=y)
