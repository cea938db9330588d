"""The protocol's documents, and the framing of a body: JSON, then the bytes of any binary tensors."""

from collections.abc import Mapping
from typing import Annotated, Any

import orjson
from fastapi import Response
from pydantic import BaseModel, Field, SkipValidation, ValidationError

from app.api.v2.tensors import (
    MOST_TENSORS,
    Cells,
    Datatype,
    Tensor,
    datatype_of,
    from_binary,
    from_data,
    to_binary,
)
from app.errors import FieldFault, InvalidInput, Malformed
from app.services.faults import refusal

JSON_LENGTH = "Inference-Header-Content-Length"

Size = Annotated[int, Field(ge=0, lt=2**32, strict=True)]


class InputParameters(BaseModel):
    binary_data_size: Size | None = None


class Input(BaseModel):
    name: str
    shape: list[Size] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: InputParameters | None = None
    # A tensor's elements are checked together, and far faster than one by one.
    data: SkipValidation[list[Any] | None] = None


class OutputParameters(BaseModel):
    binary_data: bool | None = None


class RequestedOutput(BaseModel):
    name: str
    parameters: OutputParameters | None = None


class RequestParameters(BaseModel):
    binary_data_output: bool = False


class InferenceRequest(BaseModel):
    """Other fields and parameters, which clients add for other servers, are passed over."""

    id: str | None = None
    parameters: RequestParameters | None = None
    inputs: list[Input] = Field(min_length=1, max_length=MOST_TENSORS)
    outputs: list[RequestedOutput] | None = Field(None, max_length=MOST_TENSORS)

    def wants_binary(self, name: str) -> bool:
        for output in self.outputs or ():
            if output.name == name and output.parameters and output.parameters.binary_data is not None:
                return output.parameters.binary_data
        return self.parameters is not None and self.parameters.binary_data_output


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int] = [-1]


class Output(TensorMetadata):
    data: list[Any]


class InferenceResponse(BaseModel):
    model_name: str
    model_version: str
    id: str
    parameters: dict[str, bool | str]
    outputs: list[Output]


def read_request(body: bytes, json_length: bytes | None) -> tuple[InferenceRequest, list[Tensor]]:
    from app.api.v2.parsing import parsed  # A worker that serves no V2 is spared its memory.

    split = len(body) if json_length is None else _length(json_length, len(body))
    try:
        request = InferenceRequest.model_validate(parsed(body[:split]))
    except ValidationError as error:
        raise refusal(error.errors(include_input=False)) from None
    tensors, rest = [], memoryview(body)[split:]
    for position, given in enumerate(request.inputs):
        size = given.parameters.binary_data_size if given.parameters else None
        try:
            if size is None:
                tensors.append(from_data(given.name, given.shape, given.data))
            else:
                tensors.append(from_binary(given.name, given.shape, given.datatype, rest[:size]))
                rest = rest[size:]
        except ValueError as error:
            raise InvalidInput.of(FieldFault(f"inputs.{position}", str(error))) from None
    if rest:
        raise Malformed("The body goes on past its last binary tensor.")
    return request, tensors


def write_response(
    request: InferenceRequest, about: dict[str, Any], outputs: Mapping[str, Cells]
) -> Response:
    described, blobs = [], []
    for name, cells in outputs.items():
        output: dict[str, Any] = {"name": name, "datatype": datatype_of(cells), "shape": [len(cells)]}
        if request.wants_binary(name):
            blobs.append(to_binary(cells))
            described.append(output | {"parameters": {"binary_data_size": len(blobs[-1])}})
        else:
            described.append(output | {"data": cells})
    document = about | {"id": request.id or "", "outputs": described}
    head = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
    if not blobs:
        return Response(head, media_type="application/json")
    headers = {JSON_LENGTH: str(len(head))}
    return Response(b"".join([head, *blobs]), headers=headers, media_type="application/octet-stream")


def _length(header: bytes, most: int) -> int:
    if not header.isdigit() or float(header) > most:
        raise Malformed(f"{JSON_LENGTH} must be a number of bytes within the body.")
    return int(float(header))
