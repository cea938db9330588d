"""Columns that name a row or a person instead of describing an order."""

import re

import numpy as np

from app.core.card_numbers import is_card_number
from app.core.columns import Coded, Column, Floats
from app.training.findings import Finding
from app.training.screening import names

OVERRULE = "Not learned from. To overrule this, name it in --keep."

_CONTACTS = {
    "e-mail addresses": re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+"),
    "telephone numbers": re.compile(r"\+\d[\d ()-]{8,}|\(\d{3}\) ?\d{3}-\d{4}"),
    "IP addresses": re.compile(r"(?:\d{1,3}\.){3}\d{1,3}"),
}
# The digits after a decimal point are no card's.
_LONG_DIGITS = re.compile(r"(?<!\d)(?<!\d\.)\d(?:[ -]?\d){13,18}(?!\d)")
# A pattern is looked for in this many of a column's values.
_INSPECTED = 500
_WORDS_IN_PROSE = 5
# With fewer values than this, an honest column may look like an identifier by chance.
_ENOUGH_VALUES = 100
# The years 2001 to 2039, in each way of writing a time as a number.
_UNIX_SECONDS, _UNIX_MILLISECONDS = (1e9, 2.2e9), (1e12, 2.2e12)
_YEAR_MONTH_DAY, _EXCEL_DAYS = (20_010_101, 20_391_231), (36_892, 51_135)


def without_card_numbers(text: str) -> str:
    return _LONG_DIGITS.sub(_unless_card, text)


def _unless_card(match: re.Match[str]) -> str:
    # An expiry date or a security code may follow the number, so its beginnings are tried too.
    digits = re.sub(r"\D", "", match[0])
    return "" if any(is_card_number(digits[:length]) for length in (14, 15, 16, 19)) else match[0]


def blank_card_numbers(column: Coded) -> tuple[Coded, int]:
    """The column with every cell that holds a card number made missing, and how many there were."""
    if not _LONG_DIGITS.search("\n".join(column.labels)):
        return column, 0
    safe = np.array([without_card_numbers(label) == label for label in column.labels])
    codes = column.spread(np.where(safe, np.cumsum(safe) - 1, -1), -1)
    labels = tuple(label for label, is_safe in zip(column.labels, safe, strict=True) if is_safe)
    return Coded(codes, labels), int((codes < 0).sum() - (column.codes < 0).sum())


def card_numbers(name: str, column: Column) -> Finding | None:
    """One in ten long numbers passes for a card's by chance, so most of a column must."""
    if isinstance(column, Coded):
        texts = column.labels[:_INSPECTED]
    else:
        texts = tuple(f"{value:.0f}" for value in column[~np.isnan(column)][:_INSPECTED])
    if 2 * sum(map(is_card_number, texts)) <= len(texts):
        return None
    done = "Not learned from and not stored. This cannot be overruled: send a fingerprint instead."
    return Finding("card numbers", f"{name} holds payment card numbers.", done, (name,))


def identifier(name: str, column: Column, is_alone: bool) -> Finding | None:
    noticed = _of_text(name, column) if isinstance(column, Coded) else _of_numbers(name, column, is_alone)
    if noticed is None:
        return None
    kind = "free text" if isinstance(column, Coded) and _is_prose(column) else "identifier"
    return Finding(kind, noticed, OVERRULE, (name,))


def _of_text(name: str, column: Coded) -> str | None:
    inspected = column.labels[:_INSPECTED]
    for contacts, pattern in _CONTACTS.items():
        # A few dotted quads are more likely versions.
        least = 20 if contacts == "IP addresses" else 0
        if sum(bool(pattern.fullmatch(label)) for label in inspected) > max(least, len(inspected) / 2):
            return f"{name} holds {contacts}, which identify people."
    counts = np.bincount(column.codes[column.codes >= 0])
    distinct, filled = len(column.labels), int(counts.sum())
    if _is_prose(column):
        return f"{name} is free text, which hardly repeats from one row to the next."
    if filled >= 10 and distinct > 0.95 * filled:
        return f"{name} is different in nearly every row, so it says nothing of a new order."
    # Good and Turing: the share of values seen once is the chance that the next is new.
    if filled >= _ENOUGH_VALUES and (counts == 1).sum() > 0.6 * filled:
        return f"{name} seldom repeats, so most new orders would bring a value never seen."
    return _by_name(name, distinct, filled)


def _is_prose(column: Coded) -> bool:
    inspected = column.labels[:_INSPECTED]
    wordy = sum(len(label.split()) for label in inspected) >= _WORDS_IN_PROSE * len(inspected)
    return wordy and len(column.labels) > max(0.5 * int((column.codes >= 0).sum()), 5)


def _of_numbers(name: str, column: Floats, is_alone: bool) -> str | None:
    values = column[~np.isnan(column)]
    may_be_a_code = len(values) >= 20 and not (is_alone or names.is_measure(name))
    if may_be_a_code and _are_times(name, values):
        return f"{name} seems to hold times, written as numbers. A model reads a time only through --time."
    if not len(values) or (values % 1).any():
        return None
    distinct = len(np.unique(values))
    if may_be_a_code and distinct == len(values) and not names.is_duration(name) and _are_serial(values):
        return f"{name} numbers the rows, so it says nothing of a new order."
    return _by_name(name, distinct, len(values))


def _are_times(name: str, values: Floats) -> bool:
    """Excel's days are small enough to be a quantity, so they need a name that agrees."""
    spans = [_UNIX_SECONDS, _UNIX_MILLISECONDS, _YEAR_MONTH_DAY, *[_EXCEL_DAYS] * names.is_date(name)]
    return any(earliest <= values.min() and values.max() <= latest for earliest, latest in spans)


def _are_serial(values: Floats) -> bool:
    """Distinct whole numbers that make a full run, rise or fall with gaps, or are all equally long."""
    if np.ptp(values) < 1.05 * len(values):
        return True
    if len(values) < _ENOUGH_VALUES:
        return False
    steps = np.diff(values)
    # Even steps are a grid that someone laid out, as in a table of rates.
    with_gaps = np.ptp(np.sign(steps)) == 0 and np.ptp(steps) > 0 and np.ptp(values) < 100 * len(values)
    return bool(with_gaps or (values.min() >= 1e7 and np.ptp(np.floor(np.log10(values))) == 0))


def _by_name(name: str, distinct: int, filled: int) -> str | None:
    if distinct <= 2:
        return None
    if names.is_personal(name) and distinct > min(10, filled / 2):
        return f"{name} identifies a person, card or device."
    if names.is_key(name) or names.is_serial(name):
        # Products and sellers have numbers too, but theirs come back often enough to learn from.
        repeats_too_seldom = distinct > (0.1 if names.is_of_an_order(name) else 0.5) * filled
        return f"{name} is an identifier, so it says nothing of a new order." if repeats_too_seldom else None
    return None
