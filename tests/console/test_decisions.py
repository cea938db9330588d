from playwright.sync_api import expect

from tests.console import shop
from tests.console.tabs import MARKUP


def outcome(client, order_id):
    return client.get("/outcomes", params={"order_id": order_id}).json()


def test_find_an_order_see_why_and_what_would_have_passed_and_print_it(tab, client):
    shop.score(client, MARKUP, 35000, customer_id=MARKUP, country=MARKUP)
    shop.score(client, "A-2", 6000)
    tab.sign_in(client.as_role("compliance"), "decisions")
    tab.sees("A-2")
    tab.field("Customer").fill(MARKUP)
    tab.press("Search")
    expect(tab.page.locator("tbody td:first-child")).to_have_text([MARKUP])
    tab.is_sound()
    with tab.page.expect_download() as export:
        tab.press("Export CSV")
    assert len(export.value.path().read_text().splitlines()) == 2

    tab.follow(MARKUP)
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(f"Order {MARKUP}")
    expect(tab.panel("Why")).to_contain_text(f"country {MARKUP}")
    expect(tab.panel("What would have passed")).to_contain_text("19,61")
    expect(tab.button("Approve")).to_have_count(0)
    tab.is_sound()

    tab.page.evaluate("addEventListener('beforeprint', () => (document.title = 'Printed'))")
    tab.press("Print")
    expect(tab.page).to_have_title("Printed")
    tab.page.emulate_media(media="print")
    expect(tab.page.get_by_role("navigation")).to_have_count(0)
    expect(tab.panel("The policy then")).to_contain_text("50%")


def test_the_record_is_read_in_pages(tab, client):
    for number in range(26):
        shop.score(client, f"A-{number}", 6000)
    tab.sign_in(client, "decisions")
    tab.press("Next")
    expect(tab.page.locator("tbody td:first-child")).to_have_text(["A-0"])
    tab.follow("A-0")
    tab.sees("Order A-0")
    tab.page.go_back()
    expect(tab.page.locator("tbody td:first-child")).to_have_text(["A-0"])
    tab.press("Previous")
    expect(tab.page.locator("tbody tr")).to_have_count(25)


def test_an_erased_decision_shows_its_answer_and_nothing_personal(tab, client):
    decision = shop.score(client, "A-1", 35000)
    client.post("/audit/erasures", json={"customer_id": "c-1"}).raise_for_status()
    tab.sign_in(client, f"decisions/{decision['decision_id']}")
    tab.sees("were erased")
    tab.sees("78.5%")
    expect(tab.page.get_by_role("main")).not_to_contain_text("35,000")


def test_the_review_queue_is_worked_from_the_keyboard(tab, client):
    for order_id, amount in [("A-1", 35000), ("A-2", 6000), (MARKUP, 40000), ("A-4", 50000)]:
        shop.score(client, order_id, amount)
    tab.sign_in(client.as_role("ops"), "decisions/review")
    keyboard = tab.page.keyboard
    expect(tab.page.get_by_role("listbox")).to_be_focused()
    tab.sees("3 waiting")
    tab.is_sound()

    keyboard.press("j")
    keyboard.press("n")
    keyboard.type("a dead card")  # Neither "a" nor "d" settles anything from within the note.
    keyboard.press("Enter")
    keyboard.press("Enter")
    tab.sees("The policy then")
    tab.page.go_back()
    expect(tab.page.get_by_role("listbox")).to_be_focused()
    keyboard.press("d")
    tab.sees("2 waiting")
    expect(tab.page.get_by_role("option", selected=True)).to_contain_text("A-4")
    keyboard.down("a")
    tab.sees("1 waiting")
    keyboard.down("a")  # The key is being held down, and repeats.
    keyboard.up("a")
    keyboard.press("Control+d")
    tab.is_sound()
    assert [each["order_id"] for each in client.get("/review-queue").json()["decisions"]] == ["A-1"]
    keyboard.press("a")
    tab.sees("The queue is clear")

    assert [outcome(client, name)["override"] for name in ("A-1", MARKUP, "A-4")] == [
        "approve",
        "decline",
        "approve",
    ]
    assert outcome(client, MARKUP)["history"][0]["note"] == "a dead card"


def test_an_override_can_be_corrected(tab, client):
    decision = shop.score(client, "A-1", 35000)
    shop.report(client, {"order_id": "A-1", "override": "decline"})
    tab.sign_in(client, f"decisions/{decision['decision_id']}")
    tab.press("Approve")
    tab.confirm("Approve")
    tab.sees("Since then: approved by a reviewer.")
    assert outcome(client, "A-1")["override"] == "approve"
