import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.api.v2.messages import InferenceRequest, Input, read_request
from app.api.v2.parsing import MOST_LISTS, parsed
from app.errors import InvalidInput, TooLarge

pytestmark = pytest.mark.usefixtures("as_a_long_body")


def request(data, shape):
    return json.dumps({"inputs": [{"name": "x", "datatype": "FP64", "shape": shape, "data": data}]}).encode()


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(), min_size=1, max_size=6))
def test_every_number_is_read_exactly(numbers):
    _, (tensor,) = read_request(request(numbers, [len(numbers)]), None)
    assert tensor.values(0) == numbers


def test_every_field_of_the_protocol_is_kept():
    tensor = dict.fromkeys(Input.model_fields, 1)
    document = {name: [{"a": 1}] for name in InferenceRequest.model_fields} | {"inputs": [tensor]}
    assert parsed(json.dumps(document).encode()) == document


@pytest.mark.parametrize("data", [[1, 2.5, 3, 4], [[1, 2.5], [3, 4]]])
def test_plain_numbers_come_as_an_array(data):
    _, (tensor,) = read_request(request(data, [2, 2]), None)
    assert isinstance(tensor.cells, np.ndarray)
    assert tensor.numbers().tolist() == [[1, 3], [2.5, 4]]


@pytest.mark.parametrize(
    ("data", "shape"),
    [
        ([[1, 2, 3], [4]], [2, 2]),
        ([[1, 2, 3], 4], [2, 2]),
        ([[1, 2, 3], [4, 5, 6]], [3, 2]),
        ([[1, 2], [3, 4]], [4]),
        ([[1, [2, 3]], [4, [5, 6]]], [2, 3]),
    ],
)
def test_rows_that_do_not_fit_the_shape_are_refused(data, shape):
    with pytest.raises(InvalidInput, match="does not fit its shape"):
        read_request(request(data, shape), None)


def test_an_empty_row_does_not_make_room_for_a_long_one():
    _, (tensor,) = read_request(request([1, [2, 3], []], [3]), None)
    assert (tensor.values(0), tensor.numbers()) == ([1, [2, 3], []], None)


@pytest.mark.parametrize(
    "text",
    [
        rb'{"id": "\u005b", "inputs": [{"data": [1, [2]]}]}',
        b'{"id": "a", "id": "b", "inputs": [{"name": "x", "name": "y"}]}',
        b'\xef\xbb\xbf{"id": "a"}',
        b"\xef\xbb\xbf[Infinity]",
    ],
)
def test_odd_json_is_read_as_python_reads_it(text):
    assert parsed(text) == json.loads(text)


@pytest.mark.parametrize("empty", [b"[],", b"{},"])
def test_countless_lists_are_refused_before_they_are_made(empty):
    with pytest.raises(TooLarge, match="lists and objects"):
        parsed(b"[" + empty * MOST_LISTS + b"0]")


def test_a_list_longer_than_simdjson_can_count_is_read_whole():
    count = 2**24 + 5
    assert len(parsed(b"[" + b"0," * (count - 1) + b"0]")) == count
