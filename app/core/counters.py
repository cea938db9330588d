"""Counters: features that count a customer's, card's or device's earlier orders."""

from dataclasses import dataclass

from app.core.stored import stored


@stored("counter")
@dataclass(frozen=True)
class Counter:
    """Earlier orders that share the identifier `by`, or the distinct values of `distinct` among them."""

    name: str
    by: str
    window_seconds: int
    distinct: str | None = None
