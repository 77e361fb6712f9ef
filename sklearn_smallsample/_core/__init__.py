"""What every subject builds on: data, folds, checks, tasks and compilation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Seed = int | np.random.RandomState | None
# What users hand in, whose types are theirs to choose.
type Table = Any
type Estimator = Any
type CrossValidation = Any  # A number of folds, a splitter, or the splits themselves.
