"""A real browser for the HTML report: the Chromium or Chrome that is installed, offline."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def chromium():
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("no Chromium on PATH: apt install chromium, or set CHROMIUM to a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def opened(browser, file, width=1280):
    """A page that must neither report an error nor ask for anything outside its file."""
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("request", lambda ask: ask.url.startswith(("http", "ws")) and problems.append(ask.url))
    page.goto(file.as_uri())
    page.wait_for_selector("#map .scatterlayer", state="attached")
    yield page
    page.close()
    assert problems == []
