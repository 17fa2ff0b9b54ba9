"""sentence-transformers folders, against the tensors that the library feeds its model."""

import json
import shutil
from functools import partial

from .. import corpora
from ..catalog import HUB_IDS, hub_folder
from ..references.remote import Remote
from ..session import Undefined
from ..traffic import hard_text

PARAMETERS = {"truncation": True}


def jobs(settings):
    hub_ids = [hub_id for hub_id in HUB_IDS if hub_id.startswith("sentence-transformers/")]
    cased = next(hub_id for hub_id in hub_ids if "multilingual" in hub_id)
    lowered = partial(check, cased, {"do_lower_case": True, "max_seq_length": 48})
    return {hub_id: partial(check, hub_id, {}) for hub_id in hub_ids} | {f"{cased} with do_lower_case": lowered}


def check(hub_id, changes, job):
    folder = shutil.copytree(hub_folder(hub_id), job.folder / "model")
    config = folder / "sentence_bert_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    hard = hard_text(job)
    texts = job.random.sample(corpora.texts(job.settings.data), 1000) + hard.texts(1000)
    with (
        Remote(job.settings.venvs / "reference-sentences", "sentences", folder) as remote,
        job.serve(folder) as session,
    ):
        assert remote.receive() == {"result": None}
        names = [name for name in remote.call(rows=["a"])["result"] if name != "truncated"]
        for batch in corpora.batches(texts, 16):
            request = {"inputs": {"text": batch}, "parameters": PARAMETERS, "outputs": names}
            session.compare(request, partial(answer, remote))


def answer(remote, request):
    if request["parameters"] != PARAMETERS:
        raise Undefined("the library always truncates")
    features = remote.call(rows=request["inputs"]["text"])["result"]
    return {name: features[name] for name in request["outputs"]} | {"truncated": features["truncated"]}
