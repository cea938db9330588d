"""What each of the three models takes and gives."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from fastapi import Response

from app.api.v2.inputs import Inputs, checked, input_features, only_column
from app.api.v2.messages import InferenceRequest, TensorMetadata, read_request, write_response
from app.api.v2.tensors import Cells, Datatype, Tensor
from app.core.card_weights import linear_weights
from app.core.columns import Columns, Floats
from app.core.features import Kind
from app.core.links import answers
from app.core.model import Model
from app.core.percentiles import STANDARD
from app.core.router import Router
from app.errors import FieldFault, InvalidInput
from app.services.deployed import Deployed
from app.services.promise_delivery import CALIBRATION, calibration_of
from app.services.route_support import Text
from app.services.runtime import Runtime

OUTPUTS: dict[str, dict[str, Datatype]] = {
    "fraud": {"probability": "FP64"},
    "delivery": dict.fromkeys(("estimate", *STANDARD), "FP64"),
    "support": {"label": "BYTES", "probability": "FP64", "unsure": "BOOL"},
}
_DATATYPES: dict[Kind, Datatype] = {"number": "FP64", "boolean": "BOOL", "category": "BYTES"}

# The outputs by name, and warnings.
Answer = tuple[dict[str, Cells], list[str]]


def input_metadata(model: Model | Router) -> list[TensorMetadata]:
    if isinstance(model, Router):
        return [TensorMetadata(name="text", datatype="BYTES")]
    return [TensorMetadata(name=f.name, datatype=_DATATYPES[f.kind]) for f in input_features(model)]


def infer(runtime: Runtime, deployed: Deployed[Any], body: bytes, json_length: bytes | None) -> Response:
    model = deployed.model
    request, tensors = read_request(body, json_length)
    wanted = _wanted(request, model.name)
    outputs, warnings = (
        _route(model, tensors) if isinstance(model, Router) else _predict(runtime, deployed, tensors, wanted)
    )
    # The protocol's parameters cannot be lists.
    parameters = {"demo": model.provenance.demo} | ({"warnings": " ".join(warnings)} if warnings else {})
    about = {"model_name": model.name, "model_version": str(deployed.version), "parameters": parameters}
    return write_response(request, about, {name: outputs[name] for name in wanted})


def _wanted(request: InferenceRequest, model: str) -> list[str]:
    names = [output.name for output in request.outputs or ()]
    if not OUTPUTS[model].keys() >= set(names):
        raise InvalidInput.of(FieldFault("outputs", f"This model gives only {', '.join(OUTPUTS[model])}"))
    return names or list(OUTPUTS[model])


def _predict(
    runtime: Runtime, deployed: Deployed[Model], tensors: Sequence[Tensor], wanted: list[str]
) -> Answer:
    model = deployed.model
    inputs = Inputs(model, tensors, runtime.settings.time_zone)
    predicted = _predictor(model)(inputs.columns)
    if model.name == "fraud":
        return {"probability": predicted}, inputs.warnings
    _, calibration = calibration_of(deployed, runtime.current(CALIBRATION))
    outputs: dict[str, Cells] = {"estimate": predicted}
    for name in STANDARD:
        if name in wanted:
            outputs[name] = (
                calibration.percentiles(predicted, inputs.columns, STANDARD[name])
                if calibration
                else np.full(len(predicted), np.nan)
            )
    if unsupported := [name for name, values in outputs.items() if np.isnan(values).any()]:
        inputs.warnings.append(f"Too few deliveries have been seen to give {', '.join(unsupported)}.")
    return outputs, inputs.warnings


@lru_cache(maxsize=8)
def _predictor(model: Model) -> Callable[[Columns], Floats]:
    """A model that is only a weight on each required number is one matrix product: no table need be read."""
    if any(feature.kind == "category" or not feature.required for feature in model.features):
        return model.predict
    features = {feature.name: feature for feature in model.features}
    intercept, weights = linear_weights(model, features)
    if intercept is None or not weights or not weights.keys() <= features.keys():
        return model.predict
    slopes = np.array(list(weights.values()))
    return lambda columns: answers(
        model.link, intercept + slopes @ np.array([columns[name] for name in weights])
    )


def _route(router: Router, tensors: Sequence[Tensor]) -> Answer:
    if len(tensors) != 1:
        raise InvalidInput("Send the messages as one tensor, `text`.")
    routings = router.route_all(checked("text", only_column(tensors[0]), Text))
    return {"label": routings.labels, "probability": routings.probabilities, "unsure": routings.unsure}, []
