"""ByT5Tokenizer as the reference. It has no offsets or windows, so an equivalent in tokenizers gives those."""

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
        return self.library.convert_ids_to_tokens(window.ids)

    def decode_known(self, ids, skip_special_tokens):
        return self.library.decode(ids, skip_special_tokens=skip_special_tokens)
