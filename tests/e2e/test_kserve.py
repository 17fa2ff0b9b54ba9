import asyncio

import httpx
import numpy as np
import pytest
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.infer_type import RequestedOutput
from kserve.protocol.rest.v2_datamodels import InferenceRequest

IDS = [[2, 108, 189, 3], [2, 35, 3, 0]]


def with_client(use):
    async def session():
        client = InferenceRESTClient(RESTConfig(protocol="v2"))
        try:
            return await use(client)
        finally:
            await client.close()

    return asyncio.run(session())


def test_health(address):
    url = f"http://{address}"
    assert with_client(lambda client: client.is_server_live(url))
    assert with_client(lambda client: client.is_server_ready(url))
    assert with_client(lambda client: client.is_model_ready(url, "bert"))


@pytest.mark.parametrize("binary", [False, True])
def test_infer(address, binary):
    text = InferInput("text", [2], "BYTES")
    text.set_data_from_numpy(np.array(["the cat", "a"], dtype=object), binary_data=binary)
    outputs = [RequestedOutput("input_ids", parameters={"binary_data": True})] if binary else None
    request = InferRequest("bert", [text], request_outputs=outputs)
    response = with_client(lambda client: client.infer(f"http://{address}", request, model_name="bert"))
    assert response.get_output_by_name("input_ids").as_numpy().tolist() == IDS


def test_a_kserve_predictor_understands_reply_as(address):
    body = {"inputs": ["the cat", "a"], "parameters": {"reply_as": "oip"}}
    reply = httpx.post(f"http://{address}/v1/pipelines/bert", json=body)
    request = InferRequest.from_inference_request(InferenceRequest.model_validate_json(reply.content), "predictor")
    assert [tensor.name for tensor in request.inputs] == ["input_ids", "token_type_ids", "attention_mask"]
    assert request.inputs[0].as_numpy().tolist() == IDS
