import math

import numpy as np
import pytest

from app.core.axes import Knots, Levels, Line
from app.core.columns import take
from app.core.counterfactual import nearest_changes
from app.core.crossings import crossings
from app.core.features import Feature, columns_of
from app.core.model import Model
from app.core.policy import APPROVE, Costs, Policy
from app.core.provenance import Provenance
from app.core.sources import Above, Log, Plain, Ratio, Relative, Square
from app.core.terms import Cross, Curve

AMOUNT = Feature("amount", "number", low=5000, high=60000, whole=True, typical=20000.0)
NEW_ACCOUNT = Feature("new_account", "boolean")


def model_of(baseline, features, terms):
    return Model("fraud", "logit", baseline, tuple(features), tuple(terms), Provenance("linear", "fraud", 0))


def line(source, slope, missing=0.0):
    return Curve(Line(source), np.array([missing, 0.0, slope]))


TEXTBOOK = model_of(
    -3.23497, [AMOUNT, NEW_ACCOUNT], [line(Plain("amount"), 0.83993e-4), line(Plain("new_account"), 1.58768)]
)
HELD = {"amount": 35000, "new_account": True}


@pytest.mark.parametrize(("new_account", "boundary"), [(True, 19_612), (False, 38_515)])
def test_the_textbook_boundary(new_account, boundary):
    [crossing] = crossings(TEXTBOOK, {"new_account": new_account}, AMOUNT)
    assert (round(crossing.value), crossing.flagged_above) == (boundary, True)


def test_a_held_order_is_told_what_would_have_passed():
    assert [change.sentence for change in nearest_changes(TEXTBOOK, Policy(), HELD)] == [
        "With the amount at or below 19,612 (it was 35,000), this order is approved.",
        "With the new account set to false (it was true), this order is approved.",
    ]


def test_no_change_is_offered_for_an_approved_or_blocked_order():
    assert nearest_changes(TEXTBOOK, Policy(review_at=0.9), HELD) == []
    assert nearest_changes(TEXTBOOK, Policy(block=(("card", "x"),)), HELD, None, {"card": "x"}) == []


def test_a_narrow_pocket_is_found():
    x = Feature("x", "number", low=0, high=1e6)
    dip = Curve(Knots(Plain("x"), (0, 700.0, 700.00001, 700.00002, 1e6)), np.array([0, 1, 1, -1, 1, 1.0]))
    [change] = nearest_changes(model_of(0, [x], [dip]), Policy(), {"x": 9e5})
    assert change.passing_value == pytest.approx(700.000015, abs=1e-9)


def test_a_dip_between_knots_is_found():
    x = Feature("x", "number", low=0, high=1000)
    bowl = model_of(123.0**2 - 1e-4, [x], [line(Square("x"), 1), line(Plain("x"), -246)])
    found = crossings(bowl, {"x": 900.0}, x)
    assert [crossing.value for crossing in found] == pytest.approx([122.99, 123.01])


def test_a_step_is_found_at_its_very_edge():
    stepped = model_of(-1, [AMOUNT], [line(Above("amount", 20000), 2)])
    [change] = nearest_changes(stepped, Policy(), {"amount": 30000})
    assert change.passing_value == change.boundary == 20000


def test_by_cost_the_requests_order_value_can_be_the_change():
    policy = Policy(costs=Costs(margin=0.5, chargeback_fee=10, review_cost=20, lost_customer_cost=100))
    flat = model_of(math.log(0.1 / 0.9), [NEW_ACCOUNT], [])
    [change] = nearest_changes(flat, policy, {"new_account": True}, order_value=5000.0)
    # 0.1 * (value / 2 + 10) = 20
    assert (change.feature, change.boundary) == ("order_value", pytest.approx(380))


def test_a_missing_number_is_given_a_value():
    model = model_of(-3, [AMOUNT], [line(Plain("amount"), 1e-4, missing=5)])
    [change] = nearest_changes(model, Policy(), {"amount": None})
    assert (change.value, change.passing_value) == (None, 20000)


def random_model(rng):
    def knots(source, low, high):
        return Knots(source, tuple(np.sort(rng.uniform(low, high, 6))))

    shop = Levels.one_each("shop", ("a", "b", "c"))
    curves = [
        knots(Plain("x"), -20, 100),
        knots(Log("x", 5), 0, 5),
        knots(Square("y"), 0, 400),
        knots(Relative(Ratio("y", "x"), "shop", ("a", "b"), (0.5, 2.0)), -2, 2),
        Line(Above("x", 40)),
        shop,
    ]
    crosses = [
        (knots(Plain("x"), -20, 100), knots(Ratio("x", "y"), -9, 9)),
        (knots(Plain("y"), -20, 20), shop),
    ]
    terms = [Curve(axis, rng.normal(0, 0.6, axis.size)) for axis in curves]
    terms += [Cross(down, across, rng.normal(0, 0.6, (down.size, across.size))) for down, across in crosses]
    features = [
        Feature("x", "number", low=-20, high=100),
        Feature("y", "number", low=-20, high=20),
        Feature("shop", "category", levels=("a", "b", "c")),
    ]
    return model_of(0.5, features, terms)


@pytest.mark.parametrize("policy", [Policy(), Policy(costs=Costs(0.3, 5, 15, 20), value_feature="x")])
def test_no_value_on_a_fine_grid_passes_nearer(policy):
    offered = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        model = random_model(rng)
        row = {"x": rng.uniform(-20, 100), "y": rng.uniform(-20, 20), "shop": "a"}

        def passes(name, values, model=model, row=row):
            columns = take(columns_of(model.features, [row]), np.zeros(len(values), int)) | {name: values}
            unlisted = np.zeros(len(values), bool)
            worth = np.maximum(columns["x"], 0)
            return policy.decisions(model.predict(columns), worth, unlisted, unlisted) == APPROVE

        if passes("x", np.array([row["x"]]))[0]:
            continue
        changes = {change.feature: change for change in nearest_changes(model, policy, row)}
        for feature in model.features[:2]:
            grid = np.linspace(feature.low, feature.high, 20_001)
            gaps = np.abs(grid[passes(feature.name, grid)] - row[feature.name])
            if len(gaps):
                change = changes[feature.name]
                assert passes(feature.name, np.array([change.passing_value]))[0]
                assert abs(change.boundary - change.value) <= gaps.min()
                offered += 1
    assert offered >= 8
