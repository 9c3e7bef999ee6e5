"""The stored deliveries: one for each event and each destination that wants it, until it has arrived."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from scrapeline.extract.timestamps import iso
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.deliver.destination import DELIVERIES, Delivery
from scrapeline.stages.deliver.destinations import destination_for, destinations_of
from scrapeline.targets import Target, TargetError

_USUAL_ATTEMPT = 5.0


def enqueue(
    pipeline: Pipeline, target: Target, place: str, type: str, at: float, data: dict[str, Any]
) -> list[str]:
    """Returns the names of the destinations that want the event. Nothing is sent before a `wake`.

    `place` is the same for a repeat, which stores nothing while the first waits. Deliveries are listed by it.
    """
    register, now = DELIVERIES.register(pipeline.backend.documents, target.name), pipeline.clock.now()
    body = json.dumps({"type": type, "timestamp": iso(at), "data": data})
    destinations = destinations_of(pipeline, target)
    wanting = [each for each in destinations if each.wants(type, data)]
    for each in wanting:
        siblings = tuple(d.name for d in destinations if d.channel is each.channel and d is not each)
        delivery = Delivery(
            each.channel, data["id"], type, body, now, due=now, destination=each.name, siblings=siblings
        )
        register.write(f"{place} {each.channel} {each.name}", delivery, replaces=None)
    return [each.name for each in wanting]


def wake(pipeline: Pipeline, target: str) -> None:
    """Notes on the target that a delivery is due."""
    pipeline.states.update(target, lambda state: setattr(state, "deliver_at", pipeline.clock.now()))


def withdraw(pipeline: Pipeline, target: str, event: str) -> None:
    register = DELIVERIES.register(pipeline.backend.documents, target)
    for name, delivery in register.all().items():
        if delivery.id == event:
            register.delete(name)


def undelivered(pipeline: Pipeline, name: str) -> dict[str, Delivery]:
    """Leaves out those whose destination has been removed."""
    waiting = DELIVERIES.register(pipeline.backend.documents, name).all()
    with suppress(TargetError):  # While the file is broken, all are listed.
        if waiting and (target := pipeline.target(name)):
            destinations = destinations_of(pipeline, target)
            return {
                key: replace(delivery, destination=destination.name)
                for key, delivery in waiting.items()
                if (destination := destination_for(delivery, destinations))
            }
    return waiting


def revive(pipeline: Pipeline, target: str) -> None:
    """Makes every delivery due now, those given up included. One that is being sent is left to its sender."""
    deliveries, now = DELIVERIES.register(pipeline.backend.documents, target), pipeline.clock.now()
    for name in deliveries.all():
        found = deliveries.read(name)
        if found and not is_being_sent(pipeline, found.value):
            deliveries.write(name, replace(found.value, since=now, due=now, sender=None), replaces=found)
    wake(pipeline, target)


def await_attempts(pipeline: Pipeline, target: str) -> None:
    """Gives those that another worker is sending a few seconds to arrive or fail."""
    deliveries, clock = DELIVERIES.register(pipeline.backend.documents, target), pipeline.clock
    until = clock.now() + _USUAL_ATTEMPT
    while clock.now() < until and any(is_being_sent(pipeline, each) for each in deliveries.all().values()):
        clock.sleep(0.1)


def is_being_sent(pipeline: Pipeline, delivery: Delivery) -> bool:
    return pipeline.lease_stands(delivery.sender, delivery.due or 0.0)
