"""What the showroom sells and publishes, and how that changes from one day of the demo's history to the next."""

from decimal import Decimal
from typing import NamedTuple

LAST_DAY = 5


class Product(NamedTuple):
    name: str
    sku: str
    kind: str
    detail: str
    """A tea's origin, or what a ware is made of."""
    price: str
    stock: str

    @property
    def slug(self) -> str:
        return slug_of(self.name)


_TEAS = (
    ("Assam Breakfast", "Black", "India"),
    ("Darjeeling First Flush", "Black", "India"),
    ("Nilgiri Frost", "Black", "India"),
    ("Uva Highlands", "Black", "Sri Lanka"),
    ("Keemun Hao Ya", "Black", "China"),
    ("Lapsang Souchong", "Black", "China"),
    ("Milima Estate", "Black", "Kenya"),
    ("Ilam Golden Tips", "Black", "Nepal"),
    ("Sencha Fukamushi", "Green", "Japan"),
    ("Gyokuro Shade", "Green", "Japan"),
    ("Roasted Hojicha", "Green", "Japan"),
    ("Dragon Well", "Green", "China"),
    ("Jasmine Pearls", "Green", "China"),
    ("Jeju Sejak", "Green", "Korea"),
    ("Iron Goddess", "Oolong", "China"),
    ("Dong Ding", "Oolong", "Taiwan"),
    ("Alishan High Mountain", "Oolong", "Taiwan"),
    ("Red Buffalo", "Oolong", "Vietnam"),
    ("Silver Needle", "White", "China"),
    ("Satemwa Antlers", "White", "Malawi"),
    ("Cederberg Rooibos", "Herbal", "South Africa"),
    ("Nile Chamomile", "Herbal", "Egypt"),
    ("Mountain Sideritis", "Herbal", "Greece"),
    ("Yerba Mate", "Herbal", "Argentina"),
)
_WARES = (
    ("Kyusu Side-Handle Pot", "Pots", "Clay"),
    ("Brown Betty", "Pots", "Clay"),
    ("Tetsubin Kettle", "Pots", "Cast iron"),
    ("Blooming Tea Pot", "Pots", "Glass"),
    ("Yixing Pot", "Pots", "Clay"),
    ("Travel Gaiwan", "Pots", "Porcelain"),
    ("Celadon Cup", "Cups", "Porcelain"),
    ("Double-Walled Glass", "Cups", "Glass"),
    ("Enamel Mug", "Cups", "Steel"),
    ("Raku Bowl", "Cups", "Clay"),
    ("Breakfast Cup and Saucer", "Cups", "Bone china"),
    ("Tasting Set", "Cups", "Porcelain"),
    ("Matcha Whisk", "Tools", "Bamboo"),
    ("Leaf Scoop", "Tools", "Bamboo"),
    ("Basket Infuser", "Tools", "Steel"),
    ("Three-Minute Timer", "Tools", "Glass"),
    ("Pocket Scale", "Tools", "Steel"),
    ("Draining Tray", "Tools", "Bamboo"),
    ("Washi Caddy", "Storage", "Tin"),
    ("Airtight Jar", "Storage", "Glass"),
    ("Sampler Chest", "Storage", "Walnut"),
    ("Quilted Cosy", "Storage", "Linen"),
    ("Cake Knife", "Tools", "Steel"),
    ("Cold Brew Bottle", "Pots", "Glass"),
    ("Pot Warmer", "Tools", "Cast iron"),
    ("Fairness Pitcher", "Pots", "Glass"),
    ("Coaster Set", "Cups", "Walnut"),
    ("Sugar Bowl", "Storage", "Bone china"),
)
_ODD_WARES = {
    "Tetsubin Kettle": (4, {"price": "Ask in store"}),
    "Yixing Pot": (4, {"price": "Ask in store"}),
    "Raku Bowl": (4, {"price": "Ask in store"}),
    "Sampler Chest": (5, {"price": ""}),
    "Leaf Scoop": (5, {"stock": "plenty"}),
}
"""From which day a ware has a value that sends its record to review."""

RECIPES = (
    *("Masala Chai", "London Fog", "Iced Peach Tea", "Matcha Latte", "Moroccan Mint", "Bubble Tea"),
    *("Tea Eggs", "Earl Grey Shortbread", "Bara Brith", "Ochazuke", "Smoked Salmon", "Cold Brew Sencha"),
    *("Hot Toddy", "Butter Tea", "Kombucha", "Chai Porridge", "Hojicha Ice Cream", "Tea Loaf"),
    *(
        "Kashmiri Kahwa",
        "Thai Iced Tea",
        "Jasmine Rice Pudding",
        "Oolong Poached Pears",
        "Sweet Tea",
        "Tereré",
    ),
    *("Matcha Madeleines", "Teh Tarik", "Rooibos Punch", "Lapsang Broth", "Chamomile Jelly", "Yuanyang"),
    *("Russian Caravan Fudge", "Green Tea Noodles", "Karak"),
)


def slug_of(name: str) -> str:
    return name.lower().replace(" ", "-").replace("é", "e")


def teas(day: int) -> list[Product]:
    """One is new on each day, and one is withdrawn on the third."""
    stocked = [_product("T", number, day, 3, *tea) for number, tea in enumerate(_TEAS, 1)]
    return [tea for tea in stocked[: len(_TEAS) - LAST_DAY + day] if day < 3 or tea.name != "Nilgiri Frost"]


def wares(day: int) -> list[Product]:
    stocked = [_product("W", number, day, 11, *ware) for number, ware in enumerate(_WARES, 1)]
    odd = {name: values for name, (since, values) in _ODD_WARES.items() if day >= since}
    return [ware._replace(**odd.get(ware.name, {})) for ware in stocked[: len(_WARES) - LAST_DAY + day]]


def _product(letter: str, number: int, day: int, least: int, name: str, kind: str, detail: str) -> Product:
    rises = sum((number + earlier) % 7 == 0 for earlier in range(day + 1))
    price = least + Decimal(number * 37 % 23 * least) / 10 + Decimal("0.25") * rises
    stock = 12 + number * 13 % 40 - day * (number % 5 == 0)
    return Product(name, f"{letter}-{number:03}", kind, detail, f"£{price:.2f}", str(stock))
