"""A spider gives away neither its user's address nor the target's secrets."""

import gzip

from scrapeline.jobs.states import Failure
from tests.support.site import Answer, Site
from tests.support.spiders import crawl, items_of, write_spider

PROXIED = """
def parse(self, response):
    meta, headers = {"proxy": "http://ann:hunter22@proxy.test:1"}, {"Proxy-Authorization": "Basic hunter22"}
    yield response.follow("/1", self.plant, meta=meta, headers=headers)
def plant(self, response):
    yield {"proxy": response.meta["proxy"]}
"""


def test_a_request_with_a_proxy_of_its_own_does_not_go_direct(rig, site, warm_sandbox):
    write_spider(rig.folder, site, PROXIED)
    crawl(rig, warm_sandbox)
    assert site.paths == ["/"]
    assert "fetch.proxy" in rig.jobs()["/"].detail
    assert "hunter22" not in rig.jobs()["/"].detail


def test_where_it_may_the_proxys_password_is_neither_stored_nor_sent(rig, site, warm_sandbox):
    write_spider(rig.folder, site, PROXIED, keys="spider_settings.HTTPPROXY_ENABLED = false\n")
    crawl(rig, warm_sandbox)
    assert items_of(rig) == ['{"proxy": "http://proxy.test:1"}']
    assert "hunter22" not in f"{rig.jobs()['/1']} {dict(site.log[-1].headers)}"


def test_dont_filter_does_not_pass_the_address_guard(rig, site, warm_sandbox):
    body = f"""
    allowed_domains = ["plants.test"]
    start_urls = ["http://inner.test:{site.port}/"]
    """
    write_spider(rig.folder, site, body)
    (rig.folder / "targets/plants.toml").write_text('spider = "plants"\n')
    rig.resolver = lambda *_: ["127.0.0.1"]
    crawl(rig, warm_sandbox)
    assert [job.failure for job in rig.jobs().values()] == [Failure.POLICY]
    assert site.log == []


def test_a_secret_keeps_to_the_hosts_and_out_of_the_cookies_that_are_kept(
    rig, site, warm_sandbox, monkeypatch
):
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "swordfish-1234")
    site.pages["/"] = lambda seen: Answer("", headers={"Set-Cookie": f"key=a-{seen.headers['X-Key']}"})
    with Site("127.0.0.2") as other:
        body = f"""
        def parse(self, response):
            yield {{"cookie": response.headers["Set-Cookie"].decode()}}
            yield scrapy.Request("{other.url}/", dont_filter=True)
        """
        keys = f'hosts = ["{site.host}"]\nfetch.headers.X-Key = {{ secret = "key" }}\n'
        write_spider(rig.folder, site, body, keys=keys)
        crawl(rig, warm_sandbox)
    assert other.log == []
    assert items_of(rig) == ['{"cookie": "key=a-REDACTED"}']
    assert b"swordfish" not in gzip.decompress(rig.backend.blobs.get(*rig.jobs()["/"].capture))
