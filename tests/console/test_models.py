import math
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from app.core.axes import Knots, Levels
from app.core.sources import Plain
from app.core.terms import Cross, Curve
from tests import handmade
from tests.console import shop
from tests.console.tabs import MARKUP
from tests.servers import in_thread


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


def test_a_long_tail_gets_a_log_axis_and_a_cross_is_a_table_of_its_effects(tab, make_settings):
    plain = handmade.fraud_model()
    amount = replace(plain.features[0], low=0.0, high=1e5, edges=(10.0, 100.0, 190.0), shares=(0.25,) * 4)
    knots = Knots(Plain("amount"), (0.0, 200.0, 1e5))
    odds = [[1, 1, 1, 1], [1, 1, 0.5, 2], [1, 1, 3, 4], [1, 1, 5, 6]]
    terms = (
        Curve(knots, np.array([0.0, -1.0, 1.0, 2.0])),
        Cross(knots, Levels.one_each("country", ("DE", "NA")), np.log(odds)),
    )
    with in_thread(
        make_settings(replace(plain, features=(amount, plain.features[2]), terms=terms))
    ) as client:
        tab.sign_in(client, "models")
        for point in tab.plotted("amount")["Version 1"]:
            assert point["y"] == pytest.approx(np.interp(10 * math.sinh(point["x"]), knots.knots, [-1, 1, 2]))
        rows = tab.page.locator(".shaded tr")
        expect(rows).to_have_count(4)
        assert [text.split() for text in rows.all_inner_texts()] == [
            ["DE", "25%", "NA", "25%", "missing", "50%"],
            ["0", "50%", "×0.5", "×2", "×1"],
            ["200", "38%", "×3", "×4", "×1"],
            ["100,000", "12%", "×5", "×6", "×1"],
        ]
        tab.is_sound()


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
    expect(tab.panel("Versions").get_by_role("row").filter(has_text="Active")).to_contain_text("Version 1")
    expect(tab.button("Roll back")).to_have_count(0)
    assert active_version(client) == 1
