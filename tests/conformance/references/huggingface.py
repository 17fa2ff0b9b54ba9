"""tokenizers 0.23 as the reference, with the right values for the two cases where tokserve departs from it."""

import json
import re
from functools import cache, cached_property

from tokenizers import Tokenizer, models, normalizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from ..session import Undefined
from .base import Reference, library_errors, set_truncation

# Two noncharacters that no generated text holds, so a piece that ends in them never matches.
BAR = "\U0010fffe\U0010fffe"
NO_LIMIT = 10**20


class HuggingFace(Reference):
    clean_up = str

    def __init__(self, tokenizer, **defaults):
        super().__init__(**defaults)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder()
        self.typed_tokens = [token.content for token in added.values()]
        self.special_ids = {id_ for id_, token in added.items() if token.special}
        self.id_count = 1 + max([*tokenizer.get_vocab(False).values(), *added])  # A trainer can leave gaps.
        self.variants = {(False, False): tokenizer}

    @classmethod
    def from_file(cls, path, **defaults):
        return cls(PreTrainedTokenizerFast(tokenizer_file=str(path)).backend_tokenizer, **defaults)

    @classmethod
    def from_folder(cls, folder, **options):
        """The folder's tokenizer.json decides the ids if it has one. AutoTokenizer decides the rest."""
        auto = AutoTokenizer.from_pretrained(folder, **options)
        defaults = {
            "max_length": auto.model_max_length if auto.model_max_length < NO_LIMIT else None,
            "pad_id": next((id_ for id_ in (auto.pad_token_id, auto.eos_token_id) if id_ is not None), 0),
            "padding_side": auto.padding_side,
            "truncation_side": auto.truncation_side,
        }
        file = folder / "tokenizer.json"
        reference = cls.from_file(file, **defaults) if file.exists() else cls(auto.backend_tokenizer, **defaults)
        reference.model_inputs = auto.model_input_names
        if auto.clean_up_tokenization_spaces and not isinstance(reference.tokenizer.model, models.BPE):
            reference.clean_up = auto.clean_up_tokenization
        return reference

    def token(self, id_):
        return self.tokenizer.id_to_token(id_)

    def spell(self, window):
        return [token.removesuffix(BAR) for token in window.tokens]

    def decode_known(self, ids, skip_special_tokens):
        return self.clean_up(self.tokenizer.decode(ids, skip_special_tokens))

    def plain(self, texts):
        """Ids, offsets and word ids, with no template."""
        with library_errors():
            encodings = self.mended(texts, False, lambda tokenizer: encode_whole(tokenizer, texts))
        return [(encoding.ids, encoding.offsets, encoding.word_ids) for encoding in encodings]

    def encode_rows(self, rows, call):
        def encode(tokenizer):
            set_truncation(tokenizer, call)
            tokenizer.encode_special_tokens = call.split_special_tokens
            inputs = [row if len(row) == 2 else row[0] for row in rows]
            return tokenizer.encode_batch(inputs, call.is_split_into_words, call.add_special_tokens)

        texts = [text for row in rows for text in row]
        texts = [word for words in texts for word in words] if call.is_split_into_words else texts
        return self.mended(texts, call.split_special_tokens and self.needs_barring(texts), encode)

    def needs_barring(self, texts):
        """Whether the library yields a control id although it splits special tokens. Only such words may change."""
        words = ids_by_word(encode_whole(self.tokenizer, texts, True))
        innocent = {place: ids for place, ids in words.items() if self.special_ids.isdisjoint(ids)}
        if innocent == words:
            return False
        if not innocent.items() <= ids_by_word(encode_whole(self.variant(True, False), texts, True)).items():
            raise Undefined("one word yields a control id, and another merges through one")
        return True

    def mended(self, texts, barred, encode):
        """Encodes without the slip in offsets that follows a deleted first character."""
        encodings = encode(self.variant(barred, False))
        if not (self.deleted and any(map(self.deleted.search, texts))):
            return encodings
        mended = encode(self.variant(barred, True))
        if [each.ids for each in mended] != [each.ids for each in encodings]:
            raise Undefined("the slip changes the ids")
        return mended

    def variant(self, barred, mended):
        if (barred, mended) not in self.variants:
            document = json.loads(self.tokenizer.to_str())
            if barred:
                bar_pieces(document, self.special_ids)
            if mended:
                delete_first_characters_early(document)
            self.variants[barred, mended] = Tokenizer.from_str(json.dumps(document))
        return self.variants[barred, mended]

    @cached_property
    def deleted(self):
        """Finds the characters that a character map deletes."""
        normalizer = self.tokenizer.normalizer
        stages = flatten(json.loads(normalizer.__getstate__())) if normalizer else []
        classes = [deleted_class(json.dumps(stage)) for stage in stages if stage["type"] == "Precompiled"]
        return re.compile("|".join(classes)) if classes else None


def encode_whole(tokenizer, texts, split_special_tokens=False):
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = split_special_tokens
    return tokenizer.encode_batch(texts, add_special_tokens=False)


def ids_by_word(encodings):
    words = {}
    for row, encoding in enumerate(encodings):
        for word, id_ in zip(encoding.word_ids, encoding.ids, strict=True):
            words.setdefault((row, word), []).append(id_)
    return words


def flatten(normalizer):
    if normalizer["type"] != "Sequence":
        return [normalizer]
    return [stage for each in normalizer["normalizers"] for stage in flatten(each)]


@cache
def deleted_class(stage):
    normalizer = normalizers.NFC()
    normalizer.__setstate__(stage.encode())
    characters = (chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000)
    return "[" + "".join(f"\\u{ord(each):04x}" for each in characters if not normalizer.normalize_str(each)) + "]"


def delete_first_characters_early(document):
    """Replace keeps the alignment when it deletes a text's first characters, so it goes before Precompiled."""
    stages = []
    for stage in flatten(document["normalizer"]):
        if stage["type"] == "Precompiled":
            pattern = rf"\A{deleted_class(json.dumps(stage))}+"
            stages.append({"type": "Replace", "pattern": {"Regex": pattern}, "content": ""})
        stages.append(stage)
    document["normalizer"] = {"type": "Sequence", "normalizers": stages}


def bar_pieces(document, special_ids):
    """Respells the special tokens in the model's vocabulary, so that no text reaches them."""
    model = document["model"]
    vocabulary = model["vocab"]
    if model["type"] == "Unigram":
        barred = {entry[0] for id_, entry in enumerate(vocabulary) if id_ in special_ids}
        model["vocab"] = [(piece + BAR * (piece in barred), score) for piece, score in vocabulary]
    else:
        barred = {piece for piece, id_ in vocabulary.items() if id_ in special_ids}
        model["vocab"] = {piece + BAR * (piece in barred): id_ for piece, id_ in vocabulary.items()}
    if model.get("unk_token") in barred:
        model["unk_token"] += BAR
    if model["type"] == "BPE":
        prefix = len(model["continuing_subword_prefix"] or "")
        model["merges"] = [(a, b) for a, b in model["merges"] if barred.isdisjoint((a, b, a + b[prefix:]))]
    # The respelled tokens keep the ids. The originals come last, to go on hiding added tokens that they overlap.
    tokens = document["added_tokens"]
    respelled = [token | {"content": token["content"] + BAR * (token["content"] in barred)} for token in tokens]
    document["added_tokens"] = respelled + [token for token in tokens if token["content"] in barred]
