"""The model servers that Plainscore is timed against, each in its fastest set-up.

KServe is left out: it listens on every interface, and cannot be told otherwise.
"""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.environments import python_of
from benchmarks.load import Server, free_port, serving

_HERE = Path(__file__).parent

Rows = list[list[float]]


@dataclass(frozen=True)
class Peer:
    name: str
    start: Callable[[Path], AbstractContextManager[Server]]
    path: str
    body: Callable[[Rows], Any]
    probabilities: Callable[[Any], list[float]]


def tensor_body(rows: Rows) -> dict[str, Any]:
    data = [value for row in rows for value in row]
    return {
        "inputs": [{"name": "rows", "shape": [len(rows), len(rows[0])], "datatype": "FP64", "data": data}]
    }


def _fastapi(model_file: Path) -> AbstractContextManager[Server]:
    port = free_port()
    command = [python_of("fastapi"), "-m", "uvicorn", "fastapi_peer:app", "--app-dir", _HERE, "--port", port]
    quiet = ["--no-access-log", "--no-proxy-headers", "--no-server-header"]
    return serving([*command, *quiet], port, "/ready", {"MODEL_FILE": str(model_file)})


def _mlserver(model_file: Path) -> AbstractContextManager[Server]:
    port, folder = free_port(), model_file.with_name("mlserver")
    folder.mkdir(exist_ok=True)
    ports = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port()}
    fastest = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    (folder / "settings.json").write_text(
        json.dumps(ports | fastest | {"metrics_dir": str(folder / "metrics")})
    )
    model = {
        "name": "fraud",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": str(model_file)},
    }
    (folder / "model-settings.json").write_text(json.dumps(model))
    return serving(
        [python_of("mlserver").with_name("mlserver"), "start", folder], port, "/v2/models/fraud/ready", {}
    )


def _bentoml(model_file: Path) -> AbstractContextManager[Server]:
    port = free_port()
    command = [python_of("bentoml"), "-m", "bentoml", "serve", "bentoml_peer:Peer", "--working-dir", _HERE]
    env = {
        "MODEL_FILE": str(model_file),
        "BENTOML_DO_NOT_TRACK": "true",
        "BENTOML_HOME": str(model_file.with_name("bentoml")),
    }
    return serving([*command, "--host", "127.0.0.1", "--port", port], port, "/readyz", env)


FASTAPI = Peer("FastAPI + scikit-learn", _fastapi, "/predict", lambda rows: {"rows": rows}, list)
MLSERVER = Peer(
    "MLServer",
    _mlserver,
    "/v2/models/fraud/infer",
    lambda rows: tensor_body(rows) | {"outputs": [{"name": "predict_proba"}]},
    lambda reply: reply["outputs"][0]["data"][1::2],
)
BENTOML = Peer("BentoML", _bentoml, "/predict", lambda rows: {"rows": rows}, list)
PEERS = (FASTAPI, MLSERVER, BENTOML)
