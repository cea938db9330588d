import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from app.training.learning import refit
from tests.training.learning.fitting import Pieces, examples_from, features_of, fit, predict, term, totals

PARCELS = {"distance_km": [100, 200, 300, 400, 500, 600], "weight_kg": [1, 5, 2, 8, 3, 10]}
DAYS = [2, 3.5, 4.5, 6.5, 6.5, 9]
ORDERS = {
    "amount": np.array([5, 10, 20, 25, 30, 40, 50, 60, 5, 10, 15, 20, 30, 40]) * 1000,
    "new_account": [0] * 8 + [1] * 6,
}
FRAUD = [0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 0, 1, 0, 1]
SOLVERS = [{}, {"solver": "sgd", "batch_size": 4}, {"solver": "sgd", "batch_size": 0}]


def slopes(learned, *names):
    return [term(learned, name).table.flat[-1] for name in names]


def finding(learned, kind):
    (found,) = (finding for finding in learned.findings if finding.kind == kind)
    return found


@pytest.mark.parametrize("solver", SOLVERS)
def test_worked_delivery(solver):
    learned = fit("delivery", "linear", PARCELS, DAYS, **solver)
    assert slopes(learned, *PARCELS) == pytest.approx([0.0109578652, 0.16994382], rel=1e-6)
    asked = {"distance_km": [0, 450], "weight_kg": [0, 6]}
    assert predict(learned, asked) == pytest.approx([0.67668539, 6.62739], abs=1e-5)
    assert learned.baseline == pytest.approx(np.mean(DAYS))
    assert not learned.findings


@pytest.mark.parametrize("solver", SOLVERS)
def test_worked_fraud(solver):
    learned = fit("fraud", "linear", ORDERS, FRAUD, **solver)
    assert slopes(learned, *ORDERS) == pytest.approx([0.83993e-4, 1.58768], rel=1e-5)
    asked = {"amount": [35000, 35000, 10000], "new_account": [1, 0, 1]}
    assert predict(learned, asked) == pytest.approx([0.78456, 0.42673, 0.30845], abs=1e-5)
    assert not learned.findings


def shop(seed, rows=600):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(3, 1, rows), rng.normal(1000, 2, rows)
    gaps = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    country = rng.choice(["DE", "FR", "NA"], rows)
    signal = a / 60 + (b - 1000) / 3 + np.nan_to_num(gaps, nan=1) + (country == "FR") - 1
    return {"a": a, "b": b, "gaps": gaps, "country": country}, signal, rng


@pytest.mark.parametrize("task", ["fraud", "delivery"])
@pytest.mark.parametrize("l2", [0.0, 3.0])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("solver", ["newton", "sgd"])
def test_weights_agree_with_scikit_learn(task, l2, seed, solver):
    values, signal, rng = shop(seed)
    target = signal + rng.logistic(size=len(signal))
    target = target > 0 if task == "fraud" else target
    weights = rng.uniform(0.2, 3, len(signal))
    learned = fit(task, "linear", values, target, weights, l2=l2, solver=solver, batch_size=64)

    gaps = values["gaps"]
    levels = [values["country"] == level for level in ["DE", "FR", "NA"][0 if l2 else 1 :]]
    filled = np.nan_to_num(gaps, nan=np.nanmedian(gaps))
    matrix = np.column_stack([values["a"], values["b"] - 1000, filled, np.isnan(gaps), *levels])
    if task == "fraud":
        peer = LogisticRegression(alpha=l2, solver="newton-cholesky", tol=1e-12)
    else:
        peer = Ridge(alpha=l2) if l2 else LinearRegression()
    peer.fit(matrix, target, sample_weight=weights)
    assert slopes(learned, "a", "b", "gaps") == pytest.approx(peer.coef_.ravel()[:3], abs=1e-6)
    assert totals(learned, values) == pytest.approx(matrix @ peer.coef_.ravel() + peer.intercept_, abs=1e-5)
    assert learned.baseline == pytest.approx(np.average(totals(learned, values), weights=weights))


def test_declared_terms_have_their_textbook_weights():
    values, _, _ = shop(0)
    a, b, french = values["a"], values["b"] - 990, values["country"] == "FR"
    target = 2 * np.log(a) + 0.3 * b**2 + 4 * (a > 20) + 5 * a / b + 0.1 * a * b + 0.7 * a * french - b
    declare = ("log(a)", "b^2", "a > 20", "a/b", "a*b", "a*country")
    learned = fit("delivery", "linear", values | {"b": b}, target, declare=declare)
    assert slopes(learned, "log(a)", "b^2", "a > 20", "a / b", "a × b", "b") == pytest.approx(
        [2, 0.3, 4, 5, 0.1, -1]
    )
    assert predict(learned, values | {"b": b}) == pytest.approx(target)


@pytest.mark.parametrize("spelling", [(0, 1), ("no", "yes")])
def test_a_declared_cross_solves_xor(spelling):
    a, b = np.tile([0, 0, 1, 1], 10), np.tile([0, 1, 0, 1], 10)
    values = {"a": np.array(spelling)[a], "b": np.array(spelling)[b]}
    assert predict(fit("fraud", "linear", values, a ^ b), values) == pytest.approx(0.5)
    crossed = fit("fraud", "linear", values, a ^ b, declare=("a*b",))
    assert ((predict(crossed, values) > 0.5) == a ^ b).all()


