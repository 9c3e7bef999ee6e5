"""Keeps long loads within Lambda's concurrency, since each occupies a publisher while other targets crawl."""

from dataclasses import dataclass, field

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports.documents import DocumentKind

_ACTIVE_TARGETS_FOR_EACH = 3


@dataclass
class LongLoads:
    until: dict[str, float] = field(default_factory=dict)
    """By target."""


_LONG_LOADS = DocumentKind("long-loads", LongLoads)
_NAME = "all"


def take_turn(pipeline: Pipeline, target: str, until: float) -> bool:
    """Whether the target may go on loading. On one machine it always may."""
    if pipeline.most_active_targets is None:
        return True
    turns = max(pipeline.most_active_targets // _ACTIVE_TARGETS_FOR_EACH, 1)

    def take(loads: LongLoads) -> bool:
        now = pipeline.clock.now()
        others = {name: end for name, end in loads.until.items() if end > now and name != target}
        if is_free := len(others) < turns:
            loads.until = others | {target: until}
        return is_free

    return _LONG_LOADS.register(pipeline.backend.documents).update(_NAME, take)


def end_turn(pipeline: Pipeline, target: str) -> None:
    if pipeline.most_active_targets is not None:
        _LONG_LOADS.register(pipeline.backend.documents).update(
            _NAME, lambda loads: loads.until.pop(target, 0)
        )
