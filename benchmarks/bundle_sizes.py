"""The size of each function with Lambda's arm64 wheels, and what an edit to a target uploads.

    python benchmarks/bundle_sizes.py [PACKAGE ...]

It synthesizes a project without Python, and then one whose start, parser and `render = "auto"` page use the packages,
which default to pandas, openpyxl and pdfplumber. The sizes are those of the files that cdk would zip.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from aws_cdk import App

from scrapeline.infra.bundling.bundle import MB, UNZIPPED_LIMIT
from scrapeline.infra.deployment import add_stacks
from scrapeline.infra.rehearsal.assembly import Assembly

PLAIN = 'start = ["https://site.example/"]\n[pages.page]\nfields.title = { css = "h1" }\n'
WITH_PYTHON = """\
start = [{ python = "own:starts" }, { file = "urls.txt" }]
hosts = ["site.example"]
[pages.page]
parser = "own:parse"
render = "auto"
"""


def synthesize(project: Path, files: dict[str, str], folder: Path) -> Assembly:
    for name, text in (files | {"environments.toml": "[dev]\napi = true"}).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    app = App(outdir=str(folder), auto_synth=False, builtin_cloud_formation_validation=False)
    add_stacks(app, project, "dev")
    app.synth()
    return Assembly(folder)


def size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def report(title: str, assembly: Assembly) -> bool:
    layers = assembly.of_type("AWS::Lambda::LayerVersion")
    shared = sum(size(assembly.asset(layer.properties["Content"]["S3Key"])) for layer in layers)
    sizes = {
        function.name: shared + size(assembly.asset(function.properties["Code"]["S3Key"]))
        for function in assembly.of_type("AWS::Lambda::Function")
    }
    print(title)
    for name, total in sizes.items():
        print(f"  {name.removeprefix('scrapeline-dev-'):10} {total / MB:6.1f} MB")
    return max(sizes.values()) <= UNZIPPED_LIMIT


def main(packages: list[str]) -> None:
    os.environ.pop("CDK_DEFAULT_ACCOUNT", None)
    code = (
        "".join(f"import {package}\n" for package in packages)
        + "def starts(run): ...\ndef parse(page): ...\n"
    )
    files = {
        "targets/a.toml": WITH_PYTHON,
        "parsers/own.py": code,
        "requirements.txt": "\n".join(packages),
        "urls.txt": "".join(f"https://site.example/{os.urandom(8).hex()}\n" for _ in range(50_000)),
    }
    with TemporaryDirectory() as name:
        scratch, out = Path(name), Path(name, "cdk.out")
        fits = report("Without Python", synthesize(scratch / "plain", {"targets/a.toml": PLAIN}, out))
        fits &= report(f"With {', '.join(packages)}", synthesize(scratch / "own", files, out))
        before = set(out.glob("asset.*"))
        synthesize(scratch / "own", {"targets/a.toml": WITH_PYTHON + 'wait_for = "h1"\n'}, out)
        # Of the renderer's image, Docker pushes only the last layer, which holds the same files once more.
        new = [folder for folder in set(out.glob("asset.*")) - before if not (folder / "Dockerfile").exists()]
        zipped = sum(
            Path(shutil.make_archive(name + "/edit", "zip", folder)).stat().st_size for folder in new
        )
        templates = size_of_templates(out)
        print(
            f"An edit to the target uploads {zipped:,} bytes of assets, and at most {templates:,} of templates"
        )
    sys.exit(0 if fits else "A function is over Lambda's limit.")


def size_of_templates(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.template.json"))


if __name__ == "__main__":
    main(sys.argv[1:] or ["pandas", "openpyxl", "pdfplumber"])
