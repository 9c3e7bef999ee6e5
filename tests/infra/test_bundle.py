import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from scrapeline.infra.bundling import bundle as bundling
from scrapeline.infra.bundling import bytecode, files, packages, platforms
from scrapeline.infra.bundling.bundle import MB, plan_bundle
from scrapeline.infra.bundling.imports import imported_through, imports_in
from scrapeline.infra.bundling.platforms import Platform, lambda_platform
from scrapeline.infra.bundling.requirements import locked_packages, read_requirements
from scrapeline.infra.errors import DeployError
from scrapeline.targets import Project
from tests.infra.projects import PAGES, target, write
from tests.infra.synthesis import synthesize_templates

ARM64_ELF_MACHINE = (183).to_bytes(2, "little")
RUNNING = Platform(f"{sys.version_info.major}.{sys.version_info.minor}", None, sys.executable)
PARSED = 'start = ["https://site.example/"]\n[pages.page]\nparser = "own:parse"\n'
COMPUTED = f'start = [{{ python = "own:parse" }}]\nhosts = ["site.example"]\n{PAGES}'


@pytest.fixture(scope="module")
def code(prod):
    """Each function's folder."""
    functions = prod.of_type("AWS::Lambda::Function")
    return {each.name.rpartition("-")[2]: prod.asset(each.properties["Code"]["S3Key"]) for each in functions}


@pytest.fixture(scope="module")
def layers(prod):
    found = [layer.properties for layer in prod.of_type("AWS::Lambda::LayerVersion")]
    return {each["LayerName"].rpartition("-")[2]: prod.asset(each["Content"]["S3Key"]) for each in found}


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def plan(folder):
    project = Project(folder)
    return plan_bundle(project.root, [project.target(name) for name in project.names()], lambda_platform())


def parsing_with(folder, source, text=PARSED):
    return write(folder, {"targets/a.toml": text, "parsers/own.py": f"{source}\ndef parse(page): ..."})


def holders(bundle, package):
    return {name for name, code in bundle.functions.items() if package in code.packages}


def test_every_handler_is_in_its_function(prod, code):
    for function in prod.of_type("AWS::Lambda::Function"):
        module = function.properties["Handler"].removesuffix(".handle")
        assert (code[function.name.rpartition("-")[2]] / f"{module.replace('.', '/')}.py").is_file()


def test_a_function_holds_only_the_packages_that_it_imports(code):
    def holding(path):
        return {name for name, folder in code.items() if (folder / path).exists()}

    for path in ("boto3", "aws_lambda_powertools", "lxml", "tzdata", "botocore/data/dynamodb"):
        assert holding(path) == code.keys()
    # The parser needs these 20 MB for a project's packages.
    assert "fetcher" in holding("pycurl.libs") and "parser" not in holding("pycurl.libs")
    assert "parser" in holding("dateparser") and "publisher" not in holding("dateparser")
    for path in ("rich", "pygal", "aws_cdk", "moto", "uv", "bin", "scrapeline/infra", "botocore/data/ec2"):
        assert holding(path) == set()


def test_all_that_a_handler_can_import_is_in_its_function(tmp_path):
    bundle = plan(write(tmp_path, {"targets/a.toml": target()}))
    locked = packages.install_locked(locked_packages(), bundle.platform)
    for name, code in bundle.functions.items():
        held = replace(locked, packages={package: locked.packages[package] for package in code.packages})
        reached = imported_through(bundle.own.files, [f"scrapeline.functions.{name}.handler"])
        stems = (module.replace(".", "/") for module in reached)
        modules = (bundle.own.files.get(stem + end) for stem in stems for end in (".py", "/__init__.py"))
        needed = {
            each.name
            for file in modules
            if file
            for each in imports_in(file.read_bytes())
            if not each.is_optional
        }
        # The packages of destinations, documents and spiders are imported only where a target has one.
        elsewhere = {"scrapeline", *sys.stdlib_module_names, *bundling._ONLY_FOR}
        elsewhere |= {*bundling._FOR_DOCUMENTS, *bundling._FOR_SPIDERS}
        third_party = {each for each in needed if each.partition(".")[0] not in elsewhere}
        assert "boto3" in third_party
        assert {each for each in third_party if not held.provides(each)} == set()


