import json
import struct

import numpy as np
import pytest
import sqlalchemy as sa

from app.settings import Settings
from app.storage import model_files
from app.storage.records import records
from tests import handmade
from tests.servers import ADMIN_KEY, Client, in_thread

JSON_LENGTH = "Inference-Header-Content-Length"


def tensor(name, data, datatype="FP64", shape=None):
    return {"name": name, "datatype": datatype, "shape": shape or [len(data)], "data": data}


def binary(name, datatype, shape, content):
    return {
        "name": name,
        "datatype": datatype,
        "shape": shape,
        "parameters": {"binary_data_size": len(content)},
    }, content


def infer(client, model, *inputs, **fields):
    """An input is a JSON tensor, or a pair from `binary`. NaN is written as Python writes it."""
    described = [given[0] if isinstance(given, tuple) else given for given in inputs]
    head = json.dumps({"inputs": described, **fields}).encode()
    tail = b"".join(given[1] for given in inputs if isinstance(given, tuple))
    headers = {JSON_LENGTH: str(len(head))} if tail else {}
    return client.post(f"/v2/models/{model}/infer", content=head + tail, headers=headers)


def outputs(response):
    assert response.status_code == 200, response.text
    return {output["name"]: output["data"] for output in response.json()["outputs"]}


def probability(client, ordered=None, **features):
    return client.post("/score/fraud", json={"features": features, **(ordered or {})}).json()["probability"]


AMOUNT, NEW = tensor("amount", [35000, 10000.0]), tensor("new_account", [True, False], "BOOL")


@pytest.fixture(autouse=True, params=["short", "long"])
def either_parser(request):
    if request.param == "long":
        request.getfixturevalue("as_a_long_body")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v2")
    for model in (handmade.fraud_model(), handmade.delivery_model()):
        model_files.save(model, folder / f"{model.name}.joblib")
    with in_thread(Settings(data_dir=folder / "data", models_dir=folder, admin_key=ADMIN_KEY)) as client:
        yield client


def test_health_needs_no_key_and_the_rest_a_key_that_may_score(client):
    with Client(client.url, key=None) as stranger, client.as_role("compliance") as auditor:
        assert stranger.get("/v2/health/live").json() == {"live": True}
        assert stranger.get("/v2/health/ready").json()["ready"] is True
        for caller, status in (stranger, 401), (auditor, 403):
            response = infer(caller, "fraud", AMOUNT, NEW)
            assert (response.status_code, list(response.json())) == (status, ["error"])


def test_metadata(client):
    assert client.get("/v2").json()["extensions"] == ["binary_tensor_data"]
    metadata = client.get("/v2/models/fraud").json()
    assert metadata == client.get("/v2/models/fraud/versions/1").json()
    assert metadata["versions"] == ["1"]
    inputs = [(each["name"], each["datatype"], each["shape"]) for each in metadata["inputs"]]
    assert inputs == [("amount", "FP64", [-1]), ("new_account", "BOOL", [-1]), ("country", "BYTES", [-1])]
    assert client.get("/v2/models/support/ready").json() == {"name": "support", "ready": True}


@pytest.mark.parametrize(
    "path", ["iris", "iris/ready", "fraud/versions/7/ready", "fraud/versions/0", "fraud/versions/v1"]
)
def test_what_is_not_there_is_not_found(client, path):
    response = client.get(f"/v2/models/{path}")
    assert (response.status_code, list(response.json())) == (404, ["error"])


