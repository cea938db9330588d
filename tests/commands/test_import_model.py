import joblib
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from app.storage import model_files
from tests.servers import in_thread, plainscore

ROWS = np.array([[5000, 0], [10000, 1], [25000, 0], [20000, 1], [50000, 0], [15000, 1]])
LABELS = ["legit", "fraud", "legit", "fraud", "fraud", "legit"]


def test_an_imported_file_holds_the_same_model_under_the_names_given(tmp_path):
    original = Ridge().fit(ROWS, [1, 2, 3, 4, 5, 6])
    joblib.dump(original, tmp_path / "theirs.joblib")
    (tmp_path / "rows.csv").write_text("express,km\nyes,100\nno,300\n")
    flags = "--as delivery --out new/ours.joblib --features km,express --sample rows.csv --unit hours"
    run = plainscore("import", "theirs.joblib", *flags.split(), cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    model = model_files.load(tmp_path / "new/ours.joblib")
    assert [(f.name, f.kind) for f in model.features] == [("km", "number"), ("express", "boolean")]
    assert (model.unit, model.baseline) == ("hours", pytest.approx(original.predict([[200, 0.5]])[0]))


def test_a_refusal_is_one_line_and_the_original_is_never_overwritten(tmp_path):
    joblib.dump(DecisionTreeRegressor().fit(ROWS, range(6)), tmp_path / "tree.joblib")
    for out, cause in ("ours.joblib", "DecisionTreeRegressor"), ("tree.joblib", "cannot write"):
        run = plainscore("import", "tree.joblib", "--as", "delivery", "--out", out, cwd=tmp_path)
        [line] = run.stderr.splitlines()
        assert run.returncode == 1
        assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["tree.joblib"]


def test_a_file_that_lies_in_the_models_folder_is_served(make_settings):
    original, settings = (
        make_pipeline(StandardScaler(), LogisticRegression()).fit(ROWS, LABELS),
        make_settings(),
    )
    joblib.dump(original, settings.models_dir / "fraud.joblib")
    with in_thread(settings) as client:
        reply = client.post("/score/fraud", json={"features": {"x0": 35000, "x1": True}}).json()
        card = client.get("/models/fraud").json()
    assert reply["probability"] == pytest.approx(original.predict_proba([[35000, 1]])[0, 0], abs=1e-12)
    assert "without sample rows" in card["baseline_meaning"]
