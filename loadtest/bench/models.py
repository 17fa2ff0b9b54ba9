"""One model of each family."""

import functools
from pathlib import Path

HUB_MODELS = {
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "bert-base-cased": "google-bert/bert-base-cased",
    "bert-base-chinese": "google-bert/bert-base-chinese",
    "bert-base-multilingual-cased": "google-bert/bert-base-multilingual-cased",
    "roberta-base": "FacebookAI/roberta-base",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
}
FILE_MODELS = {
    "mistral": "mistral/tokenizer.model.v1",
    "t5": "t5/spiece.model",
    "cl100k": "tiktoken/cl100k_base.tiktoken",
    "o200k": "tiktoken/o200k_base.tiktoken",
}
FAMILIES = ["bert-base-uncased", "roberta-base", "xlm-roberta-base", *FILE_MODELS]


@functools.cache
def model_path(data: Path, name: str) -> Path:
    """A local folder or file, so that no download is ever timed."""
    if name in FILE_MODELS:
        return (data / "tokenizers" / FILE_MODELS[name]).resolve()

    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    files = ["tokenizer.json", "tokenizer_config.json", "config.json"]
    return Path(snapshot_download(HUB_MODELS[name], allow_patterns=files))


def file_format(model: Path) -> str:
    if model.is_dir():
        return "json"
    return "tiktoken" if model.suffix == ".tiktoken" else "sentencepiece"
