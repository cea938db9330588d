"""Parses a request's JSON. A tensor of plain numbers goes straight into an array.

Making a Python object of each number would take longer than all the scoring.
"""

from codecs import BOM_UTF8
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import orjson
import simdjson
from pydantic_core import from_json

from app.api.v2.tensors import MOST_TENSORS
from app.core.card_numbers import SHORTEST
from app.core.columns import Floats
from app.errors import Malformed, TooLarge

# An empty list takes thirty times the room of its text.
MOST_LISTS = 4_000_000
# In a shorter text there are too few numbers to repay the set-up.
_SHORTEST_TEXT = 16_000
# simdjson counts an array's elements only up to 2**24 - 1, and would write the rest past the end of its
# list. Each takes two bytes or more, so a shorter text cannot hold that many.
_TOO_LONG = 2 * (2**24 - 1)
# A number this large may be an identifier or a card number, whose digits must stay as they were sent.
_LARGE = 10.0 ** (SHORTEST - 1)

_REQUEST_FIELDS = ("id", "parameters", "inputs", "outputs")
_INPUT_FIELDS = ("name", "shape", "datatype", "parameters", "data")


def parsed(text: bytes) -> object:
    text = text.removeprefix(BOM_UTF8)
    if len(text) > MOST_LISTS and _count(text, "[") + _count(text, "{") > MOST_LISTS:
        raise TooLarge(
            f"A request holds at most {MOST_LISTS:,} lists and objects: send each tensor's data flat."
        )
    if _SHORTEST_TEXT <= len(text) < _TOO_LONG:
        with suppress(ValueError, orjson.JSONEncodeError):
            document = simdjson.Parser().parse(text)
            request = _fields(document, _REQUEST_FIELDS)
            return request if _has_every_list(request, text) else _plain(document)
    try:
        return from_json(text)  # It also reads NaN and 1e999, which are then refused by name.
    except ValueError as error:
        raise Malformed(f"The body is not valid JSON: {error}.") from None


def _fields(node: object, names: tuple[str, ...]) -> object:
    # Of two fields with one name, simdjson would look up the first, where other parsers keep the last.
    if not isinstance(node, simdjson.Object) or len(set(node)) < len(node):
        return _plain(node)
    return {name: _field(name, node[name]) for name in names if name in node}


def _field(name: str, node: object) -> object:
    if name == "inputs" and isinstance(node, simdjson.Array):
        return [_fields(tensor, _INPUT_FIELDS) for tensor in islice(node, MOST_TENSORS + 1)]
    numbers = _numbers(node) if name == "data" and isinstance(node, simdjson.Array) else None
    return _plain(node) if numbers is None else numbers


def _numbers(data: Any) -> Floats | None:
    """None unless `data` holds numbers, or equal rows of numbers."""
    if not data or isinstance(data[0], str | bool):
        return None
    with suppress(TypeError):  # Something is no number, or no row.
        numbers = np.frombuffer(data.as_buffer(of_type="d"))
        if np.abs(numbers).max(initial=0) < _LARGE:
            if len(numbers) == len(data):
                return numbers
            if set(map(len, data)) == {len(numbers) / len(data)}:
                return numbers.reshape(len(data), -1)
    return None


def _has_every_list(request: object, text: bytes) -> bool:
    """An array of numbers swallows a stray list among them, which must be there to be refused."""
    if b"\\" in text and rb"\u005" in text:  # An escaped bracket would upset the count.
        return False
    return _count(orjson.dumps(request, default=_empty_rows), "[") == _count(text, "[")


def _count(text: bytes, mark: str) -> int:
    """Ten times as quick as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(mark)))


def _empty_rows(numbers: Floats) -> list[list[float]]:
    return [[]] * len(numbers) if numbers.ndim == 2 else []


def _plain(node: object) -> object:
    if isinstance(node, simdjson.Object):
        return node.as_dict()
    return node.as_list() if isinstance(node, simdjson.Array) else node
