import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.axes import Knots, Levels, Line
from app.core.columns import take
from app.core.explanation import Explainer
from app.core.features import Feature, columns_of
from app.core.model import Model
from app.core.provenance import Provenance
from app.core.sources import Above, Difference, Log, Plain, Ratio, Relative, Square
from app.core.stored import from_plain, to_plain
from app.core.terms import Cross, Curve

FEATURES = (
    Feature("a", "number"),
    Feature("b", "number"),
    Feature("c", "category", levels=("DE", "FR", "2")),
)
SOURCES = [
    Plain("a"),
    Log("a", 1.0),
    Square("b"),
    Above("a", 1.0),
    Ratio("a", "b"),
    Difference("a", "b"),
    Relative(Plain("a"), "c", ("DE", "2"), (2.0, 0.5)),
    Relative(Ratio("a", "b"), "c", ("FR",), (3.0,)),
]
AXES = [
    *map(Line, SOURCES),
    *(Knots(source, (-2.0, 0.0, 1.0, 50.0)) for source in SOURCES),
    Levels.one_each("c", ("DE", "FR", "2")),
    Levels(Plain("c"), ("DE", "FR", "2"), (2, 3, 3)),
    Levels.one_each("c", ("2.0", "2", "True", "true")),
]

amounts = (
    st.none() | st.sampled_from([-2.0, -1.0, 0.0, 1.0, 50.0]) | st.floats(-60, 60) | st.floats(-1e100, 1e100)
)
levels = st.sampled_from([None, "", "DE", " de", "FR", "2", "2.0", 2, 2.0, True, "Atlantis"])
orders = st.lists(st.fixed_dictionaries({"a": amounts, "b": amounts, "c": levels}), min_size=1, max_size=8)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@st.composite
def terms(draw):
    axes = draw(st.lists(st.sampled_from(AXES), min_size=1, max_size=2))
    table = np.random.default_rng(draw(st.integers(0, 99))).normal(size=[axis.size for axis in axes])
    return (Curve if len(axes) == 1 else Cross)(*axes, table)


@seeded
@given(terms(), orders)
def test_one_row_and_many_rows_agree_also_after_storage(term, rows):
    one_by_one = list(map(term.scorer(), rows))
    assert term.effects(columns_of(FEATURES, rows)).tolist() == one_by_one
    assert list(map(from_plain(to_plain(term)).scorer(), rows)) == one_by_one


@seeded
@given(st.lists(terms(), max_size=6), orders)
def test_explanations_sum_to_the_score(chosen, rows):
    model = Model("fraud", "logit", -1.5, FEATURES, tuple(chosen), Provenance("auto", "fraud", 1))
    columns = columns_of(FEATURES, rows)
    totals, contributions = model.totals(columns), model.contributions(columns)
    assert Explainer(model).explain_all(rows) == list(map(Explainer(model).explain, rows))
    for index, row in enumerate(rows):
        explanation = Explainer(model).explain(row)
        rounding = 1e-12 * (1 + sum(abs(term.scorer()(row)) for term in chosen))
        assert model.baseline + sum(explanation.parts) == pytest.approx(totals[index], abs=rounding)
        assert explanation.total == pytest.approx(totals[index], abs=rounding)
        in_bulk = [contributions[feature.name][index] for feature in FEATURES]
        assert explanation.parts == pytest.approx(in_bulk, abs=rounding)


def test_a_curve_is_straight_between_knots_and_flat_past_them():
    effect = Curve(Knots(Plain("a"), (0.0, 10.0, 20.0)), np.array([9.0, 1.0, 3.0, -1.0])).scorer()
    assert [effect({"a": a}) for a in (None, -5, 0, 5, 10, 15, 20, 1e9)] == [9, 1, 1, 2, 3, 1, -1, -1]


@seeded
@given(terms(), orders)
def test_a_long_column_gives_what_a_short_one_does(term, rows):
    columns, repeated = columns_of(FEATURES, rows), np.arange(1500) % len(rows)
    assert term.effects(take(columns, repeated)).tolist() == term.effects(columns)[repeated].tolist()
