"""Draws spiders of alltheplaces/alltheplaces by a seed, checks them, and compares their first requests with Scrapy's.

    unshare -rn sh -c 'ip link set lo up && ENV/bin/python -m benchmarks.spiders.alltheplaces CHECKOUT --seed 1'

ENV is a virtual environment with the checkout's packages, psutil and `scrapeline[scrapy]`. Any Scrapy project will do.

It compares the first 500 outputs of each spider's start: the method, URL, body and headers, and whether a browser is
asked for. Scrapy's are taken after its downloader middlewares, and scrapeline's as they are handed to the fetcher.
Nothing is fetched. It exits with 1 if under 85% are the same, or if one of the rest is not told why.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import SCRAPELINE
from benchmarks.spiders.checkouts import answer_of, as_sent, working_copy
from scrapeline.extract.results import Link
from scrapeline.sandbox import STARTS_AT_ONCE, ComputeStarts, DescribeSpider, Sandbox, Unparsed
from scrapeline.targets import Payload, Project, Target
from scrapeline.targets.spider import LOCAL

MARK = 0.85
SAME, UNTOLD, UNSTEADY = "same", "different, and not told why", "different in two runs of Scrapy itself"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--only", nargs="+", metavar="SPIDER", help="in place of a draw")
    args = parser.parse_args()
    draw = {"spiders": args.only} if args.only else {"seed": args.seed, "count": args.count}
    with working_copy(args.checkout) as folder:
        theirs = answer_of("in_scrapy", folder, draw | {"most_starts": STARTS_AT_ONCE})
        verdicts = judge(folder, theirs)
        if untold := [name for name, verdict in verdicts.items() if verdict == UNTOLD]:
            again = answer_of("in_scrapy", folder, {"spiders": untold, "most_starts": STARTS_AT_ONCE})
            for name in untold:
                if _counted(again[name]["requests"]) != _counted(theirs[name]["requests"]):
                    verdicts[name] = UNSTEADY
                    print(f"{name}: {UNSTEADY}")
    tally = Counter(verdicts.values())
    print(
        f"\nOf {tally.total()} spiders:",
        *(f"{n:5} {verdict}" for verdict, n in tally.most_common()),
        sep="\n",
    )
    return int(tally[SAME] < MARK * tally.total() or tally[UNTOLD] > 0)


def judge(folder: Path, theirs: dict[str, dict]) -> dict[str, str]:
    (folder / "targets").mkdir()
    targets = {f"t{number:04}": name for number, name in enumerate(theirs)}
    for target, name in targets.items():
        (folder / f"targets/{target}.toml").write_text(f"spider = {json.dumps(name)}")
    printed = subprocess.run([SCRAPELINE, "check", "--json"], cwd=folder, stdout=subprocess.PIPE, check=False)
    checks = {each["target"]: each for each in map(json.loads, printed.stdout.splitlines())}
    told = {
        target: {
            f"{each['subject']}: {each['advice']}"
            for each in check["findings"]
            if each["support"] == "unsupported"
        }
        for target, check in checks.items()
    }
    to_most = {
        line
        for line, n in Counter(line for own in told.values() for line in own).items()
        if n > len(told) / 2
    }
    project, verdicts = Project(folder), {}
    with closing(Sandbox()) as sandbox:
        for target, name in targets.items():
            if checks[target]["ok"]:
                ours = first_requests(sandbox, project.target(target))
                verdict, lines = compare(ours, theirs[name], sorted(told[target] - to_most))
            else:
                verdict, lines = "refused by check", checks[target]["problems"]
            verdicts[name] = verdict
            if verdict != SAME:
                print(f"{name}: {verdict}", *(line[-400:] for line in lines), sep="\n    ", flush=True)
    return verdicts


def first_requests(sandbox: Sandbox, target: Target) -> list[dict] | Unparsed:
    (description,) = sandbox.run(DescribeSpider(target, {}))
    if isinstance(description, Unparsed):
        return description
    requests = []
    for starts in sandbox.run(ComputeStarts(target, target.start[0], "run", 0.0, {}, 0)):
        if isinstance(starts, Unparsed):
            return starts
        requests = [
            _request(link, description.inherited.headers)
            for link in starts.links
            if not link.url.startswith(LOCAL)
        ]
        if starts.rows == STARTS_AT_ONCE:
            break
    return requests


def _request(link: Link, defaults: dict[str, str]) -> dict:
    payload = link.payload or Payload()
    headers = {name.lower(): value for name, value in (*defaults.items(), *payload.headers)}
    return {
        "method": payload.method,
        "url": link.url,
        "body": payload.body if payload.is_binary else payload.body.encode().decode("latin-1"),
        "headers": {name: value for name, value in headers.items() if name != "accept-encoding"},
        "browser": bool(link.handling and link.handling.renders),
    }


def compare(ours: list[dict] | Unparsed, theirs: dict, told: list[str]) -> tuple[str, list[str]]:
    in_scrapy = [f"In Scrapy: {error}" for error in theirs["errors"]]
    if isinstance(ours, Unparsed):
        return "its start fails, with a message", [ours.detail.strip(), *in_scrapy]
    if not (ours or theirs["requests"]):
        return "no request in either", in_scrapy
    made, wanted = _counted(ours), _counted(theirs["requests"])
    if made == wanted:
        return SAME, []
    here, there = (json.loads(min(each, default="{}")) for each in (made - wanted, wanted - made))
    parts = [
        f"{part}: {here.get(part)} for {there.get(part)}"
        for part in here | there
        if here.get(part) != there.get(part)
    ]
    lines = [f"{made.total()} requests for {wanted.total()}", *parts, *in_scrapy, *told]
    return "different, and told why" if told else UNTOLD, lines


def _counted(requests: list[dict]) -> Counter[str]:
    return Counter(json.dumps(each | {"url": as_sent(each["url"])}, sort_keys=True) for each in requests)


if __name__ == "__main__":
    sys.exit(main())
