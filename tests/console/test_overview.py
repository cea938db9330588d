from playwright.sync_api import expect

from tests import handmade
from tests.console import shop
from tests.servers import in_thread


def test_it_counts_decisions_and_says_that_a_demo_model_answers(tab, make_settings):
    with in_thread(make_settings(handmade.fraud_model(demo=True))) as client:
        for number, amount in enumerate([6000, 7000, 8000, 35000]):
            shop.score(client, f"A-{number}", amount)
        tab.sign_in(client)
        tab.sees("active for fraud")
        expect(tab.figure("Orders scored")).to_have_text("4")
        expect(tab.figure("Held or declined")).to_have_text("25%")
        expect(tab.figure("Median latency")).to_contain_text("ms")
        plotted = tab.plotted("Fraud decisions")
        assert {name: sum(counts) for name, counts in plotted.items()} == {
            "Approved": 3,
            "Reviewed": 1,
            "Declined": 0,
        }
        tab.is_sound()


def test_it_names_a_feature_that_has_drifted(tab, client):
    in_grams = [{"features": {"distance_km": 150 + n, "weight_kg": 2000 + n}} for n in range(400)]
    client.post("/predict/delivery/batch", json={"items": in_grams}).raise_for_status()
    tab.sign_in(client)
    tab.sees("Drift in delivery")
    weight = tab.cells("weight_kg", tab.panel("Delivery drift"))
    expect(weight.first).to_contain_text("Drifted")
    expect(weight.last).to_have_text("100%")
    tab.is_sound()
