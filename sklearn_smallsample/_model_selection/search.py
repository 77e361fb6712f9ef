"""Hyperparameter search by particle swarm."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.callback import CallbackContext
from sklearn.model_selection import (
    GroupKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel

from .._core import Array, CrossValidation, Estimator, Seed, Table
from .._core.arguments import COUNT, NON_NEGATIVE, POSITIVE, generator
from .._core.estimator import SmallSampleEstimator, meta_fit_method
from .._core.folds import Split
from .._core.sklearn import (
    BaseSearchCV,
    FitResult,
    Scorer,
    StrOptions,
    _check_method_params,
    _num_samples,
    callback_context,
    search_results,
    search_routes,
)
from .._core.tasks import FitReport
from .._optimize.space import Candidate, Grid, Space
from .._optimize.swarm import Motion
from .._predictive import reach
from .blocks import replicate_blocks
from .evaluation import Evaluator, propagating
from .fast_path import suits_fast_path
from .flight import Flight, FlightSettings
from .groups import Groups
from .scoring import Scoring
from .trial import Scorers, Trial

_GUIDED_BUDGET = 60  # Five minutes, on five folds of a model that takes a second.
_NO_SCORE = "No candidate has a defined score, so there is no best one."
_SINGLE_ROWS = (
    "R² is undefined on a test fold of one row, as in leave-one-out: use "
    "scoring='neg_mean_squared_error', or fewer folds."
)


def _best_offers(method: str) -> Callable[[BaseSearchCV], bool]:
    def check(search: BaseSearchCV) -> bool:
        best = getattr(search, "best_estimator_", search.estimator)
        return bool(search.refit) and reach.offers(best, method)

    return check


class PSOSearchCV(SmallSampleEstimator, BaseSearchCV):
    """Search hyperparameters with a particle swarm.

    A drop-in for :class:`~sklearn.model_selection.RandomizedSearchCV`. Particles
    move through the quantiles of the distributions. All generations share the same
    folds, and no setting is scored twice. An :class:`LSSVR`, alone or last in a
    pipeline whose other steps are not searched, is scored on folds prepared once. For
    any other estimator, a Gaussian process picks the few moves that are worth a fit.
    The published recipe is ``surrogate=False, patience=None``.

    Parameters
    ----------
    estimator : estimator
        The estimator or pipeline to tune.
    param_distributions : dict or list of dicts
        Parameter names with SciPy distributions or lists.
    surrogate : bool or "auto", default="auto"
        Score 8 particles at first, and then only the 3 most promising moves or jumps of
        a generation. "auto" does so unless only an ``LSSVR``'s parameters are searched.
    initial : list of dicts, default=None
        Candidates to try first. What one leaves out stays as the estimator has it.
    max_candidates : int, default=None
        The most candidates to score. None is no limit; with the surrogate it is 60
        beyond the initial ones.
    n_particles : int, default=20
        The size of the swarm.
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
        As in ``RandomizedSearchCV``, but None or a number keeps groups, or else
        replicates, on one side.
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
        "surrogate": ["boolean", StrOptions({"auto"})],
        "initial": [list, tuple, None],
        "max_candidates": [COUNT, None],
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
    cv_results_: dict[str, Table]

    def __init__(
        self,
        estimator: Estimator,
        param_distributions: Grid | list[Grid],
        *,
        surrogate: bool | str = "auto",
        initial: list[Candidate] | None = None,
        max_candidates: int | None = None,
        n_particles: int = 20,
        n_iter: int = 100,
        inertia: float = 0.6,
        c1: float = 2.0,
        c2: float = 2.0,
        patience: int | None = 10,
        tol: float = 1e-4,
        max_time: float | None = None,
        scoring: Scoring = None,
        cv: CrossValidation = None,
        refit: bool | str | Callable[[dict[str, Array]], int] = True,
        n_jobs: int | None = None,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Seed = None,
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
        self.surrogate = surrogate
        self.initial = initial
        self.max_candidates = max_candidates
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
    @meta_fit_method
    def fit(self, X: Table, y: Table = None, **params: Table) -> Self:
        """Run the search. ``params`` go to the estimator, scorer and splitter.

        ``groups`` go to the splitter, and to an estimator that takes them.
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # Which of them a fit sets depends on the parameters.
        scorers = Scorers.of(self.estimator, self.scoring, self.error_score == "raise")
        self._scoring = self.scoring
        X, y = indexable(X, y)
        routes = search_routes(self, _check_method_params(X, params))
        fit_params, split_params = dict(routes.estimator.fit), routes.splitter.split
        fit_params.pop("groups", None)  # They are handed on fit by fit.
        groups = Groups.of(params.get("groups"), _num_samples(X))
        splits = [
            Split.of(*split) for split in self._splits(X, y, groups, split_params)
        ]
        if not splits:
            raise ValueError("cv gave no splits. Is it a generator that was used up?")
        self.n_splits_ = len(splits)
        trial = Trial(X, y, splits, scorers, fit_params, routes.scorer.score, groups)
        report = FitReport(self, X, y, routes.callback)
        task = report.begin(callback_context(self, 1 + bool(self.refit)))
        with Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:
            space = Space(self.param_distributions, rng := generator(self.random_state))
            flight = Flight(space, rng, self._settings(space))
            self._fly(flight, Evaluator(report, trial, space.names, parallel), task)
            self._summarise(flight)
        if self.refit:
            step = report.begin(task.subcontext("refit"))
            self._refit(trial, step)
            report.end(step)
        report.end(task)
        return self

    def _has_default_folds(self) -> bool:
        return self.cv is None or isinstance(self.cv, int | np.integer)

    def _splits(
        self, X: Table, y: Table, groups: Groups | None, params: Mapping[str, Table]
    ) -> Iterable[tuple[Array, Array]]:
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        if not self._has_default_folds():
            return cv.split(X, y, **params)
        blocks = groups.codes if groups else replicate_blocks(X, y, cv.n_splits)
        if blocks is None:
            return cv.split(X, y)
        kind = StratifiedGroupKFold if isinstance(cv, StratifiedKFold) else GroupKFold
        n_folds = self.cv or max(2, min(cv.n_splits, blocks.max() + 1))
        return kind(n_folds).split(X, y, blocks)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata is routed. The default folds ask for groups."""
        router = super().get_metadata_routing()
        if self._has_default_folds():
            mapping = MethodMapping().add(caller="fit", callee="split")
            router.add(splitter=GroupKFold(), method_mapping=mapping)
        return router

    @available_if(_best_offers("predict_interval"))
    def predict_interval(self, X: Table, confidence_level: float = 0.9) -> Array:
        """Return the best estimator's intervals."""
        return reach.predict_interval(self, X, confidence_level)

    @available_if(_best_offers("predict_quantiles"))
    def predict_quantiles(self, X: Table, quantiles: ArrayLike) -> Array:
        """Return the best estimator's quantiles."""
        return reach.inner_quantiles(self, X, quantiles)

    @available_if(_best_offers("novelty"))
    def novelty(self, X: Table) -> Array:
        """Return how unlike the best estimator's training rows each row is."""
        return reach.inner_novelty(self, X)

    @property
    def scorer_(self) -> Scorer | dict[str, Scorer]:
        """Made on demand, since scikit-learn's scorers are not plain state."""
        if not hasattr(self, "cv_results_"):
            raise AttributeError("The search has not been fitted.")
        scorers = Scorers.of(
            getattr(self, "best_estimator_", self.estimator), self._scoring
        )
        return scorers.named or scorers.together

    def __getstate__(self) -> dict[str, Table]:
        state = super().__getstate__()
        if "cv_results_" in state:  # Masked arrays defeat joblib.hash.
            state["cv_results_"] = {
                key: {"data": a.data, "mask": a.mask} if np.ma.isMA(a) else a
                for key, a in self.cv_results_.items()
            }
        return state

    def __setstate__(self, state: dict[str, Table]) -> None:
        super().__setstate__(state)
        if hasattr(self, "cv_results_"):
            self.cv_results_ = {
                key: np.ma.MaskedArray(**a) if isinstance(a, dict) else a
                for key, a in self.cv_results_.items()
            }

    def _followed(self, names: Mapping[str, object]) -> str:
        """Return which of several metrics the swarm follows."""
        if isinstance(self.refit, str) and self.refit in names:
            return self.refit
        if self.refit is False or callable(self.refit):
            return next(iter(names))
        raise ValueError(
            f"For multi-metric scoring, refit must be one of {list(names)}, a callable "
            f"or False, got {self.refit!r}."
        )

    def _mean_scores(self, fits: list[FitResult]) -> Array:
        scores = [fit["test_scores"] for fit in fits]
        scores = [s[self._followed(s)] if isinstance(s, dict) else s for s in scores]
        return np.reshape(scores, (-1, self.n_splits_)).mean(axis=1)

    def _settings(self, space: Space) -> FlightSettings:
        is_guided = bool(self.surrogate)
        if self.surrogate == "auto":
            is_guided = not suits_fast_path(self.estimator, space.names)
        initial = list(self.initial or ())
        if not all(isinstance(candidate, dict) for candidate in initial):
            raise TypeError("initial must be a list of dicts of parameters.")
        usual = _GUIDED_BUDGET + len(initial) if is_guided else None
        motion = Motion(self.n_particles, self.inertia, self.c1, self.c2, self.tol)
        defaults = self.estimator.get_params()
        return FlightSettings(
            motion, is_guided, self.max_candidates or usual, initial, defaults
        )

    def _fly(self, flight: Flight, evaluate: Evaluator, task: CallbackContext) -> None:
        single_rows = min(len(split.test) for split in evaluate.trial.splits) == 1
        deadline, swarm = time.monotonic() + (self.max_time or np.inf), flight.swarm
        search = task.subcontext("search", max_subtasks=self.n_iter)
        search.call_on_fit_task_begin(estimator=self)
        for generation in range(self.n_iter):
            new = flight.ask()
            step = search.subcontext(
                "generation", max_subtasks=evaluate.n_tasks(len(new))
            )
            step.call_on_fit_task_begin(estimator=self)
            means = self._mean_scores(fits := evaluate(new, step) if new else [])
            all_fitted = not any(fit["fit_error"] for fit in fits)
            if single_rows and all_fitted and np.isnan(means).all() and not generation:
                raise ValueError(f"{_NO_SCORE} {_SINGLE_ROWS}")
            flight.tell(fits, means, generation)
            self.n_iter_ = generation + 1
            if self.verbose:
                best = swarm.own_score.max()
                print(f"Generation {generation}: {len(new)} new, best score {best:.6g}")
            # Until one fit succeeds the swarm cannot stall, so count generations.
            failing = generation if swarm.own_score.max() == -np.inf else 0
            if (
                step.call_on_fit_task_end(estimator=self)
                or max(swarm.stalled, failing) >= (self.patience or np.inf)
                or flight.is_spent
                or time.monotonic() >= deadline
            ):
                break
        search.call_on_fit_task_end(estimator=self)

    def _summarise(self, flight: Flight) -> None:
        history = flight.history
        self.cv_results_ = results = search_results(self, *history)
        scores = history.fits[0]["test_scores"]
        self.multimetric_ = isinstance(scores, dict)
        metric = self._followed(scores) if self.multimetric_ else "score"
        means = results[f"mean_test_{metric}"]
        if np.isnan(means).all():
            raise ValueError(f"{_NO_SCORE} Set error_score='raise' to see why.")
        if callable(self.refit):
            index = self.refit(results)
            if not isinstance(index, int | np.integer):
                raise TypeError(f"refit must return an integer, got {index!r}.")
            if not 0 <= index < len(means):
                raise IndexError(f"refit returned {index}, of {len(means)} candidates.")
        elif self.refit or not self.multimetric_:
            index = int(np.nanargmax(means))
            self.best_score_ = means[index]
        else:
            return
        self.best_index_, self.best_params_ = index, history.candidates[index]

    def _refit(self, trial: Trial, step: CallbackContext) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        data = (trial.X,) if trial.y is None else (trial.X, trial.y)
        start = time.perf_counter()
        with propagating(step, best):
            best.fit(*data, **trial.fit_arguments(best, slice(None)))
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_
