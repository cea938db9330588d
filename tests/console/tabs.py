"""A browser tab, driven by what a user sees: roles, labels and text."""

from typing import ClassVar

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = "</script><marquee>x</marquee>"


class Tab:
    LAPTOP: ClassVar = {"width": 1366, "height": 800}
    PHONE: ClassVar = {"width": 360, "height": 740}

    def __init__(self, page):
        self.page, self.errors, self.requested = page, [], []
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("request", lambda request: self.requested.append(request.url))

    def sign_in(self, client, view=""):
        self.page.goto(f"{client.url}/console#/{view}")
        self.field("API key").fill(client.key)
        self.press("Sign in")
        expect(self.button("Sign out")).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def confirm(self, verb):
        self.page.get_by_role("dialog").get_by_role("button", name=verb).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def panel(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title, exact=True))

    def figure(self, label):
        return self.page.locator(".stats > div", has_text=label).locator(".value")

    def cells(self, row, within=None):
        return (within or self.page).get_by_role("row").filter(has_text=row).get_by_role("cell")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def plotted(self, title):
        """The data of each series in a plot, as Chart.js holds it."""
        series = "canvas => Chart.getChart(canvas).data.datasets.map(({label, data}) => [label, data])"
        return dict(self.page.get_by_role("img", name=title).first.evaluate(series))

    def was_refused(self, status):
        """Chromium logs each refused request as an error; this takes an expected one off the list."""
        assert [error for error in self.errors if f"status of {status}" not in error] == []
        assert self.errors
        self.errors.clear()

    def is_sound(self):
        """Once loaded, the page passes axe, holds markup only as text, and fits a phone."""
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        found = Axe().run(self.page)
        assert found.violations_count == 0, found.generate_report()
        assert self.page.locator("marquee").count() == 0
        self.page.set_viewport_size(self.PHONE)
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.PHONE["width"], f"the page is {width} wide on a phone"
        self.page.set_viewport_size(self.LAPTOP)
