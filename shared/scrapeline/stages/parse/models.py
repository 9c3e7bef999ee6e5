"""Notes the columns of a target's models, for those who may not import them."""

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.sandbox import DescribeModel, Sandbox
from scrapeline.storage.columns import note_model
from scrapeline.targets import Target


def note_models(pipeline: Pipeline, target: Target, sandbox: Sandbox) -> None:
    """Of every page type, so that one which a run never meets has its columns too."""
    noted = pipeline.cache.get(f"models {target.name}", None, set[str])
    for page in (name for name, kind in target.pages.items() if kind.model):
        if (version := target.parser_version(page)) not in noted:
            for reply in sandbox.run(DescribeModel(target, page)):
                # A model that cannot be imported fails each of its pages, and is reported there.
                if isinstance(reply, dict):
                    note_model(pipeline.backend.documents, target, page, reply)
                    noted.add(version)
