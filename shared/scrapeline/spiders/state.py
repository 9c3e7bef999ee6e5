"""Notices what a callback changes outside its output, and undoes it.

Pages are parsed in any order, in several processes and sometimes twice. If a spider's `seen` outlived a page,
the second parse of that page would lose its items.
"""

import dataclasses
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from itertools import count, islice
from types import ModuleType
from typing import Any

from scrapy import Item

_CONTAINERS = (dict, list, set, deque, bytearray)
_MOST_CONTAINERS = 2000
"""In one value. Each is compared after every page, and a larger value is a table that is only read."""
_MISSING = object()

IsOwn = Callable[[type], bool]


class Snapshot:
    """A value as it is now, with the containers and the project's objects inside it."""

    def __init__(self, value: object, is_own: IsOwn, apart: Iterable[int] = ()) -> None:
        self.value, self._copies = value, list[tuple[Any, Any]]()
        self._count = repr(value) if isinstance(value, count) else ""
        waiting, met = deque([value]), set(apart)
        while waiting and len(self._copies) < _MOST_CONTAINERS:
            if isinstance(each := waiting.popleft(), str | int | float | type | None) or id(each) in met:
                continue
            met.add(id(each))
            if isinstance(each, _CONTAINERS):
                self._copies.append((each, copy(each)))
            if isinstance(each, dict | list | tuple | deque):
                waiting += islice(each.values() if isinstance(each, dict) else each, _MOST_CONTAINERS)
            elif is_own(type(each)) or isinstance(each, Item) or dataclasses.is_dataclass(each):
                waiting.append(getattr(each, "__dict__", None))

    @property
    def has_changed(self) -> bool:
        if isinstance(self.value, count):  # It can be seen to have moved, but not be put back.
            return repr(self.value) != self._count
        try:
            return any(now != before for now, before in self._copies)
        except (ValueError, TypeError):  # An array has taken another's place.
            return True

    def restore(self) -> None:
        for now, before in self._copies:
            now.clear()
            (now.update if isinstance(now, dict | set) else now.extend)(before)


class Attributes:
    """The attributes of an object and of its classes, or a module's variables, as they are now."""

    def __init__(self, owner: object, is_own: IsOwn, apart: Iterable[object]) -> None:
        """What is `apart` is watched by itself, or not at all."""
        classes = (
            [] if isinstance(owner, ModuleType) else [kind for kind in type(owner).__mro__ if is_own(kind)]
        )
        left_out = set(map(id, apart))
        self.owner = owner
        self._before = [
            (
                holder,
                {
                    name: Snapshot(value, is_own, [id(value)] if _is_table(holder, value) else left_out)
                    for name, value in _variables(holder).items()
                },
            )
            for holder in (owner, *classes)
        ]

    def changed(self) -> list[str]:
        return list(dict.fromkeys(name for _, name, _ in self._changes()))

    def places(self) -> list[tuple[object, str]]:
        """Each changed name, with the object or the class that holds it."""
        return [(holder, name) for holder, name, _ in self._changes()]

    def restore(self) -> None:
        for holder, name, before in self._changes():
            if before is None:
                delattr(holder, name)
            else:
                before.restore()
                setattr(holder, name, before.value)

    def _changes(self) -> list[tuple[object, str, Snapshot | None]]:
        changes = list[tuple[object, str, Snapshot | None]]()
        for holder, before in self._before:
            now = _variables(holder)
            changes += ((holder, name, None) for name in now if name not in before)
            changes += (
                (holder, name, was)
                for name, was in before.items()
                if not _is_same(now.get(name, _MISSING), was.value) or was.has_changed
            )
        return changes


def _is_same(now: object, before: object) -> bool:
    return now is before or (
        type(now) is type(before) and isinstance(now, str | int | float) and now == before
    )


def _variables(holder: object) -> Mapping[str, Any]:
    """Without Python's own, and without what `cached_property` has only worked out."""
    kind = type(holder)
    return {
        name: value
        for name, value in getattr(holder, "__dict__", {}).items()
        if not name.startswith("__") and type(getattr(kind, name, None)).__name__ != "cached_property"
    }


def _is_table(holder: object, value: object) -> bool:
    """Of a module's variables, only those that begin empty are looked into. The others may be huge."""
    return isinstance(holder, ModuleType) and not (isinstance(value, _CONTAINERS) and not value)
