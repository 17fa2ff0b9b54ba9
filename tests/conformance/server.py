"""A running tokserve with one pipeline."""

import http.client
import os
import re
import subprocess
import time

import orjson

CPU_NAMES = ("portable", "avx2", "avx512", "neon")
PATIENCE_SECONDS = 120
ROUTE = "/v1/pipelines/model"


class Refused(Exception):
    """The server exited at start-up, with this message."""


def available_cpus(binary):
    def runs(cpu):
        return subprocess.run([binary, "check", "byt5"], env=environment(cpu), capture_output=True).returncode == 0

    cpus = [cpu for cpu in CPU_NAMES if runs(cpu)]
    if "portable" not in cpus:
        raise SystemExit(f"`TOKSERVE_CPU=portable {binary} check byt5` fails")
    return cpus


def environment(cpu):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TOKSERVE_")}
    return inherited | {"TOKSERVE_CPU": cpu, "HF_HUB_OFFLINE": "1"}


class Server:
    def __init__(self, binary, config, cpu, flags=()):
        self.cpu = cpu
        self.command = [binary, "serve", "--config", config, "--listen", "127.0.0.1:0", *flags]
        self.log = config.with_name(f"{cpu}.log")
        self.start()

    def start(self):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(self.command, env=environment(self.cpu), stdout=log, stderr=log)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise Refused(self.log.read_text(errors="replace").strip())
            time.sleep(0.01)

    def is_ready(self):
        address = re.search(rb"http://127\.0\.0\.1:(\d+)\D", self.log.read_bytes())
        if not address:
            return False
        self.port = int(address[1])
        try:
            return self.exchange("GET", "/readyz")[0] == 200
        except OSError:
            return False

    def exchange(self, method, path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body)
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def post(self, request):
        """Gives the status and the body. A server that dies or hangs gives status 0, and starts again."""
        try:
            return self.exchange("POST", route_of(request), orjson.dumps(request))
        except (OSError, http.client.HTTPException) as error:
            self.stop()
            last_words = self.log.read_text(errors="replace")[-1500:]
            message = f"{error!r}, exit status {self.process.returncode}: {last_words}"
            self.start()
            return 0, message.encode()

    def stop(self):
        self.process.kill()
        self.process.wait()


def route_of(request):
    return f"{ROUTE}/decode" if "ids" in request else ROUTE
