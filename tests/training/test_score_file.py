import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from app.core.axes import Levels
from app.core.counters import Counter
from app.core.features import Feature
from app.core.order_time import HOUR, WEEKDAY, WEEKDAYS
from app.core.terms import Curve
from app.errors import InvalidInput
from app.settings import SHIPPED_MODELS
from app.storage import model_files
from app.training.score_file import score_file
from app.training.tables import open_table, source
from tests.handmade import delivery_model, fraud_model, line


@pytest.fixture
def score(tmp_path):
    def run(model, text):
        (path := tmp_path / "orders.csv").write_text(text)
        warnings = score_file(model, open_table([path]), out := io.BytesIO())
        return list(csv.DictReader(io.StringIO(out.getvalue().decode()))), warnings

    return run


def probabilities(rows):
    return [float(row["probability"]) for row in rows]


def test_columns_are_matched_by_name_and_others_passed_over(score):
    text = 'note;Country;New Account;AMOUNT\n"a;b";;yes;35000\n;;no;35000\n;;TRUE;10000\n'
    rows, warnings = score(fraud_model(), text)
    assert probabilities(rows) == pytest.approx([0.78456, 0.42673, 0.30845], abs=1e-5)
    assert warnings == []


def test_rows_keep_their_order_across_chunks(score, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_CHARACTERS", 100)
    amounts = np.random.default_rng(0).permutation(np.arange(5_000, 60_000, 100))
    rows, _ = score(fraud_model(), "amount,new_account,country\n" + "".join(f"{n},0,DE\n" for n in amounts))
    assert np.argsort(probabilities(rows)).tolist() == np.argsort(amounts).tolist()


def test_blanks_and_unseen_values_are_scored_and_counted(score):
    average = 360_000 / 14
    rows, warnings = score(fraud_model(), f"amount,new_account,country\n{average},1,\n,1,\nNA,1,XX\n9e5,1,\n")
    assert probabilities(rows)[1:3] == pytest.approx([probabilities(rows)[0]] * 2)
    assert warnings == [
        "orders.csv line 3 and 1 more: amount is blank, as it never was in training. Given no effect.",
        "orders.csv line 5: amount lies outside the range seen in training, 5,000 to 60,000.",
        "orders.csv line 4: country has a value that was not seen in training. Given no effect.",
    ]


def test_an_optional_column_may_be_left_out_as_in_a_request(score):
    rows, warnings = score(fraud_model(), "amount,new_account\n35000,true\n")
    assert probabilities(rows) == pytest.approx([0.78456], abs=1e-5)
    assert warnings == ["The file has no column for country: scored as missing."]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("amount,country\n1,DE\n", "no column new_account"),
        ("amount,new_account,contry\n1,1,DE\n", "no column country; the nearest is contry"),
        ("amount,new_account\n1,1\nmany,1\n", "line 3: amount is not a number"),
        ("amount,new_account\n1,1\n1,2\n", "line 3: new_account is not true or false"),
    ],
)
def test_what_a_request_would_be_refused_for_is_refused(text, cause, score):
    with pytest.raises(InvalidInput, match=cause):
        score(fraud_model(), text)


def test_a_row_of_blanks_is_an_order_only_where_every_cell_is_optional(score):
    model, text = fraud_model(), "amount,new_account\n9000,1\n,\n\n9000,0\n"
    optional = replace(model, features=tuple(replace(f, missing_share=0.1) for f in model.features))
    assert (len(score(model, text)[0]), len(score(optional, text)[0])) == (2, 3)


def test_the_calendar_and_counters_come_from_the_time_column(score):
    features = (
        Feature(HOUR, "number", "time"),
        Feature(WEEKDAY, "category", "time", levels=WEEKDAYS),
        Feature("seen", "number", "counter"),
    )
    weekdays = Curve(Levels.one_each(WEEKDAY, WEEKDAYS), np.array([0, 0, *range(0, 700, 100)], float))
    model = replace(
        delivery_model(),
        baseline=0.0,
        features=features,
        terms=(line(HOUR, 1, 0), weekdays, line("seen", 1000, 0)),
        time_column="at",
        counters=(Counter("seen", "device", 3600),),
    )
    # A Tuesday night in its own zone, and half an hour before it, on Wednesday in UTC.
    rows, _ = score(model, "at,device\n2026-06-09T23:30:00-07:00,a\n2026-06-10T06:00:00Z,a\n")
    assert [float(row["estimate"]) for row in rows] == [1000 + 100 + 23, 200 + 6]


def test_percentiles_are_those_of_one_order_and_blank_where_unsupported(score):
    model, text = delivery_model(), "distance_km,weight_kg\n450,6\n"
    [row], _ = score(model, text)
    assert list(row) == ["estimate", "p50", "p80", "p90", "p95"]
    assert float(row["estimate"]) == pytest.approx(6.62739, abs=1e-5)
    assert float(row["p90"]) == pytest.approx(
        model.calibration.spread(float(row["estimate"]), {}).percentile(0.9)
    )
    assert score(replace(model, calibration=None), text)[0][0]["p50"] == ""


def test_every_message_gets_a_row_and_a_label_stays_text(score):
    router = model_files.load(SHIPPED_MODELS / "support.joblib")
    router = replace(router, queues=tuple(replace(queue, label=f"={queue.label}") for queue in router.queues))
    rows, _ = score(router, 'text\n"Where is\nmy parcel?"\n""\nI want to return these shoes\n')
    assert list(rows[0]) == ["label", "probability"]
    assert [rows[0]["label"], rows[2]["label"]] == ["'=delivery", "'=returns"]
    assert probabilities(rows)[1] == 0.25
