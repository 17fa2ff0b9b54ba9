"""A batch as each protocol writes it, and the ids in its reply."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from loadtest.harness.load import http_request
from loadtest.harness.records import pack_records
from loadtest.harness.server import Reply, Server

PIPELINE = "model"
HEADER_LENGTH = "Inference-Header-Content-Length"


@dataclass(frozen=True)
class Batch:
    inputs: Mapping[str, Sequence[Any]]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    outputs: Sequence[str] = ()


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})

    def http(self) -> bytes:
        return http_request(self.path, self.body, self.headers)

    def post(self, server: Server) -> Reply:
        return server.post(self.path, self.body, self.headers)


Protocol = Callable[[Batch], Request]


def _document(escaped: bool = False, **fields: Any) -> bytes:
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=escaped).encode()


def raw_json(batch: Batch, escaped: bool = False, pipeline: str = PIPELINE) -> Request:
    inputs = batch.inputs["text"] if len(batch.inputs) == 1 else batch.inputs
    body = _document(escaped, inputs=inputs, parameters=batch.parameters, outputs=batch.outputs)
    return Request(f"/v1/pipelines/{pipeline}", body)


def escaped_json(batch: Batch) -> Request:
    return raw_json(batch, escaped=True)


def _inference(batch: Batch, contents: list[dict[str, Any]], **parameters: Any) -> bytes:
    inputs = [
        {"name": name, "shape": [len(rows)], "datatype": "BYTES", **content}
        for (name, rows), content in zip(batch.inputs.items(), contents, strict=True)
    ]
    outputs = [{"name": name} for name in batch.outputs]
    return _document(inputs=inputs, parameters={**batch.parameters, **parameters}, outputs=outputs)


def inference_json(batch: Batch) -> Request:
    body = _inference(batch, [{"data": rows} for rows in batch.inputs.values()])
    return Request(f"/v2/models/{PIPELINE}/infer", body)


def inference_binary(batch: Batch) -> Request:
    tensors = [pack_records(row.encode() for row in rows) for rows in batch.inputs.values()]
    sizes = [{"parameters": {"binary_data_size": len(tensor)}} for tensor in tensors]
    head = _inference(batch, sizes, binary_data_output=True)
    headers = {"Content-Type": "application/octet-stream", HEADER_LENGTH: str(len(head))}
    return Request(f"/v2/models/{PIPELINE}/infer", head + b"".join(tensors), headers)


def reply_tensors(reply: Reply) -> dict[str, Any]:
    """The outputs of a reply in any of these protocols, as nested lists."""
    start = int(reply.headers.get(HEADER_LENGTH, len(reply.body)))
    outputs = json.loads(reply.body[:start])["outputs"]
    if isinstance(outputs, dict):
        return outputs
    tensors = {}
    for output in outputs:
        size = output.get("parameters", {}).get("binary_data_size", 0)
        data = output.get("data") or np.frombuffer(reply.body[start : start + size], output["datatype"].lower())
        tensors[output["name"]] = np.reshape(data, output["shape"]).tolist()
        start += size
    return tensors
