"""A base for libraries that only turn one text into tokens. tokenizers assembles their results."""

import re

import orjson
from tokenizers import Encoding, Tokenizer, models, processors

from .base import Reference, set_truncation


class Assembled(Reference):
    """Subclasses give `tokenize(text)`: the ids, offsets and word ids of text with no special tokens in it."""

    def __init__(self, special_tokens, **defaults):
        super().__init__(split_special_tokens=True, **defaults)
        self.special_tokens = special_tokens
        self.typed_tokens = list(special_tokens)
        longest_first = sorted(special_tokens, key=len, reverse=True)
        self.special_pattern = re.compile("(" + ("|".join(map(re.escape, longest_first)) or "(?!)") + ")")
        self.assembler = Tokenizer(models.BPE())
        self.assembler.post_processor = processors.TemplateProcessing(single="$A:0", pair="$A:0 $B:1")

    def plain(self, texts):
        return list(map(self.tokenize, texts))

    def encode_rows(self, rows, call):
        set_truncation(self.assembler, call)
        encodings = [[self.encoding(text, type_id, call) for type_id, text in enumerate(row)] for row in rows]
        return [self.assembler.post_process(*row, add_special_tokens=call.add_special_tokens) for row in encodings]

    def encoding(self, text, type_id, call):
        ids, offsets, words, tokens = [], [], [], []
        for index, word in enumerate(text if call.is_split_into_words else [text]):
            for id_, span, word_id, token in self.tokens_of(word, call.split_special_tokens):
                ids.append(id_)
                offsets.append(span)
                words.append(index if call.is_split_into_words else word_id)
                tokens.append(token)
        state = {"ids": ids, "offsets": offsets, "words": words, "tokens": tokens, "type_ids": [type_id] * len(ids)}
        masks = {"special_tokens_mask": [0] * len(ids), "attention_mask": [1] * len(ids)}
        encoding = Encoding()
        encoding.__setstate__(orjson.dumps(state | masks | {"overflowing": [], "sequence_ranges": {}}))
        return encoding

    def tokens_of(self, text, split_special_tokens):
        """Where special tokens count, each is a word, and the texts between them are tokenized apart."""
        start = first_word = 0
        for index, part in enumerate([text] if split_special_tokens else self.special_pattern.split(text)):
            if index % 2:
                ids, offsets, words, tokens = [self.special_tokens[part]], [(0, len(part))], [0], [part]
            else:
                ids, offsets, words = self.tokenize(part)
                tokens = self.pieces(part, ids)
            for id_, (begin, end), word, token in zip(ids, offsets, words, tokens, strict=True):
                yield id_, (start + begin, start + end), first_word + word, token
            start += len(part)
            first_word += words[-1] + 1 if words else 0

    def pieces(self, text, ids):
        return list(map(self.token, ids))
