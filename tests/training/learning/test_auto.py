import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from app.core.stored import to_plain
from app.training.learning import refit
from tests.training.learning.fitting import (
    Pieces,
    columns_from,
    examples_from,
    features_of,
    fit,
    predict,
    term,
    totals,
)

SHAPES = {
    "xor": lambda x, y: (x > 0) ^ (y > 0),
    "box": lambda x, y: (abs(x) < 0.6) & (abs(y) < 0.6),
    "sine": lambda x, y: y > 0.8 * np.sin(3 * np.pi * (x + 0.5)),
    "pocket": lambda x, y: np.where(abs(x) > 0.5, y < -0.5, y > 0.5),
}


def plane(rows, seed=0):
    return dict(zip(["x", "y", "noise"], np.random.default_rng(seed).uniform(-1, 1, (3, rows)), strict=True))


def joint_terms(learned):
    return [term.name for term in learned.terms if len(term.features) > 1]


def sales(rows, seed=0):
    """Fraud is a unit price far from the product's usual one."""
    rng = np.random.default_rng(seed)
    product, quantity = rng.integers(0, 60, rows), rng.lognormal(3, 1.5, rows)
    markup = rng.normal(0, 0.5, rows)
    value = quantity * np.exp(product / 10 + markup)
    fraud = rng.random(rows) < np.where(abs(markup) > 0.8, 0.8, 0.01)
    return {"product": product.astype(str), "quantity": quantity, "value": value}, fraud


def parcels(rows, seed=0):
    rng = np.random.default_rng(seed)
    km = rng.uniform(0, 1000, rows)
    return {"km": km}, (2 + km / 200) * rng.lognormal(0, 0.2, rows), rng


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_that_defeat_the_plain_model(shape):
    seen, new = plane(2000), plane(2000, seed=1)
    fraud, truth = (SHAPES[shape](points["x"], points["y"]) for points in (seen, new))
    auto, plain = (fit("fraud", mode, seen, fraud) for mode in ("auto", "linear"))
    assert ((predict(plain, new) > 0.5) == truth).mean() < 0.8
    assert ((predict(auto, new) > 0.5) == truth).mean() > 0.96


def test_averaging_with_a_fit_that_lacks_the_cross_keeps_probabilities_true():
    rng = np.random.default_rng(0)
    values = dict(zip("ab", rng.integers(0, 2, (2, 20_000)), strict=True))
    risk = np.where(values["a"] ^ values["b"], 0.9, 0.02)
    learned = fit("fraud", "auto", values, rng.random(20_000) < risk)
    assert predict(learned, values) == pytest.approx(risk, abs=0.01)


def test_a_found_cross_leaves_a_say_to_the_column_beside_it_and_a_declared_one_is_believed():
    rng = np.random.default_rng(0)
    values = dict(zip("ab", rng.integers(0, 2, (2, 8000)), strict=True))
    differ = values["a"] ^ values["b"]
    values["hint"] = differ + rng.normal(0, 1, 8000)
    fraud = rng.logistic(size=8000) < 5 * differ - 3 + 0.3 * values["hint"]
    step = {"a": np.ones(2), "b": np.ones(2), "hint": np.array([0.0, 1.0])}
    found, declared = (fit("fraud", "auto", values, fraud, declare=terms) for terms in [(), ("a*b",)])
    assert np.diff(totals(declared, step)) == pytest.approx(0.3, abs=0.08)
    assert np.diff(totals(found, step)) > 0.45


def test_xor_of_flags_in_forty_rows():
    values = {"a": np.tile([0, 0, 1, 1], 10), "b": np.tile([0, 1, 0, 1], 10)}
    fraud = values["a"] ^ values["b"]
    assert ((predict(fit("fraud", "auto", values, fraud), values) > 0.5) == fraud).all()


