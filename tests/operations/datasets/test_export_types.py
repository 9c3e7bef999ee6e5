"""A dataset's own types, from the run that parses it to its Parquet export."""

import io
import json

import pyarrow.parquet as pq

from tests.support.nursery import PAGE_TYPES, grow
from tests.support.site import Answer

PLACES = """
from datetime import datetime
from pydantic import BaseModel

class Place(BaseModel):
    id: int
    lat: float | None = None
    opens: datetime | None = None

class Tour(BaseModel):
    stops: list[Place]

def parse(page):
    yield from page.json()
"""
PAGES = """
[pages.place]
parser = "own:parse"
model = "own:Place"
key = ["id"]
[pages.tour]
parser = "own:parse"
model = "own:Tour"
"""


def parquet(workspace, *options):
    return pq.read_table(io.BytesIO(workspace("export", "plants", "--format", "parquet", *options).raw))


def serve(site, *places):
    site.pages["/"] = Answer(json.dumps(places), headers={"Content-Type": "application/json"})


def test_a_models_types_hold_from_an_empty_dataset_on_and_need_no_python(anywhere, site):
    anywhere.write("parsers/own.py", PLACES)
    anywhere.target(pages=PAGES)
    serve(site)
    anywhere.run()
    empty = parquet(anywhere).schema
    assert (str(empty.field("lat").type), empty.names) == ("double", ["id", "lat", "opens", "stops", "_meta"])
    assert str(empty.field("stops").type.value_type.field("lat").type) == "double"
    serve(site, {"id": 1, "lat": 0.1 + 0.2})
    anywhere.run()
    assert parquet(anywhere, "--live").schema == empty
    (anywhere.folder / "parsers/own.py").unlink()
    table = parquet(anywhere)
    assert (table.schema, table["lat"].to_pylist()) == (empty, [0.1 + 0.2])
    assert parquet(anywhere, "--page", "tour").column_names == ["stops", "_meta"]


def test_a_time_with_no_zone_is_in_the_targets_unless_the_model_says_that_it_has_none(workspace, site):
    workspace.write("parsers/own.py", PLACES)
    workspace.target(pages=PAGES, top='timezone = "Europe/Berlin"')
    times = ["2030-01-31T08:00:00", "2030-07-31T08:00:00"]
    serve(site, *({"id": id, "opens": opens} for id, opens in enumerate(times)))
    workspace.run()
    assert sorted(map(str, parquet(workspace)["opens"].to_pylist())) == [
        "2030-01-31 07:00:00+00:00",
        "2030-07-31 06:00:00+00:00",
    ]
    workspace.write(
        "parsers/own.py", PLACES.replace("from datetime import", "from pydantic import NaiveDatetime as")
    )
    workspace("reparse", "plants")
    assert str(parquet(workspace).schema.field("opens").type) == "timestamp[us]"


def test_records_from_before_an_edit_keep_their_columns_or_are_named(workspace, site):
    kept = PAGE_TYPES.replace("[pages.plant]", '[pages.plant]\nremove = "never"')
    grow(site, 2)
    workspace.target(pages=kept.replace(', type = "price"', ""))
    workspace.run()
    [first] = workspace("datasets", "plants", "--json").rows
    grow(site, 1)
    workspace.target(pages="\n".join(line for line in kept.splitlines() if not line.startswith("note")))
    workspace.run()
    assert str(parquet(workspace, "--as-of", first["revision"]).schema.field("price").type) == "string"
    assert parquet(workspace, "--fields", "note,code").column_names == ["note", "code"]
    assert "`reparse --since`" in workspace("export", "plants", "--format", "parquet", expect=2).err
    workspace("reparse", "plants", "--since", workspace("datasets", "plants", "--json").rows[-1]["revision"])
    assert str(parquet(workspace).schema.field("price").type) == "decimal128(38, 18)"
