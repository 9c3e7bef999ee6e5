"""Keeps the usual duplicates pipeline working, although no process sees all the items.

Such a pipeline looks for an item's id in a set, and drops the item or adds the id. That id then serves as the
record's key, so the store merges what the pipeline would have dropped on another page.
"""

from collections.abc import Iterable
from typing import Any


class _NotedSet(set[Any]):
    """Notes each member that was looked for, and then added."""

    def __init__(self, members: Iterable[Any] = (), new: list[Any] | None = None, name: str = "") -> None:
        super().__init__(members)
        self._name = name
        self._new = [] if new is None else new
        self._missed: list[Any] = []
        self.is_filter = False

    def __contains__(self, member: object) -> bool:
        self._missed = [] if super().__contains__(member) else [member]
        return not self._missed

    def add(self, member: Any) -> None:
        if self._missed == [member]:
            self._new.append((self._name, member))
            self.is_filter = True
        self._missed = []
        super().add(member)


class DuplicateFilters:
    def __init__(self, pipelines: Iterable[object]) -> None:
        self.ids: list[Any] = []
        """What the pipelines have taken as new, each with its set's name, since this was last cleared."""
        for pipeline in filter(_may_drop, pipelines):
            for name, value in [*vars(type(pipeline)).items(), *getattr(pipeline, "__dict__", {}).items()]:
                if type(value) is set and not value:
                    setattr(pipeline, name, _NotedSet(new=self.ids, name=f"{type(pipeline).__name__}.{name}"))

    def is_keeping(self, owner: object, name: str) -> bool:
        """Whether an attribute is such a set, and is used as one."""
        return isinstance(found := getattr(owner, name, None), _NotedSet) and found.is_filter


def _may_drop(pipeline: object) -> bool:
    code = getattr(getattr(pipeline, "process_item", None), "__code__", None)
    return code is not None and "DropItem" in code.co_names
