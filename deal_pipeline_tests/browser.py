"""A page in Chromium that remembers errors, and any request that leaves this machine."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OUTSIDE = re.compile(r"^(?!file:|data:|blob:|http://127\.0\.0\.1:)")


@contextmanager
def open_page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1440, "height": 900})
        page.errors, page.outside = [], []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("dialog", lambda dialog: (page.errors.append("a script ran"), dialog.dismiss()))
        page.route(OUTSIDE, lambda route: (page.outside.append(route.request.url), route.abort()))
        yield page


def visit(page, home, name, query=""):
    """Opens one of a home's pages from disk."""
    page.goto((home / "reports" / f"{name}.html").as_uri() + query)
