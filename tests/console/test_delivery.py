import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.console import shop
from tests.console.tabs import MARKUP


def test_promised_against_achieved_and_the_overdue_parcel(tab, client):
    ordered = datetime.now(UTC) - timedelta(days=20)
    for order_id, days in {"A-1": 2, "A-2": 3, "A-3": 4, "A-4": 18, MARKUP: None}.items():
        order = {
            "order_id": order_id,
            "ordered_at": ordered.isoformat(),
            "features": {"distance_km": 450, "weight_kg": 6},
        }
        client.post("/predict/delivery", json=order).raise_for_status()
        delivered = days and (ordered + timedelta(days)).isoformat()
        shop.report(
            client, {"order_id": order_id, "shipped_at": ordered.isoformat(), "delivered_at": delivered}
        )
    tab.sign_in(client, "delivery")
    expect(tab.figure("Promises kept")).to_have_text("60%")
    expect(tab.figure("Overdue now")).to_have_text("1")
    weekly = tab.plotted("Share of promises kept")
    assert [[round(share, 6) for share in weekly[name] if share] for name in ("Kept", "Promised")] == [
        [0.6],
        [0.9],
    ]
    tab.is_sound()

    tab.follow(MARKUP)
    tab.sees("6.63 days")
    tab.sees("On its way")
    expect(tab.panel("Also on this order")).to_contain_text(re.compile(r"Shipped at: \d+ \w+ \d{4}"))
    tab.is_sound()
    tab.follow("Overview")
    expect(tab.figure("Promises kept")).to_have_text("60%")
