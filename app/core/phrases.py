"""Names and values as a person would read them."""

from collections.abc import Iterable
from difflib import get_close_matches


def spoken(name: str) -> str:
    return name.replace("_", " ").strip()


def figure(value: object) -> str:
    """A value within a sentence: 35,000, 0.0125, true or missing."""
    if type(value) is float and -999.0 < value < 999.0:  # The usual case, in a third of the time.
        return f"{value:.6g}"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (float, int)):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
    return "missing" if value is None or value == "" else str(value)


def nearest_name(name: str, names: Iterable[str]) -> str | None:
    """The real name that `name` is most likely a slip for."""
    by_key = {real.casefold(): real for real in names}
    matches = get_close_matches(name.casefold(), by_key, n=1, cutoff=0.5)
    return by_key[matches[0]] if matches else None
