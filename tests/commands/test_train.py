import csv
import io
import json
from functools import partial

import pytest

from app.storage import model_files
from tests import servers
from tests.training.runs import orders, save, slope
from tests.worked_examples import DELIVERY, DISTANCE_ALONE, FRAUD, as_csv

ORDERS = as_csv(FRAUD)


@pytest.fixture
def plainscore(tmp_path):
    return partial(servers.plainscore, cwd=tmp_path)


@pytest.fixture
def trained(plainscore, tmp_path):
    def train(model, rows, target, *options):
        save(rows, tmp_path / "rows.csv")
        done = plainscore("train", model, "rows.csv", "--target", target, "--out", "m.joblib", *options)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        return model_files.load(tmp_path / "m.joblib"), done.stderr

    return train


def scores(plainscore, tmp_path, rows, column):
    done = plainscore("score", "m.joblib", save(rows, tmp_path / "new.csv"))
    return [float(row[column]) for row in csv.DictReader(io.StringIO(done.stdout))]


def test_the_worked_delivery_example(trained, plainscore, tmp_path):
    model, _ = trained("delivery", as_csv(DELIVERY), "days", "--mode", "linear")
    assert [slope(model, "distance_km"), slope(model, "weight_kg")] == pytest.approx(
        [0.0109578652, 0.16994382]
    )
    estimates = scores(plainscore, tmp_path, "distance_km,weight_kg\n450,6\n0,0\n", "estimate")
    assert estimates == pytest.approx([6.62739, 0.67668539], abs=1e-5)


def test_the_worked_example_of_distance_alone(trained):
    model, report = trained("delivery", as_csv(DISTANCE_ALONE), "days", "--mode", "linear")
    assert slope(model, "distance_km") == pytest.approx(0.014)
    residuals = dict(line.split()[1::3] for line in report.splitlines() if line.startswith(" line "))
    assert residuals == {"2": "+0.1", "3": "-0.3", "4": "+0.3", "5": "-0.1"}


@pytest.mark.parametrize("solver", [(), ("--solver", "sgd", "--batch-size", "0")])
def test_the_worked_fraud_example(trained, plainscore, tmp_path, solver):
    model, _ = trained("fraud", ORDERS, "fraud", "--mode", "linear", *solver)
    assert [slope(model, "amount") * 10_000, slope(model, "new_account")] == pytest.approx(
        [0.83993, 1.58768], abs=1e-5
    )
    new = "amount,new_account\n35000,true\n35000,false\n10000,true\n"
    assert scores(plainscore, tmp_path, new, "probability") == pytest.approx(
        [0.78456, 0.42673, 0.30845], abs=1e-5
    )


def test_the_report_is_the_same_everywhere_and_names_stay_text(trained, tmp_path):
    name = "[red]<script>\x1b[2J"
    table = orders().rename({"amount": name})
    model, terminal = trained("fraud", table, "fraud", "--report", "r.json", "--report", "new/r.html")
    page = (tmp_path / "new" / "r.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "r.json").read_text(encoding="utf-8")) == model.provenance.report
    for section in model.provenance.report["sections"]:
        assert section["title"] in terminal
        assert section["title"] in page
    assert "[red]<script>" in terminal
    assert "\x1b" not in terminal
    assert "[red]<script>" not in page


def test_training_loads_neither_scikit_learn_nor_dask(plainscore, tmp_path):
    rows = save(orders(), tmp_path / "rows.csv")
    done = plainscore(
        "train", "fraud", rows, "--target", "fraud", "--out", "m.joblib", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "distributed", "sqlalchemy", "fastapi"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--out", "rows.csv"), "cannot write rows.csv"),
        (("--out", "rows.csv/m.joblib"), "cannot write rows.csv/m.joblib"),
        (("--out", "m.joblib", "--report", "r.pdf"), ".html or .json"),
        (("--out", "m.joblib", "--mode", "magic"), "--mode: Input should be 'auto' or 'linear'"),
        (("--out", "m.joblib", "--ignore", "amount,new_account"), "no column is left"),
    ],
)
def test_failure_is_one_line_and_writes_nothing(plainscore, tmp_path, options, cause):
    save(ORDERS, tmp_path / "rows.csv")
    done = plainscore("train", "fraud", "rows.csv", "--target", "fraud", *options)
    assert done.returncode != 0
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == [ORDERS]
