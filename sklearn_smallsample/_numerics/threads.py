"""One BLAS thread for small problems, where more threads only wait for each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import LibController, ThreadpoolController

# The limit is process-wide: the first thread in sets it and the last one out lifts it.
_lock = Lock()
_previous: list[int] = []
_users = 0


@cache
def _blas() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def blas_threads(n_rows: int = 0) -> Iterator[None]:
    """Limit BLAS to one thread unless matrices of order ``n_rows`` gain from more."""
    global _users
    if n_rows > 2000:
        yield
        return
    with _lock:
        if not _users:
            _previous[:] = [library.get_num_threads() for library in _blas()]
            for library in _blas():
                library.set_num_threads(1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                for library, count in zip(_blas(), _previous, strict=True):
                    library.set_num_threads(count)
