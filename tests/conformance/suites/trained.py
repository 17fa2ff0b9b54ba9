"""Small tokenizers trained with random combinations of every component and added-token flag."""

import json
import re

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from .. import components
from ..components import flip
from ..references.base import library_errors
from ..references.huggingface import HuggingFace
from ..session import Undefined
from ..traffic import compare_random, hard_text

SPECIAL_TOKENS = ("<pad>", "<s>", "</s>", "<unk>", "<mask>")


def jobs(settings):
    return {f"tokenizer-{index:03}": check for index in range(settings.size(400, 100))}


def check(job):
    path = train(job)
    reference = HuggingFace.from_file(path)
    with job.serve(path) as session:
        compare_random(job, session, reference, 60)


def train(job):
    """Gives the path of a new tokenizer.json. Draws again if the components make the trainer panic."""
    while True:
        try:
            with library_errors():
                tokenizer = train_once(job)
        except Undefined:
            continue
        if has_distinct_added_tokens(tokenizer):
            path = job.folder / "tokenizer.json"
            tokenizer.save(str(path))
            return path


def has_distinct_added_tokens(tokenizer):
    """Between two tokens that normalize alike, the library chooses by chance. One that vanishes is a listed refusal."""
    normalize = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
    texts = [normalize(token.content) for token in tokenizer.get_added_tokens_decoder().values() if token.normalized]
    return all(texts) and len(set(texts)) == len(texts)


def train_once(job):
    random = job.random
    special_tokens = [components.added_token(random, text, True) for text in SPECIAL_TOKENS]
    common = {"vocab_size": random.choice((300, 700)), "special_tokens": special_tokens, "show_progress": False}
    model, trainer = random.choice((bpe, bpe, unigram, wordpiece, wordlevel))(random, common)
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = components.normalizer(random, job.settings.data)
    tokenizer.pre_tokenizer = components.pre_tokenizer(random)
    tokenizer.decoder = components.decoder(random)
    # Merges with the unknown token cannot be told from merges with its typed text, which split_special_tokens bars.
    texts = [re.sub("(?i)unk|ｕｎｋ", "", text[:100]) for text in hard_text(job).texts(60)]
    tokenizer.train_from_iterator(texts + english(job), trainer)

    document = json.loads(tokenizer.to_str())
    # Byte fallback with a prefix or suffix is a listed refusal.
    has_affix = any(map(document["model"].get, ("continuing_subword_prefix", "end_of_word_suffix")))
    if document["model"]["type"] in ("BPE", "Unigram") and not has_affix and flip(random):
        add_byte_fallback(random, document["model"])
    tokenizer = Tokenizer.from_str(json.dumps(document))
    for text in random.sample(components.ADDED_TEXTS, random.choice((0, 1, 3, 6))):
        tokenizer.add_tokens([components.added_token(random, text, random.random() < 0.2)])
    start, end = ((token, tokenizer.token_to_id(token)) for token in ("<s>", "</s>"))
    tokenizer.post_processor = components.post_processor(random, start, end)
    return tokenizer


def english(job):
    lines = (job.settings.data / "english/ntrex_news.txt").read_text().split("\n")
    return [line[:80] for line in job.random.sample(lines, 60)]


def bpe(random, common):
    affixes = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}
    affixes = {name: affix for name, affix in affixes.items() if random.random() < 0.25}
    unknown = {"unk_token": "<unk>"} if random.random() < 0.7 else {}
    alphabet = pre_tokenizers.ByteLevel.alphabet() if flip(random) else []
    model = models.BPE(fuse_unk=flip(random), ignore_merges=flip(random), **affixes, **unknown)
    common = common | {"vocab_size": common["vocab_size"] + 400}
    return model, trainers.BpeTrainer(initial_alphabet=alphabet, limit_alphabet=300, **affixes, **common)


def unigram(random, common):
    unknown = "<unk>" if random.random() < 0.95 else None
    common = common | {"vocab_size": common["vocab_size"] + 800}
    return models.Unigram(), trainers.UnigramTrainer(unk_token=unknown, **common)


def wordpiece(random, common):
    prefix = random.choice(("##", "##", "@", ""))
    model = models.WordPiece(unk_token="<unk>", max_input_chars_per_word=random.choice((100, 100, 7)))
    return model, trainers.WordPieceTrainer(continuing_subword_prefix=prefix, limit_alphabet=120, **common)


def wordlevel(random, common):
    return models.WordLevel(unk_token="<unk>"), trainers.WordLevelTrainer(**common)


def add_byte_fallback(random, model):
    """Some vocabularies lack a few of the bytes."""
    model["byte_fallback"] = True
    vocabulary = model["vocab"]
    for byte in sorted(random.sample(range(256), random.choice((256, 256, 230)))):
        if isinstance(vocabulary, list):
            vocabulary.append([f"<0x{byte:02X}>", -20.0])
        elif f"<0x{byte:02X}>" not in vocabulary:
            vocabulary[f"<0x{byte:02X}>"] = max(vocabulary.values()) + 1