@pytest.mark.parametrize(
    "inputs",
    [
        [AMOUNT, NEW, tensor("country", ["NA", None], "BYTES")],
        [
            tensor("country", [" na", ""], "BYTES", [2, 1]),
            tensor("new_account", [[1], [0]], "INT64", [2, 1]),
            AMOUNT,
        ],
        [
            binary("amount", "INT64", [2], struct.pack("<2q", 35000, 10000)),
            tensor("new_account", ["Yes", "no"], "BYTES"),
            binary("country", "BYTES", [2, 1], b"\x02\0\0\0NA\0\0\0\0"),
        ],
        [
            binary("amount", "FP32", [2, 1], struct.pack("<2f", 35000, 10000)),
            binary("new_account", "BOOL", [2], b"\x01\x00"),
            tensor("country", ["NA", None], "BYTES"),
        ],
    ],
)
def test_every_encoding_gives_checkouts_probability(client, inputs):
    expected = [
        probability(client, amount=35000, new_account=True, country="NA"),
        probability(client, amount=10000, new_account=False),
    ]
    response = infer(client, "fraud", *inputs, id="42", model_name="fraud")
    assert outputs(response)["probability"] == pytest.approx(expected, abs=1e-15)
    about = {"model_name": "fraud", "model_version": "1", "id": "42", "parameters": {"demo": False}}
    assert about.items() <= response.json().items()


def test_nothing_is_recorded(client):
    def count():
        with client.runtime.database.read() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(records))

    before = count()
    outputs(infer(client, "fraud", AMOUNT, NEW))
    assert count() == before
    probability(client, amount=1, new_account=True)
    assert count() == before + 1


@pytest.mark.parametrize(
    "matrix",
    [
        tensor("input-0", [450, 6, 100, 1], shape=[2, 2]),
        tensor("input-0", [[450, 6], [100, 1]], "INT32", [2, 2]),
        binary("x", "FP16", [2, 2], struct.pack("<4e", 450, 6, 100, 1)),
    ],
)
def test_one_matrix_stands_for_all_the_numbers(client, matrix):
    reply = client.post("/predict/delivery", json={"features": {"distance_km": 450, "weight_kg": 6}}).json()
    first = {name: data[0] for name, data in outputs(infer(client, "delivery", matrix)).items()}
    assert first == pytest.approx({"estimate": reply["estimate"], **reply["percentiles"]})


def test_many_rows_and_none(client):
    rows = np.random.default_rng(0).uniform(1, 600, (20_000, 2))
    found = outputs(infer(client, "delivery", tensor("x", rows.ravel().tolist(), shape=[20_000, 2])))
    assert found["estimate"] == pytest.approx(0.67668539 + rows @ [0.0109578652, 0.16994382])
    assert outputs(infer(client, "delivery", tensor("x", [], shape=[0, 2])))["p90"] == []
    assert infer(client, "delivery", tensor("x", [], shape=[100_001, 2])).status_code == 413


def test_outputs_are_binary_where_that_is_asked(client):
    wanted = [
        {"name": "probability", "parameters": {"binary_data": False}},
        {"name": "unsure"},
        {"name": "label"},
    ]
    texts = tensor("text", ["I was charged twice", "asdf"], "BYTES")
    response = infer(client, "support", texts, outputs=wanted, parameters={"binary_data_output": True})
    split = int(response.headers[JSON_LENGTH])
    described = json.loads(response.content[:split])["outputs"]
    single = client.post("/route/support", json={"text": "I was charged twice"}).json()
    assert described[0]["data"][0] == pytest.approx(single["probability"])
    assert described[1]["parameters"] == {"binary_data_size": 2}
    assert response.content[split:].startswith(b"\x00\x01\x07\0\0\0billing")


def test_warnings_are_checkouts(client):
    features = {"amount": 9e6, "new_account": True, "country": "PE"}
    expected = client.post("/score/fraud", json={"features": features}).json()["warnings"]
    response = infer(client, "fraud", *(tensor(name, [value]) for name, value in features.items()))
    assert len(expected) == 2
    assert response.json()["parameters"]["warnings"] == " ".join(expected)


