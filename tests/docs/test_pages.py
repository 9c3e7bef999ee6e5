"""Every page's links lead somewhere, and every command and target file on it is one that scrapeline takes."""

import re
import shlex
import tomllib

import pytest

from scrapeline.cli.arguments import build
from scrapeline.jobs.states import MOVES, Failure, State
from scrapeline.runs.states import MOVES as RUN_MOVES
from scrapeline.runs.states import RunState
from scrapeline.targets import Project, Target
from tests.docs.markdown import DOCS, PAGES, ROOT, blocks, prose, read

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

# What an excerpt leaves out. Its own tables are merged over this, as by `extends`.
REST = """
start = "https://shop.test/"
[pages.listing]
[pages.offer]
[pages.book.fields]
price = { css = "p" }
"""


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_lead_to_a_file_and_a_heading_on_github(page):
    """The site's build sees neither the pages outside docs/, nor GitHub's anchors, nor links to other files."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), link
        assert DOCS not in page.parents or DOCS in file.resolve().parents, f"The site has no {link}"
        assert not anchor or anchor in anchors(file), link


def test_every_command_in_a_block_is_understood():
    scripts = "".join(text for page in PAGES for language, text in blocks(page) if language == "sh")
    lines = re.findall(r"^scrapeline ([^<>|\n]+)", scripts, re.MULTILINE)
    parser = build()
    handlers = {parser.parse_args(shlex.split(line, comments=True)).handler for line in set(lines)}
    assert len(handlers) > 30


def test_every_target_file_and_excerpt_of_one_loads(workspace):
    workspace.write("targets/_rest.toml", REST)
    workspace.write("certificates/rds.pem", "-----BEGIN CERTIFICATE-----")
    examples = [text for page in PAGES for language, text in blocks(page) if language == "toml"]
    rules = re.findall(r"`(paginate = .*?)`", read(DOCS / "how-to/requests.md"))
    for text in (text for page in PAGES for language, text in blocks(page) if language == "python"):
        if named := re.match(r"# (parsers/\S+)", text):
            workspace.write(named[1], text)
    for number, text in enumerate([*examples, *(f"[pages.listing]\n{rule}" for rule in rules)]):
        keys = tomllib.loads(text).keys()
        if "spider" in keys:  # It needs a Scrapy project, which its guide's test has.
            continue
        if named := re.match(r"# (targets/\S+)", text):
            workspace.write(named[1], text)
        elif keys & Target.model_fields.keys():  # Or it is of another file, or one line of a guide.
            workspace.write(
                f"targets/{number}.toml", text if "start" in keys else f'extends = "_rest"\n{text}'
            )
    project = Project(workspace.folder)
    assert len([project.target(name) for name in project.names()]) > 25 > len(rules) > 0


def test_every_state_and_class_of_failure_is_explained():
    assert [
        name for name in (*State, *Failure) if f"| `{name}` |" not in read(DOCS / "reference/failures.md")
    ] == []


def test_the_modules_that_the_architecture_names_exist():
    modules = re.findall(r"`(?!tests/)(\w+/[\w/]+\.py)`", read(DOCS / "architecture.md"))
    assert [module for module in modules if not (ROOT / "shared/scrapeline" / module).exists()] == []


@pytest.mark.parametrize(("whose", "states", "moves"), [("job", State, MOVES), ("run", RunState, RUN_MOVES)])
def test_the_architecture_draws_every_state_and_only_permitted_moves(whose, states, moves):
    text = read(DOCS / "architecture.md").partition(f"## A {whose}'s states")[2].partition("\n## ")[0]
    drawn = re.findall(r"^ +(\w+) --> (\w+)", text, re.MULTILINE)
    assert {state for move in drawn for state in move} == set(states)
    assert [(before, after) for before, after in drawn if after not in moves[before]] == []


def test_the_architectures_layers_are_those_that_the_linter_enforces():
    contracts = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    assert (
        re.findall(r"^\| `(\w+)` \|", read(DOCS / "architecture.md"), re.MULTILINE) == contracts[0]["layers"]
    )


def test_the_example_targets_are_valid_and_never_start_by_themselves():
    project = Project(ROOT)
    assert {project.target(name).schedule for name in project.names()} == {None}
