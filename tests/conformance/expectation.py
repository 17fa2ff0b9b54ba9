"""The reply that a request should get: the reference's encodings, under the API's rules for limits and outputs."""

from functools import cache
from itertools import accumulate

from .session import Rejected

UNIT_SIZES = {
    "byte": lambda character: len(character.encode()),
    "utf16": lambda character: 2 if character > "\uffff" else 1,
}
READERS = {
    "input_ids": lambda window: window.ids,
    "token_type_ids": lambda window: window.type_ids,
    "attention_mask": lambda window: window.attention_mask,
    "special_tokens_mask": lambda window: window.special_tokens_mask,
    "offset_mapping": lambda window: window.offsets,
    "tokens": lambda window: window.tokens,
    "word_ids": lambda window: [-1 if word is None else word for word in window.word_ids],
    "sequence_ids": lambda window: [-1 if sequence is None else sequence for sequence in window.sequence_ids],
    "lengths": lambda window: sum(window.attention_mask),
}


class Call:
    """A request's parameters over the model's defaults."""

    padding = "longest"
    truncation = False
    stride = 0
    return_overflowing_tokens = False
    add_special_tokens = True
    is_split_into_words = False
    offset_unit = "char"
    pad_to_multiple_of = None
    pad_to_lengths = None

    def __init__(self, defaults, parameters):
        vars(self).update(defaults | parameters)
        if self.truncation is True:
            self.truncation = "longest_first"

    @property
    def truncates(self):
        return bool(self.truncation) and self.max_length is not None


def answer(reference, request):
    if "ids" in request:
        skips = request["parameters"]["skip_special_tokens"]
        return {"text": [reference.decode(ids, skips) for ids in request["ids"]]}
    call = Call(reference.defaults, request.get("parameters", {}))
    check_parameters(call)
    rows = rows_of(request["inputs"])
    encodings, truncated = reference.encode(rows, call)
    samples, windows = [], []
    for sample, encoding in enumerate(encodings):
        for window in [encoding, *(encoding.overflowing if call.return_overflowing_tokens else [])]:
            samples.append(sample)
            windows.append(window)
    if call.max_length is not None and max(map(len, windows)) > call.max_length:
        raise Rejected("a row is longer than max_length")
    pad(windows, call, reference)

    outputs = {name: [READERS[name](window) for window in windows] for name in output_names(reference, request)}
    if "tokens" in outputs:
        outputs["tokens"] = [reference.spell(window) for window in windows]
    if "offset_mapping" in outputs and call.offset_unit != "char":
        outputs["offset_mapping"] = [offsets_in_unit(w, rows[s], call) for s, w in zip(samples, windows, strict=True)]
    if call.truncation:
        outputs["truncated"] = [truncated[sample] and not call.return_overflowing_tokens for sample in samples]
    if call.return_overflowing_tokens:
        outputs["overflow_to_sample_mapping"] = samples
    return outputs


def check_parameters(call):
    if call.stride and not call.return_overflowing_tokens:
        raise Rejected("a stride without windows")
    if call.padding == "max_length" and call.max_length is None:
        raise Rejected("no length to pad to")
    if call.truncates and call.padding and call.pad_to_multiple_of and call.max_length % call.pad_to_multiple_of:
        raise Rejected("transformers wants max_length to be a multiple of pad_to_multiple_of")


def rows_of(inputs):
    """Each row is a tuple of one or two texts. A single string stands for every row."""
    columns = [inputs[name] for name in ("text", "text_pair") if name in inputs]
    count = max(len(column) for column in columns if isinstance(column, list))
    return list(zip(*(column if isinstance(column, list) else [column] * count for column in columns), strict=True))


def output_names(reference, request):
    defaults = [*reference.model_inputs, "lengths"]
    return [each for name in request.get("outputs", defaults) for each in (defaults if name == "default" else [name])]


def pad(windows, call, reference):
    if not call.padding:
        return
    width = call.max_length if call.padding == "max_length" else max(map(len, windows))
    if call.pad_to_multiple_of:
        width += -width % call.pad_to_multiple_of
    if call.pad_to_lengths:
        width = min((length for length in call.pad_to_lengths if length >= width), default=None)
        if width is None:
            raise Rejected("none of pad_to_lengths fits")
    if call.max_length is not None and width > call.max_length:
        raise Rejected("the padding goes past max_length")
    for window in windows:
        window.pad(width, direction=call.padding_side, pad_id=call.pad_id, pad_token=reference.token(call.pad_id) or "")


def offsets_in_unit(window, row, call):
    @cache
    def positions(text):
        return [0, *accumulate(map(UNIT_SIZES[call.offset_unit], text))]

    def convert(span, sequence, word):
        if word is None:
            return span
        text = row[sequence][word] if call.is_split_into_words else row[sequence]
        return [positions(text)[min(edge, len(text))] for edge in span]

    return list(map(convert, window.offsets, window.sequence_ids, window.word_ids))
