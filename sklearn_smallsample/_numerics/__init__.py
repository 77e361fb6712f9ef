"""Arrays in, records out. Nothing here imports scikit-learn."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# Calls a function on each tuple of arguments, maybe in parallel; lists the results.
Run = Callable[[Callable[..., Any], list[tuple]], list[Any]]
