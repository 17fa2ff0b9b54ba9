import subprocess
import sys
from pathlib import Path

import httpx
import yaml

CONFIG = """
[parameters]
name = "bert"

# No schema can say which inputs a pipeline takes, or how long a row may be.
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "404", "409", "413", "422"]

[checks.negative_data_rejection]
expected-statuses = ["400", "404", "409", "413", "422"]
"""


def test_the_served_document_is_the_yaml_file(address):
    source = Path(__file__).resolve().parents[2] / "proto" / "openapi.yaml"
    assert httpx.get(f"http://{address}/openapi.json").json() == yaml.safe_load(source.read_text())


def test_the_server_keeps_to_it(address, scratch):
    config = scratch / "schemathesis.toml"
    config.write_text(CONFIG)
    command = [Path(sys.executable).parent / "schemathesis", "--config-file", config, "run"]
    command += [f"http://{address}/openapi.json", "--checks", "all", "--seed", "1", "--max-examples", "40"]
    command += ["--phases", "examples,coverage,fuzzing", "--generation-database", "none"]
    log = scratch / "schemathesis.log"
    with log.open("w") as output:
        result = subprocess.run(command, cwd=scratch, stdout=output, stderr=output, timeout=600)
    assert result.returncode == 0, log.read_text()
