"""Loading a target that names a spider. None of the project's code runs."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from scrapeline.targets import Project, TargetError
from tests.support.spiders import write_spider

SITE = SimpleNamespace(url="http://127.0.0.1:9")
BODY = """
def parse(self, response):
    yield response.follow(self.helper(response), self._plant)
def _plant(self, response): pass
def helper(self, response): pass
"""


def version(folder):
    return Project(folder).target("plants").parser_version("parse")


def test_each_callback_is_a_page_type_with_the_targets_key(tmp_path):
    write_spider(tmp_path, SITE, BODY, keys='key = "code"\npages.parse.key = "url"\n', before="1 / 0")
    pages = Project(tmp_path).target("plants").pages
    assert {name: page.key for name, page in pages.items()} == {"parse": ("url",), "plant": ("code",)}


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("bot/spiders/plants.py", True),
        ("bot/settings.py", True),
        ("bot/pipelines.py", True),
        ("bot/items.py", True),
        ("helpers.py", True),
        ("bot/spiders/other.py", False),
    ],
)
def test_the_parser_version_follows_the_modules_that_the_spider_uses(tmp_path, file, counts):
    settings, imports = 'ITEM_PIPELINES = {"bot.pipelines.Clean": 1}', "import helpers\nfrom .. import items"
    write_spider(tmp_path, SITE, BODY, settings, before=imports)
    (tmp_path / file).touch()
    before = version(tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text() + "\nEDITED = 1\n")
    assert (version(tmp_path) != before) == counts


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("scrapy.cfg", None, "there is no scrapy.cfg"),
        ("scrapy.cfg", "[deploy]", "names no settings"),
        ("scrapy.cfg", "[settings]\ndefault = bot.gone", '"bot.gone", which are not in'),
        ("bot/settings.py", "a = (", "bot/settings.py, line 1"),
        ("targets/plants.toml", "spider = 3", "must be a spider's name"),
        ("targets/plants.toml", 'spider = "plants"\npages.plnt.key = "a"', 'did you mean "plant"'),
        ("targets/plants.toml", 'spider = "plants"\nfetch.headers.A = { secret = "a" }', "hosts: is needed"),
        ("targets/plants.toml", 'spider = "plants"\npages.plant.paginate.param = "p"', "finds the links"),
        ("targets/plants.toml", 'start = "http://a.test"\nkey = "a"\n[pages.a]', "under [pages.NAME]"),
    ],
)
def test_a_mistake_is_named(tmp_path, file, text, said):
    write_spider(tmp_path, SITE, BODY)
    (tmp_path / file).unlink()
    if text:
        (tmp_path / file).write_text(text)
    with pytest.raises(TargetError) as raised:
        Project(tmp_path).target("plants")
    assert said in str(raised.value)


@pytest.mark.slow
def test_only_the_sandbox_imports_scrapy(tmp_path, site):
    site.pages["/"] = "front"
    write_spider(tmp_path, site, "def parse(self, r): return {'a': 1}")
    run = "import sys, scrapeline; r = scrapeline.connect('.').run('plants'); print(r.ok, 'scrapy' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", run], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "True False\n", ran.stderr
