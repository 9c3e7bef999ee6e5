"""Adaptive page types that need a browser."""

from scrapeline.renderer.client import Endpoint
from tests.support.nursery import PAGE_TYPES, grow, index


def test_a_spared_listing_gives_its_rendered_links_without_a_browser(local_rig, site, renderer):
    rig = local_rig
    grow(site, 2)
    for code in range(2):
        site.pages[f"/list/{code}"] = f"<body><script>document.body.innerHTML = '{index([code])}'</script>"
    pages = PAGE_TYPES.replace("[pages.index]\n", '[pages.index]\nrender = "always"\nrefetch = "adaptive"\n')
    rig.target(pages=pages, start='"{site}/list/0", "{site}/list/1"')
    for _ in range(2):
        rig.start()
        rig.fetch()
        rig.render(Endpoint(renderer.url))
        rig.finish()
    assert sorted(site.visits(f"/list/{code}") for code in range(2)) == [1, 2]
    assert [site.visits(f"/plants/{code}") for code in range(2)] == [2, 2]
