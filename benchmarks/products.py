"""Scores `auto = "product"` on labelled pages, and times it. The pages are read from files, and never requested.

    python benchmarks/products.py FOLDER [--misses]

FOLDER is laid out as the data of scrapinghub/product-extraction-benchmark: `html/NAME.html.gz`, and a
`truth.json` that gives for each NAME its `url` and, by field, a list of the values that count as right.
"""

import argparse
import gzip
import json
import statistics
import time
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from scrapeline.extract import json_text
from scrapeline.extract.captures import Capture
from scrapeline.extract.page import Extractor
from scrapeline.extract.results import Mismatch, RequestInfo
from scrapeline.targets import Target

_UNAVAILABLE = ("OutOfStock", "SoldOut", "Discontinued")
COMPARED_AS: dict[str, Callable[[Any], object]] = {
    "price": lambda value: Decimal(str(value)),
    "sku": str,
    "gtin": lambda value: value.zfill(14),
    "brand": str.casefold,
    "availability": lambda value: value in _UNAVAILABLE,
}


def read(extractor: Extractor, url: str, body: bytes) -> dict[str, Any]:
    capture = Capture(url, 200, (("Content-Type", "text/html; charset=utf-8"),), body, 0)
    try:
        (item,) = extractor.extract(capture, RequestInfo("item")).items
    except Mismatch:
        return {}
    values: dict[str, Any] = json_text.loads(item.values)
    return values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list each value that is wrong or missing")
    args = parser.parse_args()
    settings = {"name": "shops", "start": ["https://shop.example/"], "pages": {"item": {"auto": "product"}}}
    extractor = Extractor(Target.model_validate(settings), "item")
    right, given, wanted, seconds = Counter[str](), Counter[str](), Counter[str](), []
    for name, truth in json.loads((args.folder / "truth.json").read_text()).items():
        body = gzip.decompress((args.folder / f"html/{name}.html.gz").read_bytes())
        started = time.process_time()
        record = read(extractor, truth["url"], body)
        seconds.append(time.process_time() - started)
        for field, comparable in COMPARED_AS.items():
            labels, value = truth.get(field, []), record.get(field)
            is_right = value is not None and comparable(value) in map(comparable, labels)
            right[field] += is_right
            given[field] += value is not None
            wanted[field] += bool(labels)
            if args.misses and not is_right and (labels or value is not None):
                print(f"{name[:8]} {field}: {value if record else 'a mismatch'}, labelled {labels}")
    print(f"{'field':14}{'precision':>10}{'recall':>8}{'F1':>7}")
    for field in COMPARED_AS:
        precision, recall = right[field] / (given[field] or 1), right[field] / (wanted[field] or 1)
        f1 = 2 * right[field] / (given[field] + wanted[field] or 1)
        print(f"{field:14}{precision:10.2f}{recall:8.2f}{f1:7.3f}")
    median, most = statistics.median(seconds) * 1000, max(seconds[1:], default=0) * 1000
    print(
        f"{len(seconds)} pages. CPU for a page: median {median:.0f} ms, most {most:.0f} ms after the first."
    )


if __name__ == "__main__":
    main()
