"""Puts events on the account's default EventBridge bus, and invokes the environment's functions."""

import json
from collections.abc import Sequence

from scrapeline.backends.aws.clients import Clients, explained
from scrapeline.backends.aws.names import Names
from scrapeline.ports import StoreError


class EventBridgeBus:
    def __init__(self, clients: Clients, names: Names) -> None:
        self._clients, self._source = clients, f"scrapeline.{names.env}"

    def announce(self, kind: str, detail: str) -> None:
        with explained():
            reply = self._clients.events.put_events(
                Entries=[{"Source": self._source, "DetailType": kind, "Detail": detail}]
            )
        # The call succeeds even if its entries fail.
        if reply.get("FailedEntryCount"):
            raise StoreError(f"EventBridge refused the event: {reply['Entries'][0].get('ErrorMessage')}")


def invoke(
    clients: Clients, names: Names, function: str, target: str, submissions: Sequence[str] = ()
) -> None:
    event = {"target": target, "submissions": submissions} if submissions else {"target": target}
    with explained():
        clients.functions.invoke(
            FunctionName=names.function(function),
            InvocationType="Event",
            Payload=json.dumps(event),
        )
