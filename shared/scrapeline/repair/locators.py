"""A locator: the keys of a target file that say where a value is, without those that say what it must be."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from scrapeline.targets.fields import Selector

S = TypeVar("S", bound=Selector)

KEYS = ("css", "xpath", "json", "jsonld", "column", "script", "after", "attr", "regex")
_IN_MODELS = {key: "json_path" if key == "json" else key for key in KEYS}


@dataclass(frozen=True)
class Locator:
    css: str | None = None
    xpath: str | None = None
    json: str | None = None
    jsonld: str | None = None
    column: str | int | None = None
    script: str | None = None
    after: str | None = None
    attr: str | None = None
    regex: str | None = None
    cost: float = field(default=0.0, compare=False)
    """How likely the next redesign is to break it, on the scale of `names.NameCost`."""

    @classmethod
    def of(cls, selector: Selector) -> "Locator":
        return cls(**{key: getattr(selector, name, None) for key, name in _IN_MODELS.items()})  # type: ignore[arg-type]

    @property
    def written(self) -> dict[str, Any]:
        return {key: value for key in KEYS if (value := getattr(self, key))}

    def into(self, selector: S) -> S:
        """A copy of a selector with this locator's keys. Its other keys, such as a field's type, stay."""
        known = type(selector).model_fields
        return selector.model_copy(
            update={name: getattr(self, key) for key, name in _IN_MODELS.items() if name in known}
        )

    def __str__(self) -> str:
        return ", ".join(f'{key} "{value}"' for key, value in self.written.items())
