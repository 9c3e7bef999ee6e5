"""Which packages a project's imports and requirements bring to which function."""

import zipfile

import pytest

from scrapeline.infra.bundling import bundle as bundling
from scrapeline.infra.bundling import packages
from scrapeline.infra.bundling.platforms import lambda_platform
from scrapeline.infra.bundling.requirements import locked_packages, read_requirements
from scrapeline.infra.errors import DeployError
from tests.infra.bundles import ARM64_ELF_MACHINE, PARSED, holders, parsing_with, plan
from tests.infra.projects import PAGES, target, write

COMPUTED = f'start = [{{ python = "own:parse" }}]\nhosts = ["site.example"]\n{PAGES}'


@pytest.mark.parametrize(
    ("text", "functions"),
    [
        (target(), set()),
        (PARSED, {"parser"}),
        (PARSED.replace("parser", "fields.a.css = 'a'\nmodel"), {"parser"}),
        (PARSED + 'render = "auto"', {"parser", "fetcher"}),
        (COMPUTED, {"scheduler"}),
    ],
    ids=["selectors", "parser", "model", "auto", "computed start"],
)
def test_a_projects_imports_go_to_the_functions_that_run_its_python(tmp_path, text, functions):
    bundle = plan(parsing_with(tmp_path, "from jinja2 import Template", text))
    assert holders(bundle, "jinja2") == holders(bundle, "markupsafe") == functions


def test_a_parser_that_calls_aws_gets_every_service(tmp_path):
    functions = plan(parsing_with(tmp_path, "import boto3")).functions
    assert {
        name
        for name, code in functions.items()
        if any("/textract/" in place for place in code.packages["botocore"].sizes)
    } == {"parser"}


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("import pandas as pd", "line 1: pandas is"),
        ("def late():\n    from bs4.element import Tag", "line 2: bs4 is"),
        ("import pytest", "pytest is"),  # It is installed here, which is no help there.
        ("import cgi", "cgi is"),  # Lambda's Python no longer has it.
        ("import helper", r"parsers/helper\.py, line 1: yaml is"),
        ("try:\n    import numpy\nexcept KeyError:\n    pass", "numpy is"),
        ("import backports.lzma", r"backports\.lzma is"),
    ],
)
def test_an_import_that_would_not_be_deployed_is_named(tmp_path, source, named):
    write(parsing_with(tmp_path, source), {"parsers/helper.py": "import yaml"})
    with pytest.raises(DeployError, match=rf"(?s){named} imported, but.*requirements\.txt"):
        plan(tmp_path)


def test_imports_that_need_no_package_are_let_through(tmp_path):
    source = """
import contextlib, sys, helper, lxml.html
from typing import TYPE_CHECKING
from . import helper
from parsers.helper import *
from scrapeline import Page
try:
    import ujson
except ImportError:
    pass
with contextlib.suppress(ModuleNotFoundError):
    import orjson
if TYPE_CHECKING:
    import pandas
if sys.version_info < (3, 11):
    import tomli
if __name__ == "__main__":
    import pytest
"""
    write(parsing_with(tmp_path, source), {"parsers/helper.py": "", "parsers/test_own.py": "import pytest"})
    assert "parser" in holders(plan(tmp_path), "lxml")


