"""The quicker spellings of a selector find what the selector does, as libxml2 runs it when it is left alone."""

from random import Random

import pytest

from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart, select, select_lazily
from scrapeline.extract.documents.xpaths import all_matches, steps_to_first_match
from scrapeline.targets.fields import Source
from scrapeline.targets.selectors import compile_xpath

XPATHS = """
//p | //p[@class] | //p[2] | //p[last()] | //p[@class][1] | //p[position() > 1] | //p[count(b)] | //p [ 1 + 1 ]
//p[string-length(@class)] | //p[b[2]] | //p[@class = ']//b[1]'] | //div[@id]//p[@class = "a"] | //div[b]/p | //*[@id]
//div//p//b | //div//p/@class | //p/@id | //p[@class]/text() | //p//text() | .//b[@id] | (//p[@class])[2] | //a·b[1]
count(//p[@id]) | //p[@id]|//b[@id] | //p[re:test(@class, '^a')] | //div[.//p[1]]//b | //child::p[1] | //p/.. | //html
//p[@id] = //b[@id] | //p[not(position() = 1)] | /descendant::p[2] | /descendant::div[1]//p | //p[@id]//@class | //p/@*
"""
CSS = """
p | .a | #x | div p | div > p | div .a b | .a .a | p, b | p + b | p:first-child | div p:nth-child(2) | p:has(b) b
* | html | template p | p:not(.a) | [class~=b] | :scope > body | div * | nothing p | p nothing
"""


def listed(selectors):
    return [selector for line in selectors.strip().splitlines() for selector in line.split(" | ")]


def tangle(random, depth=4):
    tag = random.choice(["div", "div", "p", "p", "b", "a·b", "template"])
    attributes = random.choice(["", "", 'class="a"', 'class="a b"', 'class=" "', 'id="x"', 'id="" class="b"'])
    inner = "".join(tangle(random, depth - 1) for _ in range(random.randrange(4) if depth else 0))
    return f"<{tag} {attributes}>{inner}{random.choice(['', ' ', random.random()])}</{tag}>"


@pytest.fixture(scope="module")
def pages():
    bodies = ("".join(tangle(Random(seed * 3 + n)) for n in range(3)) for seed in range(80))
    return [Document(Capture("https://shop.test/", 200, (), body.encode(), 0)) for body in bodies]


@pytest.mark.parametrize("xpath", listed(XPATHS))
def test_a_respelled_xpath_has_the_same_matches(pages, xpath):
    assert [all_matches(xpath)(page.root) for page in pages] == [
        compile_xpath(xpath)(page.root) for page in pages
    ]


@pytest.mark.parametrize(
    "selector", [*({"xpath": x} for x in listed(XPATHS)), *({"css": c} for c in listed(CSS))], ids=str
)
def test_stopping_at_the_first_match_changes_no_match(pages, selector):
    source = Source(**selector)
    for part in map(PagePart, pages):
        assert [*select_lazily(source, part)] == select(source, part)


def test_an_ordinary_path_is_walked_once_and_only_to_its_first_match():
    steps = steps_to_first_match("//div[@id = 'x']//a/@href")
    assert [step.path for step in steps] == [
        "/descendant::div[@id = 'x'][1]",
        "./descendant::a[1]",
        "./@href",
    ]
