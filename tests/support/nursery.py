"""The site that most tests crawl: a plant nursery with an index and a page for each plant."""

from random import Random

from scrapeline.extract.link_set import LinkSet

PAGE_TYPES = """
[pages.index]
follow = [{ css = "a[rel=next]", page = "index" }, { css = "li a", page = "plant" }]

[pages.plant]
key = ["code"]
fields.code = { css = "#code", type = "int", required = true }
fields.name = { css = "h1", required = true }
fields.price = { css = ".cost", type = "price", required = true }
fields.note = { css = ".note" }
"""


def plant(code, cost=None, note=None):
    remark = f'<p class="note">{note}</p>' if note else ""
    return f'<h1>Plant {code}</h1><b id="code">{code}</b><p class="cost">{cost or f"€{code}.20"}</p>{remark}'


def ballast(kilobytes=8):
    """A comment that is about so large when compressed, which makes a page's body worth sharing."""
    return f"<!-- {Random(1).randbytes(kilobytes * 900).hex()} -->"


def restyled(code):
    return f'<h2>Plant {code}</h2><b id="ref">{code}</b><p class="amount">€{code}.20</p>'


RESTYLED_PAGE_TYPES = (
    PAGE_TYPES.replace('"#code"', '"#code, #ref"')
    .replace('"h1"', '"h1, h2"')
    .replace('".cost"', '".cost, .amount"')
)


def index(codes, following=None):
    items = "".join(f'<li><a href="/plants/{code}">Plant</a></li>' for code in codes)
    return f"<ul>{items}</ul>" + (f'<a rel="next" href="{following}">On</a>' if following else "")


CARRYING = PAGE_TYPES.replace('css = "li a"', 'each = { css = "li" }, css = "a", context.shown.css = "b"')


def marked_index(codes, marked):
    """For `CARRYING`."""
    return "".join(f'<li><a href="/plants/{code}">Plant</a><b>{code in marked}</b></li>' for code in codes)


def links_to_plants(origin, codes):
    links = LinkSet(())
    for code in codes:
        links.add(code, f"{origin}/plants/{code}", "plant", "normal")
    return links.results()[0]


def grow(site, plants):
    site.pages["/"] = index(range(plants))
    site.pages.update({f"/plants/{code}": plant(code) for code in range(plants)})


def write_target(folder, site, name="plants", pages=PAGE_TYPES, start=None, top="", retry="", **fetch):
    """`fetch` takes TOML values as text. `{site}` anywhere stands for the site's origin."""
    settings = "\n".join(f"{key} = {value}" for key, value in ({"rate": '"unlimited"'} | fetch).items())
    text = "\n".join(
        [
            f"start = [{start or repr('{site}/')}]",
            "" if "allow_private" in top else "allow_private = true",
            top,
            f"[fetch]\n{settings}",
            f'[retry]\nbackoff = "20ms"\n{retry or "attempts = 3"}',
            pages,
        ]
    )
    (folder / "targets").mkdir(parents=True, exist_ok=True)
    (folder / "targets" / f"{name}.toml").write_text(text.replace("{site}", site.url), encoding="utf-8")
