import csv
import io

import pytest

from app.settings import SHIPPED_MODELS
from app.synthetic import orders
from tests.servers import in_thread, plainscore

FRAUD = SHIPPED_MODELS / "fraud.joblib"


def test_a_file_gets_the_probabilities_that_the_api_gives(tmp_path, make_settings):
    rows = orders.orders(50, seed=7)
    rows.write_csv(path := tmp_path / "orders.csv", separator=":", quote_style="non_numeric")
    run = plainscore("score", FRAUD, path, "--separator", ":")
    items = [{"features": row} for row in rows.select(*orders.REQUIRED, *orders.OPTIONAL).to_dicts()]
    with in_thread(make_settings(models_dir=SHIPPED_MODELS)) as client:
        replies = client.post("/score/fraud/batch", json={"items": items}).json()["results"]
    scores = [float(row["probability"]) for row in csv.DictReader(io.StringIO(run.stdout))]
    assert scores == pytest.approx([reply["probability"] for reply in replies], abs=1e-12)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "orders.csv: there is no column new_account"),
        (("--time-zone", "Mars/Base"), "--time-zone: is not"),
    ],
)
def test_a_failure_is_one_line_and_no_output(flags, cause, tmp_path):
    (path := tmp_path / "orders.csv").write_text("amount,fraud\n10,0\n")
    run = plainscore("score", FRAUD, path, *flags)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert cause in run.stderr
