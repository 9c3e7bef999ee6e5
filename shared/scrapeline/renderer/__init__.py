"""The browser service, and the client that the fetch stage calls it with.

A browser here has no network. Each request that a page makes is handed to whoever ordered the render,
who answers it with the target's polite client. Only `browser`, `traffic` and `tab` import Playwright.
"""

LONGEST_RENDER = 600.0
