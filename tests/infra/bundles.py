"""Plans the bundle of a small project."""

from scrapeline.infra.bundling.bundle import plan_bundle
from scrapeline.infra.bundling.platforms import lambda_platform
from scrapeline.targets import Project
from tests.infra.projects import write

ARM64_ELF_MACHINE = (183).to_bytes(2, "little")
PARSED = 'start = ["https://site.example/"]\n[pages.page]\nparser = "own:parse"\n'


def plan(folder):
    project = Project(folder)
    return plan_bundle(project.root, [project.target(name) for name in project.names()], lambda_platform())


def parsing_with(folder, source, text=PARSED):
    return write(folder, {"targets/a.toml": text, "parsers/own.py": f"{source}\ndef parse(page): ..."})


def holders(bundle, package):
    return {name for name, code in bundle.functions.items() if package in code.packages}
