"""A table follows its dataset, in each kind of database, whatever else is going on there."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import pytest
import sqlalchemy as sa

from scrapeline.loading import DatasetToLoad, LoadError, open_database, read_url
from scrapeline.loading.dialects import mysql, postgresql
from tests.support.sockets import serving

only_servers = pytest.mark.parametrize("warehouse", ["postgresql", "mariadb"], indirect=True)


def plants(codes, name="Plant", **more):
    return [{"code": code, "name": f"{name} {code}", **more} for code in codes]


def rows(codes, name="Plant"):
    return [(code, f"{name} {code}") for code in codes]


WITH_STOCK = {"code": "int", "name": "text", "stock": "int"}


def test_only_what_differs_is_written(shelf, warehouse, monkeypatch):
    monkeypatch.setattr("scrapeline.loading.loader.ROWS_IN_A_STEP", 7)
    assert shelf.load(plants(range(30)), {"code": "int", "name": "text"}, 12) == (30, 0)
    # A row that is written again would lose this.
    warehouse("UPDATE plants SET name = 'Edited' WHERE code = 9")
    assert shelf.load([*plants([2], "Fern"), *plants(range(3, 32))]) == (3, 2)
    assert shelf.load() == (0, 0)
    assert warehouse.rows() == [(2, "Fern 2"), *rows(range(3, 9)), (9, "Edited"), *rows(range(10, 32))]
    assert shelf.load(from_scratch=True) == (30, 0)
    assert warehouse.rows()[7] == (9, "Plant 9")
    shelf.source = DatasetToLoad(None, {})
    assert (shelf.load(), warehouse.rows()) == ((0, 30), [])
    assert warehouse.tables() == ["_scrapeline_loads", "plants"]


def test_a_table_that_was_emptied_dropped_or_restored_is_mended(shelf, warehouse):
    shelf.load(plants(range(3)))
    warehouse("CREATE TABLE backup AS SELECT * FROM plants", "CREATE VIEW names AS SELECT name FROM plants")
    shelf.load(plants(range(1, 4), "Fern"))
    for damage in (
        ["DELETE FROM plants"],
        ["DELETE FROM plants", "INSERT INTO plants SELECT * FROM backup"],
        ["DROP TABLE plants" + " CASCADE" * (warehouse.kind == "postgresql")],
        ["DROP VIEW IF EXISTS names", "ALTER TABLE plants DROP COLUMN name"],
    ):
        warehouse(*damage)
        shelf.load()
        assert warehouse.rows() == rows(range(1, 4), "Fern")


def test_rows_that_go_between_the_comparison_and_the_switch_are_noticed(shelf, warehouse):
    shelf.load(plants(range(5)))
    shelf.publish(plants(range(6)))
    for loader in shelf.steps():
        if loader.rows_to_switch == 1:
            warehouse("DELETE FROM plants")
    assert warehouse.rows() == rows(range(6))


def test_what_users_have_built_on_a_table_survives(shelf, warehouse):
    shelf.load(plants(range(3)))
    id_type = "varchar(32)" + " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" * (warehouse.kind == "mariadb")
    warehouse(
        "CREATE VIEW names AS SELECT name FROM plants",
        "CREATE UNIQUE INDEX by_code ON plants (code)",
        "ALTER TABLE plants ADD COLUMN remark text",
        "UPDATE plants SET remark = 'Ours'",
        f"CREATE TABLE orders (plant {id_type}, FOREIGN KEY (plant) REFERENCES plants (_scrapeline_id))"
        + " ENGINE = InnoDB" * (warehouse.kind == "mariadb"),
        "INSERT INTO orders SELECT _scrapeline_id FROM plants WHERE code = 1",
    )
    shelf.load(plants(range(1, 4), "Fern", stock=5), WITH_STOCK)
    shelf.load(from_scratch=True)
    assert warehouse.rows("code, stock, remark") == [(1, 5, "Ours"), (2, 5, "Ours"), (3, 5, None)]
    assert sorted(warehouse("SELECT * FROM names")) == [("Fern 1",), ("Fern 2",), ("Fern 3",)]
    for refused_by, records in {
        "foreign key": plants([2]),
        "unique|duplicate": [*plants([1, 2]), {"name": "X", "code": 2}],
    }.items():
        with pytest.raises(LoadError, match=f"(?i){refused_by}"):
            shelf.load(records)
        assert warehouse.rows() == rows(range(1, 4), "Fern")


def test_a_changed_key_replaces_the_rows_under_a_unique_index(shelf, warehouse):
    shelf.load(plants(range(3)))
    warehouse("CREATE UNIQUE INDEX by_code ON plants (code)")
    assert shelf.load([{"name": name, "code": code} for code, name in rows(range(3))]) == (3, 3)
    assert warehouse.rows() == rows(range(3))


def test_a_renamed_field_leaves_its_old_column_empty(shelf, warehouse):
    shelf.load(plants([1]))
    shelf.load([{"code": 1, "title": "Fern"}], {"code": "int", "title": "text"})
    assert warehouse.rows("name, title") == [(None, "Fern")]


def test_a_table_or_a_column_that_is_not_ours_is_left_alone(shelf, warehouse):
    warehouse("CREATE TABLE plants (code int, name text)", "INSERT INTO plants VALUES (7, 'Theirs')")
    for options in ({}, {"from_scratch": True}, {"take_over": True}):
        with pytest.raises(LoadError, match="no load made it"):
            shelf.load(plants([1]), **options)
    assert warehouse.rows() == [(7, "Theirs")]
    warehouse("DROP TABLE plants")
    shelf.load()
    warehouse("ALTER TABLE plants ADD COLUMN stock bigint", "UPDATE plants SET stock = 7")
    with pytest.raises(LoadError, match='column "stock" that no load made'):
        shelf.load(plants([1], stock=5), WITH_STOCK)
    assert warehouse.rows("stock") == [(7,)]
    shelf.load(take_over=True)
    assert warehouse.rows("stock") == [(5,)]


@pytest.mark.parametrize(
    ("other", "said"), [({"owner": "there"}, "from here"), ({"page": "seed"}, '"plant"')]
)
def test_a_table_has_one_source_until_another_takes_it_over(shelf, warehouse, other, said):
    shelf.load(plants([1]))
    with pytest.raises(LoadError, match=f"{said}.*--take-over"):
        shelf.load(plants([2]), **other, from_scratch=True)
    assert warehouse.rows() == rows([1])
    shelf.load(**other, take_over=True)
    assert warehouse.rows() == ([] if "page" in other else rows([2]))
    with pytest.raises(LoadError, match="left alone"):
        shelf.load()


@pytest.mark.parametrize("has_table", [False, True])
def test_a_load_that_dies_at_any_statement_leaves_one_publication_and_is_finished(
    shelf, warehouse, has_table
):
    """Its connection goes as a killed process's does: without a rollback, and with whatever has been committed."""
    left = 0

    def die(connection, cursor, statement, *_):
        nonlocal left
        # A death after any other leaves what one after the next of these does.
        if statement.split()[0] in ("CREATE", "ALTER", "DROP", "DELETE") and (left := left - 1) == 0:
            cursor.close()
            connection.invalidate()
            raise KeyboardInterrupt

    for statements in count(1):
        warehouse("DROP TABLE IF EXISTS plants")
        if has_table:
            shelf.load(plants([0, 1]))
        shelf.publish(plants([1, 2], "Fern", stock=5), WITH_STOCK)
        left = statements
        sa.event.listen(sa.Engine, "after_cursor_execute", die)
        try:
            with suppress(KeyboardInterrupt):
                shelf.load()
        finally:
            sa.event.remove(sa.Engine, "after_cursor_execute", die)
        if has_table or "plants" in warehouse.tables():
            assert warehouse.rows() in (rows([0, 1]), rows([1, 2], "Fern"))
        shelf.load()
        assert warehouse.rows("code, name, stock") == [(1, "Fern 1", 5), (2, "Fern 2", 5)]
        assert warehouse.tables() == ["_scrapeline_loads", "plants"]
        if left > 0:
            break
    assert statements > 2


