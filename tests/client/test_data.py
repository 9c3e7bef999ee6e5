"""Reading and mending data through the client. It gives what the commands give."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

import scrapeline
from scrapeline.extract import json_text
from tests.support.nursery import grow, plant, restyled
from tests.support.site import Answer


def as_json(views):
    return [json.loads(json_text.dumps(view)) for view in views]


def test_lists_are_those_of_the_commands(client_anywhere, anywhere, site):
    client = client_anywhere
    site.pages |= {"/plants/1": plant(1, "ask us"), "/plants/2": Answer(status=400)}
    client.run("plants")
    for words, views in {
        "export": client.records("plants"),
        "changes --json": client.changes("plants"),
        "datasets --json": client.datasets("plants"),
        "runs --json": client.runs("plants"),
        "jobs --state dead --json": client.jobs("plants", state="dead"),
        "dlq list --json": client.dlq.list("plants"),
        "review list --json": client.review.list("plants"),
        "actions --json": client.actions("plants"),
    }.items():
        assert as_json(views) == anywhere(*words.split(), "plants").rows != [], words


def test_dead_letters_and_review_clear_a_troubled_run_and_record_who_acted(client_anywhere, site):
    client = client_anywhere
    grow(site, 5)
    site.pages |= {f"/plants/{code}": plant(code, "ask us") for code in (1, 2)}
    site.pages |= {f"/plants/{code}": Answer(status=400) for code in (3, 4)}
    client.run("plants")
    first, second = sorted(client.review.list("plants", problem="price"), key=lambda case: case["url"])
    assert client.review.show(first["id"]) == first
    assert client.review.approve([first["id"]], corrections={"price": "€7"}).decided == 1
    assert client.review.reject([second["id"]]).run.quarantined_records == 0

    site.pages["/plants/3"] = plant(3)
    assert client.dlq.replay("plants", failure="client_error").dead_letters == 1
    assert client.dlq.discard("plants", all=True) == 1
    prices = sorted(record["price"] for record in client.records("plants"))
    assert prices == [Decimal("0.20"), Decimal("3.20"), 7]
    assert [(each["by"], each["action"]) for each in client.actions("plants")] == [
        ("Ada", action) for action in ("run", "review approve", "review reject", "dlq replay", "dlq discard")
    ]


def test_an_empty_list_of_ids_selects_nothing(client, site):
    site.pages["/plants/2"] = Answer(status=400)
    client.run("plants")
    assert client.dlq.replay("plants", ids=iter([])) is None
    assert (client.dlq.discard("plants", ids=[]), client.review.approve([]).decided) == (0, 0)
    with pytest.raises(scrapeline.InputError, match="all=True"):
        client.dlq.discard("plants")
    assert (site.visits("/plants/2"), len(list(client.dlq.list("plants")))) == (1, 1)


def test_a_stream_stays_on_its_dataset_and_a_time_names_an_earlier_one(client, site):
    client.run("plants")
    between, stream = datetime.now(UTC), client.records("plants")
    site.pages["/plants/1"] = plant(1, "€1.25")
    client.run("plants")
    assert list(stream) == list(client.records("plants", as_of=between)) != list(client.records("plants"))
    (change,) = client.changes("plants", start=between)
    assert change["fields"]["price"] == {"old": Decimal("1.20"), "new": Decimal("1.25"), "cause": "site"}


def test_a_table_and_a_file_are_those_of_export(client, workspace, tmp_path):
    client.run("plants")
    for format in ("jsonl", "csv", "parquet"):
        assert client.export("plants", file := tmp_path / f"out.{format.upper()}") == 3
        assert file.read_bytes() == workspace("export", "plants", "--format", format).raw
    assert client.table("plants").equals(pq.read_table(file))
    assert client.table("plants", fields=("price", "code")).column_names == ["price", "code"]
    client.export("plants", file := tmp_path / "out.csv", fields=["code"], raw=True)
    assert sorted(file.read_text().split()) == ["0", "1", "2", "code"]
    for name, cause in (("out.txt", "names no format"), ("none/out.csv", "no folder")):
        with pytest.raises(scrapeline.InputError, match=cause):
            client.export("plants", tmp_path / name)


def test_a_record_leads_to_its_capture_and_can_be_forgotten(client, site):
    client.run("plants")
    found = client.trace(f"{site.url}/plants/1", reproduce=True)
    id = found["record"]["_meta"]["id"]
    assert (found["job"]["state"], found["reproduced"], client.body(id)) == ("done", True, plant(1).encode())
    with pytest.raises(scrapeline.OperationalError, match="screenshot"):
        client.screenshot(id)
    assert (client.forget(id, dry_run=True)["erased"], len(list(client.records("plants")))) == (False, 3)
    assert (client.forget(id)["erased"], len(list(client.records("plants")))) == (True, 2)


def test_a_redesign_is_repaired_and_reparsed(client, site):
    grow(site, 12)
    client.run("plants")
    site.pages |= {f"/plants/{code}": restyled(code) for code in range(12)}
    assert client.run("plants").dead_letters == 12
    assert "repair plants --project" in client.status("plants")["diagnosis"][0]["command"]
    assert client.try_page("plants", f"{site.url}/plants/1")["failure"]

    assert client.repair("plants").diff == client.repair("plants", write=True).diff != ""
    assert client.check()[0]["ok"]
    assert client.preview_reparse("plants").latest["failed_pages"] == {"before": 12, "after": 0}
    with pytest.raises(scrapeline.InputError, match="no date"):
        client.reparse("plants", since="Tuesday")
    result = client.reparse("plants")
    assert (result.ok, result.latest.published, result.latest.valid_records) == (True, True, 12)


def test_health_is_reported(client):
    client.run("plants")
    assert [(each["target"], each["condition"]) for each in client.targets()] == [("plants", "finished")]
    assert "run_finished" in [line["message"] for line in client.logs("plants", since="5min")]
    assert client.estimate("plants", 400)["records"] == 300
    assert "store" in [finding["check"] for finding in client.doctor()]
    assert "plants" in client.report("plants")
    assert client.deliveries("plants", retry=True) == []
