"""The models that are blended."""

from ..views import View
from . import priors
from .base import FLAT_VOTE, WARPED_VOTE, Member
from .forest import ForestMember
from .formula import FormulaMember
from .kernel import KernelMember
from .pursuit import PursuitMember

_LINEAR_ROWS = 300  # With more, the other kernels' own lines are as sure.


def regressors(n_rows: int, seed: int) -> dict[str, Member]:
    """Return the regressor's members, by their names in ``weights_``."""
    linear = KernelMember(priors.linear, View.UNSKEWED, True, WARPED_VOTE)
    return ({"linear": linear} if n_rows <= _LINEAR_ROWS else {}) | {
        "smooth kernel": KernelMember(priors.smooth, View.UNSKEWED, True, WARPED_VOTE),
        "rough kernel": KernelMember(priors.rough),
        "stepped kernel": KernelMember(priors.stepped, View.RANKED, vote=FLAT_VOTE),
        "formula": FormulaMember(),
        "projection pursuit": PursuitMember(),
        "trees": ForestMember(seed),
    }
