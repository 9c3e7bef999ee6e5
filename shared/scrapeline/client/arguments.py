"""The types of the client's arguments, with the limits that the command line also sets, and their check."""

import inspect
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache, wraps
from typing import Annotated, Any

from pydantic import ConfigDict, Field, InstanceOf, StrictStr, ValidateAs, ValidationError, validate_call

from scrapeline.jobs.states import Failure, State
from scrapeline.operations.errors import UsageError

Text = Annotated[str, Field(max_length=1000)]
Name = Annotated[str, Field(min_length=1, max_length=1000)]
"""Never empty, so that a variable which was not set cannot stand for a default."""
Count = Annotated[int, Field(gt=0, le=10**12)]
Seconds = Annotated[float, Field(ge=0)]
Texts = Annotated[Iterable[str], ValidateAs(Annotated[list[str], Field(max_length=10**6)], list)]
"""A list, a generator or a column. One string is refused, and not taken for its letters."""
AnswerTime = Annotated[float, Field(ge=0.001, le=86_400)]
IdOrUrl = Annotated[str, Field(min_length=1)]
FailureName = Annotated[str, ValidateAs(Failure, str)]
StateName = Annotated[str, ValidateAs(State, str)]
When = Annotated[StrictStr, Field(min_length=1, max_length=1000)] | InstanceOf[date]
"""A revision, a run, a date or a time. A number is refused, and not taken for seconds since 1970."""


def as_text(when: When | None) -> str | None:
    return when.isoformat() if isinstance(when, date) else when


_Arguments = tuple[tuple[Any, ...], dict[str, Any]]
# Made here, since from Python 3.13 pydantic would keep the calling frames, and so their client, for ever.
_validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True))


def check_arguments(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> _Arguments:
    """Returns them as the function's annotations ask. A call that fits no signature is the usual `TypeError`."""
    names = list(inspect.signature(function).bind(*args, **kwargs).arguments)
    try:
        return _validator(function)(*args, **kwargs)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"][0]
        name = place if isinstance(place, str) else names[min(place, len(names) - 1)]
        raise UsageError(
            f"{function.__name__}: `{name}` cannot take {first['input']!r:.100}. {first['msg']}."
        ) from None


@cache
def _validator(function: Callable[..., object]) -> Callable[..., _Arguments]:
    """It does not call the function, so no error of the work is taken for one of the arguments."""

    @wraps(function)
    def echo(*args: Any, **kwargs: Any) -> _Arguments:
        return args, kwargs

    return _validated(echo)
