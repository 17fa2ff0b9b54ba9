"""Real and trained tokenizers, saved again as version 2.0 by tokenizers 1.0, against that library's ids."""

import json
from functools import partial

from transformers import AutoTokenizer

from .. import corpora
from ..catalog import HUB_IDS, hub_folder
from ..expectation import rows_of
from ..references.remote import Remote
from ..session import Rejected, Undefined
from ..traffic import RAGGED, hard_text
from .trained import train
from .unicode import STAGES


def jobs(settings):
    trained = {f"tokenizer-{index:03}": check_trained for index in range(settings.size(150, 30))}
    stages = {f"stage {name}": partial(check_stage, make) for name, make in STAGES.items()}
    return {hub_id: partial(check_real, hub_id) for hub_id in HUB_IDS} | stages | trained


def check_real(hub_id, job):
    source = hub_folder(hub_id) / "tokenizer.json"
    if not source.exists():
        source = job.folder / "tokenizer.json"
        AutoTokenizer.from_pretrained(hub_folder(hub_id)).backend_tokenizer.save(str(source))
    texts = corpora.texts(job.settings.data)
    if error := check(job, source, job.random.sample(texts, job.settings.size(len(texts), 2000)), 200):
        job.tally.fail(f"tokenizers 1.0 cannot read {source}: {error}")


def check_stage(make, job):
    """1.0 has other Unicode tables than 0.23."""
    tokenizer, texts = make(job)
    source = job.folder / "tokenizer.json"
    tokenizer.save(str(source))
    if error := check(job, source, texts, 0):
        job.tally.fail(f"tokenizers 1.0 cannot read {source}: {error}")


def check_trained(job):
    """1.0 lacks some combinations of components, so this draws until it has one."""
    while check(job, train(job), [], 30):
        pass


def check(job, source, texts, count):
    """Gives 1.0's error if it cannot load `source`."""
    target = job.folder / "version2.json"
    with Remote(job.settings.venvs / "reference-next", "version2", source, target) as remote:
        if error := remote.receive().get("error"):
            return error
        document = json.loads(target.read_text())
        assert document["version"] == "2.0"
        hard = hard_text(job, [token["content"] for token in document["added_tokens"]])
        with job.serve(target) as session:
            for batch in corpora.batches(texts, 1000):
                request = {"inputs": {"text": batch}, "parameters": RAGGED, "outputs": ["input_ids"]}
                session.compare(request, partial(answer, remote))
            for _ in range(count):
                inputs = {name: hard.texts(4) for name in ("text", "text_pair")[: job.random.randint(1, 2)]}
                parameters = RAGGED | {"add_special_tokens": job.random.random() < 0.7}
                request = {"inputs": inputs, "parameters": parameters, "outputs": ["input_ids", "token_type_ids"]}
                session.compare(request, partial(answer, remote))
    return None


def answer(remote, request):
    parameters = request["parameters"]
    if not parameters.items() >= RAGGED.items():
        raise Undefined("padding is compared elsewhere")
    rows = [row if len(row) == 2 else row[0] for row in rows_of(request["inputs"])]
    reply = remote.call(rows=rows, add_special_tokens=parameters.get("add_special_tokens", True))
    if "error" in reply:
        raise Rejected(reply["error"])
    return {name: reply["result"][name] for name in request["outputs"]}
