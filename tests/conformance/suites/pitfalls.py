"""Known traps for re-implementations, on real models.

Each case is compared in every output with the reference. The values written here were taken from the references too,
and keep a case meaningful if they change.
"""

from functools import partial

import orjson

from ..catalog import MODELS
from ..expectation import READERS, answer
from ..traffic import RAGGED

WINDOWS = {"truncation": True, "return_overflowing_tokens": True, "add_special_tokens": True}
RUNS = [character * 20000 for character in "z .中"]


def case(text, pair=None, parameters=None, **outputs):
    inputs = {"text": [text]} | ({"text_pair": [pair]} if pair else {})
    return {"inputs": inputs, "parameters": RAGGED | {"add_special_tokens": False} | (parameters or {})}, outputs


def cases(*texts, **outputs):
    return [case(text, **outputs) for text in texts]


def cut_pair(first, second, kept_first, kept_second):
    parameters = {"truncation": True, "max_length": 8, "add_special_tokens": True}
    sequences = [-1, *[0] * kept_first, -1, *[1] * kept_second, -1]
    return case("a " * first, "b " * second, parameters, sequence_ids=sequences)


def decoding(ids, text):
    return {"ids": [ids], "parameters": {"skip_special_tokens": False}}, {"text": text}


BERT = [
    *cases("a\u2e43b", "a\u07fdb", "a\u0378b", "a\U0002b820b", tokens=["[UNK]"], offset_mapping=[[0, 3]]),
    *cases(*(f"a{gone}b" for gone in "\x0b\x85\u200b\xad\0\ue000"), tokens=["ab"], offset_mapping=[[0, 3]]),
    case("a\u2028b", word_ids=[0, 1]),
    case("a\U0002b920b", word_ids=[0, 1, 2]),
    case("Škoda", tokens=["sk", "##oda"]),
    case("ΟΔΟΣ", tokens=["ο", "##δ", "##ο", "##σ"]),
    case("が", tokens=["か"]),
    case("한", offset_mapping=[[0, 1]] * 3),
    case("5$+€6", tokens=["5", "$", "+", "€", "##6"]),
    case("cat🦩", tokens=["[UNK]"], offset_mapping=[[0, 4]]),
    case("я" * 100, lengths=100),
    case("я" * 101, lengths=1),
    case("e\u0301x", tokens=["ex"], offset_mapping=[[0, 3]]),
    case("xe\u0301", offset_mapping=[[0, 1], [1, 2]]),
    case(["can't", "\u200b", "go"], None, {"is_split_into_words": True}, word_ids=[0, 0, 0, 2]),
    case("[SEP]", input_ids=[102]),
    case("[sep]", lengths=3),
    case("x [SEP] y", tokens=["x", "[SEP]", "y"]),
    case("x [SEP] y", None, {"split_special_tokens": True}, tokens=["x", "[", "sep", "]", "y"]),
    *(cut_pair(5, 5, 2, 3), cut_pair(6, 5, 3, 2), cut_pair(1, 6, 1, 4)),
    case("a b c d e f", None, WINDOWS | {"max_length": 5, "stride": 1}),
    case("a " * 100, "b " * 100, WINDOWS | {"max_length": 7}),
]
GPT2 = [
    case("a  b", tokens=["a", "Ġ", "Ġb"]),
    case("!\x85!", word_ids=[0, 1, 1, 2]),
    case("!\u180e!", word_ids=[0] * 5),
    case("!\x1c!", word_ids=[0] * 3),
    case("WE'RE", tokens=["WE", "'", "RE"]),
    case("🦩", offset_mapping=[[0, 1]] * 3),
    case("\0", input_ids=[188]),
    decoding([8582, 99], "\ufffd"),
    *cases(*RUNS),
]
ROBERTA = [
    case("a  b", offset_mapping=[[0, 1], [2, 2], [3, 4]]),
    case("go \xa0<mask> on", input_ids=[2977, 50264, 15]),
    case("go\u200b<mask>", tokens=["go", "âĢĭ", "<mask>"]),
]
T5_EITHER = [
    *cases("\uff41\u0301", "e\u0323\u0302", "\uff76\uff9e", "\u1112\u1161\u11ab", "a\r\nb", "\ufdfa", "\u32ff"),
    *cases(*(character * count for character in ".a-" for count in range(1, 76)), *RUNS),
    case(".......", tokens=["▁", ".", "......"]),
]
T5 = [
    *T5_EITHER,
    case("\uff41\u0301", tokens=["▁", "a"]),
    case("a中文b", offset_mapping=[[0, 1], [0, 1], [1, 3], [3, 4]]),
    case("a™b", offset_mapping=[[0, 1], [0, 1], [1, 2], [2, 3]]),
    # The two departures: the reference's spans are one too low, and it gives id 1 for the last two texts.
    case("\x01ab cd", offset_mapping=[[1, 3], [4, 5], [4, 5], [5, 6]]),
    case("a</s>b", input_ids=[3, 9, 1, 3, 115]),
    case("a</s>b", None, {"split_special_tokens": True}, input_ids=[3, 9, 2, 87, 7, 3155, 115]),
    case("＜/s＞", None, {"split_special_tokens": True}, input_ids=[3, 2, 87, 7, 3155]),
]
T5_SENTENCEPIECE = [
    *T5_EITHER,
    case("\uff41\u0301", tokens=["▁", "á"]),
    case("a中文b", offset_mapping=[[0, 0], [0, 1], [1, 3], [3, 4]]),
    case("a™b", offset_mapping=[[0, 0], [0, 1], [1, 2], [2, 3]]),
    *cases("</s>", "＜/s＞", input_ids=[3, 2, 87, 7, 3155]),
]
MISTRAL = [
    *cases("Hi", " Hi", "  Hi", "▁Hi", *RUNS),
    case("", input_ids=[]),
    case("🦩", offset_mapping=[[0, 0], [0, 0], [0, 0], [0, 0], [0, 1]]),
    decoding([243, 162], "\ufffd\ufffd"),
]
CL100K = [
    case("WE'RE", tokens=["WE", "'RE"]),
    case("a'\u017fb"),
    case("1234567", tokens=["123", "456", "7"]),
    case("<|endoftext|>", lengths=7),
    case("<|endoftext|>", None, {"split_special_tokens": False}, input_ids=[100257]),
    *cases(*RUNS),
]
CHINESE = [*cases("\u2028", "a\u2028"), decoding([343], ""), decoding([21127], "##😎")]

CASES = {
    "google-bert/bert-base-uncased": BERT,
    "bert-base-uncased/vocab.txt": BERT,
    "bert-base-chinese/vocab.txt": CHINESE,
    "openai-community/gpt2": GPT2,
    "gpt2/encoder.json": GPT2,
    "FacebookAI/roberta-base": ROBERTA,
    "google-t5/t5-small": T5,
    "t5/spiece.model": T5_SENTENCEPIECE,
    "mistral/tokenizer.model.v1": MISTRAL,
    "tiktoken/cl100k_base.tiktoken": CL100K,
}


def jobs(settings):
    return {name: partial(check, name) for name in CASES}


def check(name, job):
    model = MODELS[name](job)
    with model.serve(job) as session:
        for request, outputs in CASES[name]:
            is_encoding = "inputs" in request
            session.compare(
                request | ({"outputs": list(READERS)} if is_encoding else {}), partial(answer, model.reference)
            )
            if outputs:
                expected = answer(model.reference, request | {"outputs": list(outputs)})
                assert all(same(expected[key], [value]) for key, value in outputs.items()), (request, expected)


def same(first, second):
    return orjson.dumps(first) == orjson.dumps(second)
