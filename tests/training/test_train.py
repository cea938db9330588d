import json

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from app.storage.model_files import encode
from app.synthetic.messages import messages
from app.training.preview import preview
from app.training.train import train
from app.training_options import TrainingOptions
from tests.training.runs import after, findings, fit, flagged, names, orders, parcels, run, save, weights_of


def section(model, title):
    return next(part["blocks"] for part in model.provenance.report["sections"] if part["title"] == title)


def test_features_describe_the_training_rows(tmp_path):
    rows = "items,gift,country,days\n1,yes,NA,2\n3,,DE,3\n,no,NA,5\n8,no,,4\n2,no,na,3\n"
    items, gift, country = fit(tmp_path, rows).features
    assert (items.kind, items.low, items.high, items.whole, items.missing_share) == (
        "number",
        1,
        8,
        True,
        0.2,
    )
    assert (items.edges, items.shares) == ((1, 2, 3), (0.25,) * 4)
    assert (gift.kind, gift.typical, gift.required) == ("boolean", False, False)
    assert (country.levels, country.shares, country.typical) == (("NA", "DE"), (0.75, 0.25), "NA")


@pytest.mark.parametrize(
    ("times", "calendar"),
    [
        (after(np.arange(600) / 7), ["order_hour", "order_weekday"]),
        (after(np.arange(600) // 7), ["order_weekday"]),
        (after(np.arange(600) // 7).dt.truncate("1mo"), []),
        (pl.Series(np.arange(600) * 3.5), []),
    ],
)
def test_a_time_column_gives_the_calendar_features_that_it_can(tmp_path, times, calendar):
    model = fit(tmp_path, orders().with_columns(placed=times), time="placed")
    assert names(model) == ["amount", "new_account", *calendar]
    assert "the latest" in section(model, "Accuracy")[0]["text"]


def test_counters_become_features_and_their_identifiers_do_not(tmp_path):
    table = orders().with_columns(
        placed=after(np.arange(600) / 50), device=pl.Series([f"d{i % 9}" for i in range(600)])
    )
    model = fit(tmp_path, table, time="placed", counters="recent=orders by device in 1d")
    recent = model.features[2]
    assert (recent.name, recent.origin, recent.high) == ("recent", "counter", 5)
    assert [counter.name for counter in model.counters] == ["recent"]
    assert "device" in model.passed_over


@pytest.mark.parametrize("name", ["Weight, kg", "Weight,kg"])
def test_a_column_with_a_comma_in_its_name_can_be_listed(tmp_path, name):
    table = parcels().rename({"weight_kg": name}).with_columns(x=pl.col("days") % 0.01)
    assert names(fit(tmp_path, table, ignore=f"{name},x")) == ["distance_km"]


def test_the_same_data_and_options_give_the_same_file(tmp_path):
    first, second = (encode(fit(tmp_path, orders(1_200), mode="auto")) for _ in range(2))
    assert first == second


def test_auto_mode_is_kept_where_it_beats_the_plain_model(tmp_path):
    bent = parcels(1_200).with_columns(days=pl.col("days") + 4 * (pl.col("weight_kg") - 5).abs())
    model = fit(tmp_path, bent, mode="auto")
    error = model.provenance.report["metrics"]["mae"]
    assert model.provenance.mode == "auto"
    assert error["low"] < error["value"] < error["high"] < error["linear"]


def test_a_lucky_level_in_the_latest_period_does_not_overrule_auto_mode(tmp_path):
    row, bend = pl.int_range(1_500), 0.3 * (pl.col("weight_kg") - 5).abs()
    quick_spell = pl.when(row.is_between(900, 1_199)).then(0.6).otherwise(1.0)
    table = parcels(1_500).with_columns(
        days=(pl.col("days") + bend) * quick_spell, placed=after(np.arange(1_500) / 7)
    )
    model = fit(tmp_path, table, mode="auto", time="placed")
    error = model.provenance.report["metrics"]["mae"]
    assert error["value"] > error["linear"]
    assert model.provenance.mode == "auto"
    assert findings(model, "level")


def test_auto_mode_falls_back_where_it_cannot_be_shown_better(tmp_path):
    model = fit(tmp_path, parcels(4), mode="auto")
    assert model.provenance.mode == "linear"
    assert findings(model, "plain model")
    assert weights_of(model) == pytest.approx(weights_of(fit(tmp_path, parcels(4))))


@pytest.mark.parametrize("bend", [0, 0.5])
def test_one_lost_parcel_is_listed_and_barely_moves_auto_mode(tmp_path, bend):
    clean = parcels(2_000).with_columns(days=pl.col("days") + bend * (pl.col("weight_kg") - 5).abs())
    spoilt = pl.concat([clean, pl.DataFrame({"distance_km": 590.0, "weight_kg": 9.0, "days": 400.0})])
    models = [fit(tmp_path, spoilt, mode="auto"), fit(tmp_path, spoilt)]
    for model in models:
        assert "line 2002 (400)" in findings(model, "outliers")[0]["noticed"]
        assert section(model, "Largest residuals")[1]["rows"][0][0] == "line 2002"
    columns = {name: clean[name].to_numpy() for name in clean.columns}
    assert (
        np.abs(models[0].predict(columns) - fit(tmp_path, clean, mode="auto").predict(columns)).mean() < 0.03
    )


def test_separation_and_collinearity_reach_the_report(tmp_path):
    separated = fit(tmp_path, "amount,fraud\n" + "10,0\n20,0\n800,1\n900,1\n" * 25)
    assert flagged(separated, "separation") == ["amount"]
    assert findings(separated, "too few positives")
    twins = fit(tmp_path, parcels().with_columns(gross_kg=pl.col("weight_kg") + 1))
    assert sorted(flagged(twins, "collinearity")) == ["gross_kg", "weight_kg"]


def test_the_fraud_report_is_consistent_with_itself(tmp_path):
    model = fit(tmp_path, orders(3_000))
    metrics, rows = model.provenance.report["metrics"], model.provenance.report["rows"]
    assert rows == {"read": 3_000, "used": 3_000, "held_out": 600}
    assert metrics["auc"]["constant"] == 0.5 < metrics["auc"]["low"]
    at_half = next(
        r for r in section(model, "What each threshold would catch and hold")[0]["rows"] if r[0] == "0.5"
    )
    assert (at_half[2], at_half[4]) == tuple(
        f"{metrics[name]['value']:.1%}" for name in ("recall", "precision")
    )
    assert sum(int(row[1]) for row in section(model, "Calibration")[1]["rows"]) == 600


def test_percentiles_from_held_out_errors_cover_new_parcels(tmp_path):
    model, new = fit(tmp_path, parcels(3_000)), parcels(3_000, seed=1)
    columns = {name: new[name].to_numpy() for name in new.columns}
    promised = model.calibration.percentiles(model.predict(columns), columns, 0.9)
    assert (columns["days"] <= promised).mean() == pytest.approx(0.9, abs=0.03)


def test_the_router_takes_the_same_path(tmp_path):
    options = {"model": "support", "target": "queue"}
    table = pl.DataFrame(messages(400, 0)).with_columns(ticket=pl.int_range(400))
    table[0, "text"], table[1, "text"] = None, "my card 4111 1111 1111 1111 was charged twice"
    router = fit(tmp_path, table, **options)
    assert router.text_column == "text"
    assert router.provenance.report["metrics"]["accuracy"]["value"] > 0.7
    assert "line 2" in findings(router, "rows dropped")[0]["noticed"]
    assert flagged(router, "card numbers") == ["text"]
    assert "only 0 of" in run(tmp_path, table, router, **options).comparison.why
    assert (
        "neither was trained on"
        in run(tmp_path, pl.DataFrame(messages(1_000, 1)), router, **options).comparison.why
    )


def test_a_preview_shows_kinds_samples_and_doubts(tmp_path):
    table = orders().with_columns(order_id=pl.int_range(600), placed=pl.lit("03/04/2026"))
    found = preview([save(table, tmp_path / "orders.csv")])
    assert (found.rows, found.complete) == (600, True)
    assert [column.kind for column in found.columns] == ["number", "boolean", "number", "number", "time"]
    assert set(found.columns[2].samples) == {"0", "1"}
    assert [column.name for column in found.columns if column.note] == ["order_id"]


@pytest.mark.parametrize("option", [{"segment": "carrier"}, {"solver": "sgd"}, {"epochs": 5}, {"l2": -1}])
def test_an_option_that_would_do_nothing_is_refused(option):
    with pytest.raises(ValidationError, match=next(iter(option))):
        TrainingOptions(model="fraud", target="fraud", **option)


@pytest.mark.parametrize(
    ("name", "passed_over"),
    [
        ("olist", {"order_id", "purchased_at", "delivered_at"}),
        ("vehicle_claims", {"accident_month", "policy_number"}),
        ("sales_fraud", set()),
        ("ethereum_fraud", set()),
        ("ulb_card_fraud", {"sample_weight"}),
        ("scms_delivery", {"id", "po_number", "po_sent_at", "scheduled_days", "delivered_at"}),
    ],
)
def test_public_sets_are_screened_without_options(data_sets, name, passed_over):
    about = json.loads((data_sets / name / "dataset.json").read_text())
    task = "fraud" if about["task"] == "binary" else "delivery"
    options = TrainingOptions(model=task, target=about["target"], mode="linear")
    assert set(train([data_sets / name / "train.csv"], options).model.passed_over) == {
        about["target"],
        *passed_over,
    }


@pytest.mark.parametrize(("make", "target"), [(orders, "fraud"), (parcels, "days")])
def test_the_report_says_when_a_constant_does_better(tmp_path, make, target):
    assert not findings(fit(tmp_path, make()), "worse than a constant")
    noise = np.random.default_rng(0).normal(size=(200, 30))
    unrelated = pl.DataFrame(noise).with_columns(make(200)[target])
    assert findings(fit(tmp_path, unrelated), "worse than a constant")
