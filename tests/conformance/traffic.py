"""The requests that suites send: plain batches, and hard text crossed with random parameters."""

from functools import partial

from . import corpora
from .expectation import READERS, answer
from .hard_text import HardText
from .session import Rejected, Undefined

RAGGED = {"padding": False, "max_length": None}
PLAIN_OUTPUTS = ["input_ids", "offset_mapping", "word_ids"]
# A pair's windows are a cross product, which the reference builds even when it is not asked to.
SHORT = 120


def hard_text(job, typed_tokens=()):
    return HardText(job.random, corpora.texts(job.settings.data), typed_tokens)


def compare_plain(session, reference, texts, batch_size=2000):
    """Ids, offsets and word ids; then ids alone, which take another path through the server."""

    def plain(request):
        if request["parameters"] != parameters:
            raise Undefined("only the texts may shrink")
        columns = zip(*reference.plain(request["inputs"]["text"]), strict=True)
        return {name: rows for name, rows in zip(PLAIN_OUTPUTS, columns, strict=True) if name in request["outputs"]}

    parameters = RAGGED | {"add_special_tokens": False}
    for batch in corpora.batches(texts, batch_size):
        request = {"inputs": {"text": batch}, "parameters": parameters, "outputs": PLAIN_OUTPUTS}
        if expected := session.compare(request, plain):
            session.compare(request | {"outputs": ["input_ids"]}, plain, {"input_ids": expected["input_ids"]})


def compare_random(job, session, reference, count):
    hard = hard_text(job, reference.typed_tokens)
    compare_plain(session, reference, hard.texts(count), 20)
    for _ in range(count):
        session.compare(random_request(job.random, hard, reference), partial(answer, reference))
    for _ in range(count // 5):
        session.compare(decode_request(job.random, hard, reference), partial(answer, reference))


def random_request(random, hard, reference):
    parameters = length_parameters(random) | padding_parameters(random, reference)
    for name, values, chance in (
        ("add_special_tokens", (False, False, True), 0.3),
        ("is_split_into_words", (True, True, False), 0.3),
        ("split_special_tokens", (True, False), 0.5),
        ("offset_unit", ("char", "byte", "utf16"), 0.6),
        ("dtype", ("int32", "int64"), 0.1),
    ):
        if random.random() < chance:
            parameters[name] = random.choice(values)
    request = {"inputs": random_inputs(random, hard, parameters), "parameters": parameters}
    others = [name for name in READERS if name != "input_ids"]
    choices = (None, ["default", "offset_mapping"], list(READERS), ["input_ids", *random.sample(others, 2)])
    outputs = random.choices(choices, (1, 1, 4, 2))[0]
    return request | ({"outputs": outputs} if outputs else {})


def random_inputs(random, hard, parameters):
    count = random.choice((1, 1, 2, 3, 6))
    is_pair = random.random() < (0.9 if parameters.get("truncation") == "only_second" else 0.35)
    limit = SHORT if is_pair else None

    def column():
        if parameters.get("is_split_into_words"):
            return [[word[: limit and 12] for word in hard.words()] for _ in range(count)]
        return [text[:limit] for text in hard.texts(count)]

    if not is_pair:
        return {"text": column()}
    has_one_query = not parameters.get("is_split_into_words") and random.random() < 0.3
    return {"text": hard.text()[:20] if has_one_query else column(), "text_pair": column()}


def length_parameters(random):
    if random.random() < 0.4:
        return random.choices(({"max_length": None}, {}, {"max_length": 64}, {"stride": 2}), (12, 6, 2, 1))[0].copy()
    strategies = (True, "longest_first", "only_first", "only_second")
    parameters = {"truncation": random.choices(strategies, (3, 3, 2, 2))[0]}
    if random.random() < 0.9:
        parameters["max_length"] = random.choice((random.randint(1, 12), random.randint(8, 80), 16, 32, 64))
    if random.random() < 0.5:
        parameters["truncation_side"] = random.choice(("left", "left", "right"))
    if random.random() < 0.5:
        parameters |= {"return_overflowing_tokens": True, "stride": random.choice((0, 0, 1, 2, 3, 7))}
    return parameters


def padding_parameters(random, reference):
    choices = (
        {},
        {"padding": False},
        {"padding": random.choice((True, "longest"))},
        {"padding": "max_length"},
        {"pad_to_multiple_of": random.choice((1, 3, 8, 16))},
        {"pad_to_lengths": sorted(random.sample((8, 16, 32, 64, 128, 512), 3))},
    )
    parameters = random.choices(choices, (3, 3, 1, 2, 2, 1))[0]
    if random.random() < 0.3:
        parameters["padding_side"] = random.choice(("left", "left", "right"))
    if random.random() < 0.1:
        parameters["pad_id"] = random.randrange(min(reference.id_count, 10))
    return parameters


def decode_request(random, hard, reference):
    """Real sequences, cut anywhere and with any ids put in."""
    try:
        rows = [ids for ids, _, _ in reference.plain(hard.texts(4))]
    except (Rejected, Undefined):
        rows = [[]]
    count = reference.id_count
    for ids in rows:
        del ids[: random.choice((0, 0, 1, 2))]
        for _ in range(random.choice((0, 1, 5))):
            anywhere, low, high = random.randrange(count), random.randrange(5), count - random.randint(1, 5)
            ids.insert(random.randint(0, len(ids)), random.choice((anywhere, anywhere % 400, low, high)))
    if random.random() < 0.03:
        rows[-1].append(random.choice((-1, count)))
    return {"ids": rows, "parameters": {"skip_special_tokens": random.random() < 0.5}}
