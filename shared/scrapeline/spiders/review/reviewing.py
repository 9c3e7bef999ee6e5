"""Reviews one spider, or those of one module."""

from collections.abc import Iterator
from dataclasses import replace
from inspect import Parameter, signature

from scrapy import Spider
from scrapy.crawler import Crawler

from scrapeline.spiders.describing import description_of
from scrapeline.spiders.finding import SpiderFinding
from scrapeline.spiders.listing import spiders_of
from scrapeline.spiders.loading import code_of, complete, load_class, load_settings, make_crawler
from scrapeline.spiders.review.code import of_pipeline, of_spider, of_spider_middleware
from scrapeline.spiders.review.settings import of_settings
from scrapeline.spiders.support import Support
from scrapeline.spiders.surroundings import other_findings
from scrapeline.targets import Target


def review(target: Target) -> tuple[SpiderFinding, ...]:
    crawler, findings = _crawler(target)
    assert crawler.spider
    description, packages = description_of(crawler), code_of(target).packages
    findings += of_settings(description, target)
    findings += other_findings(target, crawler.settings)
    findings += of_spider(crawler.spider, description, packages)
    for pipeline in description.pipelines:
        findings += of_pipeline(pipeline, packages)
    for middleware in description.spider_middlewares:
        findings += of_spider_middleware(middleware, packages)
    return tuple(sorted(dict.fromkeys(findings), key=lambda each: each.support is Support.IGNORED))


def _crawler(target: Target) -> tuple[Crawler, list[SpiderFinding]]:
    """A spider that cannot be made without arguments may still get them from a run."""
    kind, settings = load_class(target)
    try:
        return complete(make_crawler(target, {})), []
    except Exception as error:
        if not (names := [name for name in _arguments_of(kind) if name not in target.spider_args]):
            raise
        crawler = Crawler(kind, settings)
        crawler.spider = Spider.__new__(kind)
        advice = f"Give {', '.join(names)} in spider_args, or with `run --arg`."
        subject = f"The spider cannot be made as it is ({type(error).__name__}: {error})"
        return crawler, [SpiderFinding(Support.UNSUPPORTED, subject, advice)]


def _arguments_of(kind: type[Spider]) -> list[str]:
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    parameters = list(signature(kind.__init__).parameters.values())[1:]
    return [each.name for each in parameters if each.kind in named and each.name != "name"]


def spiders_in(project: Target, module: str) -> Iterator[Target]:
    """A target for each spider of the module, which is enough to review it."""
    for name in spiders_of(module, load_settings(project)):
        yield project.model_copy(update={"spider": replace(code_of(project), name=name, module=module)})
