import re

from playwright.sync_api import expect

from tests.console import shop
from tests.console.tabs import MARKUP


def save(tab, version):
    tab.press("Save policy")
    tab.confirm("Save")
    tab.sees(f"Version {version} is in force.")
    expect(tab.cells("In force", tab.panel("History")).first).to_have_text(str(version))


def test_move_a_threshold_see_the_backtest_save_and_restore(tab, client):
    shop.score(client, "A-1", 10000)  # 0.31
    shop.score(client, "A-2", 35000)  # 0.78
    shop.report(client, {"order_id": "A-1", "fraud": True}, {"order_id": "A-2", "fraud": True})
    tab.sign_in(client.as_role("ops"), "policy")
    expect(tab.button("Save policy")).to_be_disabled()
    tab.field("Review from (%), slider").fill("29")
    expect(tab.cells("Fraud missed")).to_have_text(["Fraud missed", "1", "0", "−1"])
    assert client.get("/policy").json()["review_at"] == 0.5
    tab.is_sound()

    tab.field("Decline from (%)").fill("10")
    tab.sees("cannot lie below")
    expect(tab.button("Save policy")).to_be_disabled()
    tab.field("Decline from (%)").fill("")
    save(tab, 2)
    assert client.get("/policy").json()["review_at"] == 0.29

    tab.press("Restore")
    tab.confirm("Restore")
    tab.sees("Version 3 is in force.")
    assert client.get("/policy").json()["review_at"] == 0.5


def test_costs_and_lists_are_saved(tab, client):
    client.put("/policy", json={"allow": {"customer_id": ["c-1", "c-2"]}}).raise_for_status()
    tab.sign_in(client, "policy")
    tab.field("Decide by").select_option("Expected cost")
    expect(tab.button("Save policy")).to_be_disabled()
    for label, value in {"Margin (%)": "20", "Chargeback fee": "1500", "Cost of a review": "80"}.items():
        tab.field(label).fill(value)
    tab.field("An order's value is").select_option("amount")
    tab.cells("c-2").get_by_role("button", name="Remove").click()
    tab.field("Value").fill(MARKUP)
    tab.press("Add")
    tab.sees(MARKUP)
    tab.is_sound()
    save(tab, 3)
    policy = client.get("/policy").json()
    assert policy["costs"] == {
        "margin": 0.2,
        "chargeback_fee": 1500,
        "review_cost": 80,
        "lost_customer_cost": 0,
    }
    assert (policy["allow"], policy["block"]) == ({"customer_id": ["c-1"]}, {"customer_id": [MARKUP]})


def test_a_policy_that_someone_else_changed_meanwhile_is_not_overwritten(tab, client):
    tab.sign_in(client, "policy")
    tab.field("Review from (%)").fill("20")
    client.put("/policy", json={"review_at": 0.7}).raise_for_status()
    tab.press("Save policy")
    tab.confirm("Save")
    expect(tab.page.locator(".toasts .bad")).to_be_visible()
    tab.was_refused(409)
    assert client.get("/policy").json()["review_at"] == 0.7


def test_unsaved_edits_are_not_left_without_a_question(tab, client):
    tab.sign_in(client, "policy")
    tab.field("Review from (%)").fill("20")
    tab.follow("Models")
    tab.confirm("Cancel")
    expect(tab.page).to_have_url(re.compile("#/policy$"))
    expect(tab.field("Review from (%)")).to_have_value("20")
    tab.follow("Models")
    tab.confirm("Leave")
    expect(tab.page).to_have_title("Models · Plainscore")
    tab.follow("Policy")
    tab.field("Review from (%)").fill("20")
    with tab.page.expect_event("dialog") as asked:
        tab.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
