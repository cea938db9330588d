"""What is known of a recorded order: when it was placed, and whether it was fraud."""

from typing import NamedTuple

from app.core import clock
from app.settings import Settings
from app.storage.past_orders import PastOrder


class Label(NamedTuple):
    fraud: bool | None
    # Old enough that a chargeback would have come by now.
    final: bool


def final_before(settings: Settings) -> int:
    return clock.now() - round(settings.chargeback_days * clock.DAY)


def fraud_label(order: PastOrder, ordered_at: int, final_before: int) -> Label:
    """What was reported. Silence means a good order only if it went through and could be reported on."""
    final = ordered_at <= final_before
    if order.fraud is not None:
        return Label(order.fraud, final)
    went_through = (order.override or order.decision) != "decline" and not order.cancelled
    return Label(False if final and went_through and order.order_id is not None else None, final)
