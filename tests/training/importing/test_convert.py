import csv
from dataclasses import replace

import joblib
import numpy as np
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

from app.core.card import describe
from app.core.features import columns_of
from app.errors import InvalidInput, ModelFileError
from app.training.importing import ImportOptions, import_model, steps
from app.training.tables import open_table

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown categories")

rng = np.random.default_rng(0)
ROWS = 300
NUMBERS = np.column_stack([rng.lognormal(8, 1, ROWS), rng.normal(size=ROWS)])
DAYS = 5 + NUMBERS @ [1e-4, 0.5] + rng.normal(0, 0.3, ROWS)
FRAUD = (DAYS + rng.normal(size=ROWS) > 6).astype(int)
COUNTRY = rng.choice(["DE", "FR", "NA", "IS", "MT"], ROWS, p=[0.4, 0.3, 0.26, 0.02, 0.02]).astype(object)
MIXED = np.column_stack([NUMBERS, COUNTRY])
GAPPY = np.where(rng.random(MIXED.shape) < 0.1, np.nan, MIXED)


@pytest.fixture
def convert(tmp_path):
    def convert(original, role="fraud", sample=None, **options):
        joblib.dump(original, tmp_path / "theirs.joblib")
        if sample:
            with (tmp_path / "sample.csv").open("w", newline="") as file:
                csv.writer(file).writerows(sample)
        table = open_table([tmp_path / "sample.csv"]) if sample else None
        return import_model(tmp_path / "theirs.joblib", ImportOptions(role, **options), table)

    return convert


def predict(model, rows, names=("x0", "x1", "x2")):
    named = [{name: v for name, v in zip(names, row, strict=False) if v == v} for row in rows.tolist()]
    return model.predict(columns_of(model.features, named))


def by_column(number_steps, category_steps, numbers=(0, 1), categories=(2,), **options):
    parts = [
        ("n", make_pipeline(*number_steps), list(numbers)),
        ("c", make_pipeline(*category_steps), list(categories)),
    ]
    return ColumnTransformer(parts, **options)


@pytest.mark.parametrize(
    "scalers",
    [
        [],
        [StandardScaler()],
        [StandardScaler(with_mean=False), MinMaxScaler((-1, 3))],
        [RobustScaler(), "passthrough", MaxAbsScaler()],
        [make_pipeline(RobustScaler(with_scaling=False), StandardScaler(with_std=False))],
    ],
)
@pytest.mark.parametrize("estimator", [LinearRegression(), Ridge(3, fit_intercept=False)])
def test_a_regression_behind_scalers(convert, scalers, estimator):
    original = make_pipeline(*scalers, estimator).fit(NUMBERS, DAYS)
    assert predict(convert(original, "delivery"), NUMBERS) == pytest.approx(
        original.predict(NUMBERS), abs=1e-9
    )


@pytest.mark.parametrize(
    "category_steps",
    [
        [OneHotEncoder(handle_unknown="ignore")],
        [OneHotEncoder(handle_unknown="ignore", drop="first", sparse_output=False), StandardScaler()],
        [OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=50, drop="first")],
        [SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore", max_categories=3)],
        [SimpleImputer(strategy="constant", fill_value="none"), OneHotEncoder(handle_unknown="ignore")],
    ],
)
@pytest.mark.parametrize(
    "number_steps", [[SimpleImputer(add_indicator=True), StandardScaler()], [MinMaxScaler(), SimpleImputer()]]
)
def test_missing_values_and_unseen_levels(convert, number_steps, category_steps):
    columns = by_column(number_steps, category_steps, transformer_weights={"c": 2})
    original = make_pipeline(columns, LogisticRegression()).fit(GAPPY, FRAUD)
    rows = np.vstack([GAPPY, np.array([[9.0, 1.0, "PE"]], object)])
    model = convert(original)
    assert predict(model, rows) == pytest.approx(original.predict_proba(rows)[:, 1], abs=1e-9)
    assert not any(feature.required for feature in model.features)


def test_columns_chosen_by_name_keep_their_names(convert):
    frame = pl.DataFrame(
        {
            "ref": np.arange(ROWS),
            "amount": NUMBERS[:, 0],
            "country": COUNTRY.tolist(),
            "zone": rng.integers(1, 4, ROWS),
            "gift": rng.random(ROWS) < 0.5,
            "age": NUMBERS[:, 1],
        }
    )
    parts = [
        ("n", StandardScaler(), ["amount"]),
        ("c", OneHotEncoder(), ["country", "zone", "gift"]),
        ("d", "drop", ["ref"]),
    ]
    original = make_pipeline(ColumnTransformer(parts, remainder="passthrough"), Ridge()).fit(frame, DAYS)
    model = convert(original, "delivery")
    kinds = {feature.name: feature.kind for feature in model.features if feature.required}
    assert kinds == {
        "amount": "number",
        "country": "category",
        "zone": "category",
        "gift": "boolean",
        "age": "number",
    }
    assert model.passed_over == ("ref",)
    assert model.predict(columns_of(model.features, frame.to_dicts())) == pytest.approx(
        original.predict(frame)
    )


