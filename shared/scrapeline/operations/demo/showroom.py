"""The part of the demo's site that `demo --console` crawls. It changes from day to day, as real sites do."""

from collections import Counter
from urllib.parse import urlsplit

from scrapeline.operations.demo import stock
from scrapeline.operations.demo.sections import DemoRequest, DemoResponse
from scrapeline.operations.demo.stock import LAST_DAY, Product

_PER_LISTING = 16
_STYLE = """
body { margin: 0; font: 16px/1.55 system-ui, sans-serif; color: #33291f; background: #fbf7f0; }
header { display: flex; flex-wrap: wrap; gap: 4px 20px; align-items: baseline; padding: 14px 28px;
  background: #24493b; color: #f4efe4; }
header b { font: 700 20px Georgia, serif; margin-right: auto; }
main { max-width: 720px; margin: 0 auto; padding: 28px; }
h1 { font: 700 30px/1.2 Georgia, serif; margin: 0 0 4px; }
a { color: #24493b; }
article { display: flex; flex-wrap: wrap; gap: 24px; }
article > div { flex: 1 1 220px; }
figure { display: grid; place-items: center; flex: 0 0 150px; height: 150px; margin: 0; border-radius: 12px;
  font: 700 64px Georgia, serif; color: #fff; }
figure::before { content: attr(data-letter); }
.sku, small, dt, footer { color: #6f6252; font-size: 14px; }
.sku { margin: 0; }
.price, .amount { font-size: 24px; font-weight: 700; color: #24493b; }
.postage .price { font-size: inherit; }
dl { display: grid; grid-template-columns: 90px 1fr; gap: 4px; align-items: baseline; }
dd { margin: 0; }
ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)); gap: 10px; padding: 0; }
ul li { list-style: none; padding: 12px; background: #fff; border: 1px solid #e6dccb; border-radius: 8px; }
footer { padding: 18px 28px; border-top: 1px solid #e6dccb; text-align: center; }
"""
_COLOURS = ("#8a5a3c", "#5f8257", "#b0803a", "#7c6f9b", "#a2574f", "#4f7d8a")
_OVERLOADED = ("ochazuke", "kombucha", "tea-loaf")
_FOR_MEMBERS = ("hot-toddy", "butter-tea")
_FILMED, _GOING_ROUND = "bubble-tea", "sweet-tea"
_GIFTS = {"starter-box": ("Starter Box", "£18.00"), "year-of-tea": ("A Year of Tea", None)}


class Showroom:
    def __init__(self) -> None:
        self.day = 0
        """On the last day the teas' pages are redesigned, and other sections get faults of their own."""
        self.has_recovered = False
        """Ends the faults that pass by themselves, so that a replay or a retry cures them."""
        self._requests: Counter[tuple[int, str]] = Counter()

    def answer(self, request: DemoRequest) -> DemoResponse | None:
        """The response to a request, or None for a path outside the showroom."""
        url = urlsplit(request.target)
        self._requests[self.day, url.path] += 1
        is_first_try = self._requests[self.day, url.path] == 1
        teas, wares = (
            {each.slug: each for each in products(self.day)} for products in (stock.teas, stock.wares)
        )
        recipes = {stock.slug_of(name): name for name in stock.RECIPES}
        match url.path.strip("/").split("/"):
            case ["loose-leaf"]:
                return _listing("Loose-leaf teas", {slug: tea.name for slug, tea in teas.items()}, url.query)
            case ["loose-leaf", "dong-ding"] if is_first_try and self.day in (1, 2):
                return _trouble(502, "Bad gateway", "Our shop did not answer in time.")
            case ["loose-leaf", slug] if slug in teas:
                return _redesigned_tea(teas[slug]) if self.day == LAST_DAY else _product(teas[slug], "Origin")
            case ["teaware"]:
                return _listing("Teaware", {slug: ware.name for slug, ware in wares.items()}, url.query)
            case ["teaware", slug] if slug in wares:
                return _product(wares[slug], "Material")
            case ["recipes"]:
                return _listing("Recipes", recipes, url.query)
            case ["recipes", slug] if slug in recipes:
                return (self.day == LAST_DAY and self._broken_recipe(slug)) or _recipe(recipes[slug])
            case ["gifts", slug] if slug in _GIFTS:
                return _gift(*_GIFTS[slug])
            case ["warehouse", "events"]:
                return DemoResponse(200 if self.has_recovered else 503, "{}", "application/json")
        return None

    def _broken_recipe(self, slug: str) -> DemoResponse | None:
        if slug in _OVERLOADED and not self.has_recovered:
            return _trouble(500, "Something went wrong", "The kitchen's database is being restarted.")
        if slug in _FOR_MEMBERS:
            return _trouble(401, "For members", "Join the tea club to read this recipe.")
        if slug == _GOING_ROUND:
            return DemoResponse(302, "", headers=(("Location", f"/recipes/{slug}"),))
        if slug == _FILMED:
            return _page("Watch", "<h2>This recipe is now a film</h2><p>Watch it on our channel.</p>")
        return None


