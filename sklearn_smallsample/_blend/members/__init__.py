"""The models that are blended."""

import numpy as np

from ..._core.dataset import Dataset
from ..._gp.profiles import Exponential, Matern
from .base import Member
from .forest import ForestMember
from .kernel import KernelMember
from .pursuit import PursuitMember


def members(data: Dataset, seed: int) -> dict[str, Member]:
    """Return the members for this output, by their names in ``weights_``."""
    has_roots = data.y.min() >= 0 and np.ptp(data.y) > 0
    root, log = (0.5, 0.0) if has_roots else (1.0, 1.0)
    return {
        "linear": KernelMember(None),
        "rough kernel": KernelMember(Exponential),
        "kernel, root y": KernelMember(Matern, root),
        "kernel, log X, root y": KernelMember(Matern, root, unskews=True),
        "kernel, log X, log y": KernelMember(Matern, log, unskews=True),
        "projection pursuit": PursuitMember(),
        "trees": ForestMember(seed),
    }