def test_a_level_that_the_original_would_refuse_is_neutral(convert):
    original = make_pipeline(by_column([StandardScaler()], [OneHotEncoder(drop="first")]), Ridge()).fit(
        MIXED, DAYS
    )
    rows = np.array([[1.0, 1.0, level] for level in ("PE", *set(COUNTRY))], object)
    unseen, *known = predict(convert(original, "delivery"), rows)
    assert unseen == pytest.approx(np.mean(known))


@pytest.mark.parametrize(
    ("good", "bad", "positive"),
    [(0, 1, None), (False, True, None), ("legit", "fraud", None), ("good", "bad", "bad")],
)
def test_the_probability_is_that_of_fraud_whichever_column_holds_it(convert, good, bad, positive):
    original = LogisticRegression().fit(NUMBERS, np.where(FRAUD, bad, good))
    expected = original.predict_proba(NUMBERS)[:, original.classes_.tolist().index(bad)]
    assert predict(convert(original, positive=positive), NUMBERS) == pytest.approx(expected)


def test_labels_that_do_not_say_which_is_fraud_are_asked_about(convert):
    with pytest.raises(InvalidInput, match="--positive"):
        convert(LogisticRegression().fit(NUMBERS, np.where(FRAUD, "bad", "good")))


def test_without_rows_the_card_has_the_weights_and_says_what_the_baseline_is(convert):
    original = LinearRegression().fit(NUMBERS, DAYS)
    card = describe(convert(original, "delivery", features=("amount", "risk")))
    assert card.weights == pytest.approx(dict(zip(("amount", "risk"), original.coef_, strict=True)))
    assert card.baseline == card.intercept == pytest.approx(original.intercept_)
    assert "every number at zero" in card.baseline_meaning


def test_sample_rows_give_names_ranges_an_average_and_percentiles(convert):
    columns = by_column([StandardScaler()], [OneHotEncoder()])
    original = make_pipeline(columns, LinearRegression()).fit(MIXED, DAYS)
    sample = [("days", "amount", "risk", "country"), *np.column_stack([DAYS, MIXED])]
    model = convert(original, "delivery", sample, target="days")
    amount, _, country = model.features
    assert (amount.name, amount.low, country.typical) == ("amount", NUMBERS[:, 0].min(), "DE")
    assert model.baseline == pytest.approx(DAYS.mean())
    assert model.calibration.parcels == ROWS
    assert predict(model, MIXED, sample[0][1:]) == pytest.approx(original.predict(MIXED))


def test_a_model_fitted_in_single_precision(convert):
    original = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    original.fit(NUMBERS.astype(np.float32), FRAUD)
    assert predict(convert(original), NUMBERS) == pytest.approx(
        original.predict_proba(NUMBERS)[:, 1], abs=1e-6
    )


@pytest.mark.parametrize(
    ("original", "named"),
    [
        (RandomForestClassifier(2), "RandomForestClassifier"),
        (LinearRegression(), "LinearRegression, and a fraud model must be"),
        (make_pipeline(StandardScaler(), PolynomialFeatures(), LogisticRegression()), "PolynomialFeatures"),
        (make_pipeline(FunctionTransformer(np.tanh), LogisticRegression()), "FunctionTransformer"),
        (make_pipeline(MinMaxScaler(clip=True), LogisticRegression()), r"MinMaxScaler\(clip=True\)"),
        (make_pipeline(SimpleImputer(missing_values=-1), LogisticRegression()), "missing_values=-1"),
        (
            make_pipeline(by_column([StandardScaler()], [OneHotEncoder()], [0], [0]), LogisticRegression()),
            "x0 both",
        ),
    ],
)
def test_anything_else_is_refused_by_name(convert, original, named):
    with pytest.raises(ModelFileError, match=f"theirs.joblib cannot be imported: .*{named}"):
        convert(original.fit(NUMBERS, FRAUD))


def test_other_refusals_name_their_cause(convert, tmp_path):
    two_spellings = make_pipeline(OneHotEncoder(), LogisticRegression()).fit([["DE"], ["de"]], [0, 1])
    for original, cause in [
        (LogisticRegression(), "not been fitted"),
        (LogisticRegression().fit([[0], [1], [2]], [0, 1, 2]), "3 classes"),
        ({"model": 1}, "holds a dict"),
        (two_spellings, "'de' from 'DE'"),
    ]:
        with pytest.raises(ModelFileError, match=cause):
            convert(original)
    with pytest.raises(InvalidInput, match="takes 2 columns"):
        convert(Ridge().fit(NUMBERS, DAYS), "delivery", features=("amount",))
    path = tmp_path / "theirs.joblib"
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ModelFileError, match="cut short"):
        import_model(path, ImportOptions("fraud"))


@pytest.mark.parametrize("mistake", [{"slope": 1.001}, {"missing": 0.0}])
def test_a_conversion_that_predicts_otherwise_is_refused(convert, monkeypatch, mistake):
    original = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()).fit(NUMBERS, FRAUD)
    impute = steps._STEPS[SimpleImputer]
    monkeypatch.setitem(
        steps._STEPS, SimpleImputer, lambda *given: [replace(s, **mistake) for s in impute(*given)]
    )
    with pytest.raises(ModelFileError, match="would not predict as it does"):
        convert(original)
