"""The pages that are made from the code. scripts/reference runs this."""

from tests.docs import api_reference, command_reference, key_reference
from tests.docs.markdown import DOCS, read


def pages():
    return {
        DOCS / "reference/routes.md": api_reference.with_table(read(DOCS / "reference/routes.md")),
        DOCS / "reference/commands.md": command_reference.page(),
        DOCS / "reference/targets.md": key_reference.with_tables(read(DOCS / "reference/targets.md")),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