def test_what_training_never_showed_has_no_effect():
    values, signal, _ = shop(0)
    learned = fit("delivery", "linear", values, signal, declare=("a*country",))
    asked = {"a": [np.nan] * 2, "b": [np.nan] * 2, "gaps": [0, 0], "country": ["Atlantis", None]}
    columns = examples_from(asked, [0, 0]).columns
    for name in ["a", "b", "country", "a × country"]:
        assert not term(learned, name).effects(columns).any()


def test_separation_gives_finite_weights_and_names_the_column():
    values = {"amount": [10, 20, 800, 900] * 25, "noise": np.random.default_rng(0).normal(size=100)}
    learned = fit("fraud", "linear", values, [0, 0, 1, 1] * 25)
    assert finding(learned, "separation").columns == ("amount",)
    assert 2 < np.abs(totals(learned, values)).max() < 12


def test_a_level_of_one_class_is_separation():
    values, signal, rng = shop(1)
    fraud = (signal + rng.logistic(size=len(signal)) > 0) & (values["country"] != "NA")
    learned = fit("fraud", "linear", values, fraud)
    assert finding(learned, "separation").columns == ("country",)
    assert np.abs(term(learned, "country").table).max() < 8


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_twins_share_the_effect_and_are_named(noise):
    rng = np.random.default_rng(0)
    net = rng.uniform(1, 20, 300)
    values = {"net_kg": net, "gross_kg": net + 1 + rng.normal(0, noise, 300), "km": rng.uniform(1, 9, 300)}
    learned = fit("delivery", "linear", values | {"same": np.full(300, 0.1)}, net + rng.normal(size=300))
    assert finding(learned, "collinearity").columns == ("net_kg", "gross_kg")
    assert slopes(learned, "net_kg", "gross_kg", "same") == pytest.approx([0.5, 0.5, 0], abs=0.02)


@pytest.mark.parametrize("solver", ["newton", "sgd"])
def test_a_pin_against_the_data_gives_the_fit_without_that_column(solver):
    pinned = fit("delivery", "linear", PARCELS, DAYS, falling=("weight_kg",), solver=solver)
    alone = fit("delivery", "linear", PARCELS, DAYS, forbid=("weight_kg",))
    assert slopes(pinned, "weight_kg")[0] <= 0
    assert predict(pinned, PARCELS) == pytest.approx(predict(alone, PARCELS))


def test_descent_says_when_it_has_not_settled():
    learned = fit("fraud", "linear", ORDERS, FRAUD, solver="sgd", epochs=2, learning_rate=1e6)
    assert finding(learned, "convergence")
    assert np.isfinite(totals(learned, ORDERS)).all()


def test_parcels_on_their_way_count_as_at_least_that_long():
    rng = np.random.default_rng(0)
    km = rng.uniform(0, 10, 4000)
    days, waited = 5 + km + rng.normal(0, 2, 4000), rng.uniform(4, 18, 4000)
    learned = fit("delivery", "linear", {"km": km}, np.minimum(days, waited), arrived=days <= waited)
    assert predict(learned, {"km": [0, 10]}) == pytest.approx([5, 15], abs=0.2)


@pytest.mark.parametrize("task", ["fraud", "delivery"])
@pytest.mark.parametrize("solver", ["newton", "sgd"])
def test_chunks_give_the_weights_of_all_rows(task, solver):
    values, signal, rng = shop(0, rows=2000)
    target = signal + rng.logistic(size=2000)
    target = target > 0 if task == "fraud" else target
    whole, examples = fit(task, "linear", values, target, solver=solver), examples_from(values, target)
    chunked = refit(whole, features_of(examples.columns), examples[:200], Pieces(examples, 700))
    assert totals(chunked, values) == pytest.approx(totals(whole, values), abs=1e-5)
    assert chunked.baseline == pytest.approx(whole.baseline, abs=1e-6)


def test_thousands_of_levels_are_fitted_as_by_ridge():
    rng = np.random.default_rng(0)
    shops, km = rng.integers(0, 3000, 20_000), rng.normal(size=20_000)
    days = rng.normal(size=3000)[shops] + 2 * km
    values = {"shop": shops.astype(str), "km": km}
    learned = fit("delivery", "linear", values, days)
    assert finding(learned, "many levels").columns == ("shop",)
    assert np.abs(predict(learned, values) - days).mean() < 0.15


@pytest.mark.parametrize("seed", range(3))
def test_two_wide_categories_on_few_rows_stay_finite(seed):
    rng = np.random.default_rng(seed)
    values = {name: rng.integers(0, 200, 600).astype(str) for name in ("shop", "product")}
    learned = fit("fraud", "linear", values, rng.random(600) < 0.2)
    assert set(finding(learned, "separation").columns) == {"shop", "product"}
    assert np.abs(totals(learned, values)).max() < 12


def test_a_carrier_with_no_arrivals_yet_gets_a_time_near_the_wait_so_far():
    rng = np.random.default_rng(0)
    carrier = np.repeat(["old", "new"], [300, 20])
    days = np.where(carrier == "old", rng.normal(5, 1, 320), 6.0)
    learned = fit("delivery", "linear", {"carrier": carrier}, days, arrived=carrier == "old")
    old, new = predict(learned, {"carrier": ["old", "new"]})
    assert old == pytest.approx(5, abs=0.2)
    assert 6 < new < 9
    assert "separation" in [finding.kind for finding in learned.findings]


@pytest.mark.parametrize("seed", range(3))
def test_two_wide_categories_that_separate_few_rows_give_finite_weights(seed):
    rng = np.random.default_rng(seed)
    values = {name: rng.integers(0, 200, 600).astype(str) for name in ("shop", "town")}
    learned = fit("fraud", "linear", values, rng.random(600) < 0.1)
    assert np.abs(totals(learned, values)).max() < 20
