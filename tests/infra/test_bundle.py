"""What each function and each layer holds, and how large they may be."""

import json
import os
import sys
from dataclasses import replace

import pytest

from scrapeline.infra.bundling import bundle as bundling
from scrapeline.infra.bundling import files, packages
from scrapeline.infra.bundling.bundle import MB
from scrapeline.infra.bundling.imports import imported_through, imports_in
from scrapeline.infra.bundling.platforms import lambda_platform
from scrapeline.infra.bundling.requirements import locked_packages
from scrapeline.infra.errors import DeployError
from tests.infra.bundles import ARM64_ELF_MACHINE, holders, parsing_with, plan
from tests.infra.projects import PAGES, target, write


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


def test_the_bundle_is_precompiled_where_the_runtimes_python_is_installed(code):
    compiled = {
        file.relative_to(code["parser"]).parts[0] for file in code["parser"].rglob("*.cpython-313.pyc")
    }
    if lambda_platform().interpreter:
        assert compiled >= {"scrapeline", "botocore"}
    else:
        assert compiled == set()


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
