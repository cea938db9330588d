"""The orders that wait for a reviewer: each one's latest decision, if that holds it and is not settled."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.outcomes import Outcome
from app.storage.records import SUPERSEDED, WAITING, records, unindexed
from app.storage.search import Page, Place, read_page

MOST_COUNTED = 10_000

_IN_QUEUE = WAITING & ~SUPERSEDED


def oldest(connection: Connection, limit: int, after: Place | None) -> Page:
    return read_page(connection, [_IN_QUEUE], limit, after, oldest_first=True)


def length(connection: Connection) -> int:
    counted = sa.select(records.c.at).where(_IN_QUEUE).order_by(records.c.at).limit(MOST_COUNTED)
    return connection.scalar(sa.select(sa.func.count()).select_from(counted.subquery())) or 0


def settle(connection: Connection, outcomes: Sequence[Outcome]) -> None:
    """Bring these orders' held decisions in line with their outcomes. A withdrawn report puts one back."""
    for settled in (True, False):
        if order_ids := [
            outcome.order_id for outcome in outcomes if _leaves_nothing_to_decide(outcome) == settled
        ]:
            held = records.c.order_id.in_(order_ids) & (unindexed(records.c.decision) == "review")
            connection.execute(
                records.update().where(held, records.c.settled != settled).values(settled=settled)
            )


def _leaves_nothing_to_decide(outcome: Outcome) -> bool:
    reported = (outcome.override, outcome.fraud, outcome.shipped_at, outcome.delivered_at)
    return outcome.cancelled or any(value is not None for value in reported)
