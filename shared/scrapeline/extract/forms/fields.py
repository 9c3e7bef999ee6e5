"""The fields of a filled form, as a parser's request has them."""

from collections.abc import Iterator, Mapping
from typing import Any

from scrapeline.targets import Secret
from scrapeline.targets.form_format import FormFormat, Pairs
from scrapeline.targets.secrets import secrets_in


class FormFields(Mapping[str, Any]):
    """Reads like any request's `form`. Unlike a dict, it keeps the page's encoding, and the order of repeated names."""

    def __init__(self, pairs: Pairs, format: FormFormat) -> None:
        self.pairs, self.format = pairs, format
        self._values: dict[str, list[str | Secret]] = {}
        for name, value in pairs:
            secret = next(iter(secrets_in(value)), None)
            self._values.setdefault(name, []).append(Secret(secret=secret) if secret else value)

    def __getitem__(self, name: str) -> Any:
        values = self._values[name]
        return values[0] if len(values) == 1 else list(values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))