def test_native_code_is_for_arm64(code):
    assert {file.read_bytes()[18:20] for file in code["fetcher"].rglob("*.so")} == {ARM64_ELF_MACHINE}


def test_only_the_publisher_holds_the_drivers_and_only_for_a_load(tmp_path):
    drivers = ("sqlalchemy", "psycopg", "psycopg-binary", "pymysql")
    plain = plan(write(tmp_path, {"targets/a.toml": target()}))
    loading = plan(
        write(tmp_path, {"targets/a.toml": target('load = { database.secret = "db", table = "a" }')})
    )
    assert [(holders(plain, each), holders(loading, each)) for each in drivers] == [
        (set(), {"publisher"})
    ] * 4
    publisher = loading.functions["publisher"]
    native = [
        part.folder / place for part in publisher.packages.values() for place in part.sizes if ".so" in place
    ]
    assert any("libpq" in file.name for file in native)
    assert {file.read_bytes()[18:20] for file in native} == {ARM64_ELF_MACHINE}
    assert ("cryptography" in publisher.packages, publisher.uncompiled) == (True, ())


def test_a_loads_ca_bundle_is_deployed(tmp_path):
    load = 'load = { database.secret = "db", table = "a", ca_bundle = "ca/db.pem" }'
    write(tmp_path, {"targets/a.toml": target(load), "ca/db.pem": "-----BEGIN CERTIFICATE-----"})
    assert "ca/db.pem" in plan(tmp_path).project.definitions


def test_every_function_leaves_room_for_a_projects_packages(tmp_path):
    """With less, pandas, openpyxl and pdfplumber may no longer fit: see benchmarks/bundle_sizes.py."""
    for code in plan(write(tmp_path, {"targets/a.toml": target()})).functions.values():
        assert code.own.size + sum(part.without_bytecode().size for part in code.packages.values()) < 135 * MB


def test_only_what_the_targets_need_leaves_the_project(layers):
    targets = {f"targets/{name}.toml" for name in ("plain", "nightly", "busy", "listed", "_base")}
    assert contents(layers["targets"] / "project").keys() == targets | {"ca/own.pem", "parsers/probe.py"}
    assert contents(layers["data"]).keys() == {"project/lists/urls.txt"}


def test_the_command_line_is_pointed_at_the_same_project(prod, layers):
    (parameter,) = prod.of_type("AWS::SSM::Parameter")
    location = json.loads(parameter.properties["Value"])["project"]
    assert contents(prod.asset(location["key"])) == contents(layers["targets"] / "project")
    assert prod.asset(location["data_key"]) == layers["data"]


def test_anyone_can_read_what_is_written_under_a_strict_umask(tmp_path):
    before = os.umask(0o077)
    try:
        source = write(tmp_path / "source", {"a/b/c.py": "", "tool": ""})
        (source / "tool").chmod(0o700)
        files.write(files.files_in(source), tmp_path / "out")
    finally:
        os.umask(before)
    modes = {
        path.name: path.stat().st_mode & 0o777 for path in (tmp_path / "out", *(tmp_path / "out").rglob("*"))
    }
    assert modes == {"out": 0o755, "a": 0o755, "b": 0o755, "c.py": 0o644, "tool": 0o755}


def precompiled(folder, texts):
    files.write(
        bytecode.bytecode_for(RUNNING, files.files_in(write(folder, texts))), folder, files.link_or_copy
    )
    return folder


def printed_by(folder, expression):
    check = [sys.executable, "-B", "-c", f"import a, b; print({expression})"]
    return subprocess.run(check, cwd=folder, capture_output=True, text=True).stdout.strip()


def test_bytecode_stays_valid_when_zipping_changes_the_files_times(tmp_path):
    precompiled(tmp_path, {"a.py": "compiled = True", "b.py": ""})
    write(tmp_path, {"a.py": "compiled = False"})
    assert printed_by(tmp_path, "a.compiled") == "True"


