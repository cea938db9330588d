import polars as pl
import pytest

from app.core.terms import Cross
from app.settings import SHIPPED_MODELS
from app.storage import model_files
from app.synthetic import orders, parcels, shop
from tests.handmade import fraud_model
from tests.servers import in_thread, plainscore


@pytest.mark.parametrize("name", shop.DEMO_OPTIONS)
def test_the_seed_alone_decides_the_rows(name):
    first, again, other = (b"".join(shop.csv_pieces(name, 200, seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_table_drawn_in_pieces_is_in_order_of_time_with_unique_ids(monkeypatch):
    monkeypatch.setattr(shop, "_ROWS_AT_ONCE", 100)
    rows = pl.read_csv(b"".join(shop.csv_pieces("fraud", 250, 0)))
    assert rows["order_id"].n_unique() == rows.height == 250
    assert rows["ordered_at"].is_sorted()


@pytest.mark.parametrize(("name", "table"), [("fraud", orders), ("delivery", parcels)])
def test_the_shipped_models_have_the_generators_features_and_crosses(name, table):
    model = model_files.load(SHIPPED_MODELS / f"{name}.joblib")
    assert model.provenance.demo
    assert {f.name: f.required for f in model.features} == {
        column: column in table.REQUIRED for column in (*table.REQUIRED, *table.OPTIONAL)
    }
    assert any(isinstance(term, Cross) for term in model.terms)


def test_the_shipped_models_answer_short_requests_sensibly(make_settings):
    with in_thread(make_settings(models_dir=SHIPPED_MODELS)) as client:
        risky, known, small = (
            client.post("/score/fraud", json={"features": {"amount": amount, "new_account": new}}).json()
            for amount, new in [(35_000, True), (35_000, False), (2_000, True)]
        )
        parcel = client.post(
            "/predict/delivery", json={"features": {"distance_km": 450, "weight_kg": 6}}
        ).json()
    assert risky["probability"] > 3 * max(known["probability"], small["probability"])
    assert 4 < parcel["estimate"] < parcel["percentiles"]["p95"] < 12
    assert risky["warnings"] == parcel["warnings"] == []


def test_rebuilding_never_overwrites_a_model_of_the_users(tmp_path):
    model_files.save(fraud_model(), tmp_path / "fraud.joblib")
    run = plainscore("synthetic", "models", tmp_path)
    assert run.returncode == 1
    assert not model_files.load(tmp_path / "fraud.joblib").provenance.demo


def test_a_demo_model_is_trained_and_marked():
    model = shop.demo_model("delivery", 500, 0, shop.DEMO_OPTIONS["delivery"])
    assert (model.provenance.demo, model.provenance.rows) == (True, 500)
