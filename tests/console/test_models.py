import pytest
from playwright.sync_api import expect

from tests.console import shop
from tests.console.tabs import MARKUP


def active_version(client):
    return client.get("/models/fraud").json()["version"]


def test_a_curve_is_drawn_over_the_training_rows(tab, client):
    tab.sign_in(client, "models")
    curve = tab.plotted("amount")
    for point in curve["Version 1"]:
        assert point["y"] == pytest.approx(0.83993e-4 * (point["x"] - 360000 / 14))
    # Half of the rows lie in each bin, so the wider bin is the lower.
    heights = [step["y"] for step in curve["Training rows"][:2]]
    assert heights == pytest.approx([0.5 / 17500, 0.5 / 37500])
    assert tab.plotted("country") == {"Version 1": [-0.5, 0.5, 0], "Training rows": [0.25, 0.25, 0.5]}
    assert tab.plotted("new_account")["Training rows"] == pytest.approx([8 / 14, 6 / 14])
    tab.follow("Support")
    tab.sees("The words that point here")
    tab.is_sound()
    assert tab.page.evaluate("Object.keys(Chart.instances).length") == 0


def test_read_compare_shadow_activate_and_roll_back_a_version(tab, client):
    shop.train(client, declare="noise*country")
    tab.sign_in(client, "models")
    tab.field("Version").select_option("Version 2")
    expect(tab.panel(shop.COLUMN).get_by_role("img")).to_be_visible()
    expect(tab.page.locator(".shaded")).to_contain_text(MARKUP)
    tab.is_sound()

    tab.follow("Report")
    expect(tab.panel("Accuracy")).to_contain_text("AUC")
    tab.follow("Compare")
    expect(tab.cells("Training rows")).to_have_text(["Training rows", "400", "14"])
    assert {"Version 1", "Version 2"} <= tab.plotted("country").keys()
    tab.is_sound()

    tab.follow("Versions")
    tab.press("Run in shadow")
    expect(tab.panel("Version 2 in shadow")).to_contain_text("No orders to test on")
    tab.is_sound()
    tab.press("Stop shadow")
    expect(tab.button("Run in shadow")).to_be_visible()

    tab.press("Activate")
    tab.confirm("Cancel")
    assert active_version(client) == 1
    tab.press("Activate")
    tab.confirm("Activate")
    tab.sees("Version 2 is active.")
    assert active_version(client) == 2
    tab.press("Roll back")
    tab.confirm("Roll back")
    tab.sees("Version 1 is active again.")
    assert active_version(client) == 1
