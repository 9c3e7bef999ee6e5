"""The publisher, as it is bundled and under its own role, loads real servers."""

from functools import partial

import sqlalchemy as sa

from tests.infra.rehearsing import command, eventually, rehearsal, rows
from tests.infra.synthesis import synthesize_here
from tests.support import databases
from tests.support.nursery import write_target
from tests.support.shelves import ROWS, shelf

LOADS = "".join(f'[[load]]\ndatabase.secret = "{name}"\ntable = "plants"\n' for name in ("pg", "maria"))


def execute(url, statement):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.scalars().all() if result.returns_rows else None


def test_tables_follow_a_deployment_and_one_that_fails_holds_up_no_other(tmp_path, site):
    site.pages["/"] = shelf(range(20))
    write_target(project := tmp_path / "project", site, pages=ROWS + LOADS)
    assembly = synthesize_here(project, tmp_path / "cdk.out", rehearsal="true")
    with databases.postgresql("fsync=off") as postgresql, databases.mariadb() as server:
        mariadb = server.set(database="shop")
        secrets = {
            f"SCRAPELINE_SECRET_{name}": url.render_as_string(hide_password=False)
            for name, url in (("PG", postgresql), ("MARIA", mariadb))
        }
        with rehearsal(tmp_path / "log", "--assembly", assembly, **secrets) as cloud:
            scrapeline = partial(command, cloud, project)

            def wait_for(*wanted):
                def states():
                    return tuple(
                        each["state"] for each in rows(scrapeline("status plants --json"))[0]["loads"]
                    )

                eventually(lambda: states() == wanted, lambda: f"{states()}\n{cloud.output[-3000:]}")

            def codes(url):
                return execute(url, "SELECT code FROM plants ORDER BY code")

            scrapeline("run plants --no-wait")
            wait_for("current", "failed")
            assert codes(postgresql) == list(range(20))
            (waiting,) = rows(scrapeline("deliveries plants --json"))
            assert "Unknown database 'shop'" in waiting["error"]

            execute(server, "CREATE DATABASE shop")
            assert scrapeline("load plants --from-scratch").count("20 rows: 20 written") == 2
            scrapeline(f"forget {execute(postgresql, 'SELECT _scrapeline_id FROM plants WHERE code = 0')[0]}")
            wait_for("current", "current")
            assert codes(postgresql) == codes(mariadb) == list(range(1, 20))
    assert "s3cret" not in cloud.output
