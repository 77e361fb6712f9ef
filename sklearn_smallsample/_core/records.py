"""Fitted state as plain data, so that a pickle names none of our private classes.

A record is stored as a dict of its fields, under a tag. Tags and field names are part
of the stored format; the names and places of the classes are not.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass

_TAG = "__record__"
_CLASSES: dict[str, type] = {}
_LAYOUTS: dict[type, tuple[str, list[str]]] = {}


def stored[Class: type](tag: str) -> Callable[[Class], Class]:
    """Let a dataclass or a named tuple be part of a fitted estimator's state."""

    def register(cls: Class) -> Class:
        names = [f.name for f in fields(cls)] if is_dataclass(cls) else cls._fields  # type: ignore[attr-defined]
        _CLASSES[tag], _LAYOUTS[cls] = cls, (tag, list(names))
        return cls

    return register


def to_plain(value: object) -> object:
    """Turn a record, and the records in it and in its lists, into dicts."""
    if type(value) is list:
        return [to_plain(item) for item in value]
    if type(value) not in _LAYOUTS:
        return value
    tag, names = _LAYOUTS[type(value)]
    return {_TAG: tag} | {name: to_plain(getattr(value, name)) for name in names}


def from_plain(value: object) -> object:
    """Undo ``to_plain``."""
    if type(value) is list:
        return [from_plain(item) for item in value]
    if not (type(value) is dict and _TAG in value):
        return value
    parts = {name: from_plain(v) for name, v in value.items() if name != _TAG}
    return _CLASSES[value[_TAG]](**parts)
