"""Runs City-Bureau/city-scrapers on its saved pages, in Scrapy and in scrapeline, and compares the items.

    unshare -rn sh -c 'ip link set lo up && ENV/bin/python -m benchmarks.spiders.city_scrapers CHECKOUT'

ENV is a virtual environment with the checkout's packages, pytest, psutil, time-machine and `scrapeline[scrapy]`.

Each callback gets the page that the project's tests give to it, at the time that they set. Any other request gets 404.
scrapeline does a whole `run`, and fetches those pages from a proxy on loopback. If the page that a spider starts with
is not saved, both engines start at one that is. It exits with 1 if under 45 spiders give items, and the same in both.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import tomlkit

from benchmarks.measuring import SCRAPELINE
from benchmarks.spiders.checkouts import answer_of, as_sent, clock_settings, working_copy
from benchmarks.spiders.stand_in import StandIn, stand_in
from scrapeline.targets.spider import page_type_of

MARK = 45


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("spiders", nargs="*", help="default: all")
    args = parser.parse_args()
    os.environ["CITY_SCRAPERS_ARCHIVE"] = "1"  # Or they drop the saved pages' meetings as too old.
    tally = Counter[str]()
    with working_copy(args.checkout) as folder:
        theirs, entries = in_scrapy(folder, args.spiders)
        (folder / "targets").mkdir()
        with stand_in(folder / "stand-in.pem") as sites:
            for name, crawl in theirs.items():
                verdict, detail = compare(folder, name, crawl, entries.get(name), sites)
                tally[verdict] += 1
                print(f"{name:42}{verdict:20}{detail}", flush=True)
    print(f"\nOf {tally.total()} spiders:", ", ".join(f"{n} {verdict}" for verdict, n in tally.most_common()))
    return int(tally["same"] < MARK)


def in_scrapy(folder: Path, names: list[str]) -> tuple[dict[str, dict], dict[str, dict]]:
    """Each spider's crawl, and the saved page that it started at if its own start gave no item."""
    pages = answer_of("saved_pages", folder)
    crawls = answer_of("in_scrapy", folder, {"pages": pages, "spiders": names})
    entries = {name: pages[name][0] for name, crawl in crawls.items() if pages[name] and not crawl["items"]}
    if entries:
        again = answer_of("in_scrapy", folder, {"pages": pages, "spiders": list(entries), "entries": entries})
        entries = {name: entry for name, entry in entries.items() if again[name]["items"]}
        crawls |= {name: again[name] for name in entries}
    return {name: crawls[name] | {"settings": clock_settings(pages[name])} for name in crawls}, entries


def compare(folder: Path, name: str, crawl: dict, entry: dict | None, sites: StandIn) -> tuple[str, str]:
    if not crawl["items"]:
        return "no item in Scrapy", next(iter(crawl["errors"]), "")[:80]
    target = {
        "spider": name,
        "spider_settings": crawl["settings"],
        "fetch": {
            "rate": "unlimited",
            "proxy": f"http://127.0.0.1:{sites.server_port}",
            "ca_bundle": "stand-in.pem",
        },
        "retry": {"attempts": 1},
    }
    if entry:
        target["start"] = [{"url": entry["url"], "page": page_type_of(entry["method"])}]
    (folder / f"targets/{name}.toml").write_text(tomlkit.dumps(target))
    sites.asked = []
    sites.pages = {
        (each["method"], as_sent(each["url"]), each["body"]): each["page"] for each in crawl["requests"]
    }
    run, export = (
        subprocess.run([SCRAPELINE, *words], cwd=folder, capture_output=True, text=True, check=False)
        for words in (["run", name], ["export", name, "--live"])
    )
    ours, wanted = _counted(map(json.loads, export.stdout.splitlines())), _counted(crawl["items"])
    unshared = set(sites.asked) ^ sites.pages.keys()
    requests = [f"{len(unshared)} requests differ, such as {min(unshared)}"] if unshared else []
    if ours != wanted:
        examples = [next(iter(each), "none") for each in (wanted - ours, ours - wanted)]
        return "different", (
            f"{ours.total()} items for {wanted.total()}\n  Only in Scrapy: {examples[0]}\n"
            f"  Only here: {examples[1]}\n  {''.join(requests)}\n{run.stdout}{run.stderr}"
        )
    return "same", ", ".join([f"{ours.total()} items", *["from a later page"] * bool(entry), *requests])


def _counted(items: Iterable[dict]) -> Counter[str]:
    return Counter(
        json.dumps({k: v for k, v in item.items() if k != "_meta"}, sort_keys=True) for item in items
    )


if __name__ == "__main__":
    sys.exit(main())