def test_a_load_that_wakes_up_after_a_newer_one_does_not_go_back(shelf, warehouse):
    shelf.load(plants([0]))
    shelf.publish(plants([1]))
    seen = []
    for loader in shelf.steps():
        if loader.rows_to_switch and not seen:
            shelf.load(plants([2]))
        if seen or loader.rows_to_switch:
            seen.append(warehouse.rows())
    assert len(seen) > 1
    assert all(each == rows([2]) for each in [*seen, warehouse.rows()])


def test_a_reader_sees_whole_publications_while_two_loads_run_at_once(shelf, warehouse):
    def read():
        seen = set()
        while not done.wait(0.005):
            if "plants" in warehouse.tables():
                seen.add(*warehouse("SELECT count(*), min(name), max(name) FROM plants"))
        return seen

    done, wanted = threading.Event(), set()
    with ThreadPoolExecutor(3) as pool:
        reading = pool.submit(read)
        try:
            for day in range(3):
                records = [{"code": code, "name": f"Day {day}"} for code in range(day * 50, 600 + day)]
                shelf.publish(records, part_size=200)
                wanted.add(whole := (len(records), f"Day {day}", f"Day {day}"))
                for loading in [pool.submit(shelf.load), pool.submit(shelf.load)]:
                    loading.result()
                assert warehouse("SELECT count(*), min(name), max(name) FROM plants") == [whole]
        finally:
            done.set()
        assert set() < reading.result() <= wanted


