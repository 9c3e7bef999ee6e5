"""A selector that a request has carried. Its element comes without the rest of its page."""

import re
from typing import Any

from scrapy import Selector
from scrapy.http import TextResponse

from scrapeline.extract.results import ParserFault

_TO_NEIGHBOURS = re.compile(r"\s*(\./)?(\.\.|(parent|ancestor|following|preceding)[a-z-]*::)")
_FROM_THE_TOP = re.compile(r"[\s(]*/")


class _Fragment(Selector):
    """Refuses a query that would have left the element. Its matches inherit its class."""

    def xpath(self, query: str, *arguments: Any, **variables: Any) -> Any:
        is_outermost = self._expr is None
        if _FROM_THE_TOP.match(query) or (is_outermost and _TO_NEIGHBOURS.match(query)):
            raise ParserFault(
                f"{query!r} looks outside a selector that a request has carried, which has only its own element. "
                "Read that value before yielding the request, and carry the value."
            )
        return super().xpath(query, *arguments, **variables)


def selector_of(kind: Any, tag: str | None, content: Any) -> Selector:
    if tag is None:
        return Selector(root=content, type=kind)
    whole = Selector(TextResponse("about:blank", body=content, encoding="utf-8"), type=kind)
    if tag == "html" or kind == "xml":  # A feed spider's node is a document of its own in Scrapy too.
        return whole
    return _Fragment(root=next(whole.root.iter(tag)), type=kind)
