"""What needs no site: `data:` and `file:` requests, and the items of a spider's start.

Each becomes a job whose payload is its response, so its records have evidence, and `reparse` works on it.
"""

from pathlib import Path

from scrapy import Request
from scrapy.http import Headers
from w3lib.url import file_uri_to_path, parse_data_uri

from scrapeline.extract.link_set import LARGEST_REQUEST
from scrapeline.extract.results import ParserFault
from scrapeline.spiders.requests import payload_of
from scrapeline.targets import Payload
from scrapeline.targets.spider import LOCAL

START_ITEM = f"{LOCAL}item"


def response_to(request: Request) -> Payload | None:
    """The content of its `data:` or `file:` URL."""
    try:
        if request.url.startswith("data:"):
            data = parse_data_uri(request.url)
            parameters = "".join(f"; {name}={value}" for name, value in data.media_type_parameters.items())
            body, headers = data.data, Headers({"Content-Type": data.media_type + parameters})
        else:
            with Path(file_uri_to_path(request.url)).open("rb") as file:
                body, headers = file.read(LARGEST_REQUEST + 1), Headers()
    except (OSError, ValueError) as error:
        raise ParserFault(f"{request.url[:200]} cannot be read ({error}). Correct the URL.") from None
    if len(body) > LARGEST_REQUEST:
        raise ParserFault(f"{request.url[:200]} has over 5 MiB. Open it in `start`, and yield what it lists.")
    return payload_of(Request(request.url, body=body), headers)
