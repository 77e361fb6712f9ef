"""Compilation, and the smallest compiled pieces. Imported on first use only."""

from collections.abc import Callable
from typing import Any

from numba import njit

from . import Array

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls, and cache the result on disk."""
    try:
        return njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # Numba found no folder that it may write to.
        return njit(**_OPTIONS, **options)(function)


def compiled_in_place(function: Callable[..., Any]) -> Any:
    """Compile likewise, without Numba's memory management: it cannot allocate."""
    return compiled(function, _nrt=False)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and that cannot allocate."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True}
    return njit(**_OPTIONS, **options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Paste a function into its one caller, which saves compiling it twice."""
    return njit(inline="always")(function)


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
