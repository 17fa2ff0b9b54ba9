"""The real models: those on the hub, and the tokenizer files in the data folder."""

import json
import shutil
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from huggingface_hub import snapshot_download
from transformers import GPT2Tokenizer

from .references.base import Reference
from .references.byt5 import ByT5
from .references.huggingface import HuggingFace
from .references.sentencepiece import SentencePiece
from .references.tiktoken import Tiktoken

HUB_IDS = (
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "dslim/bert-base-NER",
    "distilbert/distilbert-base-uncased",
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "facebook/bart-large-mnli",
    "openai/whisper-tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
)
HUB_FILES = [
    *("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "spiece.model", "sentencepiece.bpe.model"),
    *("config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("sentence_bert_config.json", "modules.json", "1_Pooling/config.json"),
]
# The model's type decides its inputs, where AutoTokenizer goes by the tokenizer's class.
MODEL_INPUTS = {"bert": ("input_ids", "token_type_ids", "attention_mask"), "distilbert": Reference.model_inputs}
VOCABULARIES = {"bert-base-uncased": True, "bert-base-cased": False, "bert-base-chinese": True}
SENTENCEPIECE_FILES = (
    "t5/spiece.model",
    "torchtext/spm_example.model",
    "mistral/tokenizer.model.v1",
    "mistral/tokenizer.model.v3",
)
TIKTOKEN_FILES = ("tiktoken/r50k_base.tiktoken", "tiktoken/cl100k_base.tiktoken", "tiktoken/o200k_base.tiktoken")


@dataclass
class Model:
    source: Path | str
    reference: Reference
    options: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)

    def serve(self, job):
        return job.serve(self.source, self.options, **self.settings)


@cache
def hub_folder(hub_id):
    return Path(snapshot_download(hub_id, allow_patterns=HUB_FILES))


def folder_model(folder, **options):
    reference = HuggingFace.from_folder(folder, **options)
    model_type = json.loads((folder / "config.json").read_text())["model_type"]
    reference.model_inputs = MODEL_INPUTS.get(model_type, reference.model_inputs)
    if (folder / "sentence_bert_config.json").exists():
        reference.defaults["max_length"] = json.loads((folder / "sentence_bert_config.json").read_text())[
            "max_seq_length"
        ]
    return Model(folder, reference, options)


def hub_model(hub_id, job):
    return folder_model(hub_folder(hub_id))


def vocabulary_model(name, job):
    path = job.settings.data / "tokenizers" / name / "vocab.txt"
    shutil.copyfile(path, job.folder / "vocab.txt")
    options = {"do_lower_case": VOCABULARIES[name]}
    return Model(path, HuggingFace.from_folder(job.folder, tokenizer_type="bert", **options), options)


def gpt2_files_model(job):
    folder = job.settings.data / "tokenizers/gpt2"
    library = GPT2Tokenizer(vocab=str(folder / "encoder.json"), merges=str(folder / "vocab.bpe"))
    return Model(folder, HuggingFace(library.backend_tokenizer, pad_id=library.eos_token_id))


def file_model(reference_class, name, job):
    path = job.settings.data / "tokenizers" / name
    return Model(path, reference_class(path))


def byt5_model(job):
    return Model("byt5", ByT5())


# Each makes a Model for a job.
MODELS = {
    **{hub_id: partial(hub_model, hub_id) for hub_id in HUB_IDS},
    **{f"{name}/vocab.txt": partial(vocabulary_model, name) for name in VOCABULARIES},
    "gpt2/encoder.json": gpt2_files_model,
    **{name: partial(file_model, SentencePiece, name) for name in SENTENCEPIECE_FILES},
    **{name: partial(file_model, Tiktoken, name) for name in TIKTOKEN_FILES},
    "byt5": byt5_model,
}
