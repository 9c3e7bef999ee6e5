"""Finds a page type's columns without running the project's Python, which only the sandbox may do.

The parse stage notes each model's columns here, and the publisher copies them into the dataset's manifest.
"""

from dataclasses import dataclass, field

from scrapeline.datasets.columns import Columns, columns_of_fields, in_zone
from scrapeline.datasets.manifest import Manifest
from scrapeline.ports import Documents
from scrapeline.ports.documents import DocumentKind
from scrapeline.targets import Target


@dataclass
class ModelColumns:
    columns: Columns = field(default_factory=dict)


_MODELS = DocumentKind("model-columns", ModelColumns)


def note_model(documents: Documents, target: Target, page: str, columns: Columns) -> None:
    _MODELS.register(documents).put(_name(target, page), ModelColumns(columns))


def current_columns(documents: Documents, target: Target, page: str) -> Columns:
    """As the target is written now. Empty for a parser with no model, and for a model that has not yet run."""
    if target.pages[page].model:
        noted = _MODELS.register(documents).get(_name(target, page)).columns
        return {name: in_zone(column, target.timezone) for name, column in noted.items()}
    return columns_of_fields(target.pages[page].fields)


def columns_by_version(documents: Documents, target: Target) -> dict[str, Columns]:
    """For a new manifest."""
    return {target.parser_version(page): current_columns(documents, target, page) for page in target.pages}


def dataset_columns(
    documents: Documents, target: Target | None, manifest: Manifest | None
) -> dict[str, Columns]:
    """By page type: the columns that a dataset was published with.

    The target's stand in where there is no dataset, or it is of a release that did not record them.
    """
    if manifest and manifest.columns:
        return {page: manifest.columns.get(version, {}) for page, version in manifest.versions.items()}
    return {page: current_columns(documents, target, page) for page in target.pages} if target else {}


def _name(target: Target, page: str) -> str:
    return f"{target.name}/{target.parser_version(page)}"
