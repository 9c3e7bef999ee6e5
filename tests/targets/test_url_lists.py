import pytest

from scrapeline.targets import Start, TargetError
from scrapeline.targets.scope import Scope
from scrapeline.targets.url_list import read_urls

A, B = "https://a.test/x", "https://b.test/y"


@pytest.fixture
def read(tmp_path, write):
    def read_list(content, name="urls.csv", column=None):
        write(name, content)
        return list(read_urls(tmp_path, Start(file=name, column=column, page="p")))

    return read_list


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n  {B}\xa0\r\n\x1a",
        f"# shops\n{A}  # the first, for now\n#{A}/old\n'{B}'\n",
        f"url\r{A}\r{B}\r",
        f"My shops, 2030\n\nurl\n{A}\n{B}\n",
        f"Shops;\n\nName;URL\nA, Inc.; {A} \n;\nNone yet;\nB;{B}\n",
        f'name,link\n"A, ""the""\nfirst",{A}\nname,link\nB, "{B}"\n',
        f"sep=|\nurl|name\n{A}|A\n{B}|B\n",
        f"#;URL\n#1;{A}\n#2;{B}\n",
        f"{A},Ann\n{B},Bo\n",
        f"{A};;\n{B};;\n",
        f"1\t{A}\n2\t{B}\n".encode("utf-16"),
        f"Café;{A}\nThé;{B}\n".encode("cp1252"),
        f"image,url\n{B}.png,{A}\n{A}.png,{B}\n",
        f"name,url\nA,{A}\nB,{B}\nTotal: 2\n",
        "# note\n" * 2000 + f"{A}\n{B}",
    ],
    ids=lambda content: ascii(content[:30]),
)
def test_lists_as_people_save_them(read, content):
    assert read(content) == [A, B]


@pytest.mark.parametrize(
    ("name", "heading", "urls"),
    [
        ("urls.txt", "", [f"{A}?ids=1,2", f"{B};v=1,2"]),
        ("urls.csv", "", [f"{A}?ids=1,2", B]),
        ("urls.csv", "url\n", [f"{A}/@1,2", f"{B}/@3,4"]),
        ("urls.txt", "Shops, by size\n", [f"{A}?ids=1,2", f"{B}?ids=3,4"]),
        ("urls.txt", "", [f"{A}?next={B}", f"https://archive.test/2030/{B}"]),
    ],
)
def test_separators_inside_the_urls_of_a_plain_list(read, name, heading, urls):
    assert read(heading + "\n".join(urls), name) == urls


def test_column_picks_among_several(read):
    assert read(f"Shop,Home page\n{A},{B}\n", column="home page") == [B]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no URL was found"),
        (f"{A}\n\nb.test/y\n", 'line 3: "b.test/y" is not a web address'),
        (f"name,url\nA,a.example/x\nB,{B}\n", "line 2: "),
        (f"a.example\n{B}\n", "line 1: "),
        (f"{A}\n{A} {B}\n", "line 2: there are several URLs"),
        (f"shop,image\n{A},{B}\n", 'columns "shop", "image" all hold URLs'),
        (f"{A}?ids=1,2\n{B}?ids=3,4\n", "add a header row"),
        (f"name,url\nA,{A}?ids=1,2\n", "line 2: there are more cells than headings"),
        (f'name,url\nA,{A}\n"B,{B}\nC,{A}\n', "line 3: a quote"),
        (f"name,url\nA,{A}\nB,{B}\n{B}\n", "line 4: the URL is not in column 2"),
        (f"{A}/é".encode("cp1252"), "line 1: the URL is not UTF-8"),
        (f'["{A}","{B}"]', "is JSON"),
        (f'[\n {{"url": "{A}"}}\n]', "is JSON"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_list_that_could_be_misread_is_refused(read, content, message):
    with pytest.raises(TargetError, match=r"^urls\.csv: ") as raised:
        read(content)
    assert message in str(raised.value)


def test_an_unknown_column_suggests_the_nearest(read):
    with pytest.raises(TargetError, match='did you mean "Website"'):
        read(f"Name,Website\nA,{A}\n", column="websit")


def test_a_list_is_streamed(tmp_path, write):
    write("urls.txt", f"{A}\n" * 2000 + "not a URL")
    assert next(read_urls(tmp_path, Start(file="urls.txt", page="p"))) == A


def test_the_scope_is_the_start_hosts_with_and_without_www(tmp_path, load, write):
    write("urls.txt", "http://www.listed.test:8080/")
    scope = Scope(tmp_path, load(start='start = ["https://shop.test/", { file = "urls.txt" }]'))
    hosts = ["shop.test", "www.shop.test", "listed.test:8080", "listed.test", "cdn.shop.test"]
    assert [host for host in hosts if scope.allows(host)] == hosts[:3]


def test_a_list_is_read_only_when_the_scope_needs_it(tmp_path, load):
    scope = Scope(tmp_path, load(start='start = ["https://shop.test/", { file = "missing.txt" }]'))
    assert scope.allows("shop.test")
    with pytest.raises(TargetError, match='no file "missing'):
        scope.allows("other.test")


def test_explicit_hosts_are_exact(tmp_path, load):
    scope = Scope(tmp_path, load('hosts = ["Shop.test:443", "bücher.test"]'))
    assert scope.allows("xn--bcher-kva.test")
    assert not scope.allows("www.shop.test")
