"""How a spider's items become records: their keys, their duplicates and their files."""

import json

from scrapeline.jobs.states import State
from tests.support.spiders import THREE, items_of, sorted_items


def test_a_changed_item_replaces_the_old_although_another_page_is_gone(run, rig, site):
    for edition in (1, 2):
        body = f"def parse(self, r): return [{{'a': 1}}, {{'edition': {edition}}}, r.follow('/gone')]"
        run(body)
    assert rig.state().run.publication.records == 2


def test_a_key_holds_for_the_kinds_of_item_that_have_it(run, rig):
    before = "class Plant(scrapy.Item):\n    code = scrapy.Field()\n    name = scrapy.Field()"
    body = f"""{THREE}
def plant(self, response):
    yield Plant(code="A", name=response.url[-1])
    yield {{"review": "Fine"}}
    if response.url.endswith("3"):
        yield Plant(name="No code")
    """
    ledger = run(body, before=before, keys='key = "code"\n')
    assert [sorted(json.loads(item)) for item in items_of(rig)] == [["code", "name"], *[["review"]] * 3]
    assert ledger.invalid_records == 1


def test_equal_items_merge_where_the_page_type_says_so(run, rig):
    run(THREE + 'def plant(self, r): return {"a": 1}', keys='pages.plant.duplicates = "merge"\n')
    assert items_of(rig) == ['{"a": 1}']


def test_an_item_may_have_a_file(run, rig):
    run("def parse(self, r): return {'leaflet': [File('/1')]}", before="from scrapeline import File")
    assert rig.states()["/1"] is State.DONE


def test_two_kinds_of_item_may_have_the_same_key(run, rig):
    before = "class Plant(scrapy.Item):\n    id = scrapy.Field()\nclass Review(Plant):\n    pass"
    run(
        "def parse(self, r): return [Plant(id=1), Review(id=1), Plant(id=1)]",
        before=before,
        keys='key = "id"\n',
    )
    assert items_of(rig) == ['{"id": 1}'] * 2


def test_a_duplicates_pipeline_holds_across_callbacks_and_keeps_its_sets_apart(run, rig):
    before = """
    from scrapy.exceptions import DropItem
    class Once:
        plants, beds = set(), set()
        def process_item(self, item):
            seen = self.beds if "bed" in item else self.plants
            if item["id"] in seen:
                raise DropItem
            seen.add(item["id"])
            return item
    """
    body = """
    def parse(self, r): return [{"id": 1}, r.follow("/1", self.plant)]
    def plant(self, r): return [{"id": 1}, {"id": 1, "bed": True}]
    """
    run(body, before=before, settings='ITEM_PIPELINES = {"bot.spiders.plants.Once": 1}')
    assert items_of(rig) == sorted_items([{"id": 1}, {"id": 1, "bed": True}])


def test_a_files_pipeline_chooses_what_is_downloaded(run, rig, site):
    before = """
    from scrapy.pipelines.files import FilesPipeline
    class Leaflets(FilesPipeline):
        def get_media_requests(self, item, info):
            return [scrapy.Request(SITE + "/2"), scrapy.FormRequest(SITE + "/3", formdata={"a": "b"})]
        def item_completed(self, results, item, info):
            __import__("json").dumps(item)
            return item | {"paths": [result["path"] for ok, result in results if ok]}
    """
    settings = """
FILES_STORE = "store"
ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 1, "bot.spiders.plants.Leaflets": 2}
"""
    ledger = run("def parse(self, r): return {'file_urls': [SITE + '/1']}", before=before, settings=settings)
    (item,) = map(json.loads, items_of(rig))
    assert [file["url"] for file in item["files"] + item["paths"]] == [f"{site.url}/1", f"{site.url}/2"]
    assert rig.states() == dict.fromkeys(["/", "/1", "/2"], State.DONE)
    assert "more than a GET" in " ".join(ledger.notes)
    assert not (rig.folder / "store").exists()
