"""What the renderer and its callers say to each other, as JSON. Bytes travel as base64."""

import base64
import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    TypeAdapter,
)

from scrapeline.extract.captures import Capture
from scrapeline.extract.urls import resolve
from scrapeline.renderer import LONGEST_RENDER
from scrapeline.targets.render import BrowserSteps

RELAY_PROTOCOL = "scrapeline-relay"
LARGEST_BODY = 100 * 10**6

Headers = tuple[tuple[str, str], ...]
# Pydantic's own base64 has the URL alphabet, which `base64 -d` does not read.
Binary = Annotated[
    bytes,
    BeforeValidator(lambda value: base64.b64decode(value) if isinstance(value, str) else value),
    PlainSerializer(lambda value: base64.b64encode(value).decode(), when_used="json"),
]


class Wire(BaseModel):
    # Build the models lazily: every fetcher imports them, and most never render.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


def brief(text: str, longest: int = 200) -> str:
    """Shortens a text between words or parameters, since half a secret would escape redaction."""
    if len(text) <= longest:
        return text
    start = re.match(r".*[\s?&]|\w+://[^/]*/", text[:longest], re.DOTALL)
    return f"{start[0] if start else ''}…"


def _check_web_url(written: str) -> str:
    url = resolve(written, "about:blank")
    if not (url and url.startswith(("http://", "https://"))):
        raise ValueError("must be a whole http or https URL")
    return url


WebUrl = Annotated[str, AfterValidator(_check_web_url)]


class Order(Wire):
    url: WebUrl
    steps: BrowserSteps = BrowserSteps()
    timeout: float = Field(default=30.0, gt=0, le=LONGEST_RENDER)
    max_size: int = Field(default=10 * 10**6, gt=0, le=LARGEST_BODY)
    user_agent: str | None = None
    timezone: str = "UTC"
    cookies: dict[str, str] = Field(default_factory=dict)
    """By name, for the host of `url`."""
    screenshot: bool = False
    pdf: bool = False
    json_responses: bool = False


class BrowserRequest(Wire):
    """From the renderer: a request that the page makes. Each hop of a redirect is a request of its own."""

    kind: Literal["request"] = "request"
    id: str
    method: str
    url: str
    headers: dict[str, str]
    body: Binary | None
    resource: str
    """Chromium's word for it, in lower case: document, script, xhr and so on."""
    navigation: bool
    """Whether the answer replaces the page itself."""


class Answer(Wire):
    kind: Literal["answer"] = "answer"
    id: str
    status: int = 0
    headers: Headers = ()
    body: Binary = b""
    """Already decompressed."""
    refusal: str | None = None
    """Why there is no response. The page sees a network error."""

    @classmethod
    def of(cls, request: BrowserRequest, capture: Capture) -> Self:
        return cls(id=request.id, status=capture.status, headers=capture.headers, body=capture.body)


class TimeUp(Wire):
    """From the caller: the render has timed out. Only the caller knows how long requests waited for slots."""

    kind: Literal["time_up"] = "time_up"


class JsonResponse(Wire):
    url: str
    status: int
    text: str


class Rendering(Wire):
    kind: Literal["rendering"] = "rendering"
    url: str
    """Where the page ended up, by redirects or by script."""
    status: int | None = None
    headers: Headers = ()
    html: str | None = None
    screenshot: Binary | None = None
    """A PNG. After a failure it is taken even if not asked for, if the browser still can."""
    pdf: Binary | None = None
    json_responses: tuple[JsonResponse, ...] = ()
    problems: tuple[str, ...] = ()
    """Requests that failed, errors that scripts threw, and pictures that are missing or cut off."""
    failure: str | None = None
    too_large: bool = False
    """Whether the failure is that the page is over `max_size`, which a retry would not mend."""


FROM_RENDERER: TypeAdapter[BrowserRequest | Rendering] = TypeAdapter(
    Annotated[BrowserRequest | Rendering, Field(discriminator="kind")], config=ConfigDict(defer_build=True)
)
FROM_CALLER: TypeAdapter[Answer | TimeUp] = TypeAdapter(
    Annotated[Answer | TimeUp, Field(discriminator="kind")], config=ConfigDict(defer_build=True)
)
