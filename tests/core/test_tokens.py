import pytest

from app.core.tokens import batches, tokenise, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Where's my PARCEL?!", ["wheres", "my", "parcel"]),
        ("Where’s\nmy\u00a0par\u00adcel", ["wheres", "my", "parcel"]),
        ("Rückgabe ＡＢＣ Straße", ["rückgabe", "abc", "strasse"]),
        ("Ru\u0308ckgabe", ["rückgabe"]),
        ("मेरा पैसा वापस।", ["मेरा", "पैसा", "वापस"]),
        ("أين طلبي؟", ["أين", "طلبي"]),
        ("我要退款。", ["我", "要", "退", "款"]),
        ("£5 fee❤️😡", ["£", "5", "fee", "❤", "😡"]),
        ("card 4111 1111-11111111", ["card", "####", "####", "####"]),
        ("a\x00b\ud800c", ["a", "b", "c"]),
        ("?!", []),
    ],
)
def test_words_in_any_script(text, words):
    assert words_of(text) == words


def test_no_pair_spans_two_messages():
    tokens = tokenise(["lost card", "", "new pin now"])
    pairs = zip(tokens.nearby.owners, tokens.nearby.first, tokens.nearby.second, strict=True)
    found = {(owner, tokens.words[a], tokens.words[b]) for owner, a, b in pairs}
    assert found == {(0, "lost", "card"), (2, "new", "pin"), (2, "new", "now"), (2, "pin", "now")}


def test_keys_are_those_that_stored_models_hold():
    tokens = tokenise(["Refund, please"])
    assert tokens.singles.keys.tolist() == [1529615448, 2584031210]
    assert tokens.neighbours.keys.tolist() == [4085138842]
    assert tokens.nearby.keys.tolist() == [4226536122]
    assert sum(tokens.pieces.keys.tolist()) == 65091915381


def test_batches_take_every_message_once():
    assert list(batches(["aaaa", "b", "c", "dddddd", "e"], 5)) == [slice(0, 1), slice(1, 4), slice(4, 5)]
    assert list(batches([], 5)) == []
