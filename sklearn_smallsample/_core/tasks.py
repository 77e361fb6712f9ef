"""Running the numerics' tasks through joblib, with progress reports."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import NamedTuple

from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.callback import CallbackContext
from sklearn.utils.parallel import Parallel, delayed

from . import Estimator, Table
from .sklearn import (
    HookMetadata,
    callback_context,
    has_callbacks,
    weights_for_callbacks,
)
from .threads import blas_threads


# Not generic: `delayed` copies type parameters, and pickle cannot store those.
def _call(task: Callable[[], Table]) -> Table:
    with blas_threads():
        return task()


class FitReport(NamedTuple):
    """What callbacks are told about a fit."""

    estimator: Estimator
    X: Table
    y: Table
    metadata: HookMetadata

    @classmethod
    def of(
        cls, estimator: Estimator, X: Table, y: Table, weights: ArrayLike | None = None
    ) -> FitReport:
        """Describe the arguments of ``fit``."""
        return cls(estimator, X, y, weights_for_callbacks(estimator, weights))

    def begin(self, task: CallbackContext) -> CallbackContext:
        """Report that the task begins, and return it."""
        return task.call_on_fit_task_begin(**self._arguments("on_fit_task_begin"))

    def end(
        self,
        task: CallbackContext,
        attributes: Callable[[], Mapping[str, object]] | None = None,
    ) -> bool:
        """Report that it has ended, and return whether a callback asks to stop.

        ``attributes`` gives what the estimator lacks to predict as it now stands.
        """
        return task.call_on_fit_task_end(
            **self._arguments("on_fit_task_end"), reconstruction_attributes=attributes
        )

    def _arguments(self, hook: str) -> dict[str, object]:
        return self._asdict() | {"metadata": self.metadata.get(hook)}


class TaskRunner:
    """Runs tasks, maybe in parallel, and lists their results in order."""

    def __init__(self, n_jobs: int | None = 1):
        self.n_jobs = n_jobs

    def quiet(self) -> TaskRunner:
        """Return a runner like this one, which reports to no callback."""
        return TaskRunner(self.n_jobs)

    def __call__[Result](self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        if effective_n_jobs(self.n_jobs) == 1:
            return [_call(task) for task in tasks]
        with blas_threads():  # Workers that are threads share this limit.
            return Parallel(self.n_jobs)(delayed(_call)(task) for task in tasks)


class _ReportingRunner(TaskRunner):
    """Runs one task per worker at a time, and tells the callbacks of each."""

    def __init__(self, estimator: Estimator, fit: CallbackContext):
        super().__init__(estimator.n_jobs)
        self.estimator, self.fit = estimator, fit

    def __call__[Result](self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        estimator, width = self.estimator, effective_n_jobs(self.n_jobs)
        stage = self.fit.subcontext("stage", max_subtasks=len(tasks))
        stage.call_on_fit_task_begin(estimator=estimator)
        results = []
        for wave in batched(tasks, width, strict=False):
            reports = [
                stage.subcontext("task").call_on_fit_task_begin(estimator=estimator)
                for _ in wave
            ]
            results += super().__call__(wave)
            for report in reports:
                report.call_on_fit_task_end(estimator=estimator)
        stage.call_on_fit_task_end(estimator=estimator)
        return results


@contextmanager
def fit_runner(report: FitReport, n_stages: int) -> Iterator[TaskRunner]:
    """Give the runner for a fit that calls it up to ``n_stages`` times."""
    estimator = report.estimator
    fit = report.begin(callback_context(estimator, n_stages))
    with blas_threads():
        if has_callbacks(estimator):
            yield _ReportingRunner(estimator, fit)
        else:
            yield TaskRunner(estimator.n_jobs)
    report.end(fit, lambda: {})  # The estimator is whole by now.
