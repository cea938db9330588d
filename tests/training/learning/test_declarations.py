import pytest

from app.core.features import Feature
from app.errors import InvalidInput
from app.training.learning import Recipe
from app.training.learning.declarations import Wishes, shape_name

FEATURES = [
    Feature("amount", "number", low=1),
    Feature("items", "number", low=0),
    Feature("balance", "number", low=-3.5),
    Feature("price/kg (EUR)", "number", low=1),
    Feature("country", "category"),
]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("log(amount)", "log(amount)"),
        ("log(items)", "log(items + 1)"),
        ("log(balance + 4)", "log(balance + 4)"),
        ("amount^2", "amount^2"),
        ("balance>-1.5", "balance > -1.5"),
        (" amount / items ", "amount / items"),
        ("amount-balance", "amount - balance"),
        ("log(amount)*country", "log(amount) × country"),
        ("amount/items × country", "amount / items × country"),
        ("price/kg (EUR)/items", "price/kg (EUR) / items"),
    ],
)
def test_terms_are_read(text, name):
    (shape,) = Wishes.of(Recipe("fraud", declare=(text, text)), FEATURES).declared
    assert shape_name(shape) == name


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"declare": ("amout*items",)}, "did you mean amount"),
        ({"declare": ("amount^3",)}, "cannot read"),
        ({"declare": ("amount>nan",)}, "nan is not a column"),
        ({"declare": ("log(country)",)}, "country is a category"),
        ({"declare": ("log(balance)",)}, r"write log\(balance\+4\)"),
        ({"declare": ("amount*amount",)}, r"write amount\^2"),
        ({"declare": ("amount/items",), "forbid": ("items*amount",)}, "also forbidden"),
        ({"declare": ("amount*country",), "rising": ("amount",)}, "undo the pin on amount"),
        ({"rising": ("amount",), "falling": ("amount",)}, "both rising and falling"),
        ({"rising": ("country",)}, "country is a category"),
    ],
)
def test_a_bad_wish_is_refused_with_its_cause(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Wishes.of(Recipe("fraud", **options), FEATURES)
