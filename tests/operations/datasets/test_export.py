"""`export`, and scraped text wherever it is shown."""

import csv
import io
import json

import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from tests.support.nursery import PAGE_TYPES, grow, plant
from tests.support.site import Answer


def table(workspace, *options):
    rows = csv.DictReader(
        io.StringIO(workspace("export", "plants", "--format", "csv", *options).out, newline="")
    )
    return {row.get("code"): row for row in rows}


def test_csv_keeps_digits_and_defuses_formulas(workspace, site):
    notes = ["=SUM(A1)", "+1", "-1", "@cmd", 'Åsa, "the" gardener', None]
    grow(site, 6)
    site.pages.update({f"/plants/{code}": plant(code, "-€4.50", note) for code, note in enumerate(notes)})
    workspace.target()
    workspace.run()
    rows = table(workspace)
    assert [rows[str(code)]["note"] for code in range(6)] == [
        "'=SUM(A1)",
        "'+1",
        "'-1",
        "'@cmd",
        notes[4],
        "",
    ]
    assert (rows["0"]["price"], rows["0"]["_meta.url"]) == ("-4.50", f"{site.url}/plants/0")
    assert list(rows["0"])[:5] == ["code", "name", "price", "note", "_meta.id"]
    assert '"price": -4.50' in workspace("export", "plants").out
    assert [table(workspace, "--raw")[str(code)]["note"] for code in range(5)] == notes[:5]
    assert workspace("export", "plants", "--raw").out.startswith("code,name,")
    assert "for CSV" in workspace("export", "plants", "--raw", "--format", "jsonl", expect=2).err


def test_fields_chooses_the_columns_of_every_format(workspace, site):
    grow(site, 1)
    workspace.target()
    workspace.run()

    def exported(format, fields=" name, _meta.url ,code"):
        return workspace("export", "plants", "--format", format, "--fields", fields)

    wanted = [("name", "Plant 0"), ("_meta.url", f"{site.url}/plants/0"), ("code", 0)]
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(exported("xlsx").raw)).get_sheet_by_index(0)
    assert list(exported("jsonl").rows[0].items()) == wanted
    assert list(pq.read_table(io.BytesIO(exported("parquet").raw)).to_pylist()[0].items()) == wanted
    assert list(zip(*sheet.to_python(), strict=True)) == wanted
    assert exported("csv").out == f"name,_meta.url,code\r\nPlant 0,{site.url}/plants/0,0\r\n"
    assert exported("jsonl", "_meta").rows == [{"_meta": workspace.records()[0]["_meta"]}]
    assert exported("csv", "_meta,code").out.startswith("_meta.id,_meta.page,")
    for fields, cause in {
        "prise": 'did you mean "price"',
        "_meta.ulr": 'did you mean "_meta.url"',
        "code,code": "named twice",
        "_meta,_meta.url": "_meta includes it",
        "code,": "is empty",
        "": "is empty",
    }.items():
        refused = workspace("export", "plants", "--format", "csv", "--fields", fields, expect=2)
        assert (refused.out, cause in refused.err) == ("", True)


def test_a_json_api_gives_many_records_a_page_with_lists_as_json_in_csv(workspace, site):
    items = [{"id": 1, "tags": ["a", "b"], "ok": True}, {"id": 2, "tags": [], "ok": False}]
    site.pages["/"] = Answer(json.dumps({"items": items}), headers={"Content-Type": "application/json"})
    fields = """
        code = { json = "id", type = "int" }
        tags = { json = "tags", many = true }
        ok = { json = "ok", type = "bool" }
    """
    workspace.target(
        pages=f'[pages.api]\neach = {{ json = "items" }}\nkey = ["code"]\n[pages.api.fields]\n{fields}'
    )
    workspace.run()
    assert {code: (row["tags"], row["ok"]) for code, row in table(workspace).items()} == {
        "1": ('["a", "b"]', "true"),
        "2": ("[]", "false"),
    }


def test_one_page_type_can_be_exported_and_a_misspelt_one_is_named(workspace, site):
    grow(site, 2)
    workspace.target(pages=PAGE_TYPES.replace("[pages.plant]", 'fields.first = { css = "a" }\n[pages.plant]'))
    workspace.run()
    assert [
        len(workspace.records(*only)) for only in ((), ("--page", "plant"), ("--live", "--page", "index"))
    ] == [3, 2, 1]
    assert "plant" in workspace("export", "plants", "--page", "plnat", expect=2).err.partition(";")[2]


def test_records_can_be_exported_whatever_became_of_the_target_file(workspace, site):
    grow(site, 2)
    workspace.target()
    workspace.run()
    workspace.write("targets/plants.toml", "not = [valid")
    assert sorted(table(workspace)) == ["0", "1"]
    (workspace.folder / "targets/plants.toml").unlink()
    assert workspace.codes() == [0, 1]


def test_a_reader_that_stops_early_is_no_error(workspace, site):
    grow(site, 3)
    workspace.target()
    workspace.run()
    process = workspace.spawn("export", "plants")
    process.stdout.close()
    assert process.wait() == 0


@pytest.mark.parametrize("control", ["\x1b[H", "\x9bH", "\u202e"])
def test_scraped_text_cannot_act_on_a_terminal(workspace, site, control):
    grow(site, 2)
    site.pages.update(
        {"/plants/0": plant(0, note=f"a{control}b"), "/plants/1": plant(1, f"no{control}price")}
    )
    workspace.target()
    said = (
        workspace.run(expect=3).said + workspace("jobs", "plants").said + workspace("export", "plants").said
    )
    said += workspace("trace", workspace.jobs()["/plants/1"]["id"]).said
    assert control not in said
    assert "is not a price" in said
