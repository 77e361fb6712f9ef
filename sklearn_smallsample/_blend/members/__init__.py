"""The models that are blended."""

from ..._core.dataset import Dataset
from ..._gp.kernels import Prior
from ..views import View
from . import priors
from .base import LOW_VOTE, WARPED_VOTE, Member
from .bayes import BayesMember
from .calibrated import Calibrated
from .forest import ForestMember
from .formula import FormulaMember
from .kernel import KernelMember
from .logistic import LogisticMember
from .pursuit import PursuitMember

_LINEAR_ROWS = 300  # With more, the other kernels' own lines are as sure.
# With fewer, a prior per feature can make noise look like a signal.
_ROWS_PER_FEATURE = 3


def regressors(n_rows: int, seed: int) -> dict[str, Member]:
    """Return the regressor's members, by their names in ``weights_``."""
    linear = KernelMember(priors.linear, View.UNSKEWED, warps=True, vote=WARPED_VOTE)
    return ({"linear": linear} if n_rows <= _LINEAR_ROWS else {}) | {
        "smooth kernel": KernelMember(
            priors.smooth, View.UNSKEWED, warps=True, vote=WARPED_VOTE
        ),
        "rough kernel": KernelMember(priors.rough),
        "stepped kernel": KernelMember(priors.stepped, View.RANKED, vote=LOW_VOTE),
        "formula": FormulaMember(),
        "projection pursuit": PursuitMember(),
        "trees": ForestMember(seed),
    }


def classifiers(data: Dataset, seed: int) -> dict[str, Member]:
    """Return the classifier's likewise. The gains were set on its benchmark tables."""
    refits = data.n_blocks < _ROWS_PER_FEATURE * data.X.shape[1]
    smooth = KernelMember(priors.smooth, View.UNSKEWED, refits=refits)
    stepped = KernelMember(priors.stepped, View.RANKED, refits=refits)
    # Of two classes, the one logit is scored for the last and against the first.
    logistic = Prior(0.5 if data.Y.shape[1] == 2 else 1.0, 0.3)
    return {
        "logistic": Calibrated(
            LogisticMember(refits=refits), logistic, bias_spread=5.0
        ),
        "naive Bayes": Calibrated(BayesMember(), Prior(0.6, 0.7), one_column=False),
        "smooth kernel": Calibrated(smooth, Prior(3.0, 0.4)),
        "stepped kernel": Calibrated(stepped, Prior(2.5, 0.7)),
        "trees": ForestMember(seed, rounds=20, smallest=1),
    }
