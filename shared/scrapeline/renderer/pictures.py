"""Takes the screenshot and the PDF of a page that has been read. One that fails costs the page nothing."""

import asyncio
import base64

from playwright.async_api import CDPSession, Page

from scrapeline.renderer.protocol import Order, Rendering

TALLEST = 16_384
WIDEST = 4_096
MOST_PDF_PAGES = 100
TIME_FOR_EACH = 20.0


async def with_pictures(rendering: Rendering, order: Order, page: Page, session: CDPSession) -> Rendering:
    """Adds what the order asks for. What is missing or cut off is told in `problems`, as "KIND: why"."""
    for kind, take in (("screenshot", _screenshot), ("pdf", _pdf)):
        if not getattr(order, kind):
            continue
        content: bytes | None
        try:
            content, note = await asyncio.wait_for(take(page, session), TIME_FOR_EACH)
        except TimeoutError:
            content, note = None, f"The browser had not drawn it after {TIME_FOR_EACH:.0f} seconds."
        except Exception:  # Playwright raises bare Exceptions once its driver is gone.
            content, note = None, "The browser failed while drawing it."
        if (size := len(content or b"")) > order.max_size:
            content, note = None, f"It has {size:,} bytes, which is more than max_size."
        if content and page.url.partition("#")[0] != rendering.url.partition("#")[0]:
            content, note = None, "The page went on to another before it was drawn."
        problems = (*rendering.problems, f"{kind}: {note}") if note else rendering.problems
        rendering = rendering.model_copy(update={kind: content, "problems": problems})
    return rendering


async def _screenshot(page: Page, session: CDPSession) -> tuple[bytes, str]:
    size = (await session.send("Page.getLayoutMetrics"))["cssContentSize"]
    width, height = min(size["width"], WIDEST), min(size["height"], TALLEST)
    clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
    taken = await session.send("Page.captureScreenshot", {"clip": clip, "captureBeyondViewport": True})
    is_whole = (width, height) == (size["width"], size["height"])
    note = f"It shows {width:.0f} by {height:.0f} of the page's {size['width']:.0f} by {size['height']:.0f} pixels."
    return base64.b64decode(taken["data"]), "" if is_whole else note


async def _pdf(page: Page, session: CDPSession) -> tuple[bytes, str]:
    # Print styles often hide what was scraped, such as a price beside a button.
    await page.emulate_media(media="screen")
    content = await page.pdf(print_background=True, page_ranges=f"1-{MOST_PDF_PAGES}")
    is_full = content.count(b"/Type /Page\n") >= MOST_PDF_PAGES
    return content, f"It stops at {MOST_PDF_PAGES} pages." if is_full else ""
