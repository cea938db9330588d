import numpy as np
import pytest

from app.core import counters
from app.core.clock import SECOND
from app.core.counters import Counter

ORDERS = Counter("orders", "device", 10)
CARDS = Counter("cards", "device", 10, "card")


def counts(counter, seconds, keys, counted):
    return counter.counts(np.array(seconds) * SECOND, np.array(keys), np.array(counted)).tolist()


def test_an_order_exactly_one_window_old_has_left_it():
    assert counts(ORDERS, [0, 9, 10, 19, 19], [0] * 5, [-1] * 5) == [0, 1, 1, 1, 2]


def test_an_order_sent_twice_is_one_order_but_two_cards():
    assert counts(ORDERS, [0, 1, 2], [0, 0, 0], [7, 7, 8]) == [0, 0, 1]
    assert counts(CARDS, [0, 1, 2, 3], [0, 0, 0, 0], [1, 2, -1, 1]) == [0, 1, 2, 2]


def test_rows_without_the_identifier_have_no_count():
    assert np.isnan(counts(CARDS, [0, 1], [-1, -1], [1, 2])).all()


@pytest.mark.parametrize("counter", [ORDERS, CARDS])
@pytest.mark.parametrize("most", [3, 1000])
def test_the_many_row_form_equals_serving_one_row_at_a_time(counter, most, monkeypatch):
    monkeypatch.setattr(counters, "MOST_ATTEMPTS", most)
    rng = np.random.default_rng(most)
    times = rng.integers(0, 100, 600) * SECOND
    keys, counted = rng.integers(-1, 5, 600), rng.integers(-1, 12, 600)
    texts = [None if code < 0 else str(code) for code in counted]
    served, expected = [], np.full(600, np.nan)
    for row in np.argsort(times, kind="stable"):
        after, until = counter.span(times[row])
        earlier = [texts[old] for old in served if keys[old] == keys[row] and after < times[old] <= until]
        if keys[row] >= 0:
            expected[row] = counter.count(earlier[-most:], texts[row])
        served.append(row)
    np.testing.assert_array_equal(counter.counts(times, keys, counted), expected)
