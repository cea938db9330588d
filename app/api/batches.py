"""Cuts a batch into each item's JSON, unparsed: parsing all at once would hold up checkout."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec

from app.api.bodies import MEBIBYTE
from app.errors import FieldFault, InvalidInput, Malformed, TooLarge
from app.services.batches import MOST_ITEMS

# A list of tiny items takes thirty times the room of its text, so in a larger body they are counted first.
_COUNTED_ABOVE = 4 * MEBIBYTE
# Python writes NaN, and JavaScript half an emoji, though neither is JSON. Each mask is as long as its word.
_MASKS = {b"NaN": b"0.0", b"Infinity": b"0.000000", rb"\ud": rb"\u0", rb"\uD": rb"\u0"}


class _Batch(msgspec.Struct, forbid_unknown_fields=True):
    items: list[msgspec.Raw]


class _Uncut(msgspec.Struct, forbid_unknown_fields=True):
    items: msgspec.Raw


def items_of(body: bytes) -> Sequence[Any]:
    try:
        try:
            return _cut(body)
        except msgspec.DecodeError:
            return _cut_leniently(body)
    except msgspec.ValidationError:
        raise InvalidInput.of(FieldFault("items", 'The body should be {"items": [request, ...]}')) from None
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise Malformed(f"The body is not valid JSON: {cause}.") from None
    except RecursionError:
        raise Malformed("The body is nested too deeply.") from None


def _cut(body: bytes | bytearray) -> list[msgspec.Raw]:
    if len(body) <= _COUNTED_ABOVE or not _has_too_many(body):
        items = msgspec.json.decode(body, type=_Batch).items
        if len(items) <= MOST_ITEMS:
            return items
    raise TooLarge(f"A batch holds at most {MOST_ITEMS:,} items.")


def _cut_leniently(body: bytes) -> list[msgspec.Raw]:
    """Lets the masked words through, so that only their own items are refused."""
    masked = bytearray(body)
    for word, mask in _MASKS.items():
        masked = masked.replace(word, mask)
    items = _cut(masked)
    masked[:] = body  # The items are views of this buffer.
    return items


def _has_too_many(body: bytes | bytearray) -> bool:
    first = msgspec.json.decode(msgspec.json.decode(body, type=_Uncut).items, type=_first_items())
    return msgspec.structs.astuple(first)[MOST_ITEMS] is not None


@cache
def _first_items() -> type[msgspec.Struct]:
    """An array of which one item more than the limit is kept, and the rest are skipped."""
    places = [(f"item_{place}", msgspec.Raw, None) for place in range(MOST_ITEMS + 1)]
    return msgspec.defstruct("FirstItems", places, array_like=True)
