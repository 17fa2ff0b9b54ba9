"""ByT5Tokenizer as the reference. It has no offsets or windows, so an equivalent in tokenizers gives those."""

import re

import orjson
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import ByT5Tokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

from ..session import Undefined
from .huggingface import HuggingFace

STRIPPING_TOKEN = re.compile(r"\s*<(pad|/s|unk)>\s*")
SEPARATORS = dict.fromkeys(range(0x1C, 0x20), " ")


def with_spaces(text):
    """Python strips U+001C to U+001F beside these tokens, and tokenizers does not, so it is given spaces there."""
    return STRIPPING_TOKEN.sub(lambda match: match[0].translate(SEPARATORS), text)


class ByT5(HuggingFace):
    def __init__(self):
        self.library = ByT5Tokenizer()
        added = self.library.added_tokens_decoder
        vocabulary = {character: byte + self.library.offset for byte, character in bytes_to_unicode().items()}
        tokenizer = Tokenizer(models.BPE(vocabulary | {token.content: id_ for id_, token in added.items()}, []))
        tokenizer.add_special_tokens(list(added.values()))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        end = [(self.library.eos_token, self.library.eos_token_id)]
        tokenizer.post_processor = processors.TemplateProcessing("$A </s>", "$A </s> $B </s>", end)
        super().__init__(tokenizer, pad_id=self.library.pad_token_id)

    def token(self, id_):
        return self.library.convert_ids_to_tokens(id_)

    def spell(self, window):
        pairs = zip(window.ids, window.tokens, strict=True)
        return [token if id_ in self.special_ids else self.token(id_) for id_, token in pairs]

    def plain(self, texts):
        return super().plain(list(map(with_spaces, texts)))

    def encode_rows(self, rows, call):
        texts = [text for row in rows for text in row]
        words = [word for text in texts for word in text] if call.is_split_into_words else texts
        if any(with_spaces(word) != word for word in words):
            raise Undefined("the equivalent would spell such a token with spaces")
        encodings = super().encode_rows(rows, call)
        for encoding in encodings:
            encoding.__setstate__(orjson.dumps(self.end_once(orjson.loads(encoding.__getstate__()))))
        return encodings

    def end_once(self, state):
        """ByT5Tokenizer adds no end token to a text that ends in one."""
        ends = [span["end"] for span in state["sequence_ranges"].values() if span["end"] > span["start"]]
        doubled = [end for end in ends if state["ids"][end - 1] == self.library.eos_token_id]
        doubled = [end for end in doubled if state["special_tokens_mask"][end : end + 1] == [1]]
        for name in ("ids", "type_ids", "tokens", "words", "offsets", "special_tokens_mask", "attention_mask"):
            state[name] = [value for at, value in enumerate(state[name]) if at not in doubled]
        for span in state["sequence_ranges"].values():
            span.update({edge: at - sum(end < at for end in doubled) for edge, at in span.items()})
        return state | {"overflowing": list(map(self.end_once, state["overflowing"]))}

    def decode_known(self, ids, skip_special_tokens):
        return self.library.decode(ids, skip_special_tokens=skip_special_tokens)
