"""Small SentencePiece models of all four types, with varied options, and real ones with tokensets."""

import io
from functools import partial

from sentencepiece import SentencePieceTrainer, sentencepiece_model_pb2

from ..catalog import SENTENCEPIECE_FILES
from ..components import flip
from ..references.sentencepiece import SentencePiece
from ..traffic import compare_random, hard_text
from .trained import english

TYPES = ("unigram", "bpe", "word", "char")
RULES = ("nmt_nfkc", "nmt_nfkc_cf", "nfkc", "nfkc_cf", "identity", "identity")
USER_DEFINED = ("<x>", "<x>y", "ing", "▁the", "▁▁", "\n", "中文", "ａ", "<loc0001>", "1", ".")
USUALLY_TRUE = ("add_dummy_prefix", "remove_extra_whitespaces", "split_by_whitespace", "split_by_unicode_script")
USUALLY_FALSE = ("byte_fallback", "split_digits", "treat_whitespace_as_suffix", "allow_whitespace_only_pieces")


def jobs(settings):
    trained = {
        f"{kind}-{index:02}": partial(check_trained, kind) for index in range(settings.size(25, 6)) for kind in TYPES
    }
    return {name: partial(check_real, name) for name in SENTENCEPIECE_FILES} | trained


def check_real(name, job):
    check(job, job.settings.data / "tokenizers" / name, ["seg", "loc"])


def check_trained(kind, job):
    path = job.folder / "trained.model"
    path.write_bytes(train(kind, job))
    check(job, path, job.random.choice(([], [], [], ["loc"], ["seg", "loc"])))


def check(job, path, tokensets):
    with job.serve(path, **({"tokensets": tokensets} if tokensets else {})) as session:
        compare_random(job, session, SentencePiece(path, tokensets), 100)


def train(kind, job):
    random = job.random
    options = {name: random.random() < 0.7 for name in USUALLY_TRUE}
    options |= {name: random.random() < 0.3 for name in USUALLY_FALSE}
    options |= random.choice(({}, {"pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3}, {"bos_id": -1, "eos_id": -1}))
    file = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([text[:100] for text in hard_text(job).texts(60)] + english(job)),
        model_writer=file,
        model_type=kind,
        vocab_size=1200,
        hard_vocab_limit=False,
        character_coverage=random.choice((0.98, 1.0)),
        normalization_rule_name=random.choice(RULES),
        user_defined_symbols=random.sample(USER_DEFINED, random.choice((0, 1, 4))),
        control_symbols=["<sep>", "[CLS]"] if flip(random) else [],
        num_threads=1,
        minloglevel=2,
        **options,
    )
    model = sentencepiece_model_pb2.ModelProto.FromString(file.getvalue())
    if kind == "unigram" and random.random() < 0.3:
        for entry in model.pieces:
            if entry.type == entry.NORMAL and random.random() < 0.1:
                entry.type = entry.UNUSED
    return model.SerializeToString()
