"""Other projects' answers, from the data folder, and ByT5Tokenizer's own."""

from functools import partial

from transformers import ByT5Tokenizer

from .. import corpora
from ..catalog import MODELS
from ..traffic import RAGGED, hard_text

ANSWERS = {
    "google-bert/bert-base-uncased": "llama.cpp/bert-bge.jsonl",
    "bert-base-uncased/vocab.txt": "llama.cpp/bert-bge.jsonl",
    "openai-community/gpt2": "llama.cpp/gpt-2.jsonl",
    "gpt2/encoder.json": "llama.cpp/gpt-2.jsonl",
    "tiktoken/r50k_base.tiktoken": "jtokkit/r50k_base.jsonl",
    "tiktoken/cl100k_base.tiktoken": "jtokkit/cl100k_base.jsonl",
    "tiktoken/o200k_base.tiktoken": "jtokkit/o200k_base.jsonl",
}


def jobs(settings):
    return {name: partial(check, name) for name in ANSWERS} | {"byt5": check_byt5}


def check(name, job):
    parameters = RAGGED | {"add_special_tokens": False}
    with MODELS[name](job).serve(job) as session:
        for case in corpora.records(job.settings.data / "expected" / ANSWERS[name]):
            request = {"inputs": {"text": [case["text"]]}, "parameters": parameters, "outputs": ["input_ids"]}
            session.expect(request, input_ids=[case["ids"]])


def check_byt5(job):
    library = ByT5Tokenizer()
    hard = hard_text(job, library.all_special_tokens)

    def answer(request):
        parameters = {"padding": True} | request["parameters"]
        outputs = library(**request["inputs"], **parameters)
        return dict(outputs, lengths=[sum(mask) for mask in outputs["attention_mask"]])

    with job.serve("byt5") as session:
        for _ in range(job.settings.size(500, 100)):
            inputs = {name: hard.texts(3) for name in ("text", "text_pair")[: job.random.randint(1, 2)]}
            parameters = {name: job.random.random() < 0.5 for name in ("add_special_tokens", "split_special_tokens")}
            session.compare({"inputs": inputs, "parameters": parameters}, answer)
