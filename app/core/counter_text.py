"""Counters as users declare them: "cards_7d=distinct card by customer_id in 7d"."""

import re
from collections.abc import Iterable

from app.core.counters import IDENTIFIER_KIND, Counter
from app.errors import InvalidInput

_DECLARATION = re.compile(
    rf"(?P<name>\w+) ?= ?(?:orders|distinct (?P<distinct>{IDENTIFIER_KIND})) by (?P<by>{IDENTIFIER_KIND})"
    r" in (?P<length>[1-9]\d{0,5}) ?(?P<unit>[smhd])"
)
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}
_MOST_COUNTERS = 32


def parse_counters(texts: Iterable[str]) -> tuple[Counter, ...]:
    counters = tuple(map(_parse_one, texts))
    if len({counter.name for counter in counters}) < len(counters):
        raise InvalidInput("two counters have the same name")
    if len(counters) > _MOST_COUNTERS:
        raise InvalidInput(f"a model can have at most {_MOST_COUNTERS} counters")
    return counters


def declaration(counter: Counter) -> str:
    counted = "orders" if counter.distinct is None else f"distinct {counter.distinct}"
    unit = max(
        (unit for unit in _SECONDS if counter.window_seconds % _SECONDS[unit] == 0), key=_SECONDS.__getitem__
    )
    return f"{counter.name}={counted} by {counter.by} in {counter.window_seconds // _SECONDS[unit]}{unit}"


def _parse_one(text: str) -> Counter:
    match = _DECLARATION.fullmatch(" ".join(text.split()))
    if match is None:
        raise InvalidInput(
            f'the counter "{text}" should read like "cards_7d=distinct card by customer_id in 7d" or '
            '"device_1h=orders by device in 1h", with identifiers in lower case and a window in s, m, h or d'
        )
    window = int(match["length"]) * _SECONDS[match["unit"]]
    try:
        return Counter(match["name"], match["by"], window, match["distinct"])
    except ValueError as error:
        raise InvalidInput(str(error)) from None
