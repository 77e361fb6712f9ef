"""Running the numerics' batches of work through joblib, with progress reports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from ._numerics import Run
from ._numerics.threads import blas_threads


def _call(function: Callable[..., Any], arguments: tuple) -> Any:
    with blas_threads():
        return function(*arguments)


def results(
    function: Callable[..., Any], batch: list[tuple], n_jobs: int | None = 1
) -> Any:
    """Yield the function's result on each tuple of arguments, in order."""
    if effective_n_jobs(n_jobs) == 1:
        return (_call(function, arguments) for arguments in batch)
    parallel = Parallel(n_jobs, return_as="generator")
    return parallel(delayed(_call)(function, arguments) for arguments in batch)


def runner(n_jobs: int | None = 1) -> Run:
    """Return a way to run batches that reports nothing."""
    return lambda function, batch: list(results(function, batch, n_jobs))


@contextmanager
def reporting_runner(estimator: Any, n_batches: int, X: Any, y: Any) -> Iterator[Run]:
    """Give a way to run a fit's batches that reports each task to its callbacks."""
    fit = estimator._init_callback_context(max_subtasks=n_batches)
    fit.call_on_fit_task_begin(estimator=estimator, X=X, y=y)

    def run(function: Callable[..., Any], batch: list[tuple]) -> list[Any]:
        stage = fit.subcontext("stage", max_subtasks=len(batch))
        stage.call_on_fit_task_begin(estimator=estimator)
        done = []
        for result in results(function, batch, estimator.n_jobs):
            task = stage.subcontext("task").call_on_fit_task_begin(estimator=estimator)
            done.append(result)
            task.call_on_fit_task_end(estimator=estimator)
        stage.call_on_fit_task_end(estimator=estimator)
        return done

    with blas_threads():
        yield run
    fit.call_on_fit_task_end(
        estimator=estimator, X=X, y=y, reconstruction_attributes={}
    )
