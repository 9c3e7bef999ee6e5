"""A target's destinations, and which of them a stored delivery belongs to once the file has been edited."""

from collections.abc import Sequence

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.deliver.destination import Delivery, Destination
from scrapeline.stages.deliver.loads import TableReceiver
from scrapeline.stages.deliver.receivers import BusReceiver, WebhookReceiver
from scrapeline.targets import Target


def destinations_of(pipeline: Pipeline, target: Target) -> list[Destination]:
    found: list[Destination] = [WebhookReceiver(target, hook) for hook in target.webhook]
    if target.notify or pipeline.backend.notify_secret:
        from scrapeline.stages.deliver.messages import channels_of

        found += channels_of(target, pipeline.backend.notify_secret)
    found += (TableReceiver(target, load) for load in target.load)
    if bus := pipeline.backend.bus:
        found.append(BusReceiver(target, bus))
    return found


def destination_for(delivery: Delivery, destinations: Sequence[Destination]) -> Destination | None:
    """None if it has been removed. One that is gone has been edited if it alone is gone, and just one is new."""
    present = {each.name: each for each in destinations if each.channel is delivery.channel}
    if not delivery.destination:
        return next(iter(present.values()), None)
    if delivery.destination in present:
        return present[delivery.destination]
    new = present.keys() - delivery.siblings
    return present[new.pop()] if len(new) == 1 and present.keys() >= set(delivery.siblings) else None
