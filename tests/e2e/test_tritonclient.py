import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

IDS = [[2, 108, 189, 3], [2, 35, 3, 0]]


@pytest.fixture
def client(address):
    with InferenceServerClient(address) as opened:
        yield opened


def tensor(name, values, dtype=object, **options):
    array = np.array(values, dtype=dtype)
    made = InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    made.set_data_from_numpy(array, **options)
    return made


def test_health_and_metadata(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("bert") and client.is_model_ready("bert", "1") and not client.is_model_ready("absent")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    metadata = client.get_model_metadata("bert")
    assert metadata["inputs"][0] == {"name": "text", "datatype": "BYTES", "shape": [-1]}
    assert {"name": "offset_mapping", "datatype": "INT64", "shape": [-1, -1, 2]} in metadata["outputs"]
    assert client.get_model_config("bert")["input"][1]["optional"]
    assert {entry["name"] for entry in client.get_model_repository_index()} == {"bert", "byt5", "echo"}


@pytest.mark.parametrize("texts", [["the cat", "a"], [["the cat"], ["a"]]])
def test_default_settings(client, texts):
    result = client.infer("bert", [tensor("text", texts)])
    assert result.as_numpy("input_ids").dtype == np.int64
    assert result.as_numpy("input_ids").tolist() == IDS
    assert result.as_numpy("attention_mask").tolist() == [[1, 1, 1, 1], [1, 1, 1, 0]]


def test_every_output_in_the_metadata_is_the_same_in_binary_and_json(client):
    inputs = [tensor("text", ["the \N{GRINNING FACE}"]), tensor("text_pair", ["é", "a b"], binary_data=False)]
    for output in client.get_model_metadata("bert")["outputs"]:
        name = output["name"]
        binary, plain = (
            client.infer("bert", inputs, outputs=[InferRequestedOutput(name, binary_data=form)]).as_numpy(name)
            for form in (True, False)
        )
        assert np_to_triton_dtype(binary.dtype) == output["datatype"] and binary.ndim == len(output["shape"])
        assert np.array_equal(np.vectorize(bytes.decode)(binary) if name == "tokens" else binary, plain)


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compression(client, algorithm):
    options = {"request_compression_algorithm": algorithm, "response_compression_algorithm": algorithm}
    assert client.infer("bert", [tensor("text", ["the cat", "a"])], **options).as_numpy("input_ids").tolist() == IDS
    with pytest.raises(InferenceServerException, match="inflates to more than"):
        client.infer("bert", [tensor("text", [" " * 2_000_000])], **options)


def test_parameters_pass_through(client):
    parameters = {"truncation": True, "max_length": 3, "dtype": "int32"}
    inputs = [tensor("text", ["the cat", "a"])]
    result = client.infer("bert", inputs, "1", parameters=parameters, request_id="r1", priority=1, timeout=10**6)
    assert result.get_response()["id"] == "r1"
    assert result.as_numpy("input_ids").dtype == np.int32
    assert result.as_numpy("input_ids").tolist() == [[2, 108, 3], [2, 35, 3]]
    assert result.as_numpy("truncated").tolist() == [True, False]


def test_ragged_inputs(client):
    inputs = [tensor("text", ["the", "cat", "a"]), tensor("text_lengths", [2, 1], np.int32)]
    result = client.infer("bert", inputs, parameters={"is_split_into_words": True})
    assert result.as_numpy("input_ids").tolist() == IDS
    result = client.infer("echo", [tensor("values", [[-1, 2], [3, 4]], np.int8)], parameters={"layout": "lod"})
    assert result.as_numpy("same").tolist() == [[-1], [2], [3], [4]]
    assert result.as_numpy("lod").tolist() == [0, 2, 4]


def test_errors_reach_the_caller(client):
    with pytest.raises(InferenceServerException, match="row 0: has 602 tokens"):
        client.infer("bert", [tensor("text", ["a " * 600])])
