import re

import pytest
from playwright.sync_api import expect

from tests.servers import Client

PAGES = ["Overview", "Try", "Decisions", "Models", "Train", "Policy", "Delivery"]


def page_links(tab):
    return tab.page.get_by_role("navigation", name="Pages").get_by_role("link")


@pytest.mark.parametrize("path", ["/console", "/console/", "/console/any/main.js"])
def test_files_need_no_key_and_come_under_a_strict_policy(client, path):
    reply = Client(client.url, key=None).get(path)
    policy = reply.headers["content-security-policy"]
    assert reply.status_code == 200
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("name", ["nothing.js", "%2e%2e/report_page.py", "parts", "a%00b", "a" * 300])
def test_only_the_static_files_are_served(client, name):
    assert client.get(f"/console/any/{name}").status_code == 404


def test_a_browser_may_keep_this_releases_files_but_not_the_page_that_names_them(client):
    page = client.get("/console")
    script = re.search(r"/console/\w+/main.js", page.text)[0]
    assert page.headers["cache-control"] == "no-cache"
    assert "immutable" in client.get(script).headers["cache-control"]
    assert client.get("/console/other/main.js").headers["cache-control"] == "no-store"


def test_a_wrong_key_is_refused_and_signing_out_forgets_the_right_one(tab, client):
    tab.page.goto(f"{client.url}/console/")
    tab.field("API key").fill("not-a-key")
    tab.press("Sign in")
    tab.sees("That key is not known")
    tab.was_refused(401)
    tab.is_sound()
    tab.field("API key").fill(client.key)
    tab.press("Sign in")
    tab.sees("No alarms")
    tab.page.reload()
    tab.sees("No alarms")
    tab.press("Sign out")
    expect(tab.field("API key")).to_be_focused()
    assert tab.page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_every_page_of_an_empty_service_is_sound_and_loads_nothing_from_outside(tab, client):
    tab.sign_in(client)
    expect(page_links(tab)).to_have_text(PAGES)
    for name in PAGES:
        tab.follow(name)
        expect(tab.page.get_by_role("heading", level=1)).to_contain_text(name)
        expect(tab.page.get_by_role("main")).to_be_focused()
        tab.is_sound()
    assert [url for url in tab.requested if not url.startswith(client.url) or client.key in url] == []


def test_a_role_is_shown_only_what_it_may_do(tab, client):
    tab.sign_in(client.as_role("compliance"), "policy")
    expect(page_links(tab)).to_have_text([name for name in PAGES if name != "Train"])
    tab.sees("can test a policy, but not save one")
    expect(tab.button("Save policy")).to_have_count(0)
    tab.follow("Decisions")
    expect(tab.button("Export CSV")).to_be_visible()
    expect(tab.page.get_by_role("link", name="Review queue")).to_have_count(0)
    tab.press("Sign out")
    tab.sign_in(client.as_role("checkout"))
    tab.sees("A checkout key is for programs")
    expect(page_links(tab)).to_have_count(0)


def test_a_revoked_key_is_signed_out(tab, client):
    ops = client.as_role("ops")
    tab.sign_in(ops, "train")
    tab.is_sound()
    client.delete(f"/keys/{ops.get('/keys/me').json()['id']}")
    tab.follow("Try")
    expect(tab.field("API key")).to_be_visible()
    tab.was_refused(401)


def test_a_page_that_fails_says_why_and_can_be_tried_again(tab, client):
    outage = {"status": 503, "json": {"detail": "The database is down."}}
    tab.page.route("**/models/fraud", lambda route: route.fulfill(**outage), times=1)
    tab.sign_in(client, "try")
    expect(tab.page.get_by_role("alert")).to_contain_text("The database is down.")
    tab.was_refused(503)
    tab.press("Try again")
    expect(tab.field("amount")).to_be_visible()
