"""Writing a target: `init`, `import`, `suggest`, `try`, `check` and `fixture`."""

from scrapeline.operations.authoring.checking import CheckResult, check, stray_fixtures
from scrapeline.operations.authoring.fixture_files import EXPECTED, SamplePage, link_view
from scrapeline.operations.authoring.fixtures import add, named, update
from scrapeline.operations.authoring.importing import ImportedSpider, import_spiders
from scrapeline.operations.authoring.samples import SampleSource, get_sample
from scrapeline.operations.authoring.scaffold import create_project, schema_text
from scrapeline.operations.authoring.suggest import draft_auto_target, draft_target
from scrapeline.operations.authoring.trying import Tried, TriedRecord, try_sample

__all__ = [
    "EXPECTED",
    "CheckResult",
    "ImportedSpider",
    "SamplePage",
    "SampleSource",
    "Tried",
    "TriedRecord",
    "add",
    "check",
    "create_project",
    "draft_auto_target",
    "draft_target",
    "get_sample",
    "import_spiders",
    "link_view",
    "named",
    "schema_text",
    "stray_fixtures",
    "try_sample",
    "update",
]
