"""Each value arrives as it is in the dataset, under its field's name, or is refused."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa

from scrapeline.loading import LoadError


def typed_rows(warehouse):
    """With the types that the database reports."""
    table = sa.Table("plants", sa.MetaData(), autoload_with=warehouse.engine)
    with warehouse.engine.connect() as connection:
        rows = connection.execute(sa.select(table).order_by(table.c.code)).mappings()
        return [{name: value for name, value in row.items() if name[:11] != "_scrapeline"} for row in rows]


def test_each_type_keeps_its_values(shelf, warehouse):
    is_sqlite, is_postgresql = warehouse.kind == "sqlite", warehouse.kind == "postgresql"
    exact = Decimal("1234567890.12345" if is_sqlite else "12345678901234567890.123456789012345678")
    cases = {
        "code": ("int", 2**63 - 1, 2**63 - 1),
        "price": ("decimal", exact, float(exact) if is_sqlite else exact),
        "weight": ("float", 0.1 + 0.2, 0.1 + 0.2),
        "sold": ("bool", False, False),
        "sown": ("date", "0999-12-31", date(999, 12, 31)),
        "seen": (
            "datetime",
            "2040-01-31T08:00:00.000001+02:00",
            datetime(2040, 1, 31, 6, 0, 0, 1, UTC).replace(tzinfo=UTC if is_postgresql else None),
        ),
        "opens": ("naive_datetime", "2030-01-31T08:00:00", datetime.fromisoformat("2030-01-31T08:00")),
        "phone": ("text", "+44 007", "+44 007"),
        "story": ("text", story := "🌱é\t\\N\r\n'%s :x " * 9000, story),
        "nul": ("text", "a\0b", "a\ufffdb" if is_postgresql else "a\0b"),
    }
    tags = [{"name": "🌱\0\\u0000", "size": 2.5}, None]
    types = {name: kind for name, (kind, _, _) in cases.items()} | {"tags": "list"}
    record = {name: value for name, (_, value, _) in cases.items()} | {"tags": tags}
    shelf.load([], types)
    shelf.load([record, {"code": 0}], types)
    empty, full = typed_rows(warehouse)
    found = full.pop("tags")
    assert (json.loads(found) if isinstance(found, str) else found)[0] == {
        "name": "🌱\ufffd\\u0000" if is_postgresql else tags[0]["name"],
        "size": 2.5,
    }
    # SQLAlchemy gives MySQL's DOUBLE as a rounded Decimal.
    assert full | {"weight": warehouse.rows("weight")[1][0]} == {
        name: case[2] for name, case in cases.items()
    }
    assert empty == dict.fromkeys(types) | {"code": 0}
    assert warehouse("SELECT count(*) FROM plants WHERE tags IS NULL") == [(1,)]


def test_text_that_differs_by_case_or_accent_stays_apart(shelf, warehouse):
    shelf.load([{"code": code, "name": name} for code, name in enumerate("aAá")])
    assert warehouse("SELECT count(DISTINCT name) FROM plants") == [(3,)]


def test_a_value_that_does_not_fit_is_refused_and_never_rounded(shelf, warehouse):
    types = {"code": "int", "price": "decimal", "stock": "int"}
    shelf.load([{"code": 1, "price": Decimal("1.5")}], types)
    misfits = [{"stock": 2**63}, {"stock": "many"}, {"price": Decimal("1e-19")}, {"price": 10**20}]
    if warehouse.kind == "sqlite":
        misfits.append({"price": Decimal("1234567890.123456789")})
    else:
        change = "ALTER COLUMN price TYPE" if warehouse.kind == "postgresql" else "MODIFY price"
        warehouse(f"ALTER TABLE plants {change} decimal(10, 2)")
        misfits.append({"price": Decimal("1.005")})
    for misfit in misfits:
        with pytest.raises(LoadError, match=f"In record [0-9a-f]{{32}}, {next(iter(misfit))} is"):
            shelf.load([{"code": 1, **misfit}, {"code": 2}], types)
    assert warehouse.rows("code, price") == [(1, 1.5)]


@pytest.mark.parametrize(("kind", "value"), [("decimal", 2.5), ("list", ["a"])])
def test_a_changed_type_is_refused_until_a_load_from_scratch(shelf, warehouse, kind, value):
    shelf.load([{"code": 1, "name": "Fern"}])
    with pytest.raises(LoadError, match=r'"name" is of type text.*--from-scratch'):
        shelf.load([{"code": 1, "name": value}], {"code": "int", "name": kind})
    assert warehouse.rows() == [(1, "Fern")]
    shelf.load(from_scratch=True)
    assert shelf.load() == (0, 0)
    assert warehouse.rows("name")[0][0] in (value, '["a"]')


def test_changing_a_type_never_costs_an_index(shelf, warehouse):
    shelf.load([{"code": 1, "name": "Fern"}])
    warehouse("CREATE INDEX by_code ON plants (code)")
    shelf.publish([{"code": Decimal("1.5")}], {"code": "decimal"})
    if warehouse.kind == "postgresql":
        shelf.load(from_scratch=True)
    else:
        with pytest.raises(LoadError, match="by_code"):
            shelf.load(from_scratch=True)
    assert [index["name"] for index in sa.inspect(warehouse.engine).get_indexes("plants")] == ["by_code"]
    assert warehouse.rows("code") == [(1.5 if warehouse.kind == "postgresql" else 1,)]


def test_without_declared_types_all_the_values_decide(shelf, warehouse):
    records = [{"code": code, "price": 5, "day": "2030-01-31", "note": 7, "none": None} for code in range(9)]
    shelf.load([*records, {"code": 9, "price": Decimal("5.5"), "note": "n/a"}], {}, 2)
    assert typed_rows(warehouse)[0] == {"code": 0, "price": 5, "day": date(2030, 1, 31), "note": "7"}
    assert shelf.load([*records, {"code": 9, "sold": True}], {}) == (1, 0)
    assert typed_rows(warehouse)[9]["sold"] == 1
    with pytest.raises(LoadError, match=r"not a date.*--from-scratch"):
        shelf.load([*records, {"code": 9, "day": "soon"}], {})
    shelf.load(from_scratch=True)
    assert warehouse.rows("day")[8:] == [("2030-01-31",), ("soon",)]


def test_any_name_that_the_database_can_hold_is_used_as_it_is(shelf, warehouse):
    names = [
        "order",
        "Unit price",
        "prix à l'unité",
        "50% off",
        "%s",
        ":x",
        'a"b`c',
        "a.b",
        "a?",
        "id",
        "c0",
        "_id",
    ]
    table = 'Our 100% :x "plants"'
    for known in (names[:4], names):
        record = {name: f"{name} of {len(known)}" for name in known}
        shelf.load([{"code": 1} | record], {"code": "int"} | dict.fromkeys(known, "text"), table=table)
    quoted = ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)
    assert warehouse(f'SELECT {quoted} FROM "Our 100% :x ""plants"""') == [tuple(record.values())]


def test_a_name_that_the_database_cannot_hold_is_refused(shelf, warehouse):
    refused = {
        "sqlite": [["Name"], ["size", "Size"]],
        "postgresql": [["é" * 32], ["xmin"]],
        "mariadb": [["Name"], ["size", "Size"], ["x" * 65], ["🌱"], ["size "]],
    }
    shelf.load([{"code": 1, "name": "Fern"}])
    for names in [*refused[warehouse.kind], [""], ["_scrapeline_id"]]:
        with pytest.raises(LoadError, match=f'"{names[-1]}".*[rR]ename'):
            shelf.load([{"code": 2} | dict.fromkeys(names, "x")], {"code": "int"})
    if warehouse.kind != "sqlite":
        with pytest.raises(LoadError, match="the most is 6"):
            shelf.load(table="x" * 65)
    assert warehouse.rows() == [(1, "Fern")]
