"""`repair` and `suggest`, from a site that changes to records that are right again."""

import shutil

import pytest

from tests.support.nursery import grow, index, plant, restyled


def restyle(site, plants, design=restyled):
    site.pages.update({f"/plants/{code}": design(code) for code in range(plants)})


def noted(code):
    return plant(code, note=f"Likes {code}")


def published(workspace):
    return sorted((record["code"], record["name"], record["price"]) for record in workspace.records())


def follow_the_advice(workspace, said):
    for line in said.partition("Next:\n")[2].splitlines():
        workspace(*line.partition(" --project")[0].split()[1:], expect=None)


@pytest.fixture
def crawled(workspace, site):
    grow(site, 6)
    workspace.target()
    workspace.run()
    return workspace


def test_a_paused_run_is_mended_without_a_request(workspace, site):
    grow(site, 24)
    workspace.target()
    workspace.run()
    good, file = published(workspace), workspace.folder / "targets/plants.toml"
    restyle(site, 24)
    assert "Next: scrapeline repair plants" in workspace.run(expect=3).out
    requests, text = len(site.log), file.read_text()

    shown = workspace("repair", "plants").out
    assert '+fields.price = { css = ".amount", type = "price", required = true }' in shown
    assert file.read_text() == text
    said = workspace("repair", "plants", "--write").out
    assert len(site.log) == requests

    follow_the_advice(workspace, said)
    assert {state for state, _, _ in workspace.endings().values()} == {"done"}
    assert published(workspace) == good
    assert "nothing to repair" in workspace("repair", "plants").out


def test_a_run_that_the_gate_held_is_mended(workspace, site):
    grow(site, 10)
    restyle(site, 10, noted)
    workspace.target()
    workspace.run()
    restyle(site, 10, lambda code: noted(code).replace("note", "tip"))
    assert "Next: scrapeline repair plants" in workspace.run(expect=3).out
    follow_the_advice(workspace, workspace("repair", "plants", "--write").out)
    latest = workspace("runs", "plants", "--json").rows
    assert {record["_meta"]["run"] for record in workspace.records()} == {max(run["id"] for run in latest)}
    assert {record["note"] for record in workspace.records()} == {f"Likes {code}" for code in range(10)}
    assert "nothing to repair" in workspace("repair", "plants").out


def test_links_that_broke_some_runs_ago_are_mended_and_followed_again(crawled, site):
    site.pages["/"] = index(range(6)).replace("li>", "p>")
    for _ in range(2):
        crawled.run(expect=None)
    assert len(crawled.jobs()) == 1
    follow_the_advice(crawled, crawled("repair", "plants", "--write").out)
    assert len(crawled.jobs()) == 7


def test_what_cannot_be_mended_is_named_and_the_rest_is_written(crawled, site):
    restyle(site, 6, lambda code: restyled(code).partition("<p")[0])
    crawled.run(expect=3)
    findings = {row["key"]: row for row in crawled("repair", "plants", "--json", "--write", expect=3).rows}
    assert findings["pages.plant.fields.price"]["proposal"] is None
    assert findings["pages.plant.fields.code"]["after"] == {"found": 6, "of": 6}
    assert '"#ref"' in (crawled.folder / "targets/plants.toml").read_text()


def test_a_proposal_is_for_the_targets_tree_and_says_when_it_finds_fewer(workspace, site):
    def rows(codes):
        return "".join(f"<tr><td>Plant {code}</td></tr>" for code in codes)

    site.pages["/"] = f'<table id="old">{rows(range(5))}</table>'
    pages = '[pages.list]\neach = { css = "#old tr" }\nfields.name = { css = "td" }'
    workspace.target(pages=pages, top='html = "browser"')
    workspace.run()
    # Only a browser's tree has the tbody that tells the rows from the footer's.
    site.pages["/"] = f"<table>{rows(range(4))}<tfoot><tr><td>More soon</td></tr></tfoot></table>"
    workspace.run(expect=None)
    said = workspace("repair", "plants").out
    assert "fewer than were known: 4 in all, where there were 5" in said
    [row] = workspace("repair", "plants", "--json").rows
    assert row["fewer"] == {"found": 4, "known": 5}
    assert "tbody" in str(row["proposal"])


