import scrapy
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import JsonRequest

from garden.parts import OnSite


class Bodies(OnSite, scrapy.Spider):
    name = "bodies"
    paths = ("/form",)

    def parse(self, response):
        echo = f"{self.site}/echo"
        yield scrapy.FormRequest.from_response(response, formdata={"q": "grün"}, callback=self.answer)
        yield scrapy.FormRequest(echo, formdata={"a": ["1", "2"]}, encoding="latin-1", callback=self.answer)
        yield scrapy.FormRequest(echo, method="GET", formdata={"b": "x y"}, callback=self.answer)
        yield JsonRequest(echo, data={"page": 1}, callback=self.paged)
        yield scrapy.Request(echo, self.answer, "PUT", {"X-Key": "k", "Accept": "*/*"}, b"\xff\x00")
        yield scrapy.Request(echo, self.answer, "GET", body="in a GET")
        yield scrapy.Request(echo, self.answer, "DELETE", meta={"http_user": "ann", "http_pass": "pw"})

    def answer(self, response):
        yield {"echo": response.text, "sent": response.request.body.hex()}

    def paged(self, response):
        yield from self.answer(response)
        yield response.request.replace(data={"page": 2})


class Duplicates(OnSite, scrapy.Spider):
    name = "duplicates"
    paths = ("/", "/")

    def parse(self, response):
        for path in ("/echo?a=1&b=2", "/echo?b=2&a=1#x", "/"):
            yield response.follow(path, self.same)
        yield response.follow("/echo?a=1&b=2", self.seen)
        for _ in range(2):
            yield response.follow("/plants/1", self.same, dont_filter=True)

    def same(self, response):
        yield {"name": "the same"}


class Domains(OnSite, scrapy.Spider):
    name = "domains"

    def parse(self, response):
        yield scrapy.Request(f"{self.elsewhere}/filtered", self.seen)
        yield scrapy.Request(f"{self.elsewhere}/unfiltered", self.seen, dont_filter=True)
        yield scrapy.Request(f"{self.elsewhere}/allowed", self.seen, meta={"allow_offsite": True})
        yield response.follow("/away", self.seen)
        yield response.follow("/forbidden", self.seen)


class Deep(OnSite, scrapy.Spider):
    name = "deep"
    paths = ("/echo?0",)
    custom_settings = {"DEPTH_LIMIT": 2, "REFERRER_POLICY": "origin"}

    def parse(self, response):
        yield self.seen(response, depth=response.meta.get("depth"))
        yield response.follow(f"/echo?{int(response.url[-1]) + 1}")


class Redirects(OnSite, scrapy.Spider):
    name = "redirects"

    def parse(self, response):
        yield from response.follow_all(["/refresh", "/loop"], self.seen)
        # Either may be the first to reach the page that both lead to.
        yield from response.follow_all(["/old", "/older"], self.seen, meta={"referrer_policy": "origin"})
        yield response.follow("/twice", self.trail)
        yield response.follow("/kept", self.seen, meta={"handle_httpstatus_list": [302]})
        yield response.follow("/kept?2", self.seen, meta={"dont_redirect": True})
        yield scrapy.FormRequest(f"{self.site}/temporary", formdata={"a": "1"}, callback=self.seen)

    def trail(self, response):
        yield self.seen(response, trail=response.meta["redirect_urls"], why=response.meta["redirect_reasons"])


class Errors(OnSite, scrapy.Spider):
    name = "errors"
    handle_httpstatus_list = (410,)
    custom_settings = {"RETRY_TIMES": 1, "RETRY_HTTP_CODES": [500, 409]}

    def parse(self, response):
        for path in ("/gone", "/missing", "/broken", "/flaky", "/conflict", "/forbidden"):
            yield response.follow(path, self.seen, errback=self.failed, meta={"path": path})
        yield response.follow("/missing?2", self.seen)
        yield response.follow(
            "/broken?2", self.seen, meta={"dont_retry": True, "handle_httpstatus_all": True}
        )
        yield scrapy.Request(self.closed_port, errback=self.failed, meta={"path": "closed"})
        yield response.follow("/plants/1", self.again)

    def failed(self, failure):
        status = failure.value.response.status if hasattr(failure.value, "response") else None
        yield {"path": failure.request.meta["path"], "error": failure.type.__name__, "status": status}

    def again(self, response):
        yield get_retry_request(response.request, spider=self) or self.seen(response)


class Cookies(OnSite, scrapy.Spider):
    name = "cookies"
    paths = ("/enter?ann",)

    def parse(self, response):
        yield response.follow("/echo?given", self.later, cookies={"shop": 7}, headers={"Cookie": "raw=1"})

    def later(self, response):
        yield response.follow("/echo?later", self.seen)
        yield response.follow(
            "/echo?alone", self.seen, headers={"Cookie": "raw=1"}, meta={"dont_merge_cookies": True}
        )


class NoCookies(Cookies):
    name = "no_cookies"
    custom_settings = {"COOKIES_ENABLED": False}


class Jars(OnSite, scrapy.Spider):
    name = "jars"

    async def start(self):
        for user in ("ann", "bob"):
            yield scrapy.Request(f"{self.site}/enter?{user}", meta={"cookiejar": user}, dont_filter=True)

    def parse(self, response):
        user = response.meta["cookiejar"]
        yield response.follow(f"/echo?{user}", self.seen, meta={"cookiejar": user})
