"""A user's program, which mypy checks and nothing runs. It reports each `type: ignore` that hides no error."""

from datetime import date
from pathlib import Path
from typing import assert_type

import scrapeline


def what_users_write(client: scrapeline.Client) -> None:
    result = client.run("teas", args={"since": "2030"}, wait=False)
    assert result.id
    if client.wait(result.id, on_progress=print).state == "finished":
        assert_type(result.jobs["done"], int)
    for record in client.records("teas", as_of=date(2030, 1, 1)):
        print(record["price"])
    client.export("teas", Path("teas"), format="csv")
    try:
        found = client.submit("teas", (url for url in ["https://teas.example/"]), timeout=5)
        assert_type([job["url"] for job in found.failures if job["state"] == "dead"], list[str])
    except scrapeline.WaitTimeout as error:
        client.wait(error.id)
    for submission in client.submissions.list("teas"):
        assert_type((submission["jobs"]["done"], submission["cost"]), tuple[int, float | None])
    client.review.approve(case["id"] for case in client.review.list("teas"))
    client.dlq.replay("teas", failure="parser_mismatch")


def their_mistakes(client: scrapeline.Client) -> None:
    client.run("teas", limt=3)  # type: ignore[call-arg]
    client.export("teas", "teas", format="cvs")  # type: ignore[arg-type]
    print(next(client.jobs("teas"))["uri"])  # type: ignore[typeddict-item]
    print(scrapeline.conect)  # type: ignore[attr-defined]
