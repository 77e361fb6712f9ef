"""Arrays in, records out. Nothing here imports scikit-learn."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
