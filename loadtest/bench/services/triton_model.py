"""The model that Triton's Python backend runs: tokenizers 0.23."""

import os
from typing import Any

import numpy as np
import triton_python_backend_utils as triton

from loadtest.bench.services.job import parse_job
from loadtest.bench.services.tensors import hugging_face


class TritonPythonModel:
    def initialize(self, _: dict[str, str]) -> None:
        self.tensors = hugging_face(parse_job(os.environ["BENCH_JOB"]))

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self.answer(request) for request in requests]

    def answer(self, request: Any) -> Any:
        texts = [text.decode() for text in triton.get_input_tensor_by_name(request, "text").as_numpy()]
        tensors = self.tensors(texts).items()
        return triton.InferenceResponse([triton.Tensor(name, np.asarray(rows, np.int64)) for name, rows in tensors])