def _page(title: str, content: str, status: int = 200) -> DemoResponse:
    return DemoResponse(
        status,
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f"<title>{title} | Leaf &amp; Kettle</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n"
        "<header><b>Leaf &amp; Kettle</b><span>Teas</span><span>Teaware</span><span>Recipes</span></header>\n"
        f"<main>\n{content}\n</main>\n<footer>Packed by hand in Bath</footer>\n</body>\n</html>\n",
    )


def _trouble(status: int, title: str, sentence: str) -> DemoResponse:
    return _page(title, f"<h1>{title}</h1>\n<p>{sentence}</p>", status)


def _listing(title: str, names: dict[str, str], query: str) -> DemoResponse:
    links = [f'<li><a href="{slug}">{name}</a></li>\n' for slug, name in names.items()]
    if query:
        return _page(title, f"<h1>{title}</h1>\n<ul>\n{''.join(links[_PER_LISTING:])}</ul>")
    more = '<a rel="next" href="?page=2">More</a>'
    return _page(title, f"<h1>{title}</h1>\n<ul>\n{''.join(links[:_PER_LISTING])}</ul>\n{more}")


def _card(product: Product, offer: str, facts: str) -> DemoResponse:
    colour = _COLOURS[sum(product.kind.encode()) % len(_COLOURS)]
    return _page(
        product.name,
        f'<article>\n<figure style="background: {colour}" data-letter="{product.name[0]}"></figure>\n<div>\n'
        f'<h1>{product.name}</h1>\n<p class="sku">{product.sku}</p>\n{offer}\n<dl>\n'
        f'<dt>Kind</dt><dd class="kind">{product.kind}</dd>\n{facts}\n'
        f'<dt>In stock</dt><dd class="stock">{product.stock}</dd>\n</dl>\n</div>\n</article>',
    )


def _product(product: Product, detail: str) -> DemoResponse:
    offer = f'<p class="price">{product.price}</p>' if product.price else "<p><small>Coming soon</small></p>"
    return _card(product, offer, f'<dt>{detail}</dt><dd class="{detail.lower()}">{product.detail}</dd>')


def _redesigned_tea(tea: Product) -> DemoResponse:
    """The old selector of the price now finds the postage, and that of the origin finds nothing."""
    offer = (
        f'<p class="offer"><span class="amount">{tea.price}</span></p>\n'
        '<p class="postage">Postage <span class="price">£2.95</span></p>'
    )
    return _card(tea, offer, f'<dt>Grown in</dt><dd class="grown-in">{tea.detail}</dd>')


def _recipe(name: str) -> DemoResponse:
    return _page(
        name,
        f'<h1>{name}</h1>\n<dl>\n<dt>Takes</dt><dd class="time">{5 * (len(name) % 7 + 1)} minutes</dd>\n'
        f'<dt>Serves</dt><dd class="serves">{len(name) % 5 + 1}</dd>\n</dl>\n'
        "<p>Warm the pot, weigh the leaf, and do not hurry.</p>",
    )


def _gift(name: str, price: str | None) -> DemoResponse:
    """A script fills in the price. Where there is none, the page waits for ever."""
    script = f"<script>offer.innerHTML = '<span class=price>{price}</span>'</script>" if price else ""
    return _page(name, f'<h1>{name}</h1>\n<p id="offer"><small>Working out the price…</small></p>\n{script}')
