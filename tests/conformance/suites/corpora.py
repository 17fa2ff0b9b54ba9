"""Every real model on every corpus: as texts, as pre-split words, and as questions against windows of a passage."""

from functools import partial

from .. import corpora
from ..catalog import MODELS
from ..expectation import answer
from ..traffic import PLAIN_OUTPUTS, RAGGED, compare_plain

WINDOWS = {"truncation": "only_second", "max_length": 384, "stride": 64, "return_overflowing_tokens": True}


def jobs(settings):
    return {name: partial(check, make) for name, make in MODELS.items()}


def check(make, job):
    def some(rows, full, sample):
        count = job.settings.size(full, sample)
        return job.random.sample(rows, count) if count else rows

    texts, word_lists, pairs = corpora.load(job.settings.data)
    model = make(job)
    with model.serve(job) as session:
        compare_plain(session, model.reference, some(texts, None, 2000))
        for batch in corpora.batches(some(word_lists, None, 200), 1000):
            parameters = RAGGED | {"is_split_into_words": True}
            request = {"inputs": {"text": batch}, "parameters": parameters, "outputs": PLAIN_OUTPUTS}
            session.compare(request, partial(answer, model.reference))
        for batch in corpora.batches(some(pairs, 200, 20), 20):
            questions, passages = map(list, zip(*batch, strict=True))
            inputs = {"text": questions, "text_pair": passages}
            request = {
                "inputs": inputs,
                "parameters": WINDOWS,
                "outputs": ["default", "offset_mapping", "sequence_ids"],
            }
            session.compare(request, partial(answer, model.reference))
