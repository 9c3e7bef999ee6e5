"""The site that the spiders of project/ crawl."""

import gzip

from tests.support.site import Answer, in_turn, moved


def sitemap(kind, entry, *urls):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


def typed(body, kind, **headers):
    return Answer(body, headers={"Content-Type": kind} | headers)


class Pages(dict):
    def get(self, path, default=None):
        return super().get(path.partition("?")[0], default)


def garden(url, elsewhere):
    links = '<a href="/plants/1">One</a><a href="plants/2">Two</a><a href="/missing">?</a>'
    return Pages(
        {f"/plants/{n}": f"<h1>Plant {n}</h1>" for n in range(1, 5)}
        | {
            "/robots.txt": typed(
                f"User-agent: *\nDisallow: /forbidden\nSitemap: {url}/index.xml", "text/plain"
            ),
            "/": f'<h1>Beds</h1><table><tr><td>a<td>b</table>{links}<a class="next" href="/more">More</a>',
            "/more": '<a href="/plants/3">Three</a>',
            "/index.xml": typed(sitemap("sitemapindex", "sitemap", f"{url}/map.xml.gz"), "text/xml"),
            "/map.xml.gz": typed(
                gzip.compress(sitemap("urlset", "url", f"{url}/plants/1", f"{url}/more").encode()),
                "application/gzip",
            ),
            "/feed.xml": typed(
                "<r><plant><name>Fern</name></plant><plant><name>Ivy</name></plant></r>", "text/xml"
            ),
            "/feed.csv": typed("name;size\nFern;3\nFern;3\nRöschen;1\n", "text/csv; charset=utf-8"),
            "/api": typed('{"a": 1}', "application/json"),
            "/picture": typed(b"\x89PNG\r\n\x1a\n\0", "image/png"),
            "/latin": typed('<meta charset="iso-8859-1"><p>grün'.encode("latin-1"), "text/html"),
            "/packed": typed(gzip.compress(b"<p>packed"), "text/html", **{"Content-Encoding": "gzip"}),
            "/b": "b",
            "/a/../b": "dots",
            "/form": '<form method="post" action="/echo"><input type="hidden" name="t" value="x9"><input name="q">',
            "/echo": lambda seen: f"{seen.method} {seen.body.hex()}",
            "/away": moved(f"{elsewhere}/redirected"),
            "/old": moved("/plants/1", 301),
            "/older": moved("/plants/1", 301),
            "/twice": moved("/once"),
            "/once": moved("/plants/2", 303),
            "/refresh": '<meta http-equiv="refresh" content="5; url=/plants/3">',
            "/loop": moved("/loop"),
            "/kept": moved("/plants/4"),
            "/temporary": moved("/echo", 307),
            "/gone": Answer("Gone", 410),
            "/broken": Answer("Broken", 500),
            "/flaky": in_turn(Answer("Broken", 500), "Mended"),
            "/conflict": in_turn(Answer("Not now", 409), "Now"),
            "/enter": lambda seen: Answer(
                "",
                302,
                {"Location": "/plants/1", "Set-Cookie": f"user={seen.path.partition('?')[2]}; Path=/"},
            ),
        }
    )
