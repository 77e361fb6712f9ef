"""The stored format: a version, and plain state."""

from typing import Any

from .._core.records import from_plain, to_plain
from .._core.sklearn import plain_attachments, restore_attachments
from . import retired  # noqa: F401  Importing registers its records.

FORMAT = 2
_VERSION = "_format_version"


class Stored:
    """Pickles as plain state, and opens what any earlier release stored.

    Results that are computed on first use live in cached properties of the records.
    They are not fields, so they are not stored, and do not change a pickle's hash.
    """

    def __getstate__(self) -> dict[str, Any]:
        state = {name: to_plain(value) for name, value in vars(self).items()}
        return state | plain_attachments(state) | {_VERSION: FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop(_VERSION, 1)
        if version > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version} by a newer "
                f"release of sklearn-smallsample; this one reads up to format "
                f"{FORMAT}. Upgrade sklearn-smallsample to open it."
            )
        if version == 1:
            from .format1 import migrate  # It needs every estimator, and they need us.

            state = migrate(self, state)
        vars(self).update({name: from_plain(value) for name, value in state.items()})
        restore_attachments(self)
