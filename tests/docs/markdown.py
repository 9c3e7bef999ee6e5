"""Reading and writing the manual's pages."""

import html
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
README = ROOT / "README.md"
PAGES = [README, ROOT / "CONTRIBUTING.md", ROOT / "examples/README.md", *sorted(DOCS.rglob("*.md"))]

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    """Each fenced block's language and text."""
    return _FENCED.findall(read(page))


def prose(page):
    return _FENCED.sub("", read(page))


def table(headings, rows):
    lines = ["| " + " | ".join(map(_cell, row)) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) if rows else ""


def _cell(text):
    """A bar would end the cell. Inside backticks, GitHub and the site have no escape for it in common."""
    in_tags = re.sub(
        r"`([^`]*)`", lambda code: f"<code>{html.escape(code[1])}</code>" if "|" in code[1] else code[0], text
    )
    return in_tags.replace("|", "&#124;")
