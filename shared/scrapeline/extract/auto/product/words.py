"""The words that shops use, in their markup and in the languages of their pages."""

import re


def _any_of(words: str) -> str:
    """A pattern for any of some phrases, each a pattern, which `|` or a line break separates."""
    return "(?:" + "|".join(phrase.strip() for phrase in re.split(r"\s*\n\s*", words.strip())) + ")"


def _phrases(words: str) -> re.Pattern[str]:
    """Whole words only, except in scripts that have no spaces. The text must be in lower case."""
    letter = "[a-zà-ɏͰ-ԯ]"
    return re.compile(rf"(?<!{letter}){_any_of(words)}(?!{letter})")


def _names(words: str) -> re.Pattern[str]:
    """For an element's class and id, once they are split into words."""
    return re.compile(rf"\b{_any_of(words)}\b")


# Names in markup.
SURE_PRICE_NAME = re.compile("price|preis|prix|prezzo|precio|preco|prijs|pris|cena|fiyat|money")
PRICE_NAME = re.compile(f"{SURE_PRICE_NAME.pattern}|amount")
CENTS_NAME = re.compile("cent|decimal|fraction|minor|penn|small|sup")
CURRENT_NAME = _names(
    r"(?:current|final|sale|special|now|new|our|actual|offer|deal|main|selling)(?:price)?|price(?:new|now)"
)
FORMER_NAME = _names(r"""
    (?:old|was|compare|compare at|previous|prev|before|rrp|msrp|uvp|strike\w*|crossed\w*|striked?)(?:price)?
    list ?price|price ?(?:old|was)|line through|linethrough|struck|barred?|non sale
    durchgestrichen|streichpreis|tachado""")
UNTAXED_NAME = _names("(?:excl?|excluding|ex|without|no) ?(?:tax|vat)|net price|price net")
REGULAR_NAME = _names(
    r"(?:regular|original|standard|normal|retail|base|full) ?price|price (?:\w+ )?(?:regular|original)"
)
UNIT_NAME = _names("unit price|price unit")
OTHER_AMOUNT_NAME = _names(r"""
    saving|savings|save|saved|yousave|shipping|delivery|postage
    instal+ments?|monthly|financ\w+|klarna|afterpay|affirm
    per unit|priceperunit|ppu|grundpreis|deposit
    coupon|voucher|points|rewards?|ecotax|tier
    cashback|discount amount|parcel\w*|cuotas?|warranty""")
ELSEWHERE_NAME = _names(r"""
    related|recommend\w*|recs|similar|up ?sells?|cross ?sell\w*|also
    recently|viewed|suggest\w*|sponsored|accessories
    carousel|mini ?cart|cart drawer|footer|menu|megamenu|navbar|newsletter|filters?|facets?|reviews|comparison
    best ?sellers?|bought together|cookies?|announcement|breadcrumbs?""")
HIDDEN_NAME = re.compile(
    r"(?:^|\s)(?:hidden|hide|d-none|is-hidden|(?!overflow|backface)\w+-hidden|modal)(?:\s|$)"
)
SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid)|visually-hidden")
TITLE_NAME = re.compile(r"(?:product|prod|item|goods|page|pdp) ?(?:\w+ )?(?:title|name)")
SKU_NAME = _names(r"sku|(?:product|article|item) ?(?:code|number|reference|ref)|ordernumber")
STOCK_NAME = re.compile("stock|availab|inventory|sold ?out")
BUY_NAME = re.compile(
    r"add ?to ?(?:cart|basket|bag)|add2cart|\bbuy\b|cart add|\badd cart|(?:button|btn) cart"
)
DESCRIPTION_NAME = re.compile(r"product.{0,12}description|tab description|^description$")

# What stands beside an amount.
FORMER = _phrases(r"""
    was|rrp|msrp|r\.r\.p|m\.?r\.?p|list price|retail price|compare at
    originally|original price|old price|previous\w*
    lowest price.*|uvp|statt|vorher|bisher|ehem\w*|niedrigster.*
    au lieu de|avant|prix conseillé|ancien prix|antes
    pvpr|precio anterior|anziché|invece di
    prezzo (?:consigliato|di listino)|listino|adviesprijs|van(?=\W*$)|ord\. ?pris|førpris
    najniższa cena.*|cena katalogowa|původn\w+|běžná cena|старая цена
    原價|原价|定價|定価|市價|市场价|参考価格|정가""")
REGULAR = _phrases(r"""
    regular|reg|normal\w*|regulär\w*|habituel|habitual|regolare|regularna|ordinarie|de(?=\W*$)
    обычная цена|通常価格|通常|소비자가|정상가""")
