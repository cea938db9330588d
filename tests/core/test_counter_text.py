import pytest

from app.core.counter_text import declaration, parse_counters
from app.core.counters import Counter
from app.errors import InvalidInput


def test_declarations():
    assert parse_counters(["cards = distinct card by  customer_id in 7d", "n=orders by ip in 90m"]) == (
        Counter("cards", "customer_id", 604_800, "card"),
        Counter("n", "ip", 5_400),
    )


def test_a_counter_is_written_as_it_is_declared():
    texts = ["cards=distinct card by customer_id in 7d", "n=orders by ip in 90m"]
    assert list(map(declaration, parse_counters(texts))) == texts


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["orders by ip in 1h"], "should read like"),
        (["n=orders by ip in 0h"], "should read like"),
        (["n=orders by i'p in 1h"], "should read like"),
        (["n=distinct ip by ip in 1h"], "cannot be kept by ip"),
        (["n=orders by ip in 1h", "n=orders by ip in 2h"], "same name"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(texts, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_counters(texts)
