"""One server for all the tests, on the tokenizer fixtures. Expected ids are those of transformers on the same files."""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "tokenizers"
PIPELINES = {
    "bert": {"model": str(FIXTURES / "bert")},
    "byt5": {"model": "byt5"},
    "echo": {"inputs": {"values": "int64[]"}, "steps": "copy(inkey='values', outkey='same')", "outputs": ["same"]},
}


@pytest.fixture(scope="session")
def scratch():
    return Path(os.environ["E2E_SCRATCH"]).resolve()


@contextlib.contextmanager
def serving(scratch, name, environment):
    config, log = scratch / f"{name}.json", scratch / f"{name}.log"
    config.write_text(json.dumps({"pipelines": PIPELINES}))
    command = [os.environ["TOKSERVE_BINARY"], "serve", "--config", config, "--listen", "127.0.0.1:0"]
    command += ["--max-body", "1000000", "--max-output", "1000000", "--drain-delay", "0"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process:
        try:
            while not (found := re.search(r"listening on http://([\d.]+:\d+)\s", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.02)
            yield found[1]
        finally:
            process.terminate()
    assert process.returncode == 0, log.read_text()


@pytest.fixture(scope="session")
def address(scratch):
    with serving(scratch, "open", {}) as found:
        yield found


@pytest.fixture(scope="session")
def guarded_address(scratch):
    with serving(scratch, "guarded", {"TOKSERVE_API_KEY": "open-sesame"}) as found:
        yield found
