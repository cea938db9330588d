import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.tabs import Tab
from tests.servers import PATIENCE

_CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """A new tab. The test fails if anything reached its console as an error, or markup came alive."""
    with browser.new_context(viewport=Tab.LAPTOP, timezone_id="UTC") as context:
        context.set_default_timeout(1000 * PATIENCE / 2)
        tab = Tab(context.new_page())
        yield tab
        assert tab.errors == []
        assert tab.page.locator("marquee").count() == 0
