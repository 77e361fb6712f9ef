"""One BLAS thread for small problems, where more threads only wait for each other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController

_LARGE_ORDER = 2000  # From about here, two threads factor a matrix faster than one.


@cache
def _blas() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _is_alone() -> bool:
    """Return whether only service threads, such as a notebook's, run beside this one.

    The count is process-wide. A thread that enters ``threadpool_limits`` while it is
    lowered would later restore the lowered count, and for good.
    """
    own = threading.current_thread()
    return all(
        thread is own or thread.daemon or type(thread).__module__.startswith("joblib")
        for thread in threading.enumerate()
    )


@contextmanager
def blas_threads(order: int = 0) -> Iterator[None]:
    """Limit BLAS to one thread unless matrices of this order gain from more."""
    lowered = []
    if order <= _LARGE_ORDER and _is_alone():
        lowered = [(b, count) for b in _blas() if (count := b.get_num_threads()) != 1]
    try:
        for library, _ in lowered:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in lowered:
            if library.get_num_threads() == 1:  # Or it is the user's own, set since.
                library.set_num_threads(count)
