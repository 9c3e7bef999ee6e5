"""Parses a sample as a run would, in the sandbox."""

from scrapeline.extract import json_text
from scrapeline.extract.captures import warc
from scrapeline.extract.results import Extraction
from scrapeline.extras import require_scrapy
from scrapeline.operations.authoring.fixture_files import SamplePage
from scrapeline.operations.preflight import check_article_reader
from scrapeline.sandbox import Parsed, Sandbox, Unparsed
from scrapeline.targets import PageType, Target


def parse_sample(
    sandbox: Sandbox, target: Target, sample: SamplePage, *, debug: bool = False
) -> Extraction | Unparsed:
    check_article_reader(target)
    if target.spider:
        require_scrapy()
    (outcome,) = sandbox.parse(target, [(sample.asked, warc.encode(sample.capture, {}))], debug=debug)
    if not isinstance(outcome, Parsed):
        return outcome
    return Unparsed(outcome.extraction.fault) if outcome.extraction.fault else outcome.extraction


def with_page_type(sandbox: Sandbox, target: Target, sample: SamplePage) -> SamplePage:
    """Gives a sample that has no type the one that fits it best."""
    if sample.asked.page:
        return sample
    candidates = [sample._replace(asked=sample.asked._replace(page=page)) for page in target.pages]
    if len(candidates) == 1:
        return candidates[0]
    best = max(
        candidates, key=lambda one: _fit(target.pages[one.asked.page], parse_sample(sandbox, target, one))
    )
    return best._replace(guessed=True)


def _fit(page: PageType, outcome: Extraction | Unparsed) -> tuple[float, int, bool]:
    """Scores a page type by the share of its fields and links that it finds. Ties go to one with records."""
    has_records = bool(page.fields or page.parser)
    if isinstance(outcome, Unparsed):
        return 0.0, 0, has_records
    values = json_text.loads(outcome.items[0].values) if outcome.items else dict.fromkeys(page.fields)
    defaults = {name: field.default for name, field in page.fields.items()}
    linked = {link.page for link in outcome.links}
    found = len(linked) + sum(value not in (None, [], defaults.get(name)) for name, value in values.items())
    sought = len(values) + len(linked | {follow.page for follow in page.follow})
    return found / max(sought, 1), found, has_records


def why_unparsed(outcome: Unparsed) -> str:
    return f"{'parser_mismatch' if outcome.mismatch else 'parser_error'}: {outcome.detail.strip()}"
