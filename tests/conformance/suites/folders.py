"""Folders without tokenizer.json, their side files and options, against AutoTokenizer."""

import json
import shutil
from functools import partial

from .. import corpora
from ..catalog import HUB_IDS, folder_model, hub_folder
from ..expectation import answer
from ..traffic import compare_plain, compare_random

BERT, ROBERTA, GPT2 = "google-bert/bert-base-cased", "FacebookAI/roberta-base", "openai-community/gpt2"
SIDES = {"padding_side": "left", "truncation_side": "left", "model_max_length": 48}
NEW_TOKENS = {
    "added_tokens.json": {"zq": 28996, "<x>": 28997},
    "special_tokens_map.json": {"additional_special_tokens": ["<x>"], "pad_token": "[unused1]"},
}
# A name, a model, the side files to write over its own, and options.
VARIANTS = (
    ("left sides", BERT, {"tokenizer_config.json": SIDES}, {}),
    ("max_len", BERT, {"tokenizer_config.json": {"max_len": 32, "tokenize_chinese_chars": False}}, {}),
    ("new tokens", BERT, NEW_TOKENS, {}),
    ("do_lower_case", BERT, {}, {"do_lower_case": True, "strip_accents": False}),
    ("strip_accents", BERT, {}, {"strip_accents": True, "model_max_length": 40}),
    ("add_prefix_space", ROBERTA, {}, {"add_prefix_space": True}),
    ("add_prefix_space", GPT2, {"tokenizer_config.json": {"add_prefix_space": True}}, {}),
    ("add_bos_token", GPT2, {"tokenizer_config.json": {"add_bos_token": True}}, {}),
)


def jobs(settings):
    # That folder's class is the generic one, which AutoTokenizer can only read from tokenizer.json.
    plain = {hub_id: partial(check, hub_id, {}, {}) for hub_id in HUB_IDS if "paraphrase" not in hub_id}
    return plain | {f"{variant[0]} with {name}": partial(check, *variant) for name, *variant in VARIANTS}


def check(hub_id, side_files, options, job):
    folder = shutil.copytree(hub_folder(hub_id), job.folder / "model", ignore=shutil.ignore_patterns("tokenizer.json"))
    for name, document in side_files.items():
        (folder / name).write_text(json.dumps(document))
    model = folder_model(folder, **options)
    texts = job.random.sample(corpora.texts(job.settings.data), job.settings.size(10000, 500))
    with model.serve(job) as session:
        compare_plain(session, model.reference, texts)
        compare_random(job, session, model.reference, job.settings.size(200, 50))
        too_long = {"inputs": {"text": ["a b " * 5000, "a"]}}
        for request in (too_long, too_long | {"parameters": {"truncation": True}}):
            session.compare(request, partial(answer, model.reference))
