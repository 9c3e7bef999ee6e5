"""A shop's pages before and after a redesign, and what `repair` makes of them."""

import tomllib

from benchmarks.repair import load, page_of, records_of
from scrapeline.repair.editing import edited
from scrapeline.repair.findings import Case
from scrapeline.repair.pages import repair_page_type

PAGES = range(10)
NAME = 'fields.name = { css = "h1", required = true }\n'
PRICE = NAME + 'fields.price = { css = ".price", type = "price" }'


def cost(n):
    return f"{2 ** (n + 1)}.50"


def sale(n, every=3):
    return cost(n) if n % every else f"{2 ** (n + 1) * 0.9:.2f}"


def item(n, middle):
    return f"<h1>Fern {n}</h1>{middle}<p>Ships tomorrow</p>"


def priced(n):
    return item(n, f'<p class="price">${cost(n)}</p>')


def rows(form, n, shift=0):
    return "".join(
        form.format(name=f"Fern {k}", price=f"{k}.50") for k in range(n * 5 + shift, n * 5 + 5 + shift)
    )


class Repair:
    def __init__(self, page_type, old, new, *, pages=PAGES, has_old_captures=True):
        text = f'start = ["https://shop.example/"]\n[pages.item]\n{page_type}\n'
        target, self._new, cases = load(text), new, []
        for n in pages:
            before, after = (page_of(f"https://shop.example/p/{n}", design(n)) for design in (old, new))
            cases.append(
                Case(after, records_of(target, "item", before), before if has_old_captures else None)
            )
        findings = list(repair_page_type(target, "item", cases))
        self.findings = {
            finding.key.removeprefix("pages.item.").removeprefix("fields."): finding for finding in findings
        }
        self.locators = {
            key: finding.locator and finding.locator.written for key, finding in self.findings.items()
        }
        self.target = load(edited(text, tomllib.loads(text), findings))

    def unseen(self, name, numbers=(11, 12, 13)):
        """What the repaired target reads from pages that repair did not see."""
        pages = (page_of(f"https://shop.example/p/{n}", self._new(n)) for n in numbers)
        return [record[name] for page in pages for record in records_of(self.target, "item", page)]

    def prices(self):
        return list(map(str, self.unseen("price")))