def test_a_later_bundle_compiles_only_what_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(bytecode, "CACHE", tmp_path / "cache")
    first = precompiled(tmp_path / "first", {"a.py": "x = 1", "b.py": "x = 1", "broken.py": "("})
    second = precompiled(tmp_path / "second", {"a.py": "x = 1", "b.py": "x = 2", "broken.py": "("})
    assert printed_by(second, "a.x, b.x") == "1 2"
    shared = {
        file.name.split(".")[0]: file.samefile(first / "__pycache__" / file.name)
        for file in (second / "__pycache__").iterdir()
    }
    assert shared == {"a": True, "b": False}


def test_the_bundle_is_precompiled_where_the_runtimes_python_is_installed(code):
    compiled = {
        file.relative_to(code["parser"]).parts[0] for file in code["parser"].rglob("*.cpython-313.pyc")
    }
    if lambda_platform().interpreter:
        assert compiled >= {"scrapeline", "botocore"}
    else:
        assert compiled == set()


def test_synthesis_says_when_it_cannot_precompile(tmp_path, monkeypatch):
    monkeypatch.setattr(platforms, "_find_python", lambda version: None)
    folder = synthesize_templates(
        write(tmp_path / "project", {"targets/a.toml": target()}), tmp_path / "cdk.out"
    )
    assert "not precompiled" in (folder / "scrapeline-dev-pipeline.metadata.json").read_text()


def test_an_edit_to_a_target_or_a_parser_changes_no_function_and_no_list(tmp_path):
    def digests():
        bundle = plan(tmp_path)
        unchanging = [code.digest for code in bundle.functions.values()], files.digest_of(bundle.project.data)
        return unchanging, files.digest_of(bundle.project.definitions)

    listed = 'start = [{ file = "urls.txt" }]\nhosts = ["site.example"]\n'
    write(parsing_with(tmp_path, ""), {"targets/b.toml": listed + PAGES, "urls.txt": "https://site.example/"})
    first = digests()
    write(tmp_path, {"notes.txt": "stray"})
    assert digests() == first
    write(parsing_with(tmp_path, "import re"), {"targets/b.toml": listed + PAGES.replace("h1", "h2")})
    assert digests()[0] == first[0] and digests()[1] != first[1]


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


def with_a_model_of(folder, size):
    write(folder, {"targets/a.toml": target(), "parsers/model.bin": ""})
    os.truncate(folder / "parsers/model.bin", size)
    return folder


def test_a_function_over_lambdas_limit_is_refused(tmp_path):
    with pytest.raises(
        DeployError, match=r"Lambda allows 250 MB\. Its largest packages are babel \(\d+ MB\)"
    ):
        plan(with_a_model_of(tmp_path, bundling.UNZIPPED_LIMIT))


@pytest.mark.skipif(not lambda_platform().interpreter, reason="Without Lambda's Python there is no bytecode.")
def test_a_function_that_is_just_too_large_gives_up_some_bytecode(tmp_path):
    rest = bundling.UNZIPPED_LIMIT - plan(with_a_model_of(tmp_path, 0)).functions["fetcher"].size
    functions = plan(with_a_model_of(tmp_path, rest + MB)).functions
    assert 0 < len(functions["fetcher"].uncompiled) < 5 and not functions["parser"].uncompiled
    assert functions["fetcher"].size + rest + MB <= bundling.UNZIPPED_LIMIT


def test_a_missing_url_list_is_named(tmp_path):
    text = f'start = [{{ file = "urls.txt", page = "page" }}]\nhosts = ["site.example"]\n{PAGES}'
    with pytest.raises(DeployError, match=r"targets/a\.toml: urls\.txt is not a file"):
        plan(write(tmp_path, {"targets/a.toml": text}))


def test_a_target_that_would_not_load_from_the_bundle_is_refused(tmp_path):
    files = {
        "targets/a.toml": target('[fetch]\nca_bundle = "link.pem"'),
        "ca.pem": "-----BEGIN CERTIFICATE-----",
    }
    (write(tmp_path, files) / "link.pem").symlink_to("ca.pem")
    with pytest.raises(DeployError, match=r"(?s)symbolic link.*link\.pem"):
        plan(tmp_path)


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
