import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from app.core.card import describe
from app.core.provenance import Provenance
from app.core.router import softmax as probabilities_of
from app.core.tokens import tokenise
from app.storage import model_files
from app.synthetic.messages import messages
from app.training import train as training
from app.training.support import softmax, train_router
from app.training.support.design import Design
from app.training_options import TrainingOptions


def routers(texts, labels, weights=None, held_out=None):
    weights = np.ones(len(texts)) if weights is None else np.array(weights, float)
    held_out = np.zeros(len(texts), bool) if held_out is None else held_out
    return train_router(
        texts, labels, weights, held_out, "text", Provenance("auto", "queue", 1), lambda *_: None
    )


def train(table):
    return routers(table["text"], table["queue"], held_out=np.arange(len(table["text"])) % 6 == 0).final


@pytest.fixture(scope="module")
def router():
    return train(messages(1500, seed=0))


def test_new_messages_are_routed_with_honest_probabilities(router):
    table = messages(600, seed=1)
    routings = router.route_all(table["text"])
    accuracy = np.mean(np.array(routings.labels) == table["queue"])
    assert accuracy > 0.95
    assert routings.probabilities.mean() == pytest.approx(accuracy, abs=0.05)
    assert routings.unsure.mean() < 0.05


@pytest.mark.parametrize("text", ["What is the capital of Peru?", "asdf qwer", "Wie spät ist es?", "", "?!"])
def test_a_message_of_no_queue_is_unsure(router, text):
    assert router.route(text).unsure


def test_a_misspelt_word_is_known_by_its_pieces(router):
    routing = router.route("my pasword")
    assert (router.labels[routing.ranked[0]], routing.words[0][0]) == ("account", "pasword")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["refund", "my", "card", "late", "login"]) | st.text(max_size=8), max_size=12)
)
def test_words_add_up_to_the_score_alone_and_among_others(router, words):
    text = " ".join(words)
    routing = router.route(text)
    assert sum(part for _, part in routing.words) == pytest.approx(routing.score, abs=1e-9)
    among = router.probabilities(["where is my parcel", text, "refund"])[1]
    assert among == pytest.approx(routing.probabilities, abs=1e-12)


def test_the_fit_is_scikit_learns_softmax_regression_but_for_the_margin(monkeypatch):
    monkeypatch.setattr(softmax, "MARGIN", 0.0)
    monkeypatch.setattr(softmax, "_TOLERANCE", 1e-4)
    monkeypatch.setattr(softmax, "_BATCH_CHARACTERS", 1000)
    table = messages(60, seed=2)
    queues, weights = np.unique(table["queue"], return_inverse=True)[1], np.linspace(0.5, 2, 60)
    fitted = softmax.fit(softmax.Messages(table["text"], queues, weights, 4), l2=0.5)
    design = Design.of(tokenise(table["text"]), fitted.vocabularies)
    matrix = np.hstack([(design.words @ design.spelling).toarray(), design.pairs.toarray()]).astype(float)
    peer = LogisticRegression(alpha=0.5, fit_intercept=False, tol=1e-8).fit(matrix, queues, weights)
    assert probabilities_of(design.times(fitted.weights)) == pytest.approx(
        peer.predict_proba(matrix), abs=2e-3
    )


def test_the_trial_knows_nothing_of_held_out_messages():
    texts, labels = ["late parcel", "wrong charge", "xyzzy"], ["delivery", "billing", "billing"]
    both = routers(texts, labels, held_out=np.array([False, False, True]))
    assert both.trial.route("xyzzy").score == 0
    assert both.final.route_all(["xyzzy"]).labels == ["billing"]


@pytest.mark.parametrize(
    ("refund", "parcel", "asked"),
    [
        ("我要退款", "包裹在哪里", "请退款"),
        ("मुझे पैसा वापस चाहिए", "मेरा पार्सल कहाँ है", "पैसा वापस दो"),
        ("ฉันต้องการขอคืนเงิน", "พัสดุอยู่ที่ไหน", "ช่วยคืนเงินด้วย"),
        ("refund", "parcel", "refunds"),
    ],
)
def test_two_messages_are_enough_in_any_script(refund, parcel, asked):
    assert routers([parcel, refund], ["delivery", "returns"]).final.route_all([asked]).labels == ["returns"]


def test_row_weights_settle_a_disagreement():
    for weights, label in ([9, 1], "a"), ([1, 9], "b"):
        assert routers(["help me"] * 2, ["a", "b"], weights).final.route_all(["help me"]).labels == [label]


def test_the_same_messages_give_the_same_file_which_scores_the_same(router):
    content = model_files.encode(router)
    assert model_files.encode(train(messages(1500, seed=0))) == content
    assert model_files.decode(content, "file").route("late parcel") == router.route("late parcel")


def test_the_card_names_telling_words_and_the_file_keeps_no_others(router):
    assert "refund" in {queue.label: queue.words for queue in describe(router).queues}["returns"]
    small = routers(
        ["refund for Zebedee", "refund now", "late parcel"], ["returns", "returns", "delivery"]
    ).final
    assert describe(small).sentences == ("Words that point to returns: refund.",)
    assert b"zebedee" not in model_files.encode(small).lower()


def test_public_messages_of_many_queues_are_routed_as_well_as_promised(data_sets):
    folder = data_sets / "banking77"
    target = json.loads((folder / "dataset.json").read_text())["target"]
    router = training.train([folder / "train.csv"], TrainingOptions(model="support", target=target)).model
    test = pl.read_csv(folder / "test.csv")
    routings = router.route_all(test[router.text_column].to_list())
    accuracy = np.mean(np.array(routings.labels) == test[target].to_numpy())
    assert accuracy >= 0.915


def test_scores_do_not_depend_on_how_the_work_is_cut_up(router, monkeypatch):
    texts = messages(30, seed=3)["text"]
    whole = router.scores(texts)
    monkeypatch.setattr("app.core.router._CELLS_AT_ONCE", 50)
    monkeypatch.setattr("app.core.router._CHARACTERS_AT_ONCE", 300)
    assert router.scores(texts) == pytest.approx(whole, abs=1e-12)
