"""Calls a server with the real clients, and prints what they read. It runs in their own environment."""

import asyncio
import json
import sys

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

url, key = sys.argv[2:]
# Both clients add to the headers that they are given, so each call gets a copy.
headers = {"Authorization": f"Bearer {key}"}

REQUESTS = {
    "fraud": {
        "amount": np.array([35000, 10000]),
        "new_account": np.array([[True], [False]]),
        "country": np.array([b"NA", b"DE"], object),
    },
    "delivery": {"input-0": np.array([[450, 6]], np.float32)},
    "support": {"text": np.array([b"I was charged twice"], object)},
}
OUTPUTS = {"fraud": "probability", "delivery": "estimate", "support": "label"}


def plain(values):
    return [value.decode() if isinstance(value, bytes) else value for value in values.tolist()]


def tensors(kind, model, binary):
    made = []
    for name, values in REQUESTS[model].items():
        made.append(kind(name, list(values.shape), np_to_triton_dtype(values.dtype)))
        made[-1].set_data_from_numpy(values, binary_data=binary)
    return made


def with_triton():
    client = triton.InferenceServerClient(url.removeprefix("http://"))
    seen = {"health": [client.is_server_live(), client.is_server_ready()], "answers": []}
    seen["health"] += [client.is_model_ready(name, headers=dict(headers)) for name in ("fraud", "iris")]
    for binary, compression in (True, None), (False, None), (True, "gzip"):
        answers = {}
        for model, output in OUTPUTS.items():
            inputs = tensors(triton.InferInput, model, binary)
            wanted = None if binary else [triton.InferRequestedOutput(output, binary_data=False)]
            result = client.infer(
                model,
                inputs,
                outputs=wanted,
                headers=dict(headers),
                request_compression_algorithm=compression,
            )
            answers[model] = plain(result.as_numpy(output))
        seen["answers"].append(answers)
    try:
        client.infer("fraud", tensors(triton.InferInput, "fraud", True)[:1], headers=dict(headers))
    except InferenceServerException as error:
        seen["error"] = error.message()
    return seen


async def with_kserve():
    import httpx
    from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig

    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        seen = {
            "health": [await client.is_server_live(url), await client.is_server_ready(url)],
            "answers": [],
        }
        seen["health"] += [await client.is_model_ready(url, name, headers) for name in ("fraud", "iris")]
        for binary in (True, False):
            answers = {}
            for model, output in OUTPUTS.items():
                request = InferRequest(
                    model, tensors(InferInput, model, binary), parameters={"binary_data_output": binary}
                )
                result = await client.infer(url, request, model, dict(headers))
                answers[model] = plain(result.get_output_by_name(output).as_numpy())
            seen["answers"].append(answers)
        try:
            await client.infer(
                url, InferRequest("fraud", tensors(InferInput, "fraud", False)[:1]), "fraud", dict(headers)
            )
        except httpx.HTTPStatusError as error:
            seen["error"] = str(error)
    return seen


print(json.dumps(with_triton() if sys.argv[1] == "tritonclient" else asyncio.run(with_kserve())))
