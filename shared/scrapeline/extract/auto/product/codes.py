"""The numbers that name a product: the shop's own, which is the SKU, and the GTIN of its barcode."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from lxml import etree

from scrapeline.extract.auto.clues import Clue, CluePlace, Verdict, tag_of, weigh
from scrapeline.extract.auto.declared import is_filled
from scrapeline.extract.auto.product import words
from scrapeline.extract.auto.product.layout import names_of
from scrapeline.extract.auto.product.page import DECLARED, META, ProductPage, shown

_START = r"(?<![a-zà-ɏͰ-ԯ])"
_GAP = r"(?:[\s:：#№.]|n[°º]){0,6}"
# Groups of digits may be spaced, and a code may have a short prefix of letters before a space.
_CODE = (
    r"(?P<value>\d{2,4}(?: \d{2,4}){1,3}(?![\w./-])|(?:[a-z]{1,4} (?=\d+$))?[^\W_](?:[\w./+-]{0,48}[^\W_])?)"
)
_LABELLED_SKU = re.compile(
    rf"{_START}(?:{words.SKU_LABEL}(?![a-zà-ɏ]){_GAP}|(?P<vague>^{words.VAGUE_SKU_LABEL})\s?[:：#]\s?){_CODE}",
    re.MULTILINE,
)
_LABELLED_GTIN = re.compile(rf"{_START}{words.GTIN_LABEL}\)?{_GAP}(?P<value>\d[\d-]{{6,16}}\d)(?!\d)")
_LABEL_FIRST = re.compile(rf"\A(?:sku:|{words.SKU_LABEL}\s*[:：#\s]\s*)", re.IGNORECASE)
_SPACED_CODE = re.compile(r"[A-Z\d][A-Z\d./-]*(?: [A-Z\d][A-Z\d./-]*){1,2}(?<!\.)")
_ONE_CODE = re.compile(r"[^\W_][\w./+-]{2,48}")
_ID = r"(?:sku|asin|(?:product|prod|item|article|goods|listing)s?[_-]?(?:id|code|number|no)|pid|content_ids)"
_ID_NAME = re.compile(rf"(?:data-)?(?:product-)?{_ID}", re.IGNORECASE)
_ID_BEFORE = re.compile(rf"""{_ID}\\?["']?\s*[:=]\s*\[?\\?["']?\Z""", re.IGNORECASE)
_IN_A_URL = re.compile(r"[A-Za-z]{0,6}\d[A-Za-z\d]{3,}")
_ID_ATTRIBUTES = etree.XPath("//@*[. = $code]")
_SKU_ATTRIBUTES = etree.XPath("//@data-sku | //@data-product-sku | //input[@name = 'sku']/@value")
_LABEL, _VAGUE_LABEL, _CONFIRMS = 5.0, 1.4, 1.0
_MOST_CODES, _MOST_LABELS = 4, 200


def sku(page: ProductPage) -> Verdict:
    clues = [
        *page.declared_clues("sku"),
        *page.declared_clues("productID", "productGroupID", weight=META),
        *page.declared.meta("product:retailer_item_id", "product:sku", "og:sku", "sku", weight=META),
        *page.state_clues("sku", "productsku", "articlenumber", "itemnumber", "productcode", weight=META),
        *page.state_clues("id", "productid", "itemid", weight=_CONFIRMS),
    ]
    clues = [clue._replace(value=code) for clue in clues if (code := _code_in(clue.value))]
    clues += [*_shown_too(page, clues)]
    clues += (*_labelled_skus(page), *_named_skus(page), *_in_attributes(page))
    clues += _ids_in_the_url(page)
    url = unquote(page.document.url).partition("://")[2].partition("/")[2]
    for code in {clue.value for clue in clues if len(clue.value) > 3}:
        if re.search(rf"(?<![^\W_]){re.escape(code)}(?![^\W_])", url, re.IGNORECASE):
            clues.append(Clue(code, _CONFIRMS, CluePlace("URL")))
    return weigh(_shown_first(clues), META)


def gtin(page: ProductPage) -> Verdict:
    clues = [
        *page.declared_clues("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn", "ean"),
        *page.declared.meta(
            "product:ean", "product:upc", "product:gtin", "product:isbn", "og:upc", "book:isbn", weight=META
        ),
        *page.state_clues("gtin", "gtin13", "ean", "ean13", "upc", "barcode"),
        *(
            shown(match["value"], META, page.layout.runs[at].element)
            for match, at in page.labelled(_LABELLED_GTIN)
        ),
    ]
    valid = [clue._replace(value=digits) for clue in clues if (digits := _checked_gtin(clue.value))]
    # Zeros in front do not change a GTIN.
    spelling = {clue.value.zfill(14): clue.value for clue in reversed(valid)}
    if clues and not valid:
        return Verdict(
            why_none=f"finds {str(clues[0].value)[:20]} in {clues[0].place}, which is not a valid GTIN"
        )
    return weigh(clue._replace(value=spelling[clue.value.zfill(14)]) for clue in valid)


def _checked_gtin(value: object) -> str | None:
    """The digits of a GTIN whose length and GS1 check digit are right."""
    digits = re.sub(r"[ -]", "", str(value))
    if isinstance(value, int) and len(digits) == 11:
        digits = f"0{digits}"  # As a number, a UPC loses its zero.
    if not (re.fullmatch(r"[0-9]{8}|[0-9]{12,14}", digits) and int(digits)):
        return None
    total = sum(int(digit) * (3 if index % 2 else 1) for index, digit in enumerate(reversed(digits)))
    return None if total % 10 else digits


def _code_in(value: object) -> str | None:
    code = _LABEL_FIRST.sub("", str(value)).strip()
    is_prose = code.count(" ") > 2 or len(code) > 64 or "://" in code
    return None if isinstance(value, bool) or is_prose or not code.strip("0") else code


def _shown_first(clues: list[Clue]) -> list[Clue]:
    """Where a source has several codes, the first in the page leads. Of the data's, none does."""
    texts = sorted(
        (clue for clue in clues if clue.place.origin == "page text"), key=lambda clue: -clue.weight
    )
    others = [clue for clue in clues if clue.place.origin != "page text"]
    return [*texts[:1], *(clue._replace(weight=clue.weight - 0.3) for clue in texts[1:]), *others]


def _labelled_skus(page: ProductPage) -> list[Clue]:
    """A code that the page labels outweighs one in its data, which is often a database's key."""
    layout, clues = page.layout, []
    declared = {str(clue.value) for clue in page.declared_clues("sku")}
    of_the_maker = {str(clue.value) for clue in page.declared_clues("mpn") if declared} - declared
    for match, position in islice(page.labelled(_LABELLED_SKU), _MOST_LABELS):
        code, run = layout.text[slice(*match.span("value"))], layout.runs[position]
        before = page.lowered[max(match.start() - 16, 0) : match.start()].rpartition("\n")[2]
        rest = run.text[run.text.rfind(code) :]
        is_called_sku = match[0].startswith("sku:")
        if rest in declared or (is_called_sku and _SPACED_CODE.fullmatch(rest)):
            code = rest
        # A word may follow a label that is a word itself, but what follows "SKU:" is the SKU.
        is_plain = code == rest and ((code.isupper() and len(code) > 3) or is_called_sku) and is_filled(code)
        if (
            (is_plain or any(map(str.isdigit, code)))
            and len(code) > 2
            and not words.NOT_THE_SHOPS.search(before)
        ):
            is_vague = match["vague"] or code in of_the_maker or len(run.text) > len(match[0]) + 40
            weight = (_VAGUE_LABEL if is_vague else _LABEL) + layout.nearness(position)
            clues.append(shown(code, weight / (1 + layout.is_hidden(run.element)), run.element))
    if len({clue.value for clue in clues}) > _MOST_CODES:  # They are of variants, or of spare parts.
        return [clue._replace(weight=clue.weight - _LABEL + _VAGUE_LABEL) for clue in clues]
    return clues


def _shown_too(page: ProductPage, stated: list[Clue]) -> Iterator[Clue]:
    """A declared SKU that the page shows with no label outweighs a labelled code, which is then a part's."""
    codes = {clue.value for clue in stated if clue.weight == DECLARED and len(clue.value) > 4}
    for text, element in page.layout.runs if codes else ():
        if text in codes and not page.layout.is_hidden(element):
            yield shown(text, DECLARED + _CONFIRMS / 2, element)


def _named_skus(page: ProductPage) -> Iterator[Clue]:
    layout = page.layout
    for position, (text, element) in enumerate(layout.runs):
        if _ONE_CODE.fullmatch(text) and any(map(str.isdigit, text)):
            is_named = any(words.SKU_NAME.search(names_of(each)) for each in layout.wrappers(element, 2))
            if is_named and not layout.is_elsewhere(element):
                yield shown(text, META + layout.nearness(position), element)


def _in_attributes(page: ProductPage) -> Iterator[Clue]:
    if "sku" in page.document.text:
        own = [
            each
            for each in _SKU_ATTRIBUTES(page.document.root)[:200]
            if not page.layout.is_elsewhere(each.getparent())
        ]
        weight = META if len(set(own)) == 1 else _CONFIRMS / 2
        yield from (Clue(code, weight, _place_of(each)) for each in own if (code := _code_in(each)))


def _ids_in_the_url(page: ProductPage) -> Iterator[Clue]:
    """The parts of the URL that the page's forms or scripts call a product's id. Many shops have no other."""
    url = page.document.url.partition("://")[2].partition("/")[2].partition("#")[0]
    for code in list(dict.fromkeys(_IN_A_URL.findall(url)))[:_MOST_CODES]:
        for found in _ID_ATTRIBUTES(page.document.root, code=code):
            field = found.getparent()
            name = field.get("name") or field.get("id", "") if found.attrname == "value" else found.attrname
            if _ID_NAME.fullmatch(name):
                yield Clue(code, _CONFIRMS, _place_of(found))
                break
        for script in page.state.scripts:
            text = script.text or ""
            starts = (match.start() for match in re.finditer(rf"{code}\b", text)) if code in text else ()
            if any(_ID_BEFORE.search(text, max(start - 30, 0), start) for start in starts):
                yield Clue(code, _CONFIRMS, CluePlace("script", "product id", script))
                break


def _place_of(attribute: "etree._ElementUnicodeResult") -> CluePlace:
    element, name = attribute.getparent(), attribute.attrname or ""
    assert element is not None
    return CluePlace("attribute", f"{name} of {tag_of(element)}", element, name)