@pytest.mark.parametrize(
    "bad", [float("nan"), float("inf"), 1e101, 10**400, "NaN", "35000", True, "marker-123", None, [1]]
)
def test_a_bad_number_is_refused_by_name_and_row(client, bad):
    for response, place in [
        (infer(client, "fraud", tensor("amount", [5, bad]), NEW), "amount.1"),
        (infer(client, "delivery", tensor("x", [100, 2, 100, bad], shape=[2, 2])), "weight_kg.1"),
    ]:
        assert response.status_code == 400
        assert response.json()["error"].startswith(place)
        assert "marker-123" not in response.text


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([tensor("amout", [1, 2]), NEW], "amout: Unknown name; did you mean amount?"),
        ([AMOUNT], "new_account: This input is required"),
        ([AMOUNT, AMOUNT, NEW], "a name of its own"),
        ([tensor("amount", [1]), NEW], "same number of rows"),
        ([tensor("amount", [1], shape=[2]), NEW], "does not fit its shape"),
        ([tensor("amount", [1, 2], "FLOAT"), NEW], "inputs.0.datatype"),
        ([tensor("x", [1, 0, 0], shape=[1, 3])], "for each feature."),
        ([AMOUNT, tensor("new_account", [0, 2])], "new_account.1"),
        (
            [AMOUNT, NEW, tensor("country", ["DE", "4111 1111 1111 1111"], "BYTES")],
            "country: This looks like a card",
        ),
        ([AMOUNT, NEW, tensor("country", [1, 4111111111111111], "INT64")], "country: This looks like a card"),
        ([binary("amount", "FP64", [2], struct.pack("<2d", 1, float("nan"))), NEW], "amount.1"),
        ([binary("amount", "BOOL", [2], b"\x01\x00"), NEW], "amount.0"),
        ([binary("amount", "FP64", [2], bytes(15)), NEW], "do not fit"),
        ([AMOUNT, NEW, binary("country", "BYTES", [2], b"\x09\0\0\0DE")], "do not fit"),
        ([AMOUNT, NEW, binary("country", "BYTES", [2], b"\x01\0\0\0\xff")], "UTF-8"),
        ([], "inputs"),
    ],
)
def test_a_bad_request_gets_the_protocols_error(client, inputs, cause):
    response = infer(client, "fraud", *inputs)
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert cause in response.json()["error"]


def test_a_broken_body_is_refused(client):
    good = json.dumps({"inputs": [AMOUNT, NEW]}).encode()
    for body, length in (
        (b"\xff", None),
        (b"[]", None),
        (good, "many"),
        (good, "9999"),
        (good + b"!", len(good)),
    ):
        headers = {JSON_LENGTH: str(length)} if length else {}
        assert client.post("/v2/models/fraud/infer", content=body, headers=headers).status_code == 400
    assert "gives only probability" in infer(client, "fraud", AMOUNT, NEW, outputs=[{"name": "predict"}]).text


def test_missing_numbers_times_and_earlier_versions(make_settings):
    with in_thread(make_settings()):
        pass
    with in_thread(make_settings(handmade.timed(handmade.fraud_model()))) as client:
        times, zones = ["2027-01-04T23:30:00-07:00", "2027-01-04T01:00:00Z"], [None, "Asia/Kolkata"]
        expected = [
            probability(client, {"ordered_at": times[0]}, new_account=True),
            probability(
                client, {"ordered_at": times[1], "time_zone": zones[1]}, amount=9000, new_account=False
            ),
        ]
        for name, amounts in [
            ("ordered_at", tensor("amount", [None, 9000])),
            ("placed", binary("amount", "FP64", [2], struct.pack("<2d", float("nan"), 9000))),
        ]:
            response = infer(
                client,
                "fraud",
                amounts,
                NEW,
                tensor(name, times, "BYTES"),
                tensor("time_zone", zones, "BYTES"),
            )
            assert outputs(response)["probability"] == pytest.approx(expected)
        assert outputs(infer(client, "fraud/versions/1", AMOUNT, NEW))["probability"][0] == pytest.approx(
            0.78456, abs=1e-5
        )


def test_an_unknown_model_cannot_infer(client):
    assert infer(client, "iris", AMOUNT).status_code == 404
