"""Targets."""

from typing import Any

from scrapeline.api.call import ApiCall
from scrapeline.api.routing import Routes

routes = Routes()


@routes.get("/targets")
def list_targets(call: ApiCall) -> dict[str, Any]:
    """List the targets"""
    return {"items": [{"target": name} for name in call.workspace.names()], "next": None}
