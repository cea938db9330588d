"""What a column's name suggests. A name alone decides little: it sets how much evidence is needed."""

import re


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEY = _vocabulary("id uuid guid key token fingerprint hash sku ean upc gtin mcc")
_SERIAL = _vocabulary("no number num nr ref reference code # index idx row")
_PERSONAL = _vocabulary("customer cust client user buyer account card device session browser cookie visitor")
_CONTACT = _vocabulary("email mail phone telephone mobile ip address iban pan surname contact")
_PERSONS_NAME = _PERSONAL | _vocabulary("first last full billing shipping recipient cardholder")
_HINDSIGHT = _vocabulary(
    "actual delivered arrived arrival transit elapsed took taken duration late delay delayed "
    "chargeback chargebacks dispute disputed refund refunded fraud fraudulent label target outcome "
    "verdict result confirmed investigation"
)
_FORESIGHT = _vocabulary(
    "prior previous prev past earlier history historical last avg average mean median usual "
    "expected estimated estimate promised planned quoted predicted sla"
)
_PHYSICAL = _vocabulary("distance dist km miles weight kg volume size")
_MEASURE = _PHYSICAL | _vocabulary("amount price value total quantity qty items age")
_SAMPLING = _vocabulary("sample sampling class row")
_ORDER = _vocabulary("order po transaction txn invoice tracking shipment parcel booking payment")
_DOCUMENT = _vocabulary("order invoice receipt transaction")
_GLUED = re.compile(rf"\b({'|'.join(_PERSONAL | _ORDER | _DOCUMENT)})({'|'.join(_KEY | _SERIAL)})\b")
_DATE = _vocabulary("date datetime timestamp at on")
_DURATION = _vocabulary("days day hours hour hrs minutes mins seconds secs time")


def words(name: str) -> list[str]:
    """The words of order_id, OrderID, orderno or "Order #"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()
    return re.findall(r"[^\W\d]+|#", _GLUED.sub(r"\1 \2", spaced)) or [""]


def _says(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def is_key(name: str) -> bool:
    return words(name)[-1] in _KEY


def is_serial(name: str) -> bool:
    """Ends as a number's name does, or is just "Order"."""
    *before, last = words(name)
    return last in _SERIAL or (last in _DOCUMENT and not before)


def is_of_an_order(name: str) -> bool:
    return _says(name, _ORDER | _DOCUMENT)


def is_personal(name: str) -> bool:
    """Names a person, or something that is theirs alone: customer_id, phone, last_name."""
    *before, last = words(name)
    if last in _CONTACT or (last in _PERSONAL and not before):
        return True
    if last == "name":
        return not before or not _PERSONS_NAME.isdisjoint(before)
    return (is_key(name) or is_serial(name)) and bool(before) and before[-1] in _PERSONAL | _CONTACT


def is_hindsight(name: str) -> bool:
    """Sounds like something recorded after the order: actual_hours, but not prior_chargebacks."""
    return _says(name, _HINDSIGHT) and not _says(name, _FORESIGHT | _PHYSICAL)


def is_date(name: str) -> bool:
    return _says(name, _DATE)


def is_duration(name: str) -> bool:
    return _says(name, _DURATION) and not _says(name, _FORESIGHT)


def is_measure(name: str) -> bool:
    """Sounds like a plain fact of the order, such as its amount or distance."""
    return _says(name, _MEASURE) and not (is_hindsight(name) or is_duration(name) or _says(name, _SAMPLING))
