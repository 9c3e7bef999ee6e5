"""The manual's site. CI builds it with scripts/docs, which checks the links between its pages."""

import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.docs.markdown import DOCS, ROOT, read


def pages_in(entries):
    for entry in entries:
        (below,) = entry.values()
        yield from [below] if isinstance(below, str) else pages_in(below)


def test_the_navigation_and_the_index_list_every_page():
    navigation = list(pages_in(tomllib.loads(read(ROOT / "zensical.toml"))["project"]["nav"]))
    assert sorted(navigation) == sorted(str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md"))
    assert navigation[1:] == re.findall(r"^\| \[.*?\]\((.*?)\)", read(DOCS / "index.md"), re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "is_sound"), [("other.md#here", True), ("other.md#gone", False), ("gone.md", False)]
)
def test_a_strict_build_fails_on_a_broken_link_or_anchor(tmp_path, link, is_sound):
    shutil.copy(ROOT / "zensical.toml", tmp_path)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/index.md").write_text(f"[A link]({link})")
    (tmp_path / "docs/other.md").write_text("# Here")
    built = subprocess.run(
        [sys.executable, "-m", "zensical", "build", "--strict"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (built.returncode == 0) == is_sound, built.stderr
