import numpy as np
import polars as pl
import pytest

from app.storage.model_files import encode
from app.training.preview import preview
from tests.training.runs import fit, flagged, names, orders, save

ROWS = np.arange(600)
SHUFFLED = np.random.default_rng(1).permutation(ROWS)
CARDS = ["4111111111111111", "5555555555554444", "4012888888881881"]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("OrderID", 10_000 + 7 * SHUFFLED, "identifier"),
        ("order_number", ROWS // 3, "identifier"),
        ("x", SHUFFLED, "identifier"),
        ("ordernumber", 13 * SHUFFLED, "identifier"),
        ("Order", [f"#{row // 2}" for row in ROWS], "identifier"),
        ("Bestellnummer", np.cumsum(1 + SHUFFLED % 7), "identifier"),
        ("beleg", 400_000_000 + 991 * SHUFFLED, "identifier"),
        ("done", 1_767_000_000.5 + 3_000 * (SHUFFLED // 2), "identifier"),
        ("sent", 20_260_301 + ROWS % 28, "identifier"),
        ("ShipDate", 46_000 + SHUFFLED / 7, "identifier"),
        ("Note #", [f"DN-{row % 400}" for row in ROWS], "identifier"),
        ("slot", [f"at {row % 500}" for row in ROWS], "identifier"),
        ("name", [f"Person {row % 40}" for row in ROWS], "identifier"),
        ("tel", [f"+49 171 {5_550_000 + row % 40}" for row in ROWS], "identifier"),
        ("origin", [f"192.0.2.{row % 40}" for row in ROWS], "identifier"),
        ("ticket", [f"A-{row}" for row in ROWS], "identifier"),
        ("contact", [f"p{row % 40}@example.com" for row in ROWS], "identifier"),
        ("customer_id", [f"c-{row % 40}" for row in ROWS], "identifier"),
        ("note", [f"please leave parcel {row % 400} by the door" for row in ROWS], "free text"),
        ("currency", ["INR"] * 600, "constant"),
        ("coupon", [None] * 600, "constant"),
    ],
)
def test_columns_that_describe_no_order_are_passed_over(tmp_path, name, values, kind):
    model = fit(tmp_path, orders().with_columns(pl.Series(name, values)))
    assert names(model) == ["amount", "new_account"]
    assert flagged(model, kind) == [name]
    assert name in model.passed_over


def test_wide_categories_and_counts_stay(tmp_path):
    table = orders().with_columns(
        salesperson=pl.Series([f"v{row % 350}" for row in ROWS]),
        product_id=SHUFFLED % 50,
        number_of_cards=ROWS % 4,
        distance_km=SHUFFLED,
        sku=1_000 + SHUFFLED % 9,
        income=50 * ROWS,
        version=pl.Series([f"4.2.0.{row % 5}" for row in ROWS]),
    )
    kinds = {feature.name: feature.kind for feature in fit(tmp_path, table).features}
    assert list(kinds.values())[2:] == [
        "category",
        "category",
        "number",
        "number",
        "category",
        "number",
        "category",
    ]


def test_the_digits_of_a_fraction_are_no_card_number(tmp_path):
    rates = pl.Series([f"0.{CARDS[0]}", "standard", "reduced"] * 200)
    assert not flagged(fit(tmp_path, orders().with_columns(rate=rates)), "card numbers")


def test_an_identifier_can_be_kept(tmp_path):
    table = orders().with_columns(customer_id=pl.Series([f"c-{row % 40}" for row in ROWS]))
    assert "customer_id" in names(fit(tmp_path, table, keep="customer_id"))


@pytest.mark.parametrize(
    ("values", "file"),
    [
        (CARDS * 200, "t.csv"),
        ([int(card) for card in CARDS] * 200, "t.parquet"),
        ([float(card) for card in CARDS] * 200, "t.parquet"),
        (["upi", "cash"] * 299 + [CARDS[0], "visa 4111 1111 1111 1111 123"], "t.csv"),
    ],
)
def test_card_numbers_are_never_stored_even_if_overruled(tmp_path, values, file):
    table = orders().with_columns(paid_with=pl.Series(values))
    model = fit(tmp_path, table, name=file, keep="paid_with")
    assert flagged(model, "card numbers") == ["paid_with"]
    assert all(feature.high is None or feature.high < 1e13 for feature in model.features)
    for shown in (encode(model), repr(preview([save(table, tmp_path / file)])).encode()):
        assert b"4111111111" not in shown
        assert b"4111 1111" not in shown
