"""What all references share: tokenizers does the pairs, truncation and windows of every family."""

from contextlib import contextmanager

from ..session import Rejected, Undefined


class Reference:
    """Subclasses give `encode_rows`, `plain`, `token`, `decode_known`, `id_count` and `typed_tokens`."""

    model_inputs = ("input_ids", "attention_mask")

    def __init__(self, **defaults):
        usual = {"max_length": None, "padding_side": "right", "truncation_side": "right", "pad_id": 0}
        self.defaults = usual | {"split_special_tokens": False} | defaults

    def encode(self, rows, call):
        """Gives each row's encoding, and whether it was cut."""
        with library_errors():
            encodings = self.encode_rows(rows, call)
        return encodings, [bool(encoding.overflowing) for encoding in encodings]

    def spell(self, window):
        return window.tokens

    def decode(self, ids, skip_special_tokens):
        if any(not 0 <= id_ < self.id_count or self.token(id_) is None for id_ in ids):
            raise Rejected("an id has no token")
        with library_errors():
            return self.decode_known(ids, skip_special_tokens)


def set_truncation(tokenizer, call):
    if not call.truncates:
        tokenizer.no_truncation()
        return
    # enable_truncation checks the stride against a single text's template, even where the call has no template.
    post_processor = tokenizer.post_processor
    tokenizer.post_processor = post_processor if call.add_special_tokens else None
    try:
        tokenizer.enable_truncation(
            call.max_length, stride=call.stride, strategy=call.truncation, direction=call.truncation_side
        )
    finally:
        tokenizer.post_processor = post_processor


@contextmanager
def library_errors():
    """tokenizers raises plain Exception for input that it rejects, and panics over a stride that leaves no room."""
    try:
        yield
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"
        if type(error) is Exception or "stride" in str(error):
            raise Rejected(str(error)) from error
        if is_panic:
            raise Undefined(str(error)) from error
        raise
