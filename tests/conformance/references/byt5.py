"""ByT5Tokenizer as the reference. It has no offsets or windows, so an equivalent in tokenizers gives those."""

import orjson
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import ByT5Tokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

from .huggingface import HuggingFace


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

    def encode_rows(self, rows, call):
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
