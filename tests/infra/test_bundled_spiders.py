import subprocess

import pytest

from scrapeline.infra.bundling.project import project_files
from scrapeline.infra.errors import DeployError
from scrapeline.targets import Project
from tests.infra.bundles import holders, plan
from tests.infra.projects import write

SPIDER = """
from pathlib import Path

import scrapy
from helpers import tidy

class Plants(scrapy.Spider):
    name = "plants"
    custom_settings = {"FEEDS": {"bot/found-%(time)s.csv": {}}}

    def parse(self, response):
        open("towns.txt"), open("bot/downloaded.json"), open(f"regions/of-{self.name}.csv"), open(".env")
        Path(__file__).parents[2] / "tables", "venv", "images", "/", "", "*", "../outside.txt"
        open("seen.txt", "a")
"""
CODE = {
    "scrapy.cfg": "[settings]\ndefault = bot.settings\n",
    "targets/plants.toml": 'spider = "plants"\nspider_args.list = "lists/urls.txt"',
    "helpers.py": "def tidy(): ...",
    "bot/__init__.py": "",
    "bot/settings.py": 'SPIDER_MODULES = ["bot.spiders"]\nIMAGES_STORE = "images"\n',
    "bot/by_computed_name.py": "",
    "bot/spiders/__init__.py": "",
    "bot/spiders/plants.py": SPIDER,
}
DATA = [
    "bot/data/a.json",
    "bot/downloaded.json",
    "towns.txt",
    "regions/of-a.csv",
    "tables/a/b.csv",
    "lists/urls.txt",
]
PRIVATE = [
    *(
        ".env",
        "prod.env",
        "bot/.env",
        "bot/prod.env",
        "credentials.json",
        ".scrapy/httpcache/a",
        "../outside.txt",
    ),
    *("venv/pyvenv.cfg", "venv/lib/a.py", "bot/env/pyvenv.cfg", "bot/env/lib/a.py", "tests/test_a.py"),
    *(
        "items.jl",
        "images/full/a.jpg",
        "seen.txt",
        "bot/found-1.csv",
        "bot/crawl.log",
        "bot/spiders/ignored.json",
    ),
    *("regions/other.csv", "lists/other.txt"),
]


def test_a_scrapy_project_goes_with_its_data_and_without_what_else_lies_there(tmp_path):
    root = write(tmp_path / "project", CODE | dict.fromkeys([*DATA, *PRIVATE], ""))
    write(root, {".gitignore": "ignored.json\ndownloaded.json\n"})
    subprocess.run(["git", "init", "--quiet", root], check=True)
    files = project_files(root, [Project(root).target("plants")])
    assert sorted(files.definitions) == sorted(CODE)
    assert sorted(files.data) == sorted(DATA)


def test_scrapy_goes_to_the_functions_that_run_spiders_whichever_version_is_pinned(tmp_path):
    bundle = plan(write(tmp_path, CODE | {"requirements.txt": "Scrapy==2.5.0  # as ever\n"}))
    assert holders(bundle, "scrapy") == holders(bundle, "twisted") == {"scheduler", "parser"}


def test_a_package_that_a_spider_or_its_settings_need_must_be_required(tmp_path):
    settings = "ITEM_PIPELINES = {'absent.Pipeline': 1, 'off.Pipeline': None}\nEXTENSIONS = {'unused.A': 1}"
    with pytest.raises(DeployError) as refused:
        plan(write(tmp_path, CODE | {"helpers.py": "import chompjs", "bot/settings.py": settings}))
    assert str(refused.value).splitlines()[:-1] == [
        "bot/settings.py, line 1: absent is imported, but would not be deployed.",
        "helpers.py, line 1: chompjs is imported, but would not be deployed.",
    ]


def test_settings_that_only_this_shell_chooses_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "bot.by_computed_name")
    with pytest.raises(DeployError, match="SCRAPY_SETTINGS_MODULE chooses"):
        plan(write(tmp_path, CODE))
