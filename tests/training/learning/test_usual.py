import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from app.core.axes import Levels
from app.core.sources import Plain, Relative
from app.training.learning.usual import relatives, with_labels
from tests.training.learning.fitting import examples_from, fit, predict


def against_the_usual(product, price, fraud):
    columns = with_labels(examples_from({"product": product, "price": price}, fraud), fraud=True).columns
    axis = Levels.one_each("product", columns["product"].labels)
    (source,) = relatives([Plain("price")], [axis], columns)
    return source, source.column(columns)


@pytest.mark.parametrize("seed", range(10))
def test_a_row_is_set_against_the_other_honest_rows_of_its_level(seed):
    rng = np.random.default_rng(seed)
    product, fraud = rng.integers(0, 40, 120).astype(str), rng.random(120) < 0.3
    price = rng.choice([np.nan, -1, 0, 1, 2, 2, 3, 5, 8, 13], 120) + fraud * rng.random(120)
    expected = []
    for row in range(120):
        others = price[(product == product[row]) & ~fraud & ~np.isnan(price) & (np.arange(120) != row)]
        usual = np.median(others) if len(others) else 0
        expected.append(price[row] / usual if usual > 0 else np.nan)
    np.testing.assert_allclose(against_the_usual(product, price, fraud)[1], expected)


def test_a_new_order_is_set_against_all_the_honest_rows():
    source, _ = against_the_usual(list("aaaabc"), [10, 20, 60, 900, 7, 900], [0, 0, 0, 1, 0, 1])
    assert dict(zip(source.levels, source.usual, strict=True)) == {"a": 20, "b": 7}


def test_in_a_common_level_the_value_does_not_give_the_label_away():
    price, fraud = np.tile([10.0, 10, 30, 30], 50), np.tile([0, 1], 100)
    _, relative = against_the_usual(["a"] * 200, price, fraud)
    assert relative == pytest.approx(price / 20)


def test_an_order_sent_twice_does_not_give_its_label_away():
    rng = np.random.default_rng(0)
    product, price, fraud = (
        rng.integers(0, 800, 1500).astype(str),
        rng.lognormal(4, 1, 1500),
        rng.random(1500) < 0.2,
    )
    _, relative = against_the_usual(*(np.repeat(column, 2) for column in (product, price, fraud)))
    exactly_usual = relative[::2] == 1
    assert exactly_usual[fraud].mean() == pytest.approx(exactly_usual[~fraud].mean(), abs=0.05)


def test_odd_prices_are_caught_among_rare_products():
    rng = np.random.default_rng(0)
    list_price = rng.lognormal(3, 1.5, 1000)

    def sales(rows):
        product, fraud = rng.integers(0, 1000, rows), rng.random(rows) < 0.2
        markup = np.where(fraud, rng.choice([0.5, 2.0], rows), 1) * rng.lognormal(0, 0.05, rows)
        return {"product": product.astype(str), "price": list_price[product] * markup}, fraud

    learned, (new, truth) = fit("fraud", "auto", *sales(3000)), sales(3000)
    assert roc_auc_score(truth, predict(learned, new)) > 0.98
    assert Relative in {type(axis.source) for term in learned.terms for axis in term.axes}


@pytest.mark.parametrize("shops", [3, 15, 100, 500, 3000])
def test_a_category_that_says_nothing_costs_nothing_on_new_orders(shops):
    rng = np.random.default_rng(0)

    def orders():
        values = {name: rng.lognormal(size=20_000) for name in "abc"}
        fraud = np.log(values["a"]) + rng.logistic(size=20_000) > 1
        return values | {"shop": rng.integers(0, shops, 20_000).astype(str)}, fraud

    learned, (new, truth) = fit("fraud", "auto", *orders()), orders()
    best = log_loss(truth, new["a"] / (new["a"] + np.e))
    assert log_loss(truth, predict(learned, new)) < best + 0.001
