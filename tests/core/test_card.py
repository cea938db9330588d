import dataclasses
import json

import numpy as np
import pytest

from app.core.axes import Knots, Levels, Line
from app.core.card import describe
from app.core.explanation import Explainer
from app.core.features import Feature
from app.core.model import Model
from app.core.provenance import Provenance
from app.core.sources import Above, Log, Plain, Ratio
from app.core.terms import Cross, Curve

AMOUNT = Feature("amount", "number", typical=20_000.0, low=5_000.0, high=60_000.0, whole=True)
NEW = Feature("new_account", "boolean", typical=False)
DISTANCE = Feature("distance_km", "number", typical=350.0, low=100.0, high=600.0)
AGE = Feature("age", "number", missing_share=0.1, typical=30.0, low=18.0, high=80.0)
COUNTRY = Feature("country", "category", typical="DE", levels=("DE", "FR", "NA"), shares=(0.5, 0.3, 0.2))


def model(features, terms, baseline=0.0, link="logit", **fields):
    name = "fraud" if link == "logit" else "delivery"
    return Model(name, link, baseline, tuple(features), tuple(terms), Provenance("linear", "y", 9), **fields)


def line(name, slope):
    return Curve(Line(Plain(name)), np.array([0.0, 0.0, slope]))


def curve(effects):
    return Curve(Knots(Plain("amount"), (5_000.0, 20_000.0, 60_000.0)), np.array([0.0, *effects]))


WORKED = model([AMOUNT, NEW], [line("amount", 0.83993e-4), line("new_account", 1.58768)], -3.23497)


def test_weights_read_as_odds():
    assert describe(WORKED).sentences[:2] == (
        "Each extra 10,000 of amount multiplies the odds by 2.32.",
        "New account multiplies the odds by 4.89.",
    )


@pytest.mark.parametrize(
    ("link", "slope", "ending"),
    [
        ("identity", 0.0109578652, "adds 1.1 days."),
        ("identity", -0.01, "saves 1 day."),
        ("log", 0.001, "multiplies the time by 1.11."),
        ("log", 0.00002, "multiplies the time by 1.002."),
    ],
)
def test_weights_read_in_the_features_unit(link, slope, ending):
    card = describe(model([DISTANCE], [line("distance_km", slope)], link=link))
    assert card.sentences == (f"Distance: each extra 100 km {ending}",)
    assert card.boundary is None


def test_the_boundary_is_given_for_new_and_old_accounts():
    boundary = describe(WORKED).boundary
    found = [(edge.given, round(edge.value), edge.flagged) for edge in boundary.crossings]
    assert found == [({"new_account": True}, 19_612, "above"), ({"new_account": False}, 38_515, "above")]
    assert "19,612" in boundary.sentences[0]


def test_the_boundary_follows_the_threshold():
    edge = describe(WORKED, threshold=0.2).boundary.crossings[-1]
    assert edge.value == pytest.approx((np.log(0.25) + 3.23497) / 0.83993e-4)
    assert describe(WORKED, threshold=0.9999).boundary is None


def test_a_curve_is_tabled_at_its_knots_and_has_no_weights():
    card = describe(model([AMOUNT], [curve([-1.0, 0.0, 1.0])]))
    assert card.terms[0].axes[0].points == (5_000, 20_000, 60_000)
    assert card.terms[0].effects == [-1, 0, 1]
    assert card.sentences[0] == "Raising amount from 5,000 to 60,000 multiplies the odds by 7.39."
    assert (card.intercept, card.weights) == (None, None)


def test_a_curve_that_turns_is_not_said_to_rise():
    card = describe(model([AMOUNT], [curve([-1.0, 1.0, -0.5])]))
    assert "Raising" not in card.sentences[0]
    assert "highest at 20,000 (multiplies the odds by 2.72)" in card.sentences[0]
    assert [edge.flagged for edge in card.boundary.crossings] == ["above", "below"]


def random_term(rng, *axes):
    table = rng.normal(size=[axis.size for axis in axes])
    return Curve(*axes, table) if len(axes) == 1 else Cross(*axes, table)


def test_intercept_and_weights_give_the_models_sum():
    rng, country, age = (
        np.random.default_rng(0),
        Levels.one_each("country", COUNTRY.levels),
        Line(Plain("age")),
    )
    axes = [
        [age],
        [country],
        [Line(Log("amount"))],
        [Line(Ratio("amount", "age"))],
        [Line(Above("age", 40))],
        [age, country],
        [Line(Plain("new_account")), age],
    ]
    straight = model([AMOUNT, NEW, AGE, COUNTRY], [random_term(rng, *each) for each in axes], 0.3)
    card = describe(straight)
    for years, level in [(25.0, "DE"), (50.0, "NA"), (None, "FR"), (61.0, "unseen")]:
        values = {"age": years, "log(amount)": np.log(70.0), "new_account": 1, f"country={level}": 1}
        values |= {"amount / age": years and 70.0 / years, "age > 40": years and years > 40}
        values |= {f"{name} is missing": value is None for name, value in values.items()}
        by_hand = card.intercept + sum(
            weight * np.prod([values.get(factor) or 0 for factor in name.split(" × ")])
            for name, weight in card.weights.items()
        )
        row = {"age": years, "country": level, "amount": 70.0, "new_account": True}
        assert by_hand == pytest.approx(Explainer(straight).explain(row).total)


@pytest.mark.parametrize("across", [Levels.one_each("country", COUNTRY.levels), Line(Plain("new_account"))])
def test_each_cell_of_a_cross_is_the_terms_effect_there(across):
    cross = random_term(np.random.default_rng(1), Knots(Plain("age"), (18.0, 40.0, 80.0)), across)
    [term] = describe(model([AGE, COUNTRY, NEW], [cross])).terms
    down, side = term.axes
    assert down.points == (18, 40, 80, None)
    assert term.effects == [
        [cross.scorer()({"age": a, side.name: b}) for b in side.points] for a in down.points
    ]


def test_a_wide_category_shows_its_commonest_and_strongest_levels_only():
    levels = tuple(f"s{index}" for index in range(50_000))
    seller = Feature("seller", "category", typical="s0", levels=levels, shares=(2e-5,) * 50_000)
    table = np.random.default_rng(2).normal(size=50_002)
    table[2 + 41_234] = 9.0
    wide = Curve(Levels.one_each("seller", levels), table)
    card = describe(model([seller, AMOUNT], [wide, curve([-1.0, 0.0, 1.0])]))
    [scale] = card.terms[0].axes
    assert (len(scale.points), scale.omitted) == (100, 49_900)
    assert {"s0", "s41234"} <= set(scale.points)
    assert "s41234" in card.terms[0].sentence
    assert len(json.dumps(dataclasses.asdict(card), allow_nan=False)) < 20_000


def test_a_model_that_saw_no_rows_says_what_its_baseline_is():
    card = describe(model([Feature("x0", "number")], [line("x0", 0.5)], baseline_note="an order of zeros"))
    assert card.baseline_meaning == "The baseline is an order of zeros: a probability of 0.5."
    assert card.sentences == ("Each extra 1 of x0 multiplies the odds by 1.65.",)


def test_a_feature_that_never_varied_and_a_model_without_terms_have_cards():
    constant = Feature("fee", "number", typical=3.0, low=3.0, high=3.0)
    assert describe(model([constant], [line("fee", 0.0)])).sentences == ("Fee has no effect.",)
    assert describe(model([constant], [], 0.4)).intercept == 0.4
