"""Starts servers on loopback for as long as a `with` block lasts."""

import contextlib
import socket
import subprocess
import tempfile
import time
import urllib.request


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(url):
    try:
        with urllib.request.urlopen(url, timeout=5):
            return True
    except OSError:
        return False


@contextlib.contextmanager
def running(command, is_ready, seconds=600, **options):
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log, stderr=log, **options) as process:
        try:
            deadline = time.monotonic() + seconds
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise SystemExit(f"{command[0]} did not become ready:\n{log.read()[-4000:]}")
                time.sleep(0.3)
            yield
        finally:
            process.kill()
