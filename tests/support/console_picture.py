"""Takes the README's picture: a record of the demo's held run, beside the page that it came from."""

import sys

from tests.support.console import launched_chromium, running_demo, watched_tab


def main(picture):
    with (
        running_demo() as demo,
        launched_chromium() as chromium,
        watched_tab(
            chromium,
            demo,
            name="Pricing team",
            viewport={"width": 1200, "height": 896},
            device_scale_factor=1.5,
        ) as tab,
    ):
        tab.goto("/targets/teas/held")
        tab.get_by_role("link", name="/loose-leaf/").first.click()
        tab.get_by_role("link", name="price", exact=True).click()
        tab.evaluate("document.activeElement.blur(), scrollTo(0, 0)")
        tab.mouse.move(0, 0)
        tab.wait_for_timeout(1000)  # For the frame to go to the mark.
        box = tab.locator(".card", has=tab.get_by_role("heading", name="History")).bounding_box()
        tab.screenshot(
            path=picture,
            full_page=True,
            clip={"x": 0, "y": 0, "width": 1200, "height": box["y"] + box["height"] + 16},
        )


if __name__ == "__main__":
    main(sys.argv[1])