def test_age_crossed_with_sex_helps_on_titanic():
    if "PLAINSCORE_TEST_DATA" not in os.environ:
        pytest.skip("PLAINSCORE_TEST_DATA is not set")
    folder = Path(os.environ["PLAINSCORE_TEST_DATA"]) / "titanic"
    about = json.loads((folder / "dataset.json").read_text())
    rows = list(csv.DictReader((folder / "train.csv").read_text().splitlines()))
    values = {
        name: np.array(
            [row[name] if name in about["categorical"] else float(row[name] or "nan") for row in rows]
        )
        for name in rows[0]
    }
    survived, gains = values.pop(about["target"]), []
    for seed in range(100):
        held, seen = np.split(np.random.default_rng(seed).permutation(len(rows)), [len(rows) // 4])
        training, testing = ({name: column[part] for name, column in values.items()} for part in (seen, held))
        fits = (
            fit("fraud", "linear", training, survived[seen], declare=terms) for terms in [(), ("age*sex",)]
        )
        plain, crossed = (roc_auc_score(survived[held], predict(learned, testing)) for learned in fits)
        gains.append(crossed - plain)
    assert np.mean(gains) > 0


def test_a_price_against_its_products_usual_is_found():
    (values, fraud), (new, truth) = sales(4000), sales(4000, seed=1)
    learned = fit("fraud", "auto", values, fraud)
    assert joint_terms(learned) == ["value / quantity against the usual for its product"]
    assert roc_auc_score(truth, predict(learned, new)) > 0.92


def test_noise_earns_no_ratio_or_cross():
    rng = np.random.default_rng(0)
    values = {f"x{index}": rng.lognormal(size=3000) for index in range(10)}
    learned = fit("fraud", "auto", values, rng.random(3000) < 0.3)
    assert not joint_terms(learned)
    assert predict(learned, values).std() < 0.03


def test_terms_are_centred_and_crosses_pure():
    values = plane(3000)
    x, y = values["x"] + 1, values["y"] + 1
    learned = fit("delivery", "auto", values, np.exp(x * y + values["noise"] / 100), forbid=("noise",))
    columns = columns_from(values)
    assert learned.baseline == pytest.approx(totals(learned, values).mean())
    (cross,) = (term for term in learned.terms if len(term.axes) == 2)
    # x y = (x - 1)(y - 1) + x + y - 1, and only the first part belongs in the cross.
    assert np.abs(cross.effects(columns) - values["x"] * values["y"]).mean() < 0.03
    assert np.abs(term(learned, "x").effects(columns) - values["x"]).mean() < 0.04


def test_a_point_mass_gets_its_own_step():
    rng = np.random.default_rng(0)
    paid = np.where(rng.random(4000) < 0.3, 0.0, rng.uniform(1, 500, 4000))
    learned = fit("delivery", "auto", {"paid": paid}, np.where(paid == 0, 9, 3) * rng.lognormal(0, 0.1, 4000))
    assert predict(learned, {"paid": [0, 3, 1e9]}) == pytest.approx([9, 3, 3], rel=0.1)


@pytest.mark.parametrize("pin", ["rising", "falling"])
def test_a_pin_holds_for_the_whole_model(pin):
    values = plane(3000)
    learned = fit("fraud", "auto", values, SHAPES["pocket"](values["x"], values["y"]), **{pin: ("y",)})
    sweep = np.linspace(-3, 3, 200)
    for x in np.linspace(-1, 1, 9):
        steps = np.diff(totals(learned, {"x": np.full(200, x), "y": sweep, "noise": np.zeros(200)}))
        assert (steps * (1 if pin == "rising" else -1)).min() > -1e-12
        assert np.abs(steps).sum() > 1


def test_terms_can_be_forbidden_capped_and_declared():
    values = plane(1000)
    fraud = SHAPES["xor"](values["x"], values["y"])
    assert not joint_terms(fit("fraud", "auto", values, fraud, forbid=("x*y",)))
    capped = fit("fraud", "auto", values, fraud, max_crosses=0, declare=("x*noise", "y>0.5"))
    assert [term.name for term in capped.terms if len(term.axes) == 2] == ["x × noise"]
    assert term(capped, "y > 0.5")


def test_the_same_rows_give_the_same_model():
    first, second = (fit("fraud", "auto", *sales(1500)) for _ in range(2))
    np.testing.assert_equal(to_plain(first.terms), to_plain(second.terms))


def test_lost_parcels_and_zeros_barely_move_the_estimate():
    values, days, _ = parcels(3000)
    spoiled = np.concatenate([[400, 0, 0, 0], days[4:]])
    clean, moved = (predict(fit("delivery", "auto", values, target), values) for target in (days, spoiled))
    assert moved == pytest.approx(clean, rel=0.01)


def test_parcels_on_their_way_count_as_at_least_that_long():
    values, days, rng = parcels(5000)
    waited = rng.uniform(0, 10, 5000)
    learned = fit("delivery", "auto", values, np.minimum(days, waited), arrived=days <= waited)
    assert predict(learned, {"km": [200, 800]}) == pytest.approx([3, 6], rel=0.03)


def test_the_estimate_follows_a_change_in_level():
    values, days, _ = parcels(4000)
    times = np.arange(4000.0)
    learned = fit("delivery", "auto", values, days * np.where(times > 3200, 1.5, 1), times=times)
    assert predict(learned, {"km": [400]}) == pytest.approx(6, rel=0.05)
    assert "drift" in [finding.kind for finding in learned.findings]


def test_recent_rows_count_for_more_when_an_effect_changes():
    values, days, rng = parcels(4000)
    times, by_air = np.arange(4000.0), rng.random(4000) < 0.5
    days = days * np.where(by_air & (times > 2000), 0.5, 1)
    learned = fit("delivery", "auto", values | {"by_air": by_air}, days, times=times)
    assert predict(learned, {"km": [400, 400], "by_air": [0, 1]}) == pytest.approx([4, 2], rel=0.07)


def test_weights_that_undo_a_sampling_restore_the_true_rate():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    fraud = rng.random(100_000) < 1 / (1 + np.exp(5.5 - 1.5 * x))
    kept = fraud | (rng.random(100_000) < 0.03)
    learned = fit("fraud", "auto", {"x": x[kept]}, fraud[kept], np.where(fraud[kept], 1, 1 / 0.03))
    assert predict(learned, {"x": x}).mean() == pytest.approx(fraud.mean(), rel=0.1)


@pytest.mark.parametrize("task", ["fraud", "delivery"])
def test_chunks_beyond_the_sample_count_in_few_passes(task):
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=60_000), rng.integers(0, 300, 60_000)
    truth = np.sin(2 * x) + rng.normal(size=300)[shop] - 2
    noisy = truth + rng.logistic(size=60_000)
    values = {"x": x, "shop": shop.astype(str)}
    examples = examples_from(values, noisy > 0 if task == "fraud" else np.exp(noisy))
    features, chunks = features_of(examples.columns), Pieces(examples, 25_000)
    learned = fit(
        task, "auto", {name: column[:4000] for name, column in values.items()}, examples.target[:4000]
    )
    whole = refit(learned, features, examples[:4000], chunks)
    assert np.abs(totals(whole, values) - truth).mean() < np.abs(totals(learned, values) - truth).mean() / 2
    assert whole.baseline == pytest.approx(totals(whole, values).mean())
    assert chunks.passes <= 12
    assert totals(refit(learned, features, examples), values) == pytest.approx(totals(whole, values), abs=0.5)


@pytest.mark.parametrize("mode", ["auto", "linear"])
@pytest.mark.parametrize("task", ["fraud", "delivery"])
@pytest.mark.parametrize("seed", range(25))
def test_awkward_little_tables_give_finite_models(mode, task, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([2, 3, 6, 15, 80]))
    pool = {
        "constant": np.full(rows, 7.0),
        "empty": np.full(rows, np.nan),
        "huge": rng.normal(size=rows) * 1e99,
        "tiny": rng.random(rows) * 1e-200,
        "gaps": np.where(rng.random(rows) < 0.7, np.nan, rng.normal(size=rows)),
        "zeros": rng.poisson(0.1, rows) * rng.random(rows),
        "unique": np.arange(rows).astype(str),
        "one_level": np.full(rows, "a"),
        "levels": rng.choice(["a", "b", None], rows),
    }
    values = {name: pool[name] for name in rng.choice(list(pool), rng.integers(1, 9), replace=False).tolist()}
    target = np.arange(rows) % 2 if task == "fraud" else rng.integers(0, 3, rows) * (seed % 3)
    weights = np.concatenate([[1, 1], rng.integers(0, 3, rows - 2)])
    times = np.arange(rows) * 1.0 if seed % 2 else None
    arrived = (np.arange(rows) % 3 != 2) if seed % 4 == 1 and task == "delivery" else None
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        learned = fit(task, mode, values, target, weights, times, arrived)
    assert np.abs(totals(learned, values)).max() < 1000


def test_separation_is_named():
    learned = fit("fraud", "auto", {"amount": [10, 20, 800, 900] * 25}, [0, 0, 1, 1] * 25)
    assert [(finding.kind, finding.columns) for finding in learned.findings] == [("separation", ("amount",))]


def test_chargebacks_still_to_come_do_not_switch_the_scores_off():
    rng = np.random.default_rng(0)
    x, times = rng.normal(size=6000), np.arange(6000.0)
    fraud = (x + rng.logistic(size=6000) > 2.5) & (times < 4500)
    learned = fit("fraud", "auto", {"x": x}, fraud, times=times)
    assert predict(learned, {"x": x}).mean() > fraud.mean() / 3