@pytest.fixture
def requiring(tmp_path, monkeypatch):
    """Makes a project whose requirements.txt names a wheel of its own, which is cached only for the test."""
    installed = packages.install_locked(locked_packages(), lambda_platform())
    monkeypatch.setattr(bundling, "install_locked", lambda *_: installed)
    monkeypatch.setattr(packages, "CACHE", tmp_path / "cache")

    def project(dependency, members):
        folder = parsing_with(tmp_path / "project", "import extra")
        write(folder, {"requirements.txt": "scrapeline[aws] @ file:///nowhere\n./extra-1-py3-none-any.whl\n"})
        metadata = f"Metadata-Version: 2.1\nName: extra\nVersion: 1\nRequires-Dist: {dependency}\n"
        members |= {
            "extra-1.dist-info/METADATA": metadata,
            "extra-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        }
        members["extra-1.dist-info/RECORD"] = "".join(f"{name},,\n" for name in members)
        with zipfile.ZipFile(folder / "extra-1-py3-none-any.whl", "w") as wheel:
            for name, text in members.items():
                wheel.writestr(name, text)
        return folder

    return project


@pytest.mark.parametrize("uses_its_tests", [False, True])
def test_a_projects_packages_are_installed_once_and_without_their_tests(requiring, uses_its_tests):
    members = {"extra/__init__.py": "from .tests import runner" * uses_its_tests, "extra/tests/runner.py": ""}
    project = requiring("mdurl", members)
    bundle = plan(project)
    assert holders(bundle, "extra") == holders(bundle, "mdurl") == {"parser"}
    assert ("extra/tests/runner.py" in bundle.functions["parser"].packages["extra"].sizes) == uses_its_tests
    (project / "extra-1-py3-none-any.whl").unlink()
    packages._installed.cache_clear()
    assert plan(project).functions["parser"].digest == bundle.functions["parser"].digest


def test_a_projects_own_packages_cannot_move_a_locked_version(requiring):
    with pytest.raises(DeployError, match=r"(?s)must agree with scrapeline's locked versions.*lxml<5"):
        plan(requiring("lxml<5", {"extra.py": ""}))


@pytest.mark.parametrize(
    ("line", "extras"),
    [
        ("scrapeline", ()),
        ("Scrapeline[aws, parquet] @ git+https://git.example/scrapeline@v1", ("parquet",)),
        ("./wheels/scrapeline-0.1.0-py3-none-any.whl[all]", ()),
        ("scrapeline==0.1.0 \\\n    --hash=sha256:00", ()),
    ],
)
def test_scrapeline_in_the_requirements_gives_only_its_extras(tmp_path, line, extras):
    write(tmp_path, {"requirements.txt": f"\ufeff{line}\r\nscrapeline-plugins==1\r\n"})
    assert read_requirements(tmp_path) == ("scrapeline-plugins==1", extras)


def test_included_requirements_count_as_the_files_own_lines(tmp_path):
    base = "scrapeline[parquet]\n--requirement=more.txt\n-r ../requirements.txt"
    included = {"needs/base.txt": base, "needs/more.txt": "pandas==2"}
    write(tmp_path, {"requirements.txt": "-r needs/base.txt  # shared\r\n"} | included)
    assert read_requirements(tmp_path) == ("pandas==2", ("parquet",))
    (tmp_path / "needs/more.txt").unlink()
    with pytest.raises(DeployError, match=r"more\.txt cannot be read"):
        read_requirements(tmp_path)


def test_a_module_behind_a_linked_folder_is_named(tmp_path):
    project = parsing_with(tmp_path / "project", "from .common import prices")
    write(tmp_path, {"common/prices.py": "VAT = 20"})
    (project / "parsers/common").symlink_to(tmp_path / "common")
    with pytest.raises(DeployError, match=r"prices\.py is imported, but would not be deployed"):
        plan(project)


ROWS = 'start = ["https://site.example/"]\n[pages.page]\neach.rows = true\nfields.a.column = "A"\n'


@pytest.mark.parametrize(
    ("text", "requirements", "readers"),
    [
        (ROWS, "", {"parser"}),
        ('start = ["https://site.example/"]\n[pages.page]\nauto = "article"\n', "", {"parser"}),
        (f'start = ["https://site.example/"]\n{PAGES}', "scrapeline[documents]", {"parser"}),
        (f'start = ["https://site.example/"]\n{PAGES}', "", set()),
        (ROWS + 'render = "auto"', "", {"parser", "fetcher"}),
    ],
)
def test_the_documents_extra_goes_only_where_documents_are_read(tmp_path, text, requirements, readers):
    bundle = plan(write(tmp_path, {"targets/a.toml": text, "requirements.txt": requirements}))
    for package in ("pypdfium2", "python-calamine", "xlrd", "trafilatura"):
        assert holders(bundle, package) == readers
    for name in readers:
        part = bundle.functions[name].packages["pypdfium2"]
        (library,) = (place for place in part.sizes if place.endswith(".so"))
        assert (part.folder / library).read_bytes()[18:20] == ARM64_ELF_MACHINE
        assert not bundle.functions[name].uncompiled
