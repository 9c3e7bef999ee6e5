"""Typed access to the `Documents` port. Each kind of document is declared once, beside its dataclass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from scrapeline.jobs import stored
from scrapeline.ports import Documents

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class DocumentKind(Generic[T]):
    name: str
    """It is part of each document's key, so it never changes."""
    type: type[T]
    listed: Literal["never", "together", "by target"] = "never"
    """Documents that are listed together share a DynamoDB partition, and so its limit on reads and writes."""

    def register(self, documents: Documents, target: str = "") -> "Register[T]":
        assert bool(target) == (self.listed == "by target")
        return Register(documents, self, f"{self.name}#{target}" if target else self.name)


@dataclass(frozen=True)
class Versioned(Generic[T]):
    """A document as it was read. Its token lets a later write fail if someone else has written since."""

    value: T
    token: str


class Register(Generic[T]):
    """The documents of one kind, by name."""

    def __init__(self, documents: Documents, kind: DocumentKind[T], group: str) -> None:
        self._documents, self._kind, self._group = documents, kind, group

    def read(self, name: str) -> Versioned[T] | None:
        found = self._documents.read(self._group_of(name), name)
        return Versioned(stored.load(self._kind.type, found.text), found.token) if found else None

    def write(self, name: str, value: T, *, replaces: Versioned[T] | None) -> bool:
        """False if the document has changed since it was read. With None, false if there is one already."""
        token = replaces.token if replaces else None
        return self._documents.write(self._group_of(name), name, stored.dump(value), replaces=token)

    def delete(self, name: str, *, only_if: Versioned[T] | None = None) -> None:
        self._documents.delete(self._group_of(name), name, only_if=only_if.token if only_if else None)

    def all(self) -> dict[str, T]:
        """In order of name."""
        assert self._kind.listed != "never"
        found = self._documents.scan(self._group)
        return {name: stored.load(self._kind.type, document.text) for name, document in found}

    def between(self, after: str, before: str, *, backwards: bool = False) -> Iterator[T]:
        """Those whose names lie between these two, in order of name."""
        assert self._kind.listed != "never"
        found = self._documents.between(self._group, after, before, backwards=backwards)
        return (stored.load(self._kind.type, document.text) for _, document in found)

    def names_between(self, after: str, before: str) -> list[str]:
        return [name for name, _ in self._documents.between(self._group, after, before)]

    def put(self, name: str, value: T) -> None:
        """Stores the value, whatever was there."""
        while (current := self.read(name)) is None or current.value != value:
            if self.write(name, value, replaces=current):
                return

    def get(self, name: str) -> T:
        """For a type whose fields all have defaults. A document that was never written reads as those."""
        found = self.read(name)
        return found.value if found else self._kind.type()

    def update(self, name: str, change: Callable[[T], R]) -> R:
        """Lets `change` mutate what `get` gives, and stores it if it differs. On a conflict `change` runs again."""
        group = self._group_of(name)
        while True:
            found = self._documents.read(group, name)
            value = stored.load(self._kind.type, found.text) if found else self._kind.type()
            before = found.text if found else stored.dump(value)
            result = change(value)
            after = stored.dump(value)
            if after == before or self._documents.write(
                group, name, after, replaces=found.token if found else None
            ):
                return result

    def _group_of(self, name: str) -> str:
        return f"{self._group}#{name}" if self._kind.listed == "never" else self._group
