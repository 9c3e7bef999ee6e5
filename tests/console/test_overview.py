"""The overview, and what it says of a project that has nothing yet."""

from playwright.sync_api import expect

from scrapeline.operations.workspace import open_workspace
from tests.support.console import Visitor, check_page, console_of, press


def test_those_that_need_someone_come_first_and_can_be_filtered(demo, tab):
    (demo.folder / "targets/typo.toml").write_text('strat = "<b>"')
    (demo.folder / "targets/a-new-one.toml").write_text((demo.folder / "targets/news.toml").read_text())
    tab.goto("/")
    names = tab.get_by_role("rowheader").get_by_role("link")

    expect(names).to_have_text(
        ["teas", "typo", "gifts", "recipes", "stockists", "teaware", "news", "a-new-one"]
    )
    for name, words in {
        "teas": ["Held", "Parser drift", "22"],
        "typo": ["Broken file", "targets/typo.toml"],
        "recipes": ["7 dead letters"],
        "stockists": ["1 event not delivered"],
        "teaware": ["5 records to review"],
        "news": ["Healthy", "$0.0000"],
        "a-new-one": ["Never run"],
    }.items():
        row = tab.locator(f"#target-{name}").inner_text()
        assert [word for word in words if word not in row] == []
    check_page(tab)

    tab.keyboard.press("/")
    tab.keyboard.type("content\n")
    expect(names).to_have_text(["recipes", "news", "a-new-one"])
    press(tab, "Need someone")
    expect(names).to_have_text(["recipes"])
    tab.go_back()
    expect(names).to_have_count(3)


def test_many_targets_are_paged(own, workspace):
    for number in range(60):
        workspace.target(f"site-{number:02}")
    with Visitor(own) as visitor:
        first = visitor.open("/?q=site")
        last = visitor.open(first.tree.cssselect("[rel=next]")[0].get("href"))
        assert first.texts("tbody th") + last.texts("tbody th") == [f"site-{n:02}" for n in range(60)]
        assert "51 to 60 of 60" in visitor.open("/?page=999").text
        assert "1 to 50 of 60" in visitor.open("/?page=-1&show=odd").text
        assert "No target fits" in visitor.open("/?q=none").text


def test_a_folder_that_is_no_project_is_told_what_to_do_first(tmp_path, open_tab):
    with open_workspace(tmp_path, may_be_new=True) as workspace, console_of(workspace) as console:
        tab = open_tab(console)
        tab.goto("/")
        expect(tab.get_by_role("main")).to_contain_text(f"scrapeline init --project {tmp_path}")
        check_page(tab)
        (tmp_path / "targets").mkdir()
        press(tab, "Load this page again")
        expect(tab.get_by_role("heading", name="This project has no targets yet")).to_be_visible()
        expect(tab.get_by_role("main")).not_to_contain_text("scrapeline init")
