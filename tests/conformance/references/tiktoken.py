"""tiktoken as the reference. It has no offsets or words, so those follow tokenizers' rules for byte-level BPE."""

import base64
from bisect import bisect_right
from itertools import accumulate, pairwise
from unittest import mock

import tiktoken
from tiktoken_ext import openai_public
from tokenizers import Regex, pre_tokenizers
from transformers.convert_slow_tokenizer import bytes_to_unicode

from .assembled import Assembled

BYTE_CHARACTERS = bytes_to_unicode()


class Tiktoken(Assembled):
    def __init__(self, path, name=None, **overrides):
        """The pattern and special tokens are those of tiktoken's own encoding of that name."""
        lines = (line.split() for line in path.read_bytes().splitlines())
        ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
        with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
            arguments = openai_public.ENCODING_CONSTRUCTORS[name or path.stem]() | overrides
        self.library = tiktoken.Encoding(**arguments)
        self.id_count = self.library.n_vocab
        self.bytes = {id_: token for token, id_ in ranks.items()}
        self.special_texts = {id_: text for text, id_ in arguments["special_tokens"].items()}
        in_oniguruma = arguments["pat_str"].replace("{1,3}+", "{1,3}").replace("$", r"\z")
        self.splitter = pre_tokenizers.Split(Regex(in_oniguruma), "removed", invert=True)
        super().__init__(arguments["special_tokens"], pad_id=arguments["special_tokens"].get("<|endoftext|>", 0))

    def token(self, id_):
        if id_ in self.bytes:
            return "".join(map(BYTE_CHARACTERS.get, self.bytes[id_]))
        return self.special_texts.get(id_)

    def tokenize(self, text):
        ids = self.library.encode_ordinary(text)
        offsets = list(pairwise(accumulate(map(len, map(self.bytes.get, ids)), initial=0)))
        if not text.isascii():
            owners = list(accumulate((byte & 0xC0 != 0x80 for byte in text.encode()[1:]), initial=0))
            offsets = [(owners[start], owners[end - 1] + 1) for start, end in offsets]
        word_ends = [end for _, (_, end) in self.splitter.pre_tokenize_str(text)]
        return ids, offsets, [bisect_right(word_ends, start) for start, _ in offsets]

    def decode_known(self, ids, skip_special_tokens):
        return self.library.decode([id_ for id_ in ids if not (skip_special_tokens and id_ in self.special_texts)])
