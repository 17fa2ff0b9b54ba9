"""Serves two models with KServe's V2 server, on loopback. It takes tensors and has no tokenizer.

Usage: predictor.py [PORT]
"""

import json
import socket
import sys
from pathlib import Path
from typing import Any

import kserve
import torch
from kserve.protocol.rest.server import RESTServer
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

ARCHITECTURES = {"ner": AutoModelForTokenClassification, "sst2": AutoModelForSequenceClassification}


def pinned_model(name: str) -> tuple[str, str]:
    """The id and the commit that tokserve takes its tokenizer from."""
    pipelines = json.loads(Path(__file__).with_name("tokserve.json").read_text())["pipelines"]
    model, revision = pipelines[name]["model"].split("@")
    return model, revision


class Predictor(kserve.Model):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        model, revision = pinned_model(name)
        self.network = ARCHITECTURES[name].from_pretrained(model, revision=revision).eval()
        self.ready = True

    def predict(self, request: kserve.InferRequest, headers: Any = None) -> kserve.InferResponse:
        tensors = {tensor.name: torch.tensor(tensor.as_numpy()) for tensor in request.inputs}
        with torch.inference_mode():
            logits = self.network(**tensors).logits
        output = kserve.InferOutput("logits", list(logits.shape), "FP32", data=logits.flatten().tolist())
        return kserve.InferResponse(request.id or "", self.name, [output])


def main() -> None:
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8081
    models = kserve.ModelServer()
    for name in ARCHITECTURES:
        models.register_model(Predictor(name))
    # ModelServer.start would listen on every address.
    server = RESTServer("kserve.model_server:app", models.dataplane, models.model_repository_extension, port)
    server.run(sockets=[socket.create_server(("127.0.0.1", port))])


if __name__ == "__main__":
    main()
