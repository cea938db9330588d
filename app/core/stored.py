"""Dataclasses to and from plain values, so that stored data names no class.

A stored dataclass becomes a dict of its fields plus a tag under "@". Tags and field names are the
file format: a field may be added with a default, but none may be renamed without a migration.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

TAG = "@"

_classes: dict[str, type[Any]] = {}
_tags: dict[type[Any], str] = {}


def stored[T](tag: str) -> Callable[[type[T]], type[T]]:
    """Mark a dataclass as part of the stored format. Its sequences are tuples or arrays, never lists."""

    def register(cls: type[T]) -> type[T]:
        _classes[tag], _tags[cls] = cls, tag
        return cls

    return register


def to_plain(value: Any) -> Any:
    """Dicts and lists pass through whole: they must hold plain values already."""
    if type(value) in _tags:
        return {TAG: _tags[type(value)]} | {f.name: to_plain(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, tuple):
        return tuple(to_plain(item) for item in value)
    return value.item() if isinstance(value, np.generic) else value


def from_plain(value: Any) -> Any:
    """The inverse of `to_plain`. Raises KeyError, TypeError or ValueError on what that did not write."""
    if isinstance(value, dict) and TAG in value:
        return _classes[value[TAG]](**{name: from_plain(item) for name, item in value.items() if name != TAG})
    if isinstance(value, tuple):
        return tuple(from_plain(item) for item in value)
    return value
