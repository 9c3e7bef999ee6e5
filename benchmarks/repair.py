"""Measures how often `repair` mends a broken selector, and how often it mends one wrongly.

python -m benchmarks.repair BOOKS QUOTES [--seeds FIRST LAST]

BOOKS and QUOTES are copies of books.toscrape.com and quotes.toscrape.com.
"""

import argparse
import random
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.redesigns import Redesign
from scrapeline.extract import json_text
from scrapeline.extract.captures.capture import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart, select_parts
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.links.following import Follower
from scrapeline.extract.records.fields import RecordReader
from scrapeline.repair.editing import edited
from scrapeline.repair.findings import Case
from scrapeline.repair.pages import repair_page_type
from scrapeline.targets import Target

TARGET = r"""
start = ["https://site.example/"]

[pages.shelf]
follow = [{ css = "li.next a", page = "shelf" }, { css = "article.product_pod h3 a", page = "book" }]
each = { css = "article.product_pod" }
fields.title = { css = "h3 a", attr = "title" }
fields.price = { css = "p.price_color", type = "price" }
fields.cover = { css = "img.thumbnail", type = "url" }

[pages.book.fields]
title = { css = ".product_main h1", required = true }
price = { css = ".product_main p.price_color", type = "price", required = true }
upc = { xpath = "//th[.='UPC']/following-sibling::td", required = true }
stock = { css = ".product_main p.availability", regex = '(\d+) available', type = "int" }
category = { css = "ul.breadcrumb li:nth-child(3) a" }
description = { css = "#product_description + p" }
cover = { css = "#product_gallery img", type = "url" }
reviews = { xpath = "//th[.='Number of reviews']/following-sibling::td", type = "int" }

[pages.quotes]
follow = [{ css = "li.next a", page = "quotes" }, { css = ".quote span a", page = "author" }]
each = { css = "div.quote" }
fields.text = { css = "span.text" }
fields.author = { css = "small.author" }
fields.tags = { css = "a.tag", many = true }

[pages.author.fields]
name = { css = "h3.author-title", required = true }
born = { css = ".author-born-date", type = "date" }
place = { css = ".author-born-location", regex = 'in (.+)' }
life = { css = ".author-description" }
"""
PAGES = {
    "shelf": ("books", "catalogue/page-*.html"),
    "book": ("books", "catalogue/*/index.html"),
    "quotes": ("quotes", "page/*/index.html"),
    "author": ("quotes", "author/*/index.html"),
}
# Repair sees half of these. A run pauses after 20 pages that do not match, so it often has no more.
SAMPLE = {"shelf": 6, "book": 40, "quotes": 10, "author": 40}
OUTCOMES = ("repaired", "incomplete", "no proposal", "wrong")


def load(text):
    return Target.model_validate(tomllib.loads(text) | {"name": "benchmark"})


def page_of(url, html):
    return PagePart(
        Document(Capture(url, 200, (("Content-Type", "text/html; charset=utf-8"),), html.encode(), 0))
    )


def records_of(target, name, page):
    kind = target.pages[name]
    reader, parts = RecordReader(kind.fields, target), select_parts(kind.each, page) if kind.each else [page]
    return [json_text.loads(json_text.dumps(reader.read(part).values)) for part in parts]


def yields(target, name, pages):
    """What each selector gives, as a multiset for each page."""
    kind, found = target.pages[name], defaultdict(list)
    for page in pages:
        records = records_of(target, name, page)
        for field in kind.fields:
            held = (record[field] for record in records if record[field] not in (None, []))
            found["fields", field].append(Counter(map(json_text.dumps, held)))
        if kind.each:
            found["each",].append(Counter(range(len(records))))
        for number, follow in enumerate(kind.follow):
            Follower(follow, target).find(page.document, links := LinkSet(()))
            found["follow", number].append(Counter(link.url for link in links.results()[0]))
    return found


def outcomes(name, sources, redesign):
    """For each selector that the redesign broke, or that repair touched. It is judged on every page."""
    target = load(TARGET)
    new = {url: page_of(url, redesign.applied(html, url)) for url, html in sources.items()}
    truth = yields(target, name, [page_of(url, redesign.updated(html, url)) for url, html in sources.items()])
    shown = list(sources)[::2]
    old = {url: page_of(url, sources[url]) for url in shown}
    cases = [Case(new[url], records_of(target, name, old[url]), old[url]) for url in shown]
    findings = {finding.path[2:]: finding for finding in repair_page_type(target, name, cases)}
    repaired = load(edited(TARGET, tomllib.loads(TARGET), list(findings.values())))
    before, after = yields(target, name, new.values()), yields(repaired, name, new.values())
    for key, true in truth.items():
        finding = findings.get(key)
        if after[key] == true:
            outcome = "repaired" if before[key] != true else None
        elif not (finding and finding.locator):
            outcome = "no proposal"
        else:
            is_wrong = any(found - right for found, right in zip(after[key], true, strict=True))
            outcome = "wrong" if is_wrong else "incomplete"
        if outcome:
            yield key, outcome, finding


def read_pages(folder, pattern):
    files = sorted(folder.glob(pattern))
    return [(f"https://site.example/{file.relative_to(folder)}", file.read_text("utf-8")) for file in files]


def seeded(args):
    totals = defaultdict(Counter)
    sources = {name: read_pages(getattr(args, site), pattern) for name, (site, pattern) in PAGES.items()}
    for seed in range(args.seeds[0], args.seeds[1] + 1):
        for name, (site, _) in PAGES.items():
            redesign, sample = Redesign(seed), dict(random.Random(seed).sample(sources[name], SAMPLE[name]))
            for key, outcome, finding in outcomes(name, sample, redesign):
                for group in (f"{site} {key[0]}", "all"):
                    totals[group][outcome] += 1
                if outcome != "repaired" or args.verbose:
                    said = finding and (finding.locator or finding.remark)
                    print(f"{outcome}: seed {seed} {redesign.kinds} {redesign.repriced} {name} {key}: {said}")
    print(f"\n{'':<16}{'broken':>8}" + "".join(f"{outcome:>16}" for outcome in OUTCOMES))
    for group, counts in sorted(totals.items()):
        cells = (f"{counts[outcome]} ({counts[outcome] / counts.total():.1%})" for outcome in OUTCOMES)
        print(f"{group:<16}{counts.total():>8}" + "".join(f"{cell:>16}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=Path)
    parser.add_argument("quotes", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(201, 209), metavar=("FIRST", "LAST"))
    parser.add_argument("--verbose", action="store_true", help="also print the repairs that were right")
    seeded(parser.parse_args())


if __name__ == "__main__":
    main()
