"""A site started by `deepangel serve`, as a user starts it, and Chromium."""

import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect, sync_playwright

from tests.browser.server import Server
from tests.conftest import PASSWORD
from tests.install_browser import system_chromium

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 375, "height": 700},
        "is_mobile": True,
        "has_touch": True,
        "color_scheme": "dark",
    },
}
PATIENCE_MS = 40_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        try:
            quiet = ["--disable-background-networking", "--disable-component-update"]
            yield playwright.chromium.launch(executable_path=system_chromium(), args=quiet)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("Chromium is not installed")


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("served"))
    server.start()
    server.create_admin("admin@example.org", PASSWORD)
    yield server
    server.interrupt()


@pytest.fixture
def page_at(browser):
    contexts, faults = [], []

    def make(url, screen="desktop", **options):
        context = browser.new_context(
            base_url=url, reduced_motion="reduce", **SCREENS[screen], **options
        )
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda line: "Content Security Policy" in line.text and faults.append(line.text),
        )
        return page

    yield make
    for context in contexts:
        for page in context.pages:  # or a request that is still routed fails in the next test
            page.unroute_all(behavior="ignoreErrors")
        context.close()
    assert faults == []


@pytest.fixture
def new_page(page_at, site):
    def make(screen="desktop", signed_in=False, **options):
        page = page_at(site.url, screen, **options)
        if signed_in:
            page.goto("/research")
            page.get_by_label("Email").fill("admin@example.org")
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_role("heading", name="Studies")).to_be_visible()
        return page

    return make


def assert_accessible(page):
    """No serious axe-core finding, and nothing wider than the screen."""
    found = (
        Axe()
        .run(page, options={"preload": False, "resultTypes": ["violations"]})
        .response["violations"]
    )
    serious = [
        (one["id"], one["nodes"][0]["html"])
        for one in found
        if one["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], (
        page.url
    )
