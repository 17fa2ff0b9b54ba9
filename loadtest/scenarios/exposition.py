"""Metrics: Prometheus's own check of their format"""

import subprocess

from loadtest.harness.process import WORK
from loadtest.harness.server import tokserve
from loadtest.scenarios.outcome import Finding
from loadtest.scenarios.workload import ROUTE, batch, model_folder

PROMTOOL = WORK / "prometheus/usr/bin/promtool"


def run() -> list[Finding]:
    with model_folder() as model, tokserve(model, "byt5") as server:
        batch(server, 1000)
        server.fetch("POST", ROUTE, b"{")
        text = server.fetch("GET", "/metrics").body
    check = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True, check=False)
    passes = check.returncode == 0 and b"tokserve_requests_total" in text
    said = " ".join((check.stdout + check.stderr).decode().split())
    return [Finding("`promtool check metrics`", "passes" if passes else f"fails: {said}", "passes", passes)]
