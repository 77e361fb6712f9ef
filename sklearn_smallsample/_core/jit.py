"""Compilation, and the smallest compiled pieces. Imported on first use only."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import cast

from numba import njit
from numba.core.caching import FunctionCache

from . import Array


def _jit[Function: Callable](function: Function, **options: bool) -> Function:
    # Sums may be reordered, so that they vectorise. NaN and infinity still count.
    fastmath = {"reassoc", "contract", "nsz"}
    shared = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return njit(function, fastmath=fastmath, **shared, **options)  # type: ignore[call-overload]


class _Cache(FunctionCache):
    """Numba's cache, where a damaged file is a miss and gets replaced."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a truncated file can raise nearly anything.
            self.flush()
            return None


@cache
def _digest(folder: Path) -> str:
    """Identify all the code that a compiled function of this folder may call."""
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def compiled[Function: Callable](function: Function, **options: bool) -> Function:
    """Compile a function that Python calls, and cache the result on disk.

    It may call compiled code of its own folder and of this file, and no other.
    """
    # Numba names the cache after the function, and watches only the function's file.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    dispatcher = _jit(function, **options)
    with suppress(RuntimeError):  # Numba found no folder that it may write to.
        dispatcher._cache = _Cache(function)  # type: ignore[attr-defined]
    return dispatcher


def compiled_in_place[Function: Callable](function: Function) -> Function:
    """Compile likewise, without Numba's memory management: it cannot allocate."""
    return compiled(function, _nrt=False)


def helper[Function: Callable](function: Function) -> Function:
    """Compile a function that only compiled code calls, and that cannot allocate."""
    return _jit(function, _nrt=False, no_cpython_wrapper=True)


def inlined[Function: Callable](function: Function) -> Function:
    """Paste a function into its one caller, which saves compiling it twice."""
    return cast(Function, njit(inline="always")(function))


@helper
def fill(out: Array, value: float) -> None:
    """Set every entry. Slice assignment would take much longer to compile."""
    for i in range(len(out)):
        out[i] = value


@helper
def dot(u: Array, v: Array) -> float:
    """Return the dot product over the length of u."""
    total = 0.0
    for i in range(len(u)):
        total += u[i] * v[i]
    return total
