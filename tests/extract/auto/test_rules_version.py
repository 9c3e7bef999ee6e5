"""A release that changes `auto`'s rules is an edit of the fields that use them, and of no other."""

from scrapeline.targets import Target


def test_new_rules_change_the_versions_and_definitions_that_use_auto(monkeypatch):
    title = {"title": {"css": "h1"}}
    pages = {"auto": {"auto": "product", "fields": title}, "plain": {"fields": title}}

    def digests():
        target = Target.model_validate({"name": "t", "start": ["https://shop.test/"], "pages": pages})
        return {name: target.parser_version(name) for name in pages} | target.definition("auto")

    before = digests()
    monkeypatch.setattr("scrapeline.targets.target.AUTO_RULES", 0)
    assert {name for name, digest in digests().items() if digest == before[name]} == {"plain", "title"}
