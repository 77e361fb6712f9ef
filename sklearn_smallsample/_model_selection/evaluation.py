"""Scoring a search's candidates: on the fast path if it serves, or by real fits."""

from contextlib import AbstractContextManager, nullcontext

from sklearn.base import clone
from sklearn.callback import CallbackContext
from sklearn.utils.parallel import Parallel, delayed

from .._core import Estimator, Table
from .._core.folds import Split
from .._core.sklearn import FitResult, _fit_and_score, has_callbacks
from .._core.tasks import FitReport
from .._optimize.space import Candidate
from .fast_path import FastPath
from .trial import Trial


def propagating(task: CallbackContext, estimator: Estimator) -> AbstractContextManager:
    """Hand the task's callbacks on to an estimator, if it takes any."""
    if hasattr(estimator, "set_callbacks"):
        return task.propagate_callback_context(estimator)
    return nullcontext()


class Evaluator:
    """Gives a result for each candidate on each fold."""

    def __init__(
        self, report: FitReport, trial: Trial, names: list[str], parallel: Parallel
    ):
        search, self.hook_metadata = report.estimator, report.metadata
        self.search, self.trial, self.parallel = search, trial, parallel
        self.fast_path = FastPath.of(search, trial, names)
        is_heard = has_callbacks(search) and hasattr(search.estimator, "set_callbacks")
        self.reports_fits = is_heard and not self.fast_path

    def n_tasks(self, n_candidates: int) -> int:
        """Return how many tasks the callbacks will hear of."""
        return n_candidates * len(self.trial.splits) * self.reports_fits

    def _fit_arguments(self, candidate: Candidate, split: Split) -> dict[str, Table]:
        estimator = self.search.estimator
        # A candidate may swap a step for one that takes groups, or takes none.
        if self.trial.groups:
            estimator = clone(estimator).set_params(**clone(candidate, safe=False))
        return self.trial.fit_arguments(estimator, split.train)

    def __call__(
        self, candidates: list[Candidate], task: CallbackContext
    ) -> list[FitResult]:
        if self.fast_path and (results := self.fast_path.score(candidates)):
            return results
        search, trial = self.search, self.trial
        fits = [(each, split) for each in candidates for split in trial.splits]
        reports = [task.subcontext("fit") if self.reports_fits else None for _ in fits]
        return self.parallel(
            delayed(_fit_and_score)(
                clone(search.estimator),
                trial.X,
                trial.y,
                parameters=candidate,
                train=split.train,
                test=split.test,
                scorer=trial.scorers.together,
                fit_params=self._fit_arguments(candidate, split),
                score_params=trial.score_params,
                error_score=search.error_score,
                return_train_score=search.return_train_score,
                return_times=True,
                verbose=search.verbose,
                caller=search if report else None,
                callback_ctx=report,
                callback_params=self.hook_metadata,
            )
            for (candidate, split), report in zip(fits, reports, strict=True)
        )