ON_A_CONDITION = _phrases(r"""
    (?<!non-)(?<!non )members?|club ?card|subscri(?:be|bers?|ption)|auto-?ship|with (?:code|trade-in)
    used|pre-?owned|refurbished|open[ -]box|gebraucht|b-ware|mitglieder\w*|spar-?abo
    d.occasion|reconditionné|adhérents?|usado|reacondicionado|usato|ricondizionato|会員価格""")
OTHER_AMOUNT_BEFORE = _phrases(r"""
    sav(?:e|ings?)|(?<!time )(?:orders?|spend|purchases?)(?: of)?|over|above|under
    up to|shipping|delivery|postage|deposit|subtotal
    (?:payments|instal+ments) of|\d+ ?[x×](?! ?\d)(?: de| of)?|gift ?wrap\w*|worth|voucher|coupon|cart|basket
    sparen|spare|ersparnis|versand\w*|lieferung|pfand|grundpreis|gutschein
    warenkorb|[ée]conomi\w+|livraison|frais de port|dont
    panier|ahorr\w+|envío|cuotas.*|risparmi\w*|spedizione|frete
    parcelas.*|bespaar|verzend\w+|frakt|dostaw\w+|wysyłk\w+
    oszczędz\w+|rat[ay]|doprav\w+|ušetří\w+|доставк\w+|экономия|скидка|kargo|送料|運費|运费|滿|满|省|배송비""")
_PER = r"(?:/|per |pro |par |por |al |a |za |je )\s*(?:\d+\s*)?"
OTHER_AMOUNT_AFTER = re.compile(
    r"\W{0,3}?"
    + _any_of(rf"""
    {_PER}(?:k?g|m?l|cl|lit\w+|oz|fl|lb|count|mo|mth|month|week|monat|mois|mes|mês|mese|mies|мес)\b
    (?:off|discount|cashback|deposit|monthly|mtl|rabatt|pfand|voucher|coupon)\b
    (?:shipping|delivery|postage|versand)\b(?!\W*(?:incl|calc|free|kostenlos))
    de (?:réduction|remise|descuento|desconto)|di sconto|x ?\d+|or more|以上""")
)
PER_COUNT = re.compile(r" ?/ ?\d+ ?[^\W\d]")
SENTENCE = re.compile(r"(?:[^\W\d]+ ){2,}\S?\d[\d.,]*(?: ?[€£$])?(?: [^\W\d]+){2,}\W?")
WITHOUT_TAX = _phrases(r"""
    ex(?:cl?)?\.? ?(?:vat|tax|gst|btw|moms)|excluding (?:vat|tax)|without (?:vat|tax)
    netto|(?:zzgl|exkl|ohne)\.? (?:\d+ ?% )?(?:mwst|ust|moms)
    ht|hors taxes?|sin iva|iva esclusa|\+ ?(?:iva|vat)|br?ez (?:dph|vat|ddv|pdv)|без ндс|税抜|税別""")
WITH_TAX = _phrases(
    r"inc(?:l|luding)?\.? ?(?:vat|tax|gst|btw)|inkl|ttc|brutto|con iva|iva inclu\w+|s dph|税込"
)
FREE = _phrases(
    r"free|gratis|grátis|gratuite?|offerte?|kostenlos\w*|versandkostenfrei|darmow\w+|zdarma|бесплатн\w+"
)
THRESHOLD = _phrases("over|above|from|orders?|ab|dès|partir|desde|vanaf|od|nad|от")
RANGE_LINK = re.compile(r"\s*(?:[-–—~〜～]|to|bis|à|a|tot|до)\s*")

BUY = _phrases(r"""
    add to (?:shopping )?(?:cart|basket|bag|trolley)|buy(?: it)?(?: now)?|place bid
    in den (?:warenkorb|einkaufswagen)|(?:jetzt )?kaufen
    ajouter au panier|acheter|(?:añadir|agregar) (?:al|a la) \w+|comprar
    aggiungi al carrello|acquista|adicionar ao \w+
    in (?:mijn )?winkel\w+|bestellen|lägg i \w+|köp|læg i \w+|legg i \w+|kjøp|køb
    lisää ostoskoriin|lisa ostukorvi|(?:dodaj )?do koszyka
    (?:vložit |přidat |pridať )?do košík[ua]|koupit|kúpiť|kosárba|adaugă în coș|(?:dodaj )?[uv] košaric[uo]
    (?:добавить )?в корзину|купить|купити|купи|sepete ekle|προσθήκη στο καλάθι
    הוס\w+ לסל|أضف إلى \w+|カートに入れる|カートに追加|加入購物車|加入购物车
    立即購買|立即购买|장바구니|구매하기|thêm vào giỏ""")
