import numpy as np
import polars as pl
import pytest

from app.errors import InvalidInput
from tests.training.runs import after, findings, fit, orders, parcels, slope, weights_of


def labelled(yes, no):
    table = orders()
    return table.with_columns(fraud=pl.Series([yes if fraud else no for fraud in table["fraud"]]))


@pytest.mark.parametrize(
    ("yes", "no", "positive"),
    [
        ("Yes", "No", None),
        ("TRUE", "false", None),
        ("1.0", "0.0", None),
        ("fraud", "ok", None),
        ("bad", "good", "Bad"),
        ("0", "1", 0),
        ("Yes", "No", True),
        ("2", "1", 2.0),
    ],
)
def test_labels_give_the_same_model_however_spelt(tmp_path, yes, no, positive):
    model = fit(tmp_path, labelled(yes, no), positive=positive)
    assert weights_of(model) == pytest.approx(weights_of(fit(tmp_path, orders())), rel=1e-7)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (labelled("bad", "good"), {}, "holds bad, good.*--positive"),
        (labelled("2", "1"), {}, "--positive"),
        (labelled("bad", "good"), {"positive": "evil"}, "not among the labels"),
        (labelled("No", "false"), {}, "only one class"),
        (labelled("", ""), {}, "no row has a label"),
        (orders(0), {}, "no rows"),
        (orders(), {"target": "fruad"}, "fruad.*fraud"),
        (orders(), {"ignore": "amout"}, "amout.*amount"),
        (orders(), {"weight": "fraud"}, "different columns"),
        (orders().with_columns(w=-1), {"weight": "w"}, "negative on line 2"),
        (parcels(1), {}, "at least 2 usable rows"),
        (parcels().with_columns(days=after(np.arange(600))), {}, "--time must name"),
        (parcels(), {"segment": "weight_kg"}, "--segment must name a category"),
    ],
)
def test_what_cannot_be_trained_gets_a_one_line_cause(tmp_path, table, options, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        fit(tmp_path, table, **options)
    assert "\n" not in str(refusal.value)


def test_every_dropped_row_is_counted_and_placed(tmp_path):
    model = fit(tmp_path, "x,w,fraud\n1,1,0\n2,1,\n3,0,1\n4,1,NA\n5,2,1\n7,1,0\n9,1,1\n", weight="w")
    assert [finding["noticed"] for finding in findings(model, "rows dropped")] == [
        "2 rows with no label in fraud: line 3, line 5.",
        "1 row with a blank or zero weight in w: line 4.",
    ]
    assert model.provenance.report["rows"] == {"read": 7, "used": 4, "held_out": 0}


def test_a_weight_of_two_is_the_row_twice(tmp_path):
    table = orders()
    weighted = fit(tmp_path, table.with_columns(w=1 + (pl.int_range(600) < 200)), weight="w")
    assert weights_of(weighted) == pytest.approx(weights_of(fit(tmp_path, pl.concat([table, table[:200]]))))


def test_a_pair_of_times_is_a_duration(tmp_path):
    table, placed = parcels(), np.arange(600) / 10
    pair = table.with_columns(placed=after(placed), days=after(placed + table["days"].to_numpy()))
    in_days = fit(tmp_path, table.with_columns(placed=after(placed)), time="placed")
    in_hours = fit(tmp_path, pair, time="placed", unit="hours")
    assert weights_of(in_hours) == pytest.approx(24 * weights_of(in_days), abs=1e-3)
    assert (in_hours.time_column, in_hours.unit) == ("placed", "hours")


def test_parcels_on_their_way_are_used_and_lost_ones_are_not(tmp_path):
    random = np.random.default_rng(0)
    distance, placed = random.uniform(0, 600, 3_000), random.uniform(0, 15, 3_000)
    arrival = placed + 5 + distance / 100 + random.normal(0, 1.5, 3_000)
    placed[0], arrival[0] = -300, 99
    table = pl.DataFrame({"distance_km": distance, "placed": after(placed), "days": after(arrival)})
    table = table.with_columns(days=pl.when(pl.Series(arrival <= 15)).then("days"))
    model, without = (fit(tmp_path, rows, time="placed") for rows in (table, table.drop_nulls()))
    assert model.provenance.rows == 2_999
    assert "lost or cancelled: line 2." in findings(model, "rows dropped")[0]["noticed"]
    assert findings(model, "not yet arrived")
    assert model.baseline == pytest.approx(8, abs=0.15)
    assert without.baseline < 7.5
    assert slope(model, "distance_km") == pytest.approx(0.01, rel=0.06)
