from playwright.sync_api import expect


def answer(tab):
    return tab.page.locator(".verdict > strong")


def test_the_score_and_its_reasons_follow_the_form_and_nothing_is_recorded(tab, client):
    tab.sign_in(client, "try")
    tab.field("amount").fill("35000")
    tab.field("new_account").select_option("Yes")
    tab.field("country").select_option("(missing)")
    expect(answer(tab)).to_have_text("78.5%")
    expect(tab.page.locator(".verdict .badge")).to_have_text("Review")
    expect(tab.page.locator(".waterfall tbody .numeric")).to_have_text(
        ["40.3%", "×2.48", "×2.18", "×1", "78.5%"]
    )
    tab.is_sound()

    tab.field("amount, slider").press("Home")
    expect(tab.field("amount")).to_have_value("5000")
    expect(tab.page.locator(".verdict .badge")).to_have_text("Approve")
    tab.field("amount").fill("")
    tab.sees("Fill in “amount”")
    assert client.get("/decisions").json()["decisions"] == []


def test_the_delivery_range_follows_the_form(tab, client):
    tab.sign_in(client, "try/delivery")
    tab.field("distance_km").fill("450")
    tab.field("weight_kg").fill("6")
    expect(answer(tab)).to_have_text("6.63 days")
    sent = client.post("/try/delivery", json={"features": {"distance_km": 450, "weight_kg": 6}}).json()
    expect(tab.page.locator(".bars .numeric")).to_have_text(
        [f"{days:.3g} days" for days in sent["percentiles"].values()]
    )
    tab.field("distance_km").fill("5000")
    tab.sees("distance_km lies outside the range seen in training")
    tab.is_sound()
    assert client.get("/decisions").json()["decisions"] == []


def test_a_message_is_routed(tab, client):
    text = "My parcel has not arrived"
    tab.sign_in(client, "try/support")
    tab.field("Text").fill(text)
    expect(answer(tab)).to_have_text(client.post("/route/support", json={"text": text}).json()["label"])
    expect(tab.panel("Why")).to_contain_text("parcel")
    tab.is_sound()
