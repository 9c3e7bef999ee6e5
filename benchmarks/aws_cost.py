"""Prices a first crawl of a million pages on AWS, from the real handlers' calls in the rehearsal.

python -m benchmarks.aws_cost [--known LINKS] [--description CHARACTERS]

It takes about five minutes, reaches nothing beyond this machine, and exits with 1 above either mark.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.aws_cost_crawl import A_MINUTES_PAGES, Measured, measure
from benchmarks.aws_cost_shop import LINKS, RATE, Shop
from scrapeline.infra.idle_cost import MINUTES, idle_costs
from scrapeline.jobs.counts import Usage
from scrapeline.monitoring.costs import (
    ADMISSION_SECONDS,
    AUDIT_SECONDS,
    FEWEST_WORKERS,
    PARSE_SECONDS,
    PUBLISH_SECONDS,
)
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.targets.prices import Prices

REQUESTS_MARK, BILL_MARK = 4.00, 8.00
"""In dollars for a million pages."""
_MILLION = 1e6
_FAIR_QUEUE_SURCHARGE = 0.10
_LAMBDAS_OWN_LOG_BYTES = 450
"""START, END and REPORT."""
_METRICS = 8
_METER_TOLERANCE = 0.05
_SECONDS_A_PAGE = {
    "fetcher": FEWEST_WORKERS / RATE,
    "parser": PARSE_SECONDS,
    "retry": ADMISSION_SECONDS + AUDIT_SECONDS,
    "publisher": PUBLISH_SECONDS,
}

PerPage = dict[tuple[str, str], Counter[str]]


def per_page(measured: Measured, pages: int) -> PerPage:
    lines: PerPage = defaultdict(Counter)
    for (who, what, unit), amount in measured.minute.items():
        lines[who, what][unit] += amount / A_MINUTES_PAGES
    # Its few fixed calls are spread over these pages only, which errs on the dear side.
    for (who, what, unit), amount in measured.ending.items():
        lines[f"{who}, at the end", what][unit] += amount / pages
    # A minute's messages are so few that one fetcher may get them all. With a real backlog the other waits in line,
    # and reads its target's state and the host's document.
    lines["second fetcher", "read while it waits"]["reads"] += 2 / AWS_INTERVALS.in_line_seconds / RATE
    return dict(sorted(lines.items()))


def request_charges(used: Counter[str], prices: Prices) -> dict[str, float]:
    return {
        "DynamoDB writes": used["writes"] * prices.dynamodb_million_writes,
        "DynamoDB reads": used["reads"] * prices.dynamodb_million_reads,
        "SQS": used["sqs"] * prices.sqs_million_requests + used["fair"] * _FAIR_QUEUE_SURCHARGE,
        "S3": used["puts"] * prices.s3_million_puts + used["gets"] * prices.s3_million_gets,
    }


def bill(measured: Measured, used: Counter[str], prices: Prices) -> tuple[dict[str, float], dict[str, float]]:
    """The request charges, and the rest, which includes the environment's standing costs for the crawl's hours."""
    months = _MILLION / RATE / 60 / MINUTES
    idle = sum(map(Counter, idle_costs(measured.assembly, prices).values()), Counter[str]())
    requests = request_charges(used, prices)
    requests["SQS"] += idle.pop("queue polling") * months
    gigabytes = {
        function.name.rpartition("-")[2]: function.properties["MemorySize"] / 1024
        for function in measured.assembly.of_type("AWS::Lambda::Function")
    }
    compute = {
        f"Lambda time, {name}": _MILLION * seconds * gigabytes[name] * prices.lambda_gb_second
        for name, seconds in _SECONDS_A_PAGE.items()
    }
    log_bytes = used["log_bytes"] + used["invocations"] * _LAMBDAS_OWN_LOG_BYTES
    return requests, compute | {
        "Lambda invocations": used["invocations"] * prices.lambda_million_requests,
        "Logs": log_bytes / 1000 * prices.logs_gb,
        "Metrics": _METRICS * prices.metric_month * months,
        "A month of captures and the dataset": used["object_bytes"] / 1000 * prices.s3_gb_month,
        "A month of the table and its backups": used["table_bytes"] / 1000 * prices.dynamodb_gb_month,
        "Alarms, dashboard and idle sweep while it runs": idle.total() * months,
    }


def print_calls(lines: PerPage, prices: Prices) -> None:
    print(f"{'For each page':52}{'calls':>8}{'writes':>8}{'reads':>8}{'$/million':>11}")
    for (who, what), used in lines.items():
        if dollars := sum(request_charges(used, prices).values()):
            figures = "".join(f"{used[unit]:8.3f}" for unit in ("calls", "writes", "reads"))
            print(f"{who:24}{what:28}{figures}{dollars:11.3f}")


def print_compute(measured: Measured) -> None:
    print(f"\nLambda time is assumed. Here {A_MINUTES_PAGES} pages took {measured.seconds:.0f} s.")
    for name, seconds in _SECONDS_A_PAGE.items():
        cpu, megabytes = 1000 * measured.cpu_seconds[name] / A_MINUTES_PAGES, measured.memory[name] / 2**20
        seen = f"; it used {cpu:.1f} ms of a processor here, and {megabytes:.0f} MB" if cpu else ""
        print(f"  {name}: {1000 * seconds:.0f} ms a page{seen}")


def meter_agrees(measured: Measured) -> bool:
    print("\nUnits in that minute, as counted here and by the workers' own meter:")
    agrees = True
    for unit, usage in (("writes", Usage.WRITE_UNITS), ("reads", Usage.READ_UNITS)):
        counted = sum(amount for key, amount in measured.minute.items() if key[2] == unit)
        print(f"  {unit}: {counted:.0f} and {measured.metered[usage]}")
        agrees &= abs(measured.metered[usage] / counted - 1) <= _METER_TOLERANCE
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.aws_cost", description=__doc__)
    parser.add_argument(
        "--known",
        type=int,
        default=9,
        choices=range(LINKS),
        metavar="LINKS",
        help="of a page's 25 links, those that must be looked up and are no new page (default: 9)",
    )
    parser.add_argument("--description", type=int, default=400, help="the length of a record's text")
    arguments, prices = parser.parse_args(), Prices()
    shop = Shop(starts=400, pages=1000, known=arguments.known, description=arguments.description)
    with tempfile.TemporaryDirectory() as scratch:
        measured = measure(shop, Path(scratch))
        lines = per_page(measured, shop.pages)
        used = Counter[str]()
        for line in lines.values():
            used.update(line)
        requests, rest = bill(measured, used, prices)
    print_calls(lines, prices)
    print(", ".join(f"{unit} {amount:,.3f}" for unit, amount in sorted(used.items())))
    print_compute(measured)
    agrees = meter_agrees(measured)
    print("\nDollars for a million pages")
    for name, dollars in (requests | rest).items():
        print(f"  {name:50}{dollars:6.2f}")
    charges = sum(requests.values())
    whole = charges + sum(rest.values())
    print(f"Request charges: ${charges:.2f}, and the mark is ${REQUESTS_MARK:.2f}")
    print(f"The whole bill: ${whole:.2f}, and the mark is ${BILL_MARK:.2f}")
    if not agrees:
        sys.exit("The workers' meter disagrees with this count.")
    sys.exit(charges >= REQUESTS_MARK or whole >= BILL_MARK)


if __name__ == "__main__":
    main()
