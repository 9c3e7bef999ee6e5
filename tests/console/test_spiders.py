import pytest

from tests.support.console import Visitor
from tests.support.spiders import write_spider

pytestmark = pytest.mark.slow


def test_a_spiders_warnings_and_stats_are_shown_as_text(workspace, own):
    body = """
    def parse(self, response):
        self.crawler.stats.inc_value("<b>ferns</b>", 7)
        yield {"name": "Fern"}
        raise scrapy.exceptions.CloseSpider("<i>no more</i>")
    """
    workspace.site.pages["/"] = "front"
    write_spider(workspace.folder, workspace.site, body)
    workspace.run()
    run = own.workspace.pipeline.states.get("plants").run.id
    with Visitor(own) as visitor:
        tree = visitor.open(f"/targets/plants/runs/{run}").tree

    def row(name):
        return " ".join(tree.xpath("//dt[. = $name]/following-sibling::dd[1]/text()", name=name))

    assert "CloseSpider: <i>no more</i>" in row("Warning")
    assert "<b>ferns</b>" in row("The spider's stats")
    assert "7" in row("The spider's stats")
