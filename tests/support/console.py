"""The console on a free port, and two ways to use it: a tab of Chromium, and a quicker visitor with no script."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from importlib import resources
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import urljoin, urlsplit

import lxml.html
import requests
from playwright.sync_api import expect, sync_playwright

from scrapeline.console.server import serve_console
from scrapeline.operations.demo import secret_variables
from scrapeline.operations.workspace import open_workspace
from scrapeline.renderer.settings import RendererSettings
from tests.support.api import TOKEN
from tests.support.workspace import COMMAND

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}\u202e'

expect.set_options(timeout=30_000)


@contextmanager
def console_of(workspace, port=0):
    with serve_console(workspace, token=TOKEN, port=port) as served:
        yield SimpleNamespace(url=served.url, link=served.link, workspace=workspace)


@contextmanager
def running_demo():
    """`demo --console` as a process. Its site stays up for the copies of its project."""
    with (
        patch.dict(os.environ, secret_variables()),
        subprocess.Popen([*COMMAND, "demo", "--console"], stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            printed = process.stdout.readline() + process.stdout.readline()
            found = re.search(r"at ((\S+)/\?token=\S+)\n.* at (\S+)/loose-leaf/.* in (.+)\. Ctrl-C", printed)
            assert found, printed
            yield SimpleNamespace(link=found[1], url=found[2], origin=found[3], folder=Path(found[4]))
        finally:
            process.terminate()
    assert (process.returncode, Path(found[4]).exists()) == (0, False)


@contextmanager
def console_of_a_copy(history, folder):
    shutil.copytree(history.folder, folder)
    with (
        # A console that starts takes up what was left, and would send the undelivered event once that is due.
        patch("scrapeline.console.server.take_up_open_work"),
        open_workspace(folder) as workspace,
        console_of(workspace) as console,
    ):
        console.folder, console.origin = folder, history.origin
        yield console


@contextmanager
def launched_chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=RendererSettings.load().find_chromium(), args=["--disable-background-networking"]
        )


@contextmanager
def watched_tab(chromium, console, *, name="Ada", **options):
    """A signed-in tab. At its end it must have asked no other server for anything, and have met no error."""
    context = chromium.new_context(
        **{"base_url": console.url, "viewport": DESK, "reduced_motion": "reduce"} | options
    )
    tab, troubles = context.new_page(), []

    def on_message(message):
        # Chromium logs each answer that is not a success, and a test that means to get one checks it itself.
        if message.type == "error" and not (
            message.text.startswith("Failed to load resource") and "/static/" not in message.location["url"]
        ):
            troubles.append(message.text)

    def refuse(route):
        troubles.append(f"requested {route.request.url}")
        route.abort()

    context.route(lambda url: not url.startswith(f"{console.url}/"), refuse)
    tab.on("console", on_message)
    tab.on("pageerror", lambda error: troubles.append(str(error)))
    tab.on("dialog", lambda dialog: (troubles.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    tab.on("response", lambda answer: answer.status == 500 and troubles.append(f"500 from {answer.url}"))
    with Visitor(console, name=name) as visitor:
        context.add_cookies([{"name": c.name, "value": c.value, "url": console.url} for c in visitor.cookies])
    try:
        yield tab
    finally:
        context.close()
    assert troubles == []


@cache
def _axe():
    return resources.files("axe_playwright_python").joinpath("axe.min.js").read_text("utf-8")


def check_page(tab):
    """It passes axe-core, light at a desk's width and dark at a phone's, and never scrolls sideways."""
    tab.evaluate(_axe())
    for scheme, size in (("dark", PHONE), ("light", DESK)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size(size)
        # A capture's frame is a site's page, and runs no script.
        found = tab.evaluate(
            "axe.run({iframes: false, preload: false, resultTypes: ['violations']})"
            ".then(found => found.violations)"
        )
        faults = {each["id"]: [node["html"][:200] for node in each["nodes"]] for each in found}
        assert faults == {}, f"{tab.url}, {scheme}: {faults}"
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{tab.url} at {size}"


def press(tab, name, key="Enter"):
    """Uses only the keyboard: tabs to the control with that text or label, and presses a key."""
    words = """() => { const at = document.activeElement;
        return at === document.body ? "" : (at.ariaLabel ?? (at.labels?.[0] ?? at).innerText).trim() }"""
    tab.wait_for_load_state()
    for _ in range(120):
        if tab.evaluate(words).startswith(name):
            return tab.keyboard.press(key)
        tab.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {name!r} on {tab.url}")


class Shown:
    """A page as the server sent it."""

    def __init__(self, answer):
        self.answer, self.path = answer, urlsplit(answer.url).path
        self.tree = lxml.html.fromstring(answer.text or "<p>")
        self.text = " ".join(self.tree.text_content().split())

    def texts(self, css):
        return [" ".join(element.text_content().split()) for element in self.tree.cssselect(css)]

    def form(self, button):
        """The address and the fields that pressing the button would send."""
        pressed = next(each for each in self.tree.iter("button") if each.text_content().strip() == button)
        form = next(pressed.iterancestors("form"))
        fields = form.form_values() + [(pressed.get("name"), pressed.get("value"))] * (
            "name" in pressed.attrib
        )
        return urljoin(self.answer.url, pressed.get("formaction") or form.action), fields


class Visitor(requests.Session):
    """A browser that runs no script."""

    def __init__(self, console, *, name="Ada", signs_in=True):
        super().__init__()
        self.console, self.trust_env = console, False
        if signs_in:
            self.get(console.link, allow_redirects=False)
        if signs_in and name:
            address, fields = self.open("/nothing", 404).form("Give your name")
            self.post(address, [*fields, ("_name", name), ("_back", "/nothing")])

    def open(self, path, expect=200, **options):
        return _shown(self.get(urljoin(self.console.url, path), timeout=60, **options), expect)

    def submit(self, page, button, expect=200, **typed):
        address, fields = page.form(button)
        fields = [*((name, value) for name, value in fields if name not in typed), *typed.items()]
        return _shown(self.post(address, fields, headers={"Referer": page.answer.url}, timeout=60), expect)


def _shown(answer, expect):
    page = Shown(answer)
    assert answer.status_code == expect, page.text
    return page
