"""What the models of a target file have in common."""

import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

T = TypeVar("T")

Priority = Literal["high", "normal"]

# A target's name becomes part of queue names, which SQS limits to 80 of these characters.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


class Model(BaseModel):
    """The base of every table in a target file.

    A field's docstring is its key's entry in the reference (see `keys`), so notes for developers go in
    comments.
    """

    # Strict, because TOML has types: `attempts = true` is a mistake, not 1.
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)

    def __getstate__(self) -> dict[str, Any]:
        # Another thread may fill a cached property while this is pickled for a sandbox.
        return super().__getstate__() | {"__dict__": self.__dict__.copy()}


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError(
            f'"{name}" is not a usable name; use up to 40 letters, digits, - and _, '
            "starting with a letter or digit"
        )
    return name


def _check_not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank; fill it in, or remove the key")
    return text


def _as_tuple(value: object) -> tuple[object, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def check_project_path(path: str) -> str:
    """Refuses a path outside the project, since only the project folder is deployed."""
    written = PureWindowsPath(path)  # Understands both kinds of slash.
    if written.anchor or ".." in written.parts:
        raise ValueError(f'"{path}" is not inside the project; give a path relative to the project folder')
    return written.as_posix()


def project_file(root: Path, path: str) -> Path:
    """The absolute path of an existing file of the project."""
    file = (root / check_project_path(path)).resolve()
    if not file.is_relative_to(root.resolve()):
        raise ValueError(f'"{path}" links to a file outside the project; copy that file into the project')
    if not file.is_file():
        raise ValueError(f'there is no file "{path}" in {root}; paths are relative to the project folder')
    return file


def _locate_ca_bundle(path: str, info: ValidationInfo) -> str:
    file = project_file(info.context["root"] if info.context else Path.cwd(), path)
    if b"CERTIFICATE-----" not in file.read_bytes():
        raise ValueError(f'"{path}" holds no PEM certificate; convert it with `openssl x509 -inform der`')
    return str(file)


CaBundle = Annotated[str, AfterValidator(_locate_ca_bundle)]
"""Once loaded, it is an absolute path."""
Name = Annotated[str, AfterValidator(check_name)]
Text = Annotated[str, AfterValidator(_check_not_blank)]
Many = Annotated[tuple[T, ...], BeforeValidator(_as_tuple)]
"""A list, or a single item without the brackets."""
