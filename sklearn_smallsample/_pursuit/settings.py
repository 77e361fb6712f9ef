"""What a projection pursuit is asked to fit."""

from typing import NamedTuple

from .._core.records import stored


@stored("pursuit.settings")
class PursuitSettings(NamedTuple):
    """None leaves a choice to the data; a span of 0 is cross-validated."""

    n_terms: int | None = None
    max_terms: int | None = None
    opt_level: int = 2
    span: float = 0.0
    bass: float | None = None
    alpha: float | None = None
    linear_ends: bool = True
    max_iter: int = 50
    tol: float = 0.05

    @property
    def learns(self) -> bool:
        """Whether anything is chosen on held-out rows."""
        return None in (self.n_terms, self.alpha, self.bass)
