"""Running the numerics' tasks through joblib, with progress reports."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.callback import CallbackContext
from sklearn.utils.parallel import Parallel, delayed

from . import Estimator, Table
from .sklearn import callback_context, has_callbacks
from .threads import blas_threads

_Result = TypeVar("_Result")


def _call(task: Callable[[], _Result]) -> _Result:
    with blas_threads():
        return task()


class FitData(NamedTuple):
    """What callbacks are told about the data of a fit."""

    X: Table
    y: Table
    metadata: dict[str, ArrayLike] | None

    @classmethod
    def of(cls, X: Table, y: Table, sample_weight: ArrayLike | None) -> "FitData":
        """Describe the arguments of ``fit``."""
        metadata = None if sample_weight is None else {"sample_weight": sample_weight}
        return cls(X, y, metadata)


class TaskRunner:
    """Runs tasks, maybe in parallel, and lists their results in order."""

    def __init__(self, n_jobs: int | None = 1):
        self.n_jobs = n_jobs

    def quiet(self) -> "TaskRunner":
        """Return a runner like this one, which reports to no callback."""
        return TaskRunner(self.n_jobs)

    def __call__(self, tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
        if effective_n_jobs(self.n_jobs) == 1:
            return [_call(task) for task in tasks]
        with blas_threads():  # Workers that are threads share this limit.
            return Parallel(self.n_jobs)(delayed(_call)(task) for task in tasks)


class _ReportingRunner(TaskRunner):
    """Runs one task per worker at a time, and tells the callbacks of each."""

    def __init__(self, estimator: Estimator, fit: CallbackContext):
        super().__init__(estimator.n_jobs)
        self.estimator, self.fit = estimator, fit

    def __call__(self, tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
        estimator, width = self.estimator, effective_n_jobs(self.n_jobs)
        stage = self.fit.subcontext("stage", max_subtasks=len(tasks))
        stage.call_on_fit_task_begin(estimator=estimator)
        results = []
        for start in range(0, len(tasks), width):
            wave = tasks[start : start + width]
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
def fit_runner(
    estimator: Estimator, n_stages: int, data: FitData
) -> Iterator[TaskRunner]:
    """Give the runner for a fit that calls it up to ``n_stages`` times."""
    fit = callback_context(estimator, n_stages)
    fit.call_on_fit_task_begin(estimator=estimator, **data._asdict())
    with blas_threads():
        if has_callbacks(estimator):
            yield _ReportingRunner(estimator, fit)
        else:
            yield TaskRunner(estimator.n_jobs)
    fit.call_on_fit_task_end(
        estimator=estimator, reconstruction_attributes={}, **data._asdict()
    )