def test_known_values_can_come_from_an_earlier_dataset(workspace, site):
    grow(site, 4)
    restyle(site, 4, noted)
    workspace.target()
    good = workspace("run", "plants", "--json").rows[0]["id"]
    restyle(site, 4, lambda code: noted(code).replace("note", "tip"))
    workspace.run(expect=None)
    workspace("publish", "plants", "--accept", expect=None)
    workspace.run()
    assert workspace("repair", "plants", "--json").rows == []
    assert [row["proposal"] for row in workspace("repair", "plants", "--json", "--from", good).rows] == [
        {"css": ".tip"}
    ]


def test_without_a_run_a_dataset_or_captures_it_says_what_to_do(workspace, site):
    grow(site, 3)
    workspace.target()
    assert "Start with `run plants`" in workspace("repair", "plants", expect=2).err
    workspace("run", "plants", "--limit", "2", expect=None)
    assert "`suggest URL" in workspace("repair", "plants", expect=1).err
    workspace.run()
    shutil.rmtree(next((workspace.folder / ".scrapeline").rglob("captures")))
    assert "Captures expire" in workspace("repair", "plants", expect=1).err


def test_with_env_the_captures_are_the_deployments_and_the_file_is_this_folders(workspace, aws_rig, site):
    grow(site, 4)
    for each in (workspace, aws_rig):
        each.target()
    for design in (plant, restyled):
        restyle(site, 4, design)
        aws_rig.start()
        aws_rig.finish()
    said = workspace("repair", "plants", "--write", "--env", aws_rig.announce()).out
    assert "cdk deploy" in said
    assert '"#ref"' in (workspace.folder / "targets/plants.toml").read_text()


@pytest.mark.slow
def test_a_suggested_target_runs_as_it_is(workspace, site):
    site.pages["/a"] = (
        '<i class="cost">€1.00</i><h1>Fern</h1><p id="price">€4.20</p><a rel="tag">x</a><a rel="tag">y</a>'
    )
    examples = ["name=Fern", "price=€4.20", "tags=x", "tags=y"]
    said = workspace("suggest", f"{site.url}/a", *(f"--example={each}" for each in examples))
    assert site.paths == ["/a"]
    workspace.write("targets/plants.toml", said.out)
    workspace.run()
    [record] = workspace.records()
    assert (record["name"], record["price"], record["tags"]) == ("Fern", 4.2, ["x", "y"])


def test_one_record_of_a_saved_list_suggests_each_outside_any_project(workspace, tmp_path):
    page = tmp_path / "list.html"
    page.write_text(
        "".join(f'<div class="card">{restyled(code).replace(" id=", " class=")}</div>' for code in range(3))
    )
    shutil.rmtree(workspace.folder / "targets")
    said = workspace("suggest", str(page), "--each", "--example=name=Plant 1", "--example=price=1.20")
    assert 'each = { css = ".card" }' in said.out
    assert 'price = { css = ".amount", type = "price", required = true }' in said.out
    assert list(workspace.folder.iterdir()) == []


def test_an_example_that_is_not_on_the_page_is_named(workspace, site):
    site.pages["/a"] = plant(1)
    said = workspace("suggest", f"{site.url}/a", "--example=name=Plant 1", "--example=size=XL", expect=3)
    assert "Not found on the page: size" in said.err
    assert 'name = { css = "h1"' in said.out


@pytest.mark.parametrize(
    ("option", "why"),
    [
        ("--example=b=", "has no value"),
        ("--example=_meta=1", "cannot name"),
        ("--page=a b", "not a usable name"),
    ],
)
def test_bad_usage_of_suggest_is_refused_before_any_request(workspace, site, option, why):
    assert why in workspace("suggest", site.url, "--example=a=1", option, expect=2).err
    assert site.log == []
