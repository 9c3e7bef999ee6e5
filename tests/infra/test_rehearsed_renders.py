"""The render task's own commands render a page in the rehearsal, under its own role."""

from tests.infra.rehearsing import command, rehearsal, rows
from tests.infra.synthesis import synthesize_here
from tests.renderer.serving import Held, running, scripted, wait_until_gone
from tests.support.nursery import write_target

PAGES = '[pages.page]\nrender = "auto"\nwait_for = "h1"\nfields.title = { css = "h1", required = true }'


def test_a_task_starts_for_one_page_finishes_it_though_told_to_stop_and_scales_to_zero(
    site, tmp_path, monkeypatch
):
    site.pages |= {"/": scripted("<h1>Drawn</h1>", after="fetch('/data')"), "/data": (held := Held())}
    write_target(tmp_path / "project", site, pages=PAGES, headers='{ X-Key = { secret = "key" } }')
    assembly = synthesize_here(tmp_path / "project", tmp_path / "cdk.out", rehearsal="true")
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "sesame")
    with rehearsal(tmp_path / "log", "--assembly", assembly, "--sweep-every", "6") as cloud:
        assert "starting" not in cloud.output
        command(cloud, tmp_path, "run plants --no-wait")
        cloud.wait_for(r"task \w+: protected")
        assert held.asked.wait(60)
        (worker,) = running(cloud.process.pid, "render_worker")
        browser = running(cloud.process.pid, "chromium")
        worker.terminate()  # As when Spot takes the task back.
        held.released.set()
        cloud.wait_for(r"parser\] .*jobs_done")
        wait_until_gone(browser)
        cloud.wait_for(r"service \S+: 0 tasks wanted")
        assert [record["title"] for record in rows(command(cloud, tmp_path, "export plants --live"))] == [
            "Drawn"
        ]
        assert "REFUSED" not in cloud.output
    assert (site.paths, {seen.headers["X-Key"] for seen in site.log}) == (["/", "/", "/data"], {"sesame"})
