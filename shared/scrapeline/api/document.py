"""The OpenAPI document."""

import json
import re
from collections.abc import Sequence

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute

from scrapeline.api.access import Access
from scrapeline.api.problems import MEDIA_TYPE, Problem
from scrapeline.version import VERSION


def openapi_document(routes: Sequence[APIRoute], access: Access) -> str:
    document = get_openapi(title="scrapeline", version=VERSION, routes=routes)
    components = document.setdefault("components", {})
    components["securitySchemes"] = {"access": access.scheme}
    schemas = components.setdefault("schemas", {})
    schemas["Problem"] = Problem.model_json_schema()
    # FastAPI describes errors of its own shape, which are never sent.
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for methods in document["paths"].values():
        for operation in methods.values():
            operation["security"] = [{"access": []}]
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "A problem", "content": content}
    for name, schema in schemas.items():
        schema["title"] = name
    # Generators name their classes by these, and pydantic calls a page of jobs `Listing_JobView_`.
    return re.sub(r"Listing_(\w+)View_", r"\1Listing", json.dumps(document))