OUT_OF_STOCK = _phrases(r"""
    out of stock|sold out|not in stock
    (?:currently|temporarily) unavailable|no longer available|ausverkauft|vergriffen
    nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)|rupture de stock
    épuisé|indisponible|agotado|sin stock|no disponible
    esaurito|non disponibile|esgotado|indisponível|uitverkocht
    niet (?:op voorraad|leverbaar)|slut i lager|slutsåld|udsolgt|utsolgt
    ikke på lager|niedostępny|brak w magazynie|vyprodáno|není skladem
    elfogyott|stoc epuizat|нет в наличии|немає в наявності
    tükendi|stokta yok|在庫切れ|在庫なし|売り切れ|缺貨|缺货|售完|售罄|품절|hết hàng""")
IN_STOCK = _phrases(r"""
    in stock|auf lager|sofort (?:lieferbar|verfügbar)|vorrätig|en stock
    disponibilità immediata|em estoque|op voorraad|i lager
    på lager|varastossa|w magazynie|skladem|skladom|raktáron|în stoc|na zalogi
    в наличии|в наявності|stokta|在庫あり|有貨|有货|còn hàng""")
PRE_ORDER = _phrases("pre-?order(?: now)?|vorbestellen|précommander|preordina|предзаказ")

SORT_BY = _phrases(r"""
    sort(?:ed)? by|sort(?=:?$)|default sorting|sortier\w+|trier par|ordenar por|ordina per|sorte+r\w*|sortuj
    se?řadit|řazení|сортир\w+|сортува\w+|sırala\w*|並び替え|排序|정렬""")

# Labels. Those of SKUs say "the shop's number for this product".
_NUMBER = r"(?:number|no\b\.?|nr\b\.?|num\b\.?|code|id|ref\b\.?|#|№)"
SKU_LABEL = _any_of(rf"""
    sku(?: ?{_NUMBER})?|asin
    (?:item|product|article|art\.?|catalog(?:ue)?|cat\.|stock|style|web|ad|listing|lot)[ -]?{_NUMBER}
    (?:artikel|art\.?|bestell|best\.|produkt|product|vare|varu|tuote)[ -]{{0,2}}(?:num+ero?|nr\b\.?|[ck]o+d[ei]?)
    r[ée]f(?:[ée]rence|erencia|erência)?\b\.?(?: (?:produit|article|{_NUMBER}))?
    code (?:produit|article)|(?:n°|numéro) d.article|n[úu]mero (?:d[eio]l? )?art(?:[íi]culo|icolo|igo)
    c[óo]d(?:igo|ice|\.)?(?: d[eo]l?)? (?:produ[ct]+o|art[íi]culo|articolo|prodotto|produs|art\.)|riferimento
    (?:kod|nr|numer|symbol) (?:produktu|towaru|artykułu|katalogowy|ref(?:erencyjny|\.))|indeks
    k[óo]d (?:produktu|zboží|tovaru)
    (?:katalogové|objednací|objednávacie) číslo|cikkszám|termékkód
    [šs]ifra(?: (?:artikla|izdelka|proizvoda))?|tootekood
    prekės kodas|preces kods|артикул|арт\.
    код (?:товара|товару|продукта|на продукта)|(?:ürün|stok) kodu|κωδικός(?: προϊόντος)?
    מק["״']{{1,2}}ט|קוד מוצר|(?:رمز|رقم|كود) المنتج|کد (?:کالا|محصول)
    商品(?:番号|コード|編號|编号|貨號|货号)|品番|貨號|货号
    상품 ?(?:번호|코드)|mã (?:sản phẩm|sp)|รหัสสินค้า|kode produk""")
VAGUE_SKU_LABEL = _any_of(r"code|c[óo]d(?:igo|ice)?\b\.?|k[óo]d|код|model|modell|modelo|modèle|id|item|style")
NOT_THE_SHOPS = _phrases(r"""
    manufacturer\S*|mfr|mfg|supplier|vendor|hersteller\w*|fabricant\w?
    fournisseur|produttore|producenta|výrobce|производителя
    promo\w*|coupon|discount|voucher|use|with|post|postal|zip|tax|vat|company|colou?r|error|qr|hs""")
GTIN_LABEL = _any_of(
    r"(?:gtin|ean|upc|isbn|jan)(?:[ -]?(?:8|12|13|14)\b)?(?:[ -]?code)?|barcode|code[ -]barres?|штрих-?код"
)
BRAND_LABEL = _any_of(r"""
    brand|manufacturer|marke|hersteller|marque|marca|merk|marka|märke
    varumärke|mærke|značka|výrobce|producent|márka
    бренд|производитель|ブランド|品牌|브랜드""")
