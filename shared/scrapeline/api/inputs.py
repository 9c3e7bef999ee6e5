"""The types of what a request may hold. Each has a bound."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from scrapeline.jobs.ids import ID_LENGTH
from scrapeline.targets.errors import suggest

_LONGEST_NAME = 200
_WHEN = "A date, a time, a run or a revision."
LONGEST_WAIT = 60

Name = Annotated[str, Field(min_length=1, max_length=_LONGEST_NAME)]
Text = Annotated[str, Field(max_length=1000)]
When = Annotated[Name, Field(description=_WHEN)]
Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, ge=1, le=10**12)]
Id = Annotated[str, Field(pattern=f"^[0-9a-f]{{{ID_LENGTH}}}$")]
Ids = Annotated[list[Id], Field(min_length=1, max_length=1000)]

TargetName = Annotated[
    str, Path(max_length=_LONGEST_NAME, description="The name of a file in targets/, without .toml.")
]
IdInPath = Annotated[str, Path(max_length=_LONGEST_NAME)]
PageType = Annotated[Name | None, Query(description="Only this page type's records.")]
WhenInQuery = Annotated[Name | None, Query(description=_WHEN)]
Wait = Annotated[
    float,
    Query(ge=0, le=LONGEST_WAIT, description="Answer once the work has ended, or after this many seconds."),
]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_key(cls, body: object) -> object:
        for key in body if isinstance(body, dict) else ():
            if key not in cls.model_fields:
                shown = key[:_LONGEST_NAME]
                said = {"said": f'There is no key "{shown}"; {suggest(shown, cls.model_fields)}'}
                raise PydanticCustomError("unknown_key", "{said}", said)
        return body


class ReasonRequest(RequestBody):
    reason: Text = ""
    """It is kept on record, with who acts."""