@pytest.mark.slow
@only_servers
def test_a_reader_in_a_transaction_holds_up_only_a_new_column_and_that_briefly(shelf, warehouse, monkeypatch):
    monkeypatch.setattr(postgresql, "ALTER_SECONDS", 0.1)
    monkeypatch.setattr(mysql, "ALTER_SECONDS", 1)
    shelf.load(plants([0]))
    with warehouse.engine.connect().execution_options(isolation_level="REPEATABLE READ") as reader:
        read = sa.text("SELECT code FROM plants")
        assert reader.scalars(read).all() == [0]
        shelf.load(plants([1]))
        assert (reader.scalars(read).all(), warehouse.rows()) == ([0], rows([1]))
        with pytest.raises(LoadError, match="open transaction"):
            shelf.load(plants([2], stock=5), WITH_STOCK)
        assert warehouse.rows() == rows([1])
    shelf.load()
    assert warehouse.rows("code, stock") == [(2, 5)]


@pytest.mark.slow
@only_servers
def test_a_table_may_be_in_another_schema(shelf, warehouse):
    schema = "Our shop"
    with pytest.raises(LoadError, match=schema):
        shelf.load(plants([1]), schema=schema)
    warehouse(f'CREATE SCHEMA "{schema}"')
    for codes in ([1], [2]):
        shelf.load(plants(codes), schema=schema, table="order")
    assert (warehouse(f'SELECT code FROM "{schema}"."order"'), warehouse.tables()) == ([(2,)], [])


@pytest.mark.slow
@only_servers
@pytest.mark.parametrize("fault", ["hangs", "drops"])
def test_a_server_that_hangs_or_drops_the_connection_is_an_error(warehouse, fault):
    broken = threading.Event()

    def relay(client):
        def pump(source, sink):
            with suppress(OSError):
                while (data := source.recv(65536)) and not (broken.is_set() and fault == "drops"):
                    broken.is_set() or sink.sendall(data)
                sink.shutdown(socket.SHUT_RDWR)

        with closing(socket.create_connection(("127.0.0.1", warehouse.url.port))) as server:
            threading.Thread(target=pump, args=(server, client), daemon=True).start()
            pump(client, server)

    with serving(relay) as host:
        url = read_url(warehouse.secret, None).set(port=int(host.partition(":")[2]))
        with pytest.raises(LoadError) as raised, open_database(url) as database:
            broken.set()
            with database.transaction("abc", 0.2 if fault == "hangs" else 60):
                pass
    assert ("no answer in 0.2 s" in str(raised.value)) == (fault == "hangs")
