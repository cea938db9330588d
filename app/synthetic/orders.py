"""Orders, about one in twenty of them fraud. Amounts are in rupees."""

import numpy as np
import polars as pl

from app.core.links import answers
from app.synthetic.draws import Choice, Period, with_blanks

# Share, usual price of one item, log-odds of fraud.
_CATEGORIES = {
    "clothing": (0.30, 1_600, -0.3),
    "home": (0.20, 3_200, -0.4),
    "beauty": (0.14, 900, -0.2),
    "electronics": (0.18, 14_000, 0.4),
    "books": (0.08, 500, -0.9),
    "jewellery": (0.05, 18_000, 0.5),
    "gift_cards": (0.05, 3_000, 1.0),
}
# Share, log-odds of fraud.
_PAYMENTS = {
    "card": (0.45, 0.3),
    "upi": (0.30, -0.4),
    "wallet": (0.12, 0.1),
    "cash_on_delivery": (0.13, -0.8),
}
_MAILBOXES = {"webmail": (0.74, 0.0), "company": (0.22, -0.6), "disposable": (0.04, 1.6)}
_DEVICES = {"app": (0.5, -0.2), "mobile_web": (0.3, 0.0), "desktop": (0.2, 0.3)}

REQUIRED = ("amount", "new_account")
OPTIONAL = (
    "items",
    "category",
    "payment_method",
    "email_kind",
    "device_kind",
    "address_matches",
    "express_shipping",
    "failed_payments",
    "ip_distance_km",
    "checkout_seconds",
)


def orders(count: int, seed: int, period: Period | None = None) -> pl.DataFrame:
    rng, period = np.random.default_rng([seed, 1]), period or Period()
    category, payment, mailbox, device = (
        Choice.draw(rng, count, levels) for levels in (_CATEGORIES, _PAYMENTS, _MAILBOXES, _DEVICES)
    )
    ordered_at = period.moments(rng, count)
    usual_price, category_risk = category.figures
    items = rng.geometric(0.6, count)
    amount = np.clip(usual_price * items**0.8 * rng.lognormal(0, 0.7, count), 50, 500_000).round()
    new_account, matches, express = (rng.random(count) < share for share in (0.22, 0.85, 0.25))
    failed = rng.geometric(0.85, count) - 1
    distance = np.minimum(rng.lognormal(3.0, 1.8, count), 15_000).round(1)
    seconds = np.clip(rng.lognormal(4.7, 0.8, count), 5, 3_600).round()

    size = np.clip(np.log(amount / 6_000), 0, 2.5)
    log_odds = (
        -5.25
        + category_risk
        + sum(choice.figures[0] for choice in (payment, mailbox, device))
        + 0.5 * size
        + 0.5 * np.log(items)
        + new_account * (0.8 + 1.5 * size)
        + ~matches * (0.5 + 2.0 * express)
        + 2.6 * np.tanh(failed / 2)
        + 1.9 * answers("logit", 2.5 * np.log((distance + 1) / 400))
        # Scripts check out in seconds.
        + 2.2 * answers("logit", (30 - seconds) / 5)
        + 0.9 * ordered_at.dt.hour().is_between(1, 5).to_numpy()
    )
    customers = rng.integers(max(1, count // 4), size=count)
    rows = pl.DataFrame(
        {
            "order_id": period.order_ids(count),
            "customer_id": "c-"
            + pl.Series(np.where(new_account, count + np.arange(count), customers)).cast(pl.String),
            "ordered_at": ordered_at,
            "amount": amount.astype(np.int64),
            "new_account": new_account,
            "items": items,
            "category": category.names,
            "payment_method": payment.names,
            "email_kind": mailbox.names,
            "device_kind": device.names,
            "address_matches": matches,
            "express_shipping": express,
            "failed_payments": failed,
            "ip_distance_km": distance,
            "checkout_seconds": seconds.astype(np.int64),
            "fraud": (rng.random(count) < answers("logit", log_odds)).astype(np.int64),
        }
    )
    return with_blanks(rng, rows, OPTIONAL)
