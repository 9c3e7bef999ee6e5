"""Brings a spider's settings from the sandbox, which alone can read them, to every worker."""

from collections.abc import Mapping

from scrapeline.extras import require_scrapy
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.target_state import TargetState
from scrapeline.sandbox import DescribeSpider, Unparsed
from scrapeline.spiders import SpiderDescription
from scrapeline.stages.schedule.starts import borrow_sandbox
from scrapeline.targets import Target, TargetError
from scrapeline.targets.spider import InheritedSettings


def settings_of(pipeline: Pipeline, target: Target, args: Mapping[str, str]) -> InheritedSettings:
    """Raises `TargetError`."""
    require_scrapy()
    with borrow_sandbox(pipeline) as sandbox:
        (reply,) = sandbox.run(DescribeSpider(target, dict(args)))
    if isinstance(reply, Unparsed):
        raise TargetError(f"{target.spider} cannot be made. {reply.detail.strip()}")
    assert isinstance(reply, SpiderDescription)
    return reply.inherited


def inherit_settings(pipeline: Pipeline, target: Target, args: Mapping[str, str]) -> Target:
    """Stores them where `Pipeline.target` looks, and returns the target that has them."""
    if not target.spider:
        return target
    settings = settings_of(pipeline, target, args)

    def store(state: TargetState) -> None:
        state.inherited = settings

    pipeline.states.update(target.name, store)
    return pipeline.target(target.name) or target
